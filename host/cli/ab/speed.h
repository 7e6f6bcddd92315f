/* How fast a side of `ab` is. Each measure adds its keys to that side's findings. */
#ifndef WFX_CLI_AB_SPEED_H
#define WFX_CLI_AB_SPEED_H

#include <jansson.h>

#include "host/cli/compare/input.h"
#include "host/graph/spec.h"

/* How much sound to time two chains on: the whole job, or less if the slower, which took `seconds`
 * to render `frames`, would keep the user waiting. */
uint64_t ab_timed_frames(const wfx_plan *a, const wfx_plan *b, uint64_t frames, double seconds);

/* Times a started chain from memory to memory, on the input's start.
 * Errors: WFX_ERR_CANCELLED, and those of the reader and the chain. */
wfx_status ab_time_offline(const cli_line *line, wfx_processor *processor, const cli_input *input,
                           uint64_t frames, json_t *side, wfx_error *err);

/* Times the spec's live blocks at a sound card's pace, for `frames` or two seconds. The reference
 * gets no times, nor does a chain that cannot run live, which gets a warning. Errors:
 * WFX_ERR_CANCELLED, and those of bench. */
wfx_status ab_time_live(const cli_line *line, const wfx_graph_spec *spec, wfx_backend backend,
                        const cli_input *input, uint64_t frames, json_t *side, wfx_error *err);

#endif
