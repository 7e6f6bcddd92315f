#include <math.h>

#include "host/engine/nodes/nodes.h"

typedef struct screen_node {
    wfx_node node;
    const wfx_slot *slot;
} screen_node;

static uint64_t silence_f32(float *samples, size_t count)
{
    uint64_t replaced = 0;
    for (size_t i = 0; i < count; i++) {
        replaced += isfinite(samples[i]) ? 0u : 1u;
        samples[i] = isfinite(samples[i]) ? samples[i] : 0;
    }
    return replaced;
}

static uint64_t silence_f64(double *samples, size_t count)
{
    uint64_t replaced = 0;
    for (size_t i = 0; i < count; i++) {
        replaced += isfinite(samples[i]) ? 0u : 1u;
        samples[i] = isfinite(samples[i]) ? samples[i] : 0;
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
        replaced += out.domain == WFX_DOMAIN_F64 ? silence_f64(wfx_bus_f64(out, channel), frames)
                                                 : silence_f32(wfx_bus_f32(out, channel), frames);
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
