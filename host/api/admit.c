#include "host/api/admit.h"

#include <math.h>
#include <string.h>

#include <warpfx/counts.h>

#include "host/base/memory.h"
#include "host/plan/choose_backend.h"
#include "host/plan/place.h"

/* The budget is a limit, so it is rounded down. A small margin covers the rounding error of a
 * decimal fraction. */
uint32_t wfx_budget_frames(const wfx_processor *processor)
{
    const wfx_runtime *runtime = &processor->runner.runtime;
    const double frames = processor->options[WFX_OPTION_BUDGET].number * runtime->rate_hz + 1e-6;
    return runtime->live ? (uint32_t)fmin(frames, WFX_NO_BUDGET) : WFX_NO_BUDGET;
}

static bool may_grow(const wfx_processor *processor)
{
    return processor->runner.runtime.live && processor->options[WFX_OPTION_LATENCY].word == 1;
}

uint32_t wfx_latency_limit(const wfx_processor *processor, bool is_replacement)
{
    const uint64_t limit = is_replacement && !may_grow(processor) ? processor->plan.latency_frames
                                                                  : wfx_budget_frames(processor);
    return (uint32_t)wfx_max(limit, wfx_option_number(processor, WFX_OPTION_MIN_LATENCY));
}

wfx_phrase wfx_latency_causes(const wfx_plan *plan)
{
    wfx_phrase causes = {0};
    for (const wfx_placement *each = plan->placements;
         each < plan->placements + plan->placement_count; each++)
        if (each->latency_frames)
            wfx_phrase_add(&causes, "%s%s adds %u%s", *causes.text ? ", " : "", each->id,
                           each->latency_frames,
                           wfx_backend_is_gpu(each->backend) ? " on a GPU" : "");
    return causes;
}

static wfx_status check_latency(const wfx_processor *processor, const wfx_plan *plan,
                                bool is_replacement, wfx_error *err)
{
    const uint32_t limit = wfx_latency_limit(processor, is_replacement);
    const double ms_per_frame = 1000.0 / processor->runner.runtime.rate_hz;
    const unsigned long long latency = plan->latency_frames;
    if (latency <= limit || limit == WFX_NO_BUDGET)
        return WFX_OK;
    if (is_replacement && !may_grow(processor))
        return wfx_fail(
            err, WFX_ERR_CONTENT,
            "the new chain adds %llu frames of latency (%s), and it is fixed at %u while "
            "playing; leave room for that with option 'min-latency'",
            latency, wfx_latency_causes(plan).text, limit);
    return wfx_fail(err, WFX_ERR_CONTENT,
                    "the chain adds %llu frames (%.2f ms), and the latency budget is %u (%.2f ms): "
                    "%s; raise option 'latency-budget', or remove its cause: a look-ahead, a "
                    "reverb on a GPU, an IR or an amp model that is not at %u Hz",
                    latency, (double)latency * ms_per_frame, limit, limit * ms_per_frame,
                    wfx_latency_causes(plan).text, processor->runner.runtime.rate_hz);
}

static wfx_status check_outputs(const wfx_processor *processor, const wfx_plan *plan,
                                wfx_error *err)
{
    const wfx_plan *old = &processor->plan;
    const uint32_t outputs = processor->request.outputs;
    if (plan->outputs != outputs && plan->outputs != 1)
        return wfx_fail(err, WFX_ERR_CONTENT,
                        "the new chain has %u outputs, and they are fixed at %u while playing; "
                        "restart to change that",
                        plan->outputs, outputs);
    for (size_t i = 0; i < processor->output_names.count; i++)
        if (plan->bus_outputs[i].channels != old->bus_outputs[i].channels)
            return wfx_fail(err, WFX_ERR_CONTENT,
                            "the bus '%s' would have %u channels, and they are fixed at %u while "
                            "playing; restart to change that",
                            processor->output_names.texts[i], plan->bus_outputs[i].channels,
                            old->bus_outputs[i].channels);
    return WFX_OK;
}

