#include <math.h>

#include "host/engine/nodes/nodes.h"

typedef struct screen_node {
    wfx_node node;
    const wfx_slot *slot;
} screen_node;

static uint64_t silence_channel(wfx_bus bus, size_t channel, size_t frames)
{
    const bool wide = bus.domain == WFX_DOMAIN_F64;
    uint64_t replaced = 0;
    for (size_t i = 0; i < frames; i++) {
        if (wide ? isfinite(wfx_bus_f64(bus, channel)[i]) : isfinite(wfx_bus_f32(bus, channel)[i]))
            continue;
        replaced++;
        if (wide)
            wfx_bus_f64(bus, channel)[i] = 0;
        else
            wfx_bus_f32(bus, channel)[i] = 0;
    }
    return replaced;
}

static wfx_status process(wfx_node *node, wfx_bus in, wfx_bus out, uint32_t frames, wfx_error *err)
{
    const wfx_slot *slot = ((screen_node *)node)->slot;
    wfx_running_plugin = slot->entry->plugin->title;
    const wfx_status status = wfx_node_process(node->child, in, out, frames, err);
    wfx_running_plugin = NULL;

    uint64_t replaced = 0;
    for (size_t channel = 0; channel < node->outputs; channel++)
        replaced += silence_channel(out, channel, frames);
    if (replaced)
        node->runtime->health.not_finite[slot->index] += replaced;
    return status;
}

wfx_node *wfx_screen_node(wfx_site site, const wfx_slot *slot, wfx_node *child)
{
    if (!child || !slot->entry->plugin || wfx_backend_is_gpu(site.backend))
        return child;
    static const wfx_node_class class = {.process = process};
    screen_node *self = wfx_node_create(sizeof *self, &class, site, child);
    if (!self)
        return NULL;
    self->slot = slot;
    return &self->node;
}
