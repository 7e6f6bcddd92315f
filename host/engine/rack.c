#include "host/engine/rack.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include <warpfx/limits.h>

#include "host/engine/twin.h"
#include "host/graph/controls.h"

typedef struct opening {
    wfx_rack *rack;
    wfx_services *services;
    uint32_t rate_hz, callback_frames;
    wfx_error *err;
    const wfx_rack *lender;
} opening;

static size_t count_entries(const wfx_entry *entry)
{
    size_t count = 0;
    for (; entry; entry = entry->next)
        count += 1 + count_entries(entry->members);
    return count;
}

wfx_backend wfx_slot_backend(const wfx_slot *slot, wfx_backend inherited)
{
    const wfx_backend named = (wfx_backend)slot->entry->host[WFX_KEY_BACKEND].word;
    return named == WFX_BACKEND_AUTO ? inherited : named;
}

bool wfx_slot_is(const wfx_slot *slot, const wfx_entry *entry)
{
    return strcmp(wfx_entry_id(slot->entry), wfx_entry_id(entry)) == 0;
}

double wfx_entry_gain(const wfx_entry *entry, wfx_host_key key)
{
    const wfx_value *level = &entry->host[key];
    return level->word == WFX_NO_WORD ? pow(10, level->number / 20) : 0;
}

/* Says which entry, and which line of a preset, an error is about. */
static wfx_status blame(const wfx_slot *slot, wfx_status status, wfx_error *err)
{
    const char *origin = slot->entry->origin;
    if (status != WFX_OK)
        wfx_error_set(err, "%s%s%s: %s", origin ? origin : "", origin ? ": " : "",
                      wfx_entry_id(slot->entry), err->message);
    return status;
}

static wfx_status pick_channels(wfx_slot *slot, wfx_error *err)
{
    const wfx_value *on = &slot->entry->host[WFX_KEY_ON];
    if (on->word != WFX_NO_WORD)
        return WFX_OK;

    bool all_in_order = on->count == slot->inputs;
    for (size_t i = 0; i < on->count; i++) {
        if (on->channels[i] >= slot->inputs)
            return wfx_fail(err, WFX_ERR_CONTENT,
                            "on names channel %u, but the sound has %u here; count from 1 to %u",
                            on->channels[i] + 1, slot->inputs, slot->inputs);
        all_in_order = all_in_order && on->channels[i] == i;
    }
    slot->picked = all_in_order ? NULL : on;
    return WFX_OK;
}

static wfx_status join_outputs(wfx_slot *slot, wfx_error *err)
{
    const uint32_t made = slot->shape.outputs;
    if (made > WFX_MAX_CHANNELS)
        return wfx_fail(err, WFX_ERR_CONTENT, "makes %u channels, and the limit is %d; use fewer",
                        made, WFX_MAX_CHANNELS);
    if (slot->picked && made != slot->picked->count)
        return wfx_fail(err, WFX_ERR_CONTENT,
                        "on picks %zu of the channels, but %u would come back; with on, an effect "
                        "must keep the channel count",
                        slot->picked->count, made);

    slot->outputs = slot->picked ? slot->inputs : made;
    if (!wfx_slot_can_be_dry(slot) && wfx_entry_gain(slot->entry, WFX_KEY_DRY) > 0)
        return wfx_fail(err, WFX_ERR_CONTENT,
                        "turns %u channels into %u, so the dry sound has no place; set dry=off",
                        slot->inputs, slot->outputs);
    return WFX_OK;
}

/* The user's word on a plugin's latency and tail stands over the plugin's own. */
static wfx_status overrule_plugin(wfx_slot *slot, uint32_t rate_hz, wfx_error *err)
{
    const wfx_value *latency = &slot->entry->host[WFX_KEY_LATENCY];
    const wfx_value *tail = &slot->entry->host[WFX_KEY_TAIL];
    if (tail->word == WFX_NO_WORD) {
        slot->shape.tail_frames = (uint64_t)llround(tail->number * rate_hz);
        slot->shape.tail_is_cap = false;
    }
    if (latency->word == WFX_NO_WORD)
        return wfx_latency_parse(latency->texts[0], rate_hz, &slot->shape.latency_frames, err);
    if (slot->shape.latency_frames > WFX_MAX_BLOCK_FRAMES)
        return wfx_fail(err, WFX_ERR_CONTENT,
                        "%s reports a latency of %u frames, which cannot be right; give the true "
                        "one as host.latency",
                        slot->entry->plugin->title, slot->shape.latency_frames);
    return WFX_OK;
}

static wfx_status open_series(const opening *work, const wfx_entry *entry, unsigned depth,
                              wfx_slot **link, wfx_shape *shape, wfx_layout *layout);

static wfx_layout layout_made(const wfx_slot *slot)
{
    if (slot->shape.layout)
        return *slot->shape.layout;
    return slot->shape.outputs == wfx_slot_sends(slot) ? slot->sent : (wfx_layout){0};
}

