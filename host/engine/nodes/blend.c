#include "host/engine/nodes/mixer.h"
#include "host/engine/nodes/nodes.h"

enum { PICKED, WET, DRY_RING, DRY };

typedef struct blend_node {
    wfx_node node;
    const wfx_slot *slot;
    wfx_mixer pick, copy, sum;
    /* Holds the dry sound back by the wet sound's latency; 0 if there is no need. */
    size_t ring_frames;
    size_t ring_position;
} blend_node;

static wfx_mix_row pick_row(const wfx_node *node, uint32_t channel)
{
    return wfx_copy_row(node, ((const blend_node *)node)->slot->picked->channels[channel]);
}

static int32_t wet_channel(const wfx_value *picked, uint32_t channel)
{
    if (!picked)
        return (int32_t)channel;
    for (size_t i = 0; i < picked->count; i++)
        if (picked->channels[i] == channel)
            return (int32_t)i;
    return WFX_NO_CHANNEL;
}

static wfx_mix_row sum_row(const wfx_node *node, uint32_t channel)
{
    const wfx_slot *slot = ((const blend_node *)node)->slot;
    wfx_mix_row row = {wet_channel(slot->picked, channel), slot->inputs == 1 ? 0 : (int32_t)channel,
                       wfx_slot_gain(slot, WFX_KEY_WET), wfx_slot_gain(slot, WFX_KEY_DRY)};
    if (row.a_channel == WFX_NO_CHANNEL)
        row.b_gain = 1;
    if (row.a_gain == 0)
        row.a_channel = WFX_NO_CHANNEL;
    if (row.b_gain == 0)
        row.b_channel = WFX_NO_CHANNEL;
    return row;
}

static wfx_status start(wfx_node *node, wfx_error *err)
{
    blend_node *self = (blend_node *)node;
    wfx_status status = wfx_mixer_start(&self->sum, node, node->outputs, sum_row, err);
    if (status == WFX_OK && self->slot->picked)
        status = wfx_mixer_start(&self->pick, node, node->child->inputs, pick_row, err);
    if (status == WFX_OK && self->ring_frames)
        status = wfx_mixer_start(&self->copy, node, node->inputs, wfx_copy_row, err);
    return status;
}

/* Copies between a plain bus and the ring, in two pieces where the ring wraps. */
static wfx_status copy_ring(const blend_node *self, size_t position, wfx_bus plain, size_t frames,
                            bool into_ring, wfx_error *err)
{
    wfx_status status = WFX_OK;
    for (size_t done = 0, count; done < frames && status == WFX_OK; done += count) {
        const size_t at = (position + done) % self->ring_frames;
        count = frames - done < self->ring_frames - at ? frames - done : self->ring_frames - at;
        const wfx_bus ring = wfx_bus_skip(self->node.buses[DRY_RING], at);
        const wfx_bus piece = wfx_bus_skip(plain, done);
        status = into_ring ? wfx_mixer_run(&self->copy, ring, piece, piece, count, err)
                           : wfx_mixer_run(&self->copy, piece, ring, ring, count, err);
    }
    return status;
}

static wfx_status delay_dry(blend_node *self, wfx_bus in, uint32_t frames, wfx_error *err)
{
    const size_t position = self->ring_position;
    self->ring_position = (position + frames) % self->ring_frames;
    const wfx_status status =
        copy_ring(self, position + self->node.latency_frames, in, frames, true, err);
    return status == WFX_OK ? copy_ring(self, position, self->node.buses[DRY], frames, false, err)
                            : status;
}

static wfx_status process(wfx_node *node, wfx_bus in, wfx_bus out, uint32_t frames, wfx_error *err)
{
    blend_node *self = (blend_node *)node;
    const wfx_bus send = self->slot->picked ? node->buses[PICKED] : in;
    const wfx_bus dry = self->ring_frames ? node->buses[DRY] : in;

    wfx_status status = WFX_OK;
    if (self->slot->picked)
        status = wfx_mixer_run(&self->pick, send, in, in, frames, err);
    if (status == WFX_OK)
        status = wfx_node_process(node->child, send, node->buses[WET], frames, err);
    if (status == WFX_OK && self->ring_frames)
        status = delay_dry(self, in, frames, err);
    if (status == WFX_OK)
        status = wfx_mixer_run(&self->sum, out, node->buses[WET], dry, frames, err);
    return status;
}

static void stop(wfx_node *node)
{
    blend_node *self = (blend_node *)node;
    wfx_mixer_stop(&self->pick);
    wfx_mixer_stop(&self->copy);
    wfx_mixer_stop(&self->sum);
}

wfx_node *wfx_blend_node(wfx_site site, const wfx_slot *slot, wfx_node *wet)
{
    const bool has_dry = slot->picked || wfx_slot_gain(slot, WFX_KEY_DRY) > 0;
    if (!wet || (!has_dry && wfx_slot_gain(slot, WFX_KEY_WET) == 1))
        return wet;

    static const wfx_node_class class = {start, process, stop};
    blend_node *self = wfx_node_create(sizeof *self, &class, site, wet);
    if (!self)
        return NULL;
    self->slot = slot;

    wfx_node *node = &self->node;
    const wfx_domain domain = wfx_domain_of(site.backend);
    node->inputs = slot->inputs;
    node->outputs = slot->outputs;
    wfx_node_reserve(node, WET, domain, wet->outputs, site.max_frames);
    if (slot->picked)
        wfx_node_reserve(node, PICKED, domain, wet->inputs, site.max_frames);
    if (has_dry && node->latency_frames) {
        self->ring_frames = node->latency_frames + site.max_frames;
        wfx_node_reserve(node, DRY_RING, domain, node->inputs, self->ring_frames);
        wfx_node_reserve(node, DRY, domain, node->inputs, site.max_frames);
    }
    return node;
}
