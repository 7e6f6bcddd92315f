/* Checks a plan before a processor uses it: its latency, outputs, CPU load, memory and GPUs.
 * [control-thread] */
#ifndef WFX_API_ADMIT_H
#define WFX_API_ADMIT_H

#include "host/api/processor_state.h"
#include "host/graph/phrase.h"

/* The option latency-budget in frames, or WFX_NO_BUDGET. */
uint32_t wfx_budget_frames(const wfx_processor *processor);

/* The most latency that a plan may have. A plan that replaces another must keep the latency that
 * the processor already has, where that is fixed. */
uint32_t wfx_latency_limit(const wfx_processor *processor, bool is_replacement);

/* Opens and tests the GPUs that the plan needs, and names them in it. With `forbids_overload`, a
 * plan that overloads the CPU is refused, whatever the options say. Errors: WFX_ERR_CONTENT,
 * WFX_ERR_MEMORY, WFX_ERR_DEVICE. */
wfx_status wfx_admit(wfx_processor *processor, const wfx_graph *graph, wfx_plan *plan,
                     bool is_replacement, bool forbids_overload, wfx_error *err);

/* "limiter adds 72 frames", for each effect that adds any. */
wfx_phrase wfx_latency_causes(const wfx_plan *plan);

/* Corrects the plan's back end if auto's choice applies to no effect. With `tells`, it reports a
 * GPU that is given no work. */
void wfx_name_backend(const wfx_processor *processor, wfx_plan *plan, bool tells);

#endif