static wfx_status check_load(const wfx_plan *plan, wfx_error *err)
{
    if (wfx_plan_load(plan) <= 1)
        return WFX_OK;
    return wfx_fail(err, WFX_ERR_CONTENT,
                    "the chain needs about %.1f cores in the callback, which has 1, and %.1f for "
                    "its workers, which have %u; %suse shorter IRs, fewer modes or fewer "
                    "channels%s%s%s",
                    plan->callback_load, plan->worker_load, wfx_worker_count(plan->threads),
                    plan->callback_load > 1 ? "raise option 'latency-budget', " : "",
                    wfx_backend_is_gpu(plan->backend) ? "" : ", or a GPU",
                    *plan->reason ? ". For auto, " : "", plan->reason);
}

static wfx_status check_memory(uint64_t bytes, uint64_t available, const char *owner,
                               wfx_error *err)
{
    if (bytes <= available)
        return WFX_OK;
    return wfx_fail(err, WFX_ERR_MEMORY,
                    "the chain needs %.0f MiB of memory, and %s has %.0f; use shorter IRs, fewer "
                    "modes or channels, or a smaller option 'block'",
                    (double)bytes / 0x1p20, owner, (double)available / 0x1p20);
}

/* A back end that is named but absent is an error, even if it would be given no work. */
static wfx_status claim_gpu(wfx_processor *processor, const wfx_graph *graph, wfx_plan *plan,
                            wfx_backend backend, wfx_error *err)
{
    wfx_runtime *runtime = &processor->runner.runtime;
    if (!wfx_names_backend(graph, plan->backend, backend) || runtime->lost[backend])
        return WFX_OK;
    wfx_status status = wfx_runtime_open_gpu(
        runtime, backend, wfx_option_number(processor, WFX_OPTION_GPU), NULL, err);
    if (status != WFX_OK)
        return status;
    const wfx_device_info *info = &runtime->gpus[backend].device->info;
    memcpy(plan->device, info->name, sizeof plan->device);
    status = check_memory(plan->device_bytes, info->memory_bytes, info->name, err);
    return status == WFX_OK ? wfx_test_gpu(graph, runtime, backend, err) : status;
}

wfx_status wfx_admit(wfx_processor *processor, const wfx_graph *graph, wfx_plan *plan,
                     bool is_replacement, bool forbids_overload, wfx_error *err)
{
    const wfx_runtime *runtime = &processor->runner.runtime;
    if (runtime->live && wfx_names_backend(graph, plan->backend, WFX_BACKEND_REFERENCE))
        return wfx_fail(err, WFX_ERR_CONTENT,
                        "the reference back end is not built for real time; use cpu, or render");
    wfx_status status = check_latency(processor, plan, is_replacement, err);
    if (status == WFX_OK && is_replacement)
        status = check_outputs(processor, plan, err);
    if (status == WFX_OK &&
        (forbids_overload || !(runtime->sync || wfx_option_number(processor, WFX_OPTION_OVERLOAD))))
        status = check_load(plan, err);
    if (status == WFX_OK)
        status = check_memory(plan->host_bytes, wfx_memory_limit(), "this process", err);
    for (wfx_backend gpu = WFX_BACKEND_CUDA; gpu <= WFX_BACKEND_OPENCL && status == WFX_OK; gpu++)
        status = claim_gpu(processor, graph, plan, gpu, err);
    return status;
}

void wfx_name_backend(const wfx_processor *processor, wfx_plan *plan, bool tells)
{
    const wfx_runtime *runtime = &processor->runner.runtime;
    unsigned effects[WFX_BACKEND_COUNT] = {0};
    unsigned total = 0;
    for (const wfx_placement *place = plan->placements;
         place < plan->placements + plan->placement_count; place++) {
        const bool works =
            place->entry->effect && !place->bypassed && !wfx_is_routing(place->entry->effect);
        effects[place->backend] += works;
        total += works;
    }
    for (wfx_backend backend = 0; backend < WFX_BACKEND_COUNT && total > 0; backend++) {
        if (processor->graph_options.backend == WFX_BACKEND_AUTO && effects[backend] == total &&
            backend != plan->backend) {
            plan->backend = backend;
            plan->reason[0] = '\0';
        }
        if (tells && runtime->gpus[backend].device && !runtime->lost[backend] &&
            effects[backend] == 0)
            wfx_tell(
                runtime->services.listener, runtime->live ? WFX_WARNING : WFX_NOTE,
                "%s is given no work, since none of the effects assigned to it runs on a GPU%s",
                wfx_backend_names[backend],
                runtime->live
                    ? "; a short IR needs one block of option 'latency-budget' to run there"
                    : "");
    }
}
