#include "host/engine/fit.h"

#include <math.h>
#include <stdlib.h>

#include "host/engine/costs.h"
#include "host/engine/offer.h"

/* Above this share of the cores, a plan looks for help. */
static const double comfortable_load = 0.7;

typedef struct fitting {
    const wfx_rack *rack;
    wfx_live_request request;
    wfx_plan *plan;
    wfx_node *root;
    double cores;
} fitting;

static wfx_status replan(fitting *self, wfx_error *err)
{
    wfx_node_destroy(self->root);
    self->root = wfx_plan_live_nodes(self->rack, &self->request, self->plan->placements);
    if (!self->root)
        return wfx_out_of_memory(err);

    const wfx_cost cost = wfx_node_total_cost(self->root);
    const double rate_hz = self->request.rate_hz;
    self->plan->callback_load = fmax(0, cost.cpu_seconds - cost.worker_seconds) * rate_hz;
    self->plan->worker_load = cost.worker_seconds * rate_hz;
    return WFX_OK;
}

/* 1 is all that the callback's core, the workers' or the whole machine can do. */
static double strain(const fitting *self, double more_worker_load)
{
    const double callback = self->plan->callback_load;
    const double workers = self->plan->worker_load + more_worker_load;
    return fmax(callback,
                fmax(workers / self->request.workers, (callback + workers) / self->cores));
}

/* Of the plan in which a GPU takes all that the budget lets it. False if memory ran out. */
static bool price_on_gpu(const fitting *self, wfx_backend backend, wfx_cost *cost)
{
    wfx_live_request request = self->request;
    const uint32_t budget = request.timing.budget_frames;
    request.backend = backend;
    request.spare_frames = budget == WFX_NO_BUDGET ? 0 : budget;
    wfx_placement *placements = calloc(self->rack->count + 1, sizeof *placements);
    wfx_node *root = placements ? wfx_plan_live_nodes(self->rack, &request, placements) : NULL;
    const bool planned = root != NULL;
    if (planned)
        *cost = wfx_node_total_cost(root);
    wfx_node_destroy(root);
    free(placements);
    return planned;
}

/* Opens a GPU that would be less busy than the CPU. If there is one, `why` gets the verdict. */
static bool open_gpu(const fitting *self, wfx_backend backend, unsigned index, wfx_runtime *runtime,
                     wfx_error *why)
{
    wfx_device_info gpu;
    wfx_cost cost;
    wfx_offer offer;
    if (!wfx_device_find_gpu(backend, index, &gpu))
        return false;
    if (wfx_rack_lacks_code(self->rack, backend, &gpu)) {
        wfx_error_set(why, "no GPU was found that its plugins have code for");
        return false;
    }
    if (!price_on_gpu(self, backend, &cost))
        return false;
    wfx_error_set(why, "no effect has work for a GPU");
    if (cost.gpu_trips == 0 || !wfx_offer_fits(&gpu, cost, 1, why) ||
        !wfx_offer_get(backend, index, &gpu, &offer, why))
        return false;

    /* One worker feeds the device and waits for it, so little overlaps. */
    const double load = self->request.rate_hz * (wfx_kernel_seconds(cost, &offer.rates) +
                                                 wfx_transfer_seconds(cost, &offer.rates));
    wfx_error_set(why, "that of %s would be about %.0f%%, at rates %s", gpu.name, ceil(100 * load),
                  wfx_offer_basis(&offer));
    runtime->devices[backend] =
        wfx_offer_settle(&offer, load < strain(self, 0), self->rack, cost.device_bytes, why);
    if (runtime->devices[backend])
        self->plan->backend = backend;
    return runtime->devices[backend] != NULL;
}

/* A GPU's timing is less sure than a CPU's, so it is used only where the CPU would struggle. */
static void choose_backend(fitting *self, unsigned gpu_index, wfx_runtime *runtime)
{
    wfx_plan *plan = self->plan;
    const bool comfortable = strain(self, 0) <= comfortable_load;
    plan->backend = WFX_BACKEND_CPU;
    wfx_error why;
    wfx_error_set(&why, "no GPU was found");
    const bool helped =
        !comfortable && (open_gpu(self, WFX_BACKEND_CUDA, gpu_index, runtime, &why) ||
                         open_gpu(self, WFX_BACKEND_OPENCL, gpu_index, runtime, &why));
    const char *link = helped ? ", and " : ", but ";
    snprintf(plan->reason, sizeof plan->reason, "the CPU's load %s about %.0f%%%s%.400s",
             helped ? "would be" : "is", ceil(100 * strain(self, 0)), comfortable ? "" : link,
             comfortable ? "" : why.message);
    self->request.backend = plan->backend;
}

