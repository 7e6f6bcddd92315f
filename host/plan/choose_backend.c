#include "host/plan/choose_backend.h"

#include <math.h>

#include "host/plan/fit_calls.h"
#include "host/run/costs.h"

/* Offline, a saving this small is not worth even loading a driver for. */
static const double quick_seconds = 1;

/* A render can wait for the CPU, so it leaves some of a GPU's memory to other programs. */
static const double offline_memory_share = 0.75;

typedef struct choice {
    const wfx_graph *graph;
    wfx_plan_request request;
    wfx_runtime *runtime;
    unsigned gpu_index;
    double on_cpu;   /* seconds offline, and the load live */
    wfx_cost on_gpu; /* in the usual calls; the two GPU back ends plan alike */
} choice;

double wfx_plan_load(const wfx_plan *plan)
{
    const double callback = plan->callback_load, workers = plan->worker_load;
    const double cores = fmin(plan->threads + (plan->threads == 1), wfx_core_count());
    return fmax(callback,
                fmax(workers / wfx_worker_count(plan->threads), (callback + workers) / cores));
}

/* Plans the job on a back end. *pace is the work left to the CPU: seconds offline, a load live. */
static wfx_status price(const choice *self, wfx_backend backend, wfx_cost *cost, double *pace,
                        wfx_error *err)
{
    wfx_plan_request request = self->request;
    request.backend = backend;
    request.spare_frames = wfx_backend_is_gpu(backend) ? request.spare_frames : 0;
    wfx_planned planned = {0};
    const wfx_status status = wfx_plan_graph(self->graph, request, &planned, err);
    *cost = status == WFX_OK ? planned.schedule->node.cost : (wfx_cost){0};
    *pace = request.callback_frames
                ? wfx_plan_load(&planned.plan)
                : (double)request.job_frames * (cost->cpu_seconds + wfx_staging_seconds(*cost)) /
                      fmin(request.threads, wfx_core_count());
    wfx_planned_release(&planned);
    return status;
}

/* Whether the GPU could run the plan at all. If not, `why` says so. */
static bool can_run(const choice *self, wfx_backend backend, const wfx_device_info *gpu,
                    wfx_error *why)
{
    const wfx_graph *graph = self->graph;
    const bool live = self->request.callback_frames;
    bool has_code = true;
    for (const wfx_instance *each = graph->instances; each < graph->instances + graph->count;
         each++)
        if (each->open && wfx_instance_backend(each, backend) == backend)
            has_code = has_code &&
                       wfx_device_check_program(gpu, each->entry->effect->program, why) == WFX_OK;
    if (!has_code)
        wfx_error_set(why, "a plugin was built without code for %s", wfx_backend_names[backend]);
    else if (self->on_gpu.gpu_visits == 0)
        wfx_error_set(why, "no effect has work for a GPU");
    else if ((double)self->on_gpu.device_bytes >
             (live ? 1 : offline_memory_share) * (double)gpu->memory_bytes)
        wfx_error_set(why, "the job would take too much of the memory of %s", gpu->name);
    else if (self->on_gpu.largest_buffer_bytes > gpu->max_buffer_bytes)
        wfx_error_set(why, "the job needs a larger buffer than the driver of %s allows", gpu->name);
    else
        return true;
    return false;
}

/* With calls as long as this GPU has room for. */
static wfx_cost cost_on(const choice *self, const wfx_device_info *gpu)
{
    choice fitted = *self;
    fitted.request.backend = WFX_BACKEND_OPENCL;
    fitted.request.gpu_call_samples = wfx_call_samples_for(self->graph, fitted.request, gpu);
    wfx_cost cost;
    double pace;
    wfx_error ignored;
    const wfx_status status = price(&fitted, WFX_BACKEND_OPENCL, &cost, &pace, &ignored);
    return status == WFX_OK ? cost : self->on_gpu;
}

/* Offline, the CPU's share, the kernels and the transfers overlap, so the slowest sets the pace.
 * Live, one worker feeds the GPU and waits for it, so little overlaps. */
static bool wins(const choice *self, double cpu_share, const wfx_device_info *gpu,
                 const wfx_rates *rates, const char *basis, wfx_error *why)
{
    const wfx_cost cost = cost_on(self, gpu);
    const double kernels = wfx_kernel_seconds(cost, rates);
    const double transfers = wfx_transfer_seconds(cost, rates);
    if (self->request.callback_frames) {
        const double load = self->runtime->rate_hz * (kernels + transfers);
        wfx_error_set(why, "that of %s would be about %.0f%%, at rates %s", gpu->name,
                      ceil(100 * load), basis);
        return load < self->on_cpu;
    }
    const double seconds =
        rates->of[WFX_START_SECONDS] +
        fmax(cpu_share, (double)self->request.job_frames * fmax(kernels, transfers));
    wfx_error_set(why, "about %.1f s on the CPU and %.1f s on %s, at rates %s", self->on_cpu,
                  seconds, gpu->name, basis);
    return seconds < self->on_cpu;
}

