/* Builds a spec and a processor from the command line, for every command that takes a CHAIN. */
#ifndef WFX_CLI_CHAIN_H
#define WFX_CLI_CHAIN_H

#include "host/base/backend.h"
#include "host/base/library.h"
#include "host/cli/buses.h"
#include "host/cli/command.h"
#include "host/cli/options.h"
#include "host/graph/spec.h"

#define CHAIN_OPTIONS                                                                   \
    (OPTION_BIT(OPTION_PRESET) | OPTION_BIT(OPTION_SET) | OPTION_BIT(OPTION_AUTOMATE) | \
     OPTION_BIT(OPTION_BACKEND) | OPTION_BIT(OPTION_GPU) | OPTION_BIT(OPTION_BLOCK) |   \
     OPTION_BIT(OPTION_THREADS) | OPTION_BIT(OPTION_TEMPO))

/* Refuses a chain's first word where the "input" or "output" file belongs, since taking it for the
 * file would make a misleading message. Errors: WFX_ERR_ARGUMENT. */
wfx_status cli_check_file_operand(const cli_command *command, const char *word, const char *role,
                                  wfx_error *err);

/* The chain that the options describe, and the operands from `first_word` on. Borrows the line. */
wfx_spec_source cli_spec_source(const cli_line *line, size_t first_word);

/* wfx_spec_create() from the options, and the operands from `first_word` on. */
wfx_status cli_spec_create(const cli_line *line, size_t first_word, wfx_graph_spec **out,
                           wfx_error *err);

/* --rate, --channels and --block, for commands that have no file or card to take them from. */
wfx_stream cli_usual_stream(const cli_line *line);
uint32_t cli_callback_frames(const cli_line *line);

/* What a processor is made for, besides the options of the line. */
typedef struct cli_processor_request {
    const wfx_graph_spec *spec;
    wfx_stream input;
    wfx_layout layout; /* all zero if nothing names it */
    wfx_backend backend;
    const wfx_listener *listener;                  /* must outlive the processor; may be NULL */
    const wfx_bus_files *bus_inputs, *bus_outputs; /* either may be NULL */
    wfx_context *context;                          /* NULL for the default one */
    bool is_side;    /* of an A/B, which runs every effect on its back end */
    bool only_plans; /* until wfx_processor_start() */

    uint64_t frames;  /* offline, or WFX_UNKNOWN_FRAMES */
    bool takes_edits; /* as a live one always does */

    uint32_t callback_frames; /* 0 offline */
    uint32_t outputs;         /* that a mono chain feeds; 0 for one */
    bool uneven, sync, overload;
    bool refuses_crossovers;
    int priority;
    double tempo_bpm; /* in place of --tempo; 0 for that */
} cli_processor_request;

/* A request with the line's --backend, and no listener. */
cli_processor_request cli_request_for(const cli_line *line, const wfx_graph_spec *spec,
                                      wfx_stream input);

/* On failure *out is NULL. Errors: those of wfx_processor_create_offline() and _realtime(). */
wfx_status cli_processor_create(const cli_line *line, const cli_processor_request *request,
                                wfx_processor **out, wfx_error *err);

/* The frames that follow the input's end, according to --tail and the plan. */
uint64_t cli_tail_frames(const cli_line *line, const wfx_plan *plan, uint32_t rate_hz);

/* "cpu (8 threads)", followed by auto's reason. */
wfx_phrase cli_backend_phrase(const wfx_plan *plan);

/* "64 x 1, 7 x 64 in the callback; 12 x 1024 deferred to cuda". */
wfx_phrase cli_tiers_phrase(const wfx_placement *place);

/* Whether any effect of the plan runs on a GPU. */
bool cli_plan_uses_gpu(const wfx_plan *plan);

#endif
