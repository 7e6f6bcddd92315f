#include "host/engine/crossover.h"

#include <warpfx/counts.h>

#include "host/engine/chain_state.h"

enum { STEREO = 2 };

/* By its entry, since a bypassed group has no member slots. */
static bool has_paths(const wfx_entry *entry)
{
    for (const wfx_entry *member = entry->members; member; member = member->next)
        if (has_paths(member))
            return true;
    const wfx_param *paths = wfx_entry_param(entry, "paths");
    return paths && paths->type == WFX_PARAM_TABLE &&
           entry->values[paths - entry->effect->params].count > 0;
}

bool wfx_is_crossover(const wfx_chain *chain)
{
    const wfx_rack *rack = &chain->rack;
    for (const wfx_slot *slot = rack->slots; slot < rack->slots + rack->count; slot++)
        if (has_paths(slot->entry) ||
            (slot->depth == 0 && rack->shape.outputs > wfx_max(slot->inputs, STEREO)))
            return true;
    return false;
}

bool wfx_crossover_allows(const wfx_chain *chain, const wfx_chain *other)
{
    /* A mono chain would feed every output. */
    return !wfx_is_crossover(chain) ||
           (wfx_is_crossover(other) && other->rack.shape.outputs >= chain->rack.shape.outputs);
}

static bool separates_channels(const wfx_slot *slot)
{
    for (const wfx_slot *member = slot->members; member; member = member->next)
        if (separates_channels(member))
            return true;
    return has_paths(slot->entry) || slot->entry->host[WFX_KEY_ON].word == WFX_NO_WORD ||
           slot->outputs > wfx_max(slot->inputs, STEREO);
}

/* Any effect may be a tweeter's filter, from the first that separates the channels. Returns its
 * index, or the count of slots if the chain is no crossover. */
static size_t first_filter(const wfx_chain *chain)
{
    size_t index = wfx_is_crossover(chain) ? 0 : chain->rack.count;
    while (index < chain->rack.count && !separates_channels(&chain->rack.slots[index]))
        index++;
    return index;
}

wfx_status wfx_crossover_check_bypass(const wfx_chain *chain, wfx_error *err)
{
    for (size_t i = first_filter(chain); i < chain->rack.count; i++)
        if (chain->rack.slots[i].bypassed)
            return wfx_fail(err, WFX_ERR_CONTENT,
                            "%s cannot be bypassed: " WFX_CROSSOVER_RISK
                            "; if they are safe without it, take it out of the chain",
                            wfx_entry_id(chain->rack.slots[i].entry));
    return WFX_OK;
}

static bool passes_dry(const wfx_entry *entry, const wfx_slot *slot)
{
    for (; entry; entry = entry->next)
        if (wfx_slot_is(slot, entry) ? wfx_entry_gain(entry, WFX_KEY_DRY) > 0
                                     : passes_dry(entry->members, slot))
            return true;
    return false;
}

wfx_status wfx_crossover_check_dry(const wfx_chain *chain, const wfx_graph_spec *next,
                                   wfx_error *err)
{
    for (size_t i = first_filter(chain); i < chain->rack.count; i++) {
        const wfx_slot *slot = &chain->rack.slots[i];
        if (wfx_entry_gain(slot->entry, WFX_KEY_DRY) == 0 && passes_dry(next->first, slot))
            return wfx_fail(err, WFX_ERR_CONTENT,
                            "%s.dry cannot be turned on while playing: " WFX_CROSSOVER_RISK
                            "; if there are none, restart with it on",
                            wfx_entry_id(slot->entry));
    }
    return WFX_OK;
}

static bool is_deferred(const wfx_placement *place)
{
    for (size_t i = 0; i < place->tier_count; i++)
        if (place->tiers[i].deferred)
            return true;
    return false;
}

bool wfx_crossover_recovery(const wfx_chain *chain, wfx_recovery *out)
{
    const wfx_plan *plan = wfx_chain_plan(chain);
    const wfx_slot *slot = chain->rack.slots + first_filter(chain);
    const wfx_slot *end = chain->rack.slots + chain->rack.count;
    while (slot < end && !is_deferred(&plan->placements[slot->index]))
        slot++;
    if (slot == end)
        return false;

    /* The effects that follow go on sounding what they were given. */
    out->late_frames = plan->latency_frames;
    for (const wfx_slot *later = slot + 1; later < end; later++)
        if (later->effect && !later->shape.tail_is_cap)
            out->late_frames += later->shape.tail_frames;
    out->restart_frames = out->late_frames + slot->shape.tail_frames;
    return true;
}