/* A GPU is opened only to be measured, or once it is chosen. If it exists, `why` gets the reason.
 */
static bool try_gpu(const choice *self, wfx_backend backend, double cpu_share, wfx_error *why)
{
    wfx_device_info gpu;
    wfx_rates rates;
    wfx_device *timed = NULL;
    if (self->request.lost[backend] || !wfx_device_find_gpu(backend, self->gpu_index, &gpu) ||
        !can_run(self, backend, &gpu, why))
        return false;
    if (!wfx_rates_recall(backend, &gpu, &rates)) {
        if (wfx_device_open_timed(backend, self->gpu_index, &timed, &rates, why) != WFX_OK)
            return false;
        wfx_rates_remember(backend, &gpu, &rates);
    }
    if (!wins(self, cpu_share, &gpu, &rates, timed ? "measured just now" : "measured earlier",
              why)) {
        wfx_device_close(timed);
        return false;
    }

    wfx_gpu_handle *handle = &self->runtime->gpus[backend];
    const bool was_open = handle->device;
    if (wfx_runtime_open_gpu(self->runtime, backend, self->gpu_index, timed, why) != WFX_OK)
        return false;
    if (self->on_gpu.device_bytes > handle->device->info.free_bytes)
        wfx_error_set(why, "%s has too little memory free", handle->device->info.name);
    else if (wfx_test_gpu(self->graph, self->runtime, backend, why) == WFX_OK)
        return true;
    if (!was_open) {
        wfx_device_close(handle->device);
        wfx_shared_gpu_forget(handle->shared);
        *handle = (wfx_gpu_handle){0};
    }
    return false;
}

wfx_status wfx_choose_backend(const wfx_graph *graph, wfx_plan_request *request,
                              uint32_t budget_frames, wfx_runtime *runtime, unsigned gpu_index,
                              wfx_error *why)
{
    choice self = {graph, *request, runtime, .gpu_index = gpu_index};
    self.request.spare_frames = budget_frames == WFX_NO_BUDGET ? 0 : budget_frames;
    self.request.gpu_call_samples = 0;
    const bool live = request->callback_frames;
    double cpu_share = 0;
    wfx_status status = price(&self, WFX_BACKEND_CPU, &self.on_gpu, &self.on_cpu, why);
    const bool is_easy = live ? self.on_cpu <= WFX_COMFORTABLE_LOAD : self.on_cpu < quick_seconds;
    if (status == WFX_OK && !is_easy)
        status = price(&self, WFX_BACKEND_OPENCL, &self.on_gpu, &cpu_share, why);
    if (status != WFX_OK)
        return status;

    request->backend = WFX_BACKEND_CPU;
    wfx_error_set(why, "no GPU was found");
    if (is_easy)
        wfx_error_set(why, "%s",
                      live                  ? ""
                      : request->job_frames ? "the job is too short for a GPU to help"
                                            : "the job's length is unknown");
    else if (!live && self.on_cpu - cpu_share < quick_seconds)
        wfx_error_set(why, "a GPU could take over too little of the job to help");
    else if (try_gpu(&self, WFX_BACKEND_CUDA, cpu_share, why))
        request->backend = WFX_BACKEND_CUDA;
    else if (try_gpu(&self, WFX_BACKEND_OPENCL, cpu_share, why))
        request->backend = WFX_BACKEND_OPENCL;

    const bool helped = wfx_backend_is_gpu(request->backend);
    if (live)
        wfx_error_set(why, "the CPU's load %s about %.0f%%%s%.400s", helped ? "would be" : "is",
                      ceil(100 * self.on_cpu),
                      is_easy  ? ""
                      : helped ? ", and "
                               : ", but ",
                      why->message);
    return WFX_OK;
}

wfx_status wfx_spend_budget(const wfx_graph *graph, wfx_plan_request *request,
                            uint32_t budget_frames, uint32_t limit_frames, wfx_error *err)
{
    wfx_plan_request least = *request;
    least.spare_frames = 0;
    least.min_latency_frames = 0;
    wfx_planned planned = {0};
    const wfx_status status = wfx_plan_graph(graph, least, &planned, err);
    const uint64_t own = planned.plan.latency_frames;
    request->relieve_callback = planned.plan.callback_load > WFX_COMFORTABLE_LOAD;
    const bool spends = budget_frames != WFX_NO_BUDGET || request->relieve_callback;
    request->spare_frames = spends && limit_frames > own ? limit_frames - (uint32_t)own : 0;
    wfx_planned_release(&planned);
    return status;
}
