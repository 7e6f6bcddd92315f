#include "host/engine/chain.h"

#include <stdlib.h>
#include <string.h>

#include "host/base/denormals.h"
#include "host/engine/chain_state.h"
#include "host/engine/fit.h"
#include "host/engine/tail.h"

static void borrow(wfx_chain *chain, const wfx_loan *loan)
{
    chain->borrows = true;
    chain->rack = *loan->rack;
    memcpy(chain->runtime.devices, loan->devices, sizeof chain->runtime.devices);
}

static wfx_status fill_rack(wfx_chain *chain, const wfx_graph_spec *spec,
                            const wfx_chain_options *options, wfx_error *err)
{
    if (options->opened && options->opened->slots) {
        chain->rack = *options->opened;
        *options->opened = (wfx_rack){0};
        return WFX_OK;
    }
    return wfx_rack_open(spec, options->input, options->layout,
                         options->timing ? options->timing->callback_frames : 0, &chain->services,
                         &chain->rack, err);
}

wfx_status wfx_chain_create(const wfx_graph_spec *spec, const wfx_chain_options *options,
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
    wfx_status status = wfx_chain_open_device(chain, options->backend, options->gpu_index, err);
    if (status == WFX_OK)
        status = wfx_services_start(&chain->services, options->threads, options->listener, err);
    if (status == WFX_OK && !chain->borrows)
        status = fill_rack(chain, spec, options, err);
    if (status == WFX_OK)
        status = wfx_chain_make_plan(chain, options, err);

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