static wfx_status check_latency_and_load(const fitting *self, bool fills_budget, wfx_error *err)
{
    const wfx_timing *timing = &self->request.timing;
    const double ms_per_frame = 1000.0 / self->request.rate_hz;
    const uint64_t latency = self->root->latency_frames;
    if (!fills_budget && latency > timing->budget_frames)
        return wfx_fail(err, WFX_ERR_CONTENT,
                        "the chain adds %llu frames (%.2f ms), and the latency budget is %u "
                        "(%.2f ms); raise --latency-budget, or do without what adds it: a "
                        "look-ahead, a reverb on a GPU, an IR that is not at %u Hz",
                        (unsigned long long)latency, (double)latency * ms_per_frame,
                        timing->budget_frames, timing->budget_frames * ms_per_frame,
                        self->request.rate_hz);
    if (timing->overload || timing->sync || strain(self, 0) <= 1)
        return WFX_OK;
    const char *reason = self->plan->reason;
    return wfx_fail(
        err, WFX_ERR_CONTENT,
        "the chain needs about %.1f cores in the callback, which has 1, and %.1f for "
        "its workers, which have %u; %suse shorter IRs, fewer modes or fewer channels%s%s%s",
        self->plan->callback_load, self->plan->worker_load, self->request.workers,
        self->plan->callback_load > 1 ? "raise --latency-budget, " : "",
        wfx_backend_is_gpu(self->plan->backend) ? "" : ", or a GPU", *reason ? ". For auto, " : "",
        reason);
}

static bool names_reference(const wfx_rack *rack, wfx_backend backend)
{
    bool named = backend == WFX_BACKEND_REFERENCE;
    for (size_t i = 0; i < rack->count; i++)
        named = named || (!rack->slots[i].bypassed &&
                          wfx_slot_backend(&rack->slots[i], backend) == WFX_BACKEND_REFERENCE);
    return named;
}

static wfx_status fit(fitting *self, const wfx_chain_options *options, wfx_runtime *runtime,
                      wfx_error *err)
{
    /* First with no latency bought, to see what the effects themselves add and what that costs. */
    wfx_status status = replan(self, err);
    if (status == WFX_OK && options->backend == WFX_BACKEND_AUTO) {
        choose_backend(self, options->gpu_index, runtime);
        if (wfx_backend_is_gpu(self->request.backend))
            status = replan(self, err);
    }
    if (status != WFX_OK)
        return status;

    const uint32_t budget = options->timing->budget_frames;
    const uint64_t own = self->root->latency_frames;
    self->request.relieve_callback = self->plan->callback_load > comfortable_load;
    if (budget > own && (budget != WFX_NO_BUDGET || self->request.relieve_callback))
        self->request.spare_frames = budget - (uint32_t)own;
    self->request.min_latency_frames = options->fills_budget ? budget : 0;
    status = replan(self, err);
    return status == WFX_OK ? check_latency_and_load(self, options->fills_budget, err) : status;
}

wfx_status wfx_fit_live(const wfx_rack *rack, const wfx_chain_options *options, wfx_plan *plan,
                        wfx_runtime *runtime, wfx_node **root, wfx_error *err)
{
    *root = NULL;
    if (names_reference(rack, options->backend))
        return wfx_fail(err, WFX_ERR_CONTENT,
                        "the reference back end is not built for real time; use cpu, or render");

    fitting self = {
        .rack = rack,
        .request = {.timing = *options->timing,
                    .rate_hz = options->input.rate_hz,
                    .workers = wfx_worker_count(plan->threads),
                    .backend =
                        options->backend == WFX_BACKEND_AUTO ? WFX_BACKEND_CPU : options->backend},
        .plan = plan,
        .cores = fmin(plan->threads + (plan->threads == 1), wfx_core_count()),
    };
    const wfx_status status = fit(&self, options, runtime, err);
    if (status != WFX_OK) {
        wfx_node_destroy(self.root);
        return status;
    }
    /* The device's one worker would take over all of its work. */
    const double cover_load = wfx_node_total_cost(self.root).spare_seconds * options->input.rate_hz;
    runtime->cpu_can_cover = cover_load <= 1 && strain(&self, cover_load) <= 1;
    *root = self.root;
    return WFX_OK;
}
