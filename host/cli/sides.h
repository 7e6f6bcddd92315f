/* The two sides of an A/B: one chain on two back ends, or two chains. */
#ifndef WFX_CLI_SIDES_H
#define WFX_CLI_SIDES_H

#include "host/base/backend.h"
#include "host/cli/options.h"
#include "host/device/device.h"
#include "host/graph/spec.h"

#define SIDES_OPTIONS                                                            \
    (OPTION_BIT(OPTION_A) | OPTION_BIT(OPTION_B) | OPTION_BIT(OPTION_A_PRESET) | \
     OPTION_BIT(OPTION_B_PRESET))

/* A is 0, and B is 1. */
typedef struct cli_sides {
    wfx_graph_spec *specs[2]; /* in which no effect names a back end of its own */
    wfx_backend backends[2];  /* may be auto */
    const char *presets[2];   /* as typed; NULL for a side that runs CHAIN */
    const char *chain_preset; /* that of --preset, or NULL */
    bool edited;              /* by --set */
    const char *reason;       /* why a back end was picked for the user; NULL if none was */
} cli_sides;

/* Reads the options, and CHAIN from operand `first_word` on. Borrows the line. Release the sides
 * with cli_sides_release(), even after a failure.
 * Errors: those of wfx_spec_create(); WFX_ERR_DEVICE for a --gpu that is absent. */
wfx_status cli_sides_read(const cli_line *line, size_t first_word, cli_sides *out, wfx_error *err);
void cli_sides_release(cli_sides *sides);

/* The back end of the GPU to compare the CPU with, or auto if there is none. */
wfx_backend cli_find_gpu(const cli_line *line, wfx_device_info *out);

/* What a side is made from, given what CHAIN is. --set goes with CHAIN where a side runs that, so
 * that a preset can be compared with an edit of itself. */
wfx_spec_source cli_side_source(const cli_sides *sides, size_t index, wfx_spec_source chain);

/* "cuda", or "hall on cuda" where the chains differ. */
wfx_phrase cli_side_name(const cli_sides *sides, size_t index, const wfx_plan *plan);

#endif
