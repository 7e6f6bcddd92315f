#include "host/engine/choice.h"

#include <math.h>

#include "host/engine/costs.h"
#include "host/engine/offer.h"

/* A saving this small is not worth even loading a driver for. */
static const double quick_seconds = 1;

/* A render can wait for the CPU, so it leaves some of a GPU to others. */
static const double offline_memory_share = 0.75;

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
    return (double)work->request.job_frames * (cost.cpu_seconds + wfx_staging_seconds(cost)) /
           threads;
}

/* The CPU's share, the kernels and the transfers overlap, so the slowest sets the pace. */
static double gpu_seconds(const job *work, wfx_cost cost, const wfx_rates *rates)
{
    const double per_frame =
        fmax(wfx_kernel_seconds(cost, rates), wfx_transfer_seconds(cost, rates));
    return rates->of[WFX_START_SECONDS] +
           fmax(cpu_seconds(work, cost), (double)work->request.job_frames * per_frame);
}

/* Chooses the GPU if it wins. Either way, it leaves the reason in `why`. */
static wfx_status consider_gpu(const job *work, wfx_backend backend, unsigned index,
                               double on_cpu_seconds, wfx_device **devices, wfx_error *why)
{
    wfx_device_info gpu;
    if (!wfx_device_find_gpu(backend, index, &gpu))
        return WFX_OK;
    if (wfx_rack_lacks_code(work->rack, backend, &gpu)) {
        wfx_error_set(why, "a plugin was built without code for %s", wfx_backend_names[backend]);
        return WFX_OK;
    }

    wfx_cost cost;
    const wfx_status status = price(work, backend, &cost, why);
    if (status != WFX_OK)
        return status;
    wfx_offer offer;
    if (!wfx_offer_fits(&gpu, cost, offline_memory_share, why) ||
        !wfx_offer_get(backend, index, &gpu, &offer, why))
        return WFX_OK;
    const double seconds = gpu_seconds(work, cost, &offer.rates);
    wfx_error_set(why, "about %.1f s on the CPU and %.1f s on %s, at rates %s", on_cpu_seconds,
                  seconds, gpu.name, wfx_offer_basis(&offer));
    devices[backend] =
        wfx_offer_settle(&offer, seconds < on_cpu_seconds, work->rack, cost.device_bytes, why);
    if (devices[backend])
        work->plan->backend = backend;
    return WFX_OK;
}

wfx_status wfx_choose_backend(const wfx_rack *rack, wfx_request request, unsigned gpu_index,
                              wfx_plan *plan, wfx_device **devices, wfx_error *err)
{
    const job work = {rack, request, plan};
    wfx_cost cost = {0}, helped = {0}; /* the two GPU back ends plan alike */
    wfx_status status = price(&work, WFX_BACKEND_CPU, &cost, err);
    const double seconds = cpu_seconds(&work, cost);
    if (status == WFX_OK && seconds >= quick_seconds)
        status = price(&work, WFX_BACKEND_OPENCL, &helped, err);
    if (status != WFX_OK)
        return status;

    wfx_error why;
    plan->backend = WFX_BACKEND_CPU;
    if (request.job_frames == 0) {
        wfx_error_set(&why, "the job's length is unknown");
    } else if (seconds < quick_seconds) {
        wfx_error_set(&why, "the job is too short for a GPU to pay");
    } else if (seconds - cpu_seconds(&work, helped) < quick_seconds) {
        wfx_error_set(&why, "a GPU could take over too little of the job to pay");
    } else {
        wfx_error_set(&why, "no GPU was found");
        status = consider_gpu(&work, WFX_BACKEND_CUDA, gpu_index, seconds, devices, &why);
        if (status == WFX_OK && plan->backend == WFX_BACKEND_CPU)
            status = consider_gpu(&work, WFX_BACKEND_OPENCL, gpu_index, seconds, devices, &why);
    }
    snprintf(plan->reason, sizeof plan->reason, "%.*s", (int)sizeof plan->reason - 1, why.message);
    return status == WFX_OK ? WFX_OK : wfx_fail(err, status, "%s", why.message);
}
