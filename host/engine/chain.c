#include "host/engine/chain.h"

#include <stdlib.h>
#include <string.h>

#include "host/base/denormals.h"
#include "host/base/memory.h"
#include "host/engine/choice.h"
#include "host/engine/fit.h"
#include "host/engine/tail.h"

struct wfx_chain {
    wfx_services services;
    wfx_rack rack;
    wfx_runtime runtime;
    bool live;
    bool borrows; /* its rack and devices */
    int priority;
    wfx_node *root;
    wfx_plan plan;
};

static wfx_status open_device(wfx_chain *chain, wfx_backend backend, unsigned index, wfx_error *err)
{
    if (!wfx_backend_is_gpu(backend) || chain->runtime.devices[backend])
        return WFX_OK;
    return wfx_device_open(backend, index, &chain->runtime.devices[backend], err);
}

static wfx_status check_fit(uint64_t bytes, uint64_t available, const char *owner, wfx_error *err)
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
    wfx_status status = check_fit(plan->host_bytes, wfx_memory_limit(), "this process", err);
    /* A back end that is named but absent is an error, even if it would be given no work. */
    for (const wfx_slot *slot = chain->rack.slots;
         slot < chain->rack.slots + chain->rack.count && status == WFX_OK; slot++)
        if (!slot->bypassed)
            status = open_device(chain, wfx_slot_backend(slot, plan->backend), gpu_index, err);

    for (size_t i = 0; i < WFX_BACKEND_COUNT && status == WFX_OK; i++) {
        if (!chain->runtime.devices[i])
            continue;
        const wfx_device_info *info = &chain->runtime.devices[i]->info;
        memcpy(plan->device, info->name, sizeof plan->device);
        status = check_fit(plan->device_bytes, info->memory_bytes, info->name, err);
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
    plan->block_frames = root->site.max_frames;
    plan->quantum_frames = root->site.quantum_frames;
    plan->latency_frames = root->latency_frames;
    plan->tail_frames = chain->rack.shape.tail_frames;
    plan->device_bytes = cost.device_bytes;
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

static wfx_status make_plan(wfx_chain *chain, const wfx_chain_options *options, wfx_error *err)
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

static void borrow(wfx_chain *chain, const wfx_loan *loan)
{
    chain->borrows = true;
    chain->rack = *loan->rack;
    memcpy(chain->runtime.devices, loan->devices, sizeof chain->runtime.devices);
}

wfx_status wfx_chain_create(const wfx_recipe *recipe, const wfx_chain_options *options,
                            wfx_chain **out, wfx_error *err)
{
    *out = NULL;
    wfx_chain *chain = calloc(1, sizeof *chain);
    if (!chain)
        return wfx_out_of_memory(err);

    chain->runtime.host = &chain->services.host;
    chain->runtime.rate_hz = options->input.rate_hz;
    if (options->timing) {
        chain->live = true;
        chain->priority = options->timing->priority;
        chain->runtime.sync = options->timing->sync;
    }
    if (options->loan)
        borrow(chain, options->loan);

    /* First, so that an absent back end is refused before any file is read. */
    wfx_status status = open_device(chain, options->backend, options->gpu_index, err);
    if (status == WFX_OK)
        status = wfx_services_start(&chain->services, options->threads, options->listener, err);
    if (status == WFX_OK && !chain->borrows)
        status = wfx_rack_open(recipe, options->input,
                               options->timing ? options->timing->callback_frames : 0,
                               &chain->services, &chain->rack, err);
    if (status == WFX_OK)
        status = make_plan(chain, options, err);

    if (status == WFX_OK)
        *out = chain;
    else
        wfx_chain_destroy(chain);
    return status;
}

const wfx_plan *wfx_chain_plan(const wfx_chain *chain)
{
    return &chain->plan;
}

wfx_pool *wfx_chain_pool(wfx_chain *chain)
{
    return chain->services.pool;
}

/* A device takes one thread at a time, so its crew is of one. */
static wfx_status start_live(wfx_chain *chain, wfx_error *err)
{
    wfx_crew **crews = chain->runtime.crews;
    wfx_status status = WFX_OK;
    for (size_t i = 0; i < WFX_BACKEND_COUNT && status == WFX_OK; i++)
        if (i == WFX_BACKEND_CPU || chain->runtime.devices[i])
            status = wfx_crew_create(
                i == WFX_BACKEND_CPU ? wfx_worker_count(chain->plan.threads) : 1, &crews[i], err);
    if (status == WFX_OK)
        status = wfx_node_start(chain->root, &chain->runtime, err);

    wfx_services_stop(&chain->services);
    for (size_t i = 0; i < WFX_BACKEND_COUNT && status == WFX_OK; i++)
        if (crews[i])
            status = wfx_crew_start(crews[i], chain->priority, err);
    return status;
}

wfx_status wfx_chain_prepare(wfx_chain *chain, wfx_error *err)
{
    wfx_status status = WFX_OK;
    for (size_t i = 0; i < chain->rack.count && status == WFX_OK; i++) {
        const wfx_slot *slot = &chain->rack.slots[i];
        const wfx_backend backend = chain->plan.placements[i].backend;
        wfx_device *device = chain->runtime.devices[backend];
        if (slot->effect && slot->entry->effect->prepare)
            status = slot->entry->effect->prepare(slot->effect, &chain->services.host,
                                                  wfx_domain_of(backend),
                                                  device ? &device->gpu : NULL, err);
    }
    return status;
}

wfx_status wfx_chain_start(wfx_chain *chain, wfx_error *err)
{
    const wfx_status status = chain->borrows ? WFX_OK : wfx_chain_prepare(chain, err);
    if (status != WFX_OK)
        return status;
    return chain->live ? start_live(chain, err) : wfx_node_start(chain->root, &chain->runtime, err);
}

wfx_status wfx_chain_process(wfx_chain *chain, wfx_bus in, wfx_bus out, uint32_t frames,
                             wfx_error *err)
{
    /* A chain that does nothing leaves even denormals as they are. */
    const uint32_t float_mode = chain->plan.alters ? wfx_flush_denormals() : wfx_float_mode();
    const wfx_status status = wfx_node_process(chain->root, in, out, frames, err);
    wfx_set_float_mode(float_mode);
    return status;
}

uint64_t wfx_chain_report(wfx_chain *chain, bool finished)
{
    const uint64_t patience_frames =
        finished ? 0 : (uint64_t)WFX_TAIL_GAP_SECONDS * chain->runtime.rate_hz;
    uint64_t total = 0;
    for (size_t i = 0; i < chain->rack.count; i++)
        total += wfx_conduct_report(&chain->runtime.health.conduct[i], &chain->rack.slots[i],
                                    patience_frames, chain->services.listener);
    return total;
}

wfx_listener wfx_chain_listener(const wfx_chain *chain)
{
    return chain->services.listener;
}

void wfx_chain_clock_queues(wfx_chain *chain, wfx_queue_clock *clock)
{
    chain->runtime.queue_clock = clock;
}

wfx_status wfx_chain_reset(wfx_chain *chain, wfx_error *err)
{
    chain->runtime.health = (wfx_health){0};
    return wfx_node_reset(chain->root, err);
}

bool wfx_chain_glide(wfx_chain *chain, const wfx_edit *edit)
{
    return wfx_node_glide(chain->root, edit);
}

wfx_health *wfx_chain_health(wfx_chain *chain)
{
    return &chain->runtime.health;
}

uint64_t wfx_chain_backlog(const wfx_chain *chain)
{
    uint64_t backlog = 0;
    for (size_t i = 0; i < WFX_BACKEND_COUNT; i++)
        backlog += chain->runtime.crews[i] ? wfx_crew_backlog(chain->runtime.crews[i]) : 0;
    return backlog;
}

void wfx_chain_destroy(wfx_chain *chain)
{
    if (!chain)
        return;
    for (size_t i = 0; i < WFX_BACKEND_COUNT; i++)
        wfx_crew_destroy(chain->runtime.crews[i]);
    wfx_node_destroy(chain->root);
    for (size_t i = 0; i < WFX_BACKEND_COUNT && !chain->borrows; i++)
        wfx_device_close(chain->runtime.devices[i]);
    if (!chain->borrows)
        wfx_rack_close(&chain->rack);
    wfx_services_stop(&chain->services);
    free(chain->plan.placements);
    free(chain);
}
