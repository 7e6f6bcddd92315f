/* Fits a graph to the machine: which back end `auto` takes, how much latency a live chain adds, or
 * why it cannot run. [control-thread] */
#ifndef WFX_PLAN_CHOOSE_BACKEND_H
#define WFX_PLAN_CHOOSE_BACKEND_H

#include "host/plan/open_gpu.h"
#include "host/plan/planner.h"

/* The share of a callback that is safe to fill. A GPU's timing is less sure than a CPU's, so live
 * it is used only above this. */
#define WFX_COMFORTABLE_LOAD 0.7

/* The highest of three loads: of the callback's core, the workers' and the whole machine. 1 is
 * full. */
double wfx_plan_load(const wfx_plan *plan);

/* Prices the request on the CPU and, if that is slow, on each GPU. It sets the request's back end,
 * and leaves the reason in `why`. A GPU that it chooses is open in the runtime. Live, a GPU may
 * take latency up to `budget_frames`. Errors: WFX_ERR_MEMORY. */
wfx_status wfx_choose_backend(const wfx_graph *graph, wfx_plan_request *request,
                              uint32_t budget_frames, wfx_runtime *runtime, unsigned gpu_index,
                              wfx_error *why);

/* Live: plans with the least latency, and from that plan and its load, sets how many more frames
 * the request may add, up to `limit_frames` in all. Errors: WFX_ERR_MEMORY. */
wfx_status wfx_spend_budget(const wfx_graph *graph, wfx_plan_request *request,
                            uint32_t budget_frames, uint32_t limit_frames, wfx_error *err);

#endif
