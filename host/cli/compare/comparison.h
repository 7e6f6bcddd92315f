/* What `compare` and `ab` share: all that follows once there are two sounds. */
#ifndef WFX_CLI_COMPARE_COMPARISON_H
#define WFX_CLI_COMPARE_COMPARISON_H

#include <jansson.h>

#include "host/analysis/pair.h"
#include "host/cli/compare/input.h"

#define COMPARISON_OPTIONS                                                                    \
    (OPTION_BIT(OPTION_REPORT) | OPTION_BIT(OPTION_DIFFERENCE) | OPTION_BIT(OPTION_REPLACE) | \
     OPTION_BIT(OPTION_MAX_RESIDUAL) | OPTION_BIT(OPTION_RATE))

/* Refuses a --report or a --difference that cannot be written, or that would replace one of the
 * first `inputs` operands. Errors: WFX_ERR_ARGUMENT, WFX_ERR_FILE. */
wfx_status cli_comparison_check_outputs(const cli_line *line, size_t inputs, wfx_error *err);

/* Start it zeroed. */
typedef struct cli_comparison {
    const cli_line *line;
    wfx_pair pair;    /* the caller gives it its paths, and the lengths that it expects */
    json_t *sides[2]; /* the caller gives each its name, and what else it knows */
    wfx_writer *difference;
} cli_comparison;

/* Opens --difference, so that a format that cannot hold the sound is refused before the work. Call
 * cli_comparison_release() even after a failure. Errors: those of wfx_writer_open(). */
wfx_status cli_comparison_start(cli_comparison *self, const cli_line *line, uint32_t rate_hz,
                                uint32_t channels, wfx_error *err);

/* Measures the pair, prints the findings, writes the outputs and checks the residual against
 * --max-residual.
 */
wfx_status cli_comparison_conclude(cli_comparison *self, wfx_error *err);

void cli_comparison_release(cli_comparison *self);

#endif
