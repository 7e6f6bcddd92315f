/* How long an offline call may grow, given the memory of a GPU and of the host. A wide convolver
 * reads all its spectra in every call, so longer calls make less traffic. [control-thread] */
#ifndef WFX_PLAN_FIT_CALLS_H
#define WFX_PLAN_FIT_CALLS_H

#include "host/plan/request.h"

/* The request's gpu_call_samples for this GPU; 0 if calls keep their usual length. */
uint32_t wfx_call_samples_for(const wfx_graph *graph, wfx_plan_request request,
                              const wfx_device_info *gpu);

/* Sets that for the GPUs which the request and the graph name, and opens them into the runtime.
 * Errors: those of wfx_runtime_open_gpu(). */
wfx_status wfx_fit_calls(const wfx_graph *graph, wfx_plan_request *request, wfx_runtime *runtime,
                         unsigned gpu_index, wfx_error *err);

#endif
