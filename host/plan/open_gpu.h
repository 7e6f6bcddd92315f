/* Opens and tests the GPUs that a graph needs. [control-thread] */
#ifndef WFX_PLAN_OPEN_GPU_H
#define WFX_PLAN_OPEN_GPU_H

#include "host/plan/request.h"

/* Opens a GPU into the runtime, unless it is open or the back end has none. `opened` is as for
 * wfx_context_open_gpu(). Errors: the same. */
wfx_status wfx_runtime_open_gpu(wfx_runtime *runtime, wfx_backend backend, unsigned index,
                                wfx_device *opened, wfx_error *err);

/* Runs the self-test of each program that the graph may give a GPU that is open.
 * Errors: those of wfx_run_self_test(). */
wfx_status wfx_test_gpu(const wfx_graph *graph, const wfx_runtime *runtime, wfx_backend backend,
                        wfx_error *err);

#endif
