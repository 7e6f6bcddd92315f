#include "host/engine/choice.h"

#include <math.h>

#include "host/engine/costs.h"

/* A job this short is not worth even loading a driver for. */
static const double quick_seconds = 1;

typedef struct job {
    const wfx_rack *rack;
    wfx_request request;
    wfx_plan *plan;
} job;

static wfx_status price(const job *work, wfx_backend backend, wfx_cost *cost, wfx_error *err)
{
    wfx_node *root = wfx_plan_nodes(work->rack, backend, work->request, work->plan->placements);
    if (!root)
        return wfx_out_of_memory(err);
    *cost = wfx_node_total_cost(root);
    wfx_node_destroy(root);
    return WFX_OK;
}

static double cpu_seconds(const job *work, wfx_cost cost)
{
    const double threads = fmin(work->plan->threads, wfx_core_count());
    return (double)work->request.job_frames * cost.cpu_seconds / threads;
}

/* The CPU's share, the kernels and the transfers overlap, so the slowest sets the pace. */
static double gpu_seconds(const job *work, wfx_cost cost, const wfx_device_info *gpu)
{
    const double per_frame =
        fmax(wfx_gpu_seconds(cost.gpu_flops, gpu), wfx_transfer_seconds(cost.transfer_bytes));
    return WFX_GPU_START_SECONDS +
           fmax(cpu_seconds(work, cost), (double)work->request.job_frames * per_frame);
}

/* Chooses the GPU if it wins. Either way, it leaves the reason in `why`. */
static wfx_status consider_gpu(const job *work, wfx_backend backend, unsigned index,
                               double on_cpu_seconds, wfx_device **devices, wfx_error *why)
{
    wfx_device_info gpu;
    wfx_error absence;
    if (wfx_device_describe(backend, index, &gpu, &absence) != WFX_OK || gpu.is_cpu)
        return WFX_OK;
    if (wfx_rack_lacks_code(work->rack, backend)) {
        wfx_error_set(why, "a plugin was built without code for %s", wfx_backend_names[backend]);
        return WFX_OK;
    }

    wfx_cost cost;
    const wfx_status status = price(work, backend, &cost, why);
    if (status != WFX_OK)
        return status;
    const double seconds = gpu_seconds(work, cost, &gpu);
    wfx_error_set(why, "about %.1f s on the CPU and %.1f s on %s", on_cpu_seconds, seconds,
                  gpu.name);
    if (cost.device_bytes > gpu.memory_bytes / 4 * 3)
        wfx_error_set(why, "the job would crowd the memory of %s", gpu.name);
    else if (seconds < on_cpu_seconds &&
             wfx_device_open(backend, index, &devices[backend], why) == WFX_OK)
        work->plan->backend = backend;
    return WFX_OK;
}

wfx_status wfx_choose_backend(const wfx_rack *rack, wfx_request request, unsigned gpu_index,
                              wfx_plan *plan, wfx_device **devices, wfx_error *err)
{
    const job work = {rack, request, plan};
    wfx_cost cost;
    wfx_status status = price(&work, WFX_BACKEND_CPU, &cost, err);
    if (status != WFX_OK)
        return status;

    const double seconds = cpu_seconds(&work, cost);
    wfx_error why;
    plan->backend = WFX_BACKEND_CPU;
    if (request.job_frames == 0) {
        wfx_error_set(&why, "the job's length is unknown");
    } else if (seconds < quick_seconds) {
        wfx_error_set(&why, "the job is too short for a GPU to pay");
    } else {
        wfx_error_set(&why, "no GPU was found");
        status = consider_gpu(&work, WFX_BACKEND_CUDA, gpu_index, seconds, devices, &why);
        if (status == WFX_OK && plan->backend == WFX_BACKEND_CPU)
            status = consider_gpu(&work, WFX_BACKEND_OPENCL, gpu_index, seconds, devices, &why);
    }
    snprintf(plan->reason, sizeof plan->reason, "%.*s", (int)sizeof plan->reason - 1, why.message);
    return status == WFX_OK ? WFX_OK : wfx_fail(err, status, "%s", why.message);
}
