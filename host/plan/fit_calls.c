#include "host/plan/fit_calls.h"

#include <warpfx/counts.h>

#include "host/base/memory.h"
#include "host/plan/call_length.h"
#include "host/plan/open_gpu.h"
#include "host/plan/place.h"
#include "host/plan/planner.h"

/* Longer calls only save time, so they take at most these shares of the memory that the job would
 * otherwise leave. The host's is smaller, as half of it is pinned and its limit counts all RAM. */
static const double gpu_share = 0.5, host_share = 0.25;

/* Of a plan with that limit; all zero if there is none. Its placements are gone. An integrated GPU
 * and the host take from one memory, so there each is given the sum. */
static wfx_plan plan_with(const wfx_graph *graph, wfx_plan_request request,
                          const wfx_device_info *gpu, uint32_t samples)
{
    request.gpu_call_samples = samples;
    wfx_planned planned = {0};
    wfx_error ignored; /* the plan that is kept will fail too, and say why */
    wfx_plan plan = {0};
    if (wfx_plan_graph(graph, request, &planned, &ignored) == WFX_OK)
        plan = planned.plan;
    plan.placements = NULL;
    if (gpu->is_integrated)
        plan.host_bytes = plan.device_bytes += plan.host_bytes;
    wfx_planned_release(&planned);
    return plan;
}

static bool has_room(uint64_t bytes, uint64_t usual_bytes, uint64_t available, double share)
{
    return (double)bytes - (double)usual_bytes <= share * ((double)available - (double)usual_bytes);
}

uint32_t wfx_call_samples_for(const wfx_graph *graph, wfx_plan_request request,
                              const wfx_device_info *gpu)
{
    if (request.site.max_frames) /* the caller has chosen the calls */
        return 0;
    const wfx_plan usual = plan_with(graph, request, gpu, 0);
    for (uint32_t samples = WFX_MOST_CALL_SAMPLES; samples > WFX_USUAL_CALL_SAMPLES; samples /= 2) {
        const wfx_plan longer = plan_with(graph, request, gpu, samples);
        if (longer.block_frames <= usual.block_frames)
            break;
        if (longer.largest_buffer_bytes <= gpu->max_buffer_bytes &&
            has_room(longer.device_bytes, usual.device_bytes, gpu->free_bytes, gpu_share) &&
            has_room(longer.host_bytes, usual.host_bytes, wfx_memory_limit(), host_share))
            return samples;
    }
    return 0;
}

wfx_status wfx_fit_calls(const wfx_graph *graph, wfx_plan_request *request, wfx_runtime *runtime,
                         unsigned gpu_index, wfx_error *err)
{
    request->gpu_call_samples = WFX_MOST_CALL_SAMPLES;
    for (wfx_backend backend = WFX_BACKEND_CUDA; backend <= WFX_BACKEND_OPENCL; backend++) {
        if (!wfx_names_backend(graph, request->backend, backend) || runtime->lost[backend])
            continue;
        const wfx_status status = wfx_runtime_open_gpu(runtime, backend, gpu_index, NULL, err);
        if (status != WFX_OK)
            return status;
        const wfx_device_info *gpu = &runtime->gpus[backend].device->info;
        request->gpu_call_samples = (uint32_t)wfx_min(request->gpu_call_samples,
                                                      wfx_call_samples_for(graph, *request, gpu));
    }
    return WFX_OK;
}
