/* Plans a chain whose rack is open, and makes sure of the memory and devices that it needs. */
#include <stdlib.h>
#include <string.h>

#include "host/base/memory.h"
#include "host/engine/chain_state.h"
#include "host/engine/choice.h"
#include "host/engine/fit.h"
#include "host/engine/self_tests.h"

wfx_status wfx_chain_open_device(wfx_chain *chain, wfx_backend backend, unsigned index,
                                 wfx_error *err)
{
    if (!wfx_backend_is_gpu(backend) || chain->runtime.devices[backend])
        return WFX_OK;
    return wfx_device_open(backend, index, &chain->runtime.devices[backend], err);
}

static wfx_status check_memory(uint64_t bytes, uint64_t available, const char *owner,
                               wfx_error *err)
{
    if (bytes <= available)
        return WFX_OK;
    return wfx_fail(err, WFX_ERR_MEMORY,
                    "the chain needs %.0f MiB of memory, and %s has %.0f; use shorter IRs, fewer "
                    "modes or channels, or a smaller --block",
                    (double)bytes / 0x1p20, owner, (double)available / 0x1p20);
}

static wfx_status claim_resources(wfx_chain *chain, unsigned gpu_index, wfx_error *err)
{
    wfx_plan *plan = &chain->plan;
    wfx_status status = check_memory(plan->host_bytes, wfx_memory_limit(), "this process", err);
    /* A back end that is named but absent is an error, even if it would be given no work. */
    for (const wfx_slot *slot = chain->rack.slots;
         slot < chain->rack.slots + chain->rack.count && status == WFX_OK; slot++)
        if (!slot->bypassed)
            status =
                wfx_chain_open_device(chain, wfx_slot_backend(slot, plan->backend), gpu_index, err);

    for (wfx_backend i = 0; i < WFX_BACKEND_COUNT && status == WFX_OK; i++) {
        if (!chain->runtime.devices[i])
            continue;
        const wfx_device_info *info = &chain->runtime.devices[i]->info;
        memcpy(plan->device, info->name, sizeof plan->device);
        status = check_memory(plan->device_bytes, info->memory_bytes, info->name, err);
        if (status == WFX_OK)
            status = wfx_run_self_tests(&chain->rack, i, chain->runtime.devices[i], err);
    }
    return status;
}

static void summarize(wfx_chain *chain)
{
    const wfx_node *root = chain->root;
    const wfx_cost cost = wfx_node_total_cost(root);
    wfx_plan *plan = &chain->plan;

    plan->domain = wfx_domain_of(root->site.backend);
    plan->outputs = root->outputs;
    plan->layout = chain->rack.layout;
    plan->block_frames = root->site.max_frames;
    plan->quantum_frames = root->site.quantum_frames;
    plan->latency_frames = root->latency_frames;
    plan->tail_frames = chain->rack.shape.tail_frames;
    plan->device_bytes = cost.device_bytes;
    plan->largest_buffer_bytes = cost.largest_buffer_bytes;
    /* Whoever feeds the chain needs a pair of buses at each end. */
    plan->host_bytes =
        chain->rack.shape.held_bytes + cost.host_bytes +
        2 * wfx_sample_bytes(plan->domain) * plan->block_frames * (root->inputs + root->outputs);
    for (size_t i = 0; i < plan->placement_count; i++)
        plan->alters = plan->alters || !plan->placements[i].bypassed;
}

/* Keeps the plan's back end honest: auto's choice may apply to no effect, and a GPU may be idle. */
static void name_backend(wfx_chain *chain, const wfx_chain_options *options)
{
    wfx_plan *plan = &chain->plan;
    unsigned effects[WFX_BACKEND_COUNT] = {0};
    unsigned total = 0;
    for (const wfx_placement *place = plan->placements;
         place < plan->placements + plan->placement_count; place++) {
        const bool works = place->entry->effect && !place->bypassed;
        effects[place->backend] += works;
        total += works;
    }
    for (wfx_backend backend = 0; backend < WFX_BACKEND_COUNT && total > 0; backend++) {
        if (options->backend == WFX_BACKEND_AUTO && effects[backend] == total &&
            backend != plan->backend) {
            plan->backend = backend;
            plan->reason[0] = '\0';
        }
        if (chain->runtime.devices[backend] && effects[backend] == 0)
            wfx_tell(options->listener, chain->live ? WFX_WARNING : WFX_NOTE,
                     "%s is given no work, since no effect that asks for it has any for a GPU%s",
                     wfx_backend_names[backend],
                     chain->live ? "; a short IR needs a --latency-budget of one block to run there"
                                 : "");
    }
}

static wfx_status plan_offline(wfx_chain *chain, const wfx_chain_options *options, wfx_error *err)
{
    const wfx_rack *rack = &chain->rack;
    wfx_plan *plan = &chain->plan;
    const uint64_t tail_frames = options->tail_frames
                                     ? *options->tail_frames
                                     : rack->shape.tail_frames - rack->unknown_tail_frames;
    const wfx_request request = {
        .block_frames = options->block_frames,
        .job_frames = options->input_frames ? options->input_frames + tail_frames : 0};
    if (plan->backend == WFX_BACKEND_AUTO) {
        const wfx_status status = wfx_choose_backend(rack, request, options->gpu_index, plan,
                                                     chain->runtime.devices, err);
        if (status != WFX_OK)
            return status;
    }
    chain->root = wfx_plan_nodes(rack, plan->backend, request, plan->placements);
    return chain->root ? WFX_OK : wfx_out_of_memory(err);
}

wfx_status wfx_chain_make_plan(wfx_chain *chain, const wfx_chain_options *options, wfx_error *err)
{
    wfx_plan *plan = &chain->plan;
    *plan = (wfx_plan){.backend = options->backend,
                       .threads = chain->services.host.threads,
                       .placements = calloc(chain->rack.count + 1, sizeof *plan->placements),
                       .placement_count = chain->rack.count};
    if (!plan->placements)
        return wfx_out_of_memory(err);

    wfx_status status =
        chain->live ? wfx_fit_live(&chain->rack, options, plan, &chain->runtime, &chain->root, err)
                    : plan_offline(chain, options, err);
    if (status != WFX_OK)
        return status;
    summarize(chain);
    plan->unknown_tail_frames = options->tail_frames ? 0 : chain->rack.unknown_tail_frames;
    status = claim_resources(chain, options->gpu_index, err);
    if (status == WFX_OK)
        name_backend(chain, options);
    return status;
}
