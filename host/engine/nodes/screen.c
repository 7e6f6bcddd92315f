#include <math.h>

#include "host/engine/nodes/nodes.h"
#include "host/engine/tail.h"

typedef struct screen_node {
    wfx_node node;
    const wfx_slot *slot;
    bool has_answered; /* with any sample but 0 */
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

static void await_answer(screen_node *self, wfx_conduct *conduct, wfx_bus in, wfx_bus out,
                         uint32_t frames)
{
    self->has_answered = wfx_bus_last_above(out, frames, 0) > 0;
    if (self->has_answered)
        conduct->unanswered_frames = 0;
    else if (conduct->unanswered_frames || wfx_bus_sounds(in, frames))
        conduct->unanswered_frames += frames;
}

static wfx_status process(wfx_node *node, wfx_bus in, wfx_bus out, uint32_t frames, wfx_error *err)
{
    screen_node *self = (screen_node *)node;
    wfx_conduct *conduct = &node->runtime->health.conduct[self->slot->index];
    wfx_running_plugin = self->slot->entry->plugin->title;
    const wfx_status status = wfx_node_process(node->child, in, out, frames, err);
    wfx_running_plugin = NULL;

    uint64_t replaced = 0;
    for (size_t channel = 0; channel < node->outputs; channel++)
        replaced += silence_channel(out, channel, frames);
    if (replaced)
        conduct->not_finite += replaced;
    if (!self->has_answered)
        await_answer(self, conduct, in, out, frames);
    return status;
}

static wfx_status reset(wfx_node *node, wfx_error *err)
{
    (void)err;
    ((screen_node *)node)->has_answered = false;
    return WFX_OK;
}

wfx_node *wfx_screen_node(wfx_site site, const wfx_slot *slot, wfx_node *child)
{
    if (!child || !slot->entry->plugin || wfx_backend_is_gpu(site.backend))
        return child;
    static const wfx_node_class class = {.process = process, .reset = reset};
    screen_node *self = wfx_node_create(sizeof *self, &class, site, child);
    if (!self)
        return NULL;
    self->slot = slot;
    return &self->node;
}