/* Turns the layout of the slot's inputs into that of its outputs. */
static wfx_status open_slot(const opening *work, wfx_slot *slot, wfx_layout *layout)
{
    const wfx_entry *entry = slot->entry;
    wfx_status status = blame(slot, pick_channels(slot, work->err), work->err);
    if (status != WFX_OK)
        return status;

    const wfx_stream input = {work->rate_hz, wfx_slot_sends(slot)};
    slot->shape = (wfx_shape){.outputs = input.channels};
    slot->sent =
        slot->picked ? wfx_layout_pick(layout, slot->picked->channels, input.channels) : *layout;
    wfx_layout of_members = slot->sent;
    const wfx_slot *twin = entry->effect ? wfx_slot_twin(slot, work->lender) : NULL;
    if (twin) {
        slot->effect = twin->effect;
        slot->shape = twin->shape;
        slot->borrowed = true;
    } else if (entry->effect) {
        work->services->speaker = wfx_entry_id(entry);
        const wfx_opening given = {.effect = entry->effect,
                                   .host = &work->services->host,
                                   .values = entry->values,
                                   .input = input,
                                   .callback_frames = work->callback_frames,
                                   .layout = wfx_layout_or_usual(&slot->sent, input.channels),
                                   .layout_is_assumed = !wfx_layout_is_named(&slot->sent)};
        wfx_running_plugin = entry->plugin ? entry->plugin->title : NULL;
        status = entry->effect->open(&given, &slot->effect, &slot->shape, work->err);
        wfx_running_plugin = NULL;
        if (status == WFX_OK && entry->plugin)
            status = overrule_plugin(slot, work->rate_hz, work->err);
        if (slot->shape.tail_is_cap)
            work->rack->unknown_tail_frames += slot->shape.tail_frames;
        blame(slot, status, work->err);
    } else {
        status = open_series(work, entry->members, slot->depth + 1, &slot->members, &slot->shape,
                             &of_members);
    }
    /* Channels that `on` picked go back to the speakers that they came from. */
    if (status == WFX_OK && !slot->picked)
        *layout = entry->effect ? layout_made(slot) : of_members;
    return status == WFX_OK ? blame(slot, join_outputs(slot, work->err), work->err) : status;
}

/* `shape` and `layout` arrive as those of a wire, and take on each entry in turn. */
static wfx_status open_series(const opening *work, const wfx_entry *entry, unsigned depth,
                              wfx_slot **link, wfx_shape *shape, wfx_layout *layout)
{
    for (; entry; entry = entry->next) {
        wfx_slot *slot = *link = &work->rack->slots[work->rack->count];
        link = &slot->next;
        *slot = (wfx_slot){.entry = entry,
                           .index = work->rack->count++,
                           .depth = depth,
                           .bypassed = entry->host[WFX_KEY_BYPASS].number != 0,
                           .inputs = shape->outputs,
                           .outputs = shape->outputs};
        const wfx_status status = slot->bypassed ? WFX_OK : open_slot(work, slot, layout);
        if (status != WFX_OK)
            return status;
        shape->outputs = slot->outputs;
        shape->tail_frames += slot->shape.tail_frames;
        shape->tail_is_cap = shape->tail_is_cap || slot->shape.tail_is_cap;
        shape->held_bytes += slot->shape.held_bytes;
    }
    return WFX_OK;
}

static wfx_status open_rack(const opening *work, const wfx_graph_spec *spec, uint32_t channels,
                            wfx_layout layout)
{
    wfx_rack *rack = work->rack;
    *rack = (wfx_rack){.slots = calloc(count_entries(spec->first) + 1, sizeof *rack->slots),
                       .inputs = channels,
                       .layout = layout,
                       .shape = {.outputs = channels}};
    if (!rack->slots)
        return wfx_out_of_memory(work->err);
    wfx_slot *first;
    return open_series(work, spec->first, 0, &first, &rack->shape, &rack->layout);
}

wfx_status wfx_rack_open(const wfx_graph_spec *spec, wfx_stream input, wfx_layout layout,
                         uint32_t callback_frames, wfx_services *services, wfx_rack *rack,
                         wfx_error *err)
{
    const opening work = {rack, services, input.rate_hz, callback_frames, err, NULL};
    return open_rack(&work, spec, input.channels, layout);
}

wfx_status wfx_rack_open_beside(const wfx_rack *lender, const wfx_graph_spec *spec,
                                wfx_stream input, wfx_layout layout, wfx_services *services,
                                wfx_rack *rack, wfx_error *err)
{
    const opening work = {rack, services, input.rate_hz, 0, err, lender};
    return open_rack(&work, spec, input.channels, layout);
}

void wfx_rack_close(wfx_rack *rack)
{
    for (size_t i = 0; i < rack->count; i++)
        if (rack->slots[i].effect && !rack->slots[i].borrowed)
            rack->slots[i].entry->effect->close(rack->slots[i].effect);
    free(rack->slots);
    *rack = (wfx_rack){0};
}

bool wfx_rack_lacks_code(const wfx_rack *rack, wfx_backend backend, const wfx_device_info *gpu)
{
    wfx_error reason;
    for (const wfx_slot *slot = rack->slots; slot < rack->slots + rack->count; slot++)
        if (slot->effect && wfx_slot_backend(slot, backend) == backend &&
            wfx_device_check_program(gpu, slot->entry->effect->program, &reason) != WFX_OK)
            return true;
    return false;
}
