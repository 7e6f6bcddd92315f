/* What every command that takes a CHAIN does with it. */
#ifndef WFX_CLI_CHAIN_H
#define WFX_CLI_CHAIN_H

#include "host/cli/command.h"
#include "host/cli/options.h"
#include "host/engine/live.h"
#include "host/io/format.h"

#define CHAIN_OPTIONS                                                                  \
    (OPTION_BIT(OPTION_PRESET) | OPTION_BIT(OPTION_SET) | OPTION_BIT(OPTION_BACKEND) | \
     OPTION_BIT(OPTION_GPU) | OPTION_BIT(OPTION_BLOCK) | OPTION_BIT(OPTION_THREADS))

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

/* The options of an offline chain; `frames` may be WFX_UNKNOWN_FRAMES. */
wfx_chain_options cli_chain_options(const cli_line *line, wfx_stream input, uint64_t frames);

/* wfx_chain_create() under --tail. Sets *tail_frames, which the chain borrows, to what is to follow
 * the input. */
wfx_status cli_chain_create(const cli_line *line, const wfx_graph_spec *spec,
                            wfx_chain_options options, uint64_t *tail_frames, wfx_chain **out,
                            wfx_error *err);

/* The options of a live chain under steady callbacks of this length. */
wfx_live_options cli_live_options(const cli_line *line, wfx_stream input, uint32_t callback_frames);

/* "cpu (8 threads)", followed by auto's reason. */
wfx_phrase cli_backend_phrase(const wfx_plan *plan);

/* "64 x 1, 7 x 64 in the callback; 12 x 1024 deferred to cuda". */
wfx_phrase cli_tiers_phrase(const wfx_placement *place);

/* Whether any effect of the plan runs on a GPU. */
bool cli_plan_uses_gpu(const wfx_plan *plan);

#endif
