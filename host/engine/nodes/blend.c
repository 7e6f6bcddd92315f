#include <warpfx/fader.h>

#include "host/engine/nodes/mixer.h"
#include "host/engine/nodes/nodes.h"

enum { PICKED, WET, DRY };

/* The child makes the wet sound. The node after it, if there is one, delays the dry to match. */
typedef struct blend_node {
    wfx_node node;
    const wfx_slot *slot;
    wfx_mixer pick, sum;
    wfx_fader wet, dry;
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

static int32_t dry_channel(const wfx_slot *slot, uint32_t channel)
{
    if (!wfx_slot_can_be_dry(slot))
        return WFX_NO_CHANNEL;
    return slot->inputs == 1 ? 0 : (int32_t)channel;
}

/* A channel that `on` leaves out passes as it is. */
static wfx_mix_row sum_row(const wfx_node *node, uint32_t channel)
{
    const blend_node *self = (const blend_node *)node;
    wfx_mix_row row = {wet_channel(self->slot->picked, channel), dry_channel(self->slot, channel),
                       self->wet.end, self->dry.end};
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
    const uint32_t glide_frames = node->runtime->rate_hz * WFX_GLIDE_MS / 1000;
    wfx_fader_init(&self->wet, wfx_entry_gain(self->slot->entry, WFX_KEY_WET), glide_frames);
    wfx_fader_init(&self->dry, wfx_entry_gain(self->slot->entry, WFX_KEY_DRY), glide_frames);

    wfx_status status = wfx_mixer_start(&self->sum, node, node->outputs, sum_row, err);
    if (status == WFX_OK && self->slot->picked)
        status = wfx_mixer_start(&self->pick, node, node->child->inputs, pick_row, err);
    return status;
}

/* Only live levels move, and live mixing is in float32. */
static void sum_gliding(blend_node *self, wfx_bus out, wfx_bus dry, uint32_t frames)
{
    for (uint32_t channel = 0; channel < self->node.outputs; channel++) {
        const int32_t a = wet_channel(self->slot->picked, channel);
        const int32_t b = dry_channel(self->slot, channel);
        for (uint32_t i = 0; i < frames; i++) {
            double sum = b < 0 ? 0 : wfx_bus_f32(dry, (size_t)b)[i];
            if (a >= 0)
                sum =
                    wfx_fader_at(&self->dry, i) * sum +
                    wfx_fader_at(&self->wet, i) * wfx_bus_f32(self->node.buses[WET], (size_t)a)[i];
            wfx_bus_f32(out, channel)[i] = (float)sum;
        }
        self->sum.rows[channel] = sum_row(&self->node, channel);
    }
    wfx_fader_advance(&self->wet, frames);
    wfx_fader_advance(&self->dry, frames);
}

static wfx_status process(wfx_node *node, wfx_bus in, wfx_bus out, uint32_t frames, wfx_error *err)
{
    blend_node *self = (blend_node *)node;
    wfx_node *delay = node->child->next;
    const wfx_bus send = self->slot->picked ? node->buses[PICKED] : in;
    const wfx_bus dry = delay ? node->buses[DRY] : in;

    const bool wet_moves = wfx_fader_moves(&self->wet);
    const bool steady = !wfx_fader_moves(&self->dry) && !wet_moves;
    const bool wet_alone =
        steady && !self->slot->picked && self->wet.end == 1 && self->dry.end == 0;

    wfx_status status = WFX_OK;
    if (self->slot->picked)
        status = wfx_mixer_run(&self->pick, send, in, in, frames, err);
    if (status == WFX_OK)
        status =
            wfx_node_process(node->child, send, wet_alone ? out : node->buses[WET], frames, err);
    if (status == WFX_OK && delay)
        status = wfx_node_process(delay, in, wet_alone ? (wfx_bus){0} : dry, frames, err);
    if (status != WFX_OK || wet_alone)
        return status;

    if (steady)
        return wfx_mixer_run(&self->sum, out, node->buses[WET], dry, frames, err);
    sum_gliding(self, out, dry, frames);
    return WFX_OK;
}

static void stop(wfx_node *node)
{
    blend_node *self = (blend_node *)node;
    wfx_mixer_stop(&self->pick);
    wfx_mixer_stop(&self->sum);
}

static bool glide(wfx_node *node, const wfx_edit *edit)
{
    blend_node *self = (blend_node *)node;
    const bool wet = edit->key == WFX_KEY_WET;
    const bool dry = edit->key == WFX_KEY_DRY && wfx_slot_can_be_dry(self->slot);
    if (!wfx_slot_is(self->slot, edit->entry) || (!wet && !dry))
        return false;
    wfx_fader_aim(wet ? &self->wet : &self->dry,
                  wfx_entry_gain(edit->entry, wet ? WFX_KEY_WET : WFX_KEY_DRY));
    return true;
}

wfx_node *wfx_blend_node(wfx_site site, const wfx_slot *slot, bool live, wfx_node *wet)
{
    const bool has_dry = slot->picked || wfx_entry_gain(slot->entry, WFX_KEY_DRY) > 0 ||
                         (live && wfx_slot_can_be_dry(slot));
    if (!wet || (!live && !has_dry && wfx_entry_gain(slot->entry, WFX_KEY_WET) == 1))
        return wet;

    static const wfx_node_class class = {start, process, stop, NULL, glide};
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
    if (!has_dry || node->latency_frames == 0)
        return node;

    wfx_node_reserve(node, DRY, domain, node->inputs, site.max_frames);
    wet->next = wfx_delay_node(site, node->inputs, node->latency_frames);
    if (wet->next)
        return node;
    wfx_node_destroy(node);
    return NULL;
}
