#include "host/engine/twin.h"

#include <string.h>

static bool values_agree(const wfx_value *a, const wfx_value *b, size_t count)
{
    for (const wfx_value *end = a + count; a < end; a++, b++) {
        if (a->word != b->word || a->number != b->number || a->count != b->count)
            return false;
        for (size_t i = 0; i < a->count; i++)
            if ((a->texts && strcmp(a->texts[i], b->texts[i]) != 0) ||
                (a->channels && a->channels[i] != b->channels[i]))
                return false;
        if (a->cells && !values_agree(a->cells, b->cells, a->count * a->width))
            return false;
    }
    return true;
}

const wfx_slot *wfx_slot_twin(const wfx_slot *slot, const wfx_rack *lender)
{
    const wfx_entry *entry = slot->entry;
    if (!lender || slot->index >= lender->count || entry->plugin || entry->effect->prepare)
        return NULL;
    const wfx_slot *twin = &lender->slots[slot->index];
    const bool same = twin->effect && twin->entry->effect == entry->effect &&
                      wfx_slot_sends(twin) == wfx_slot_sends(slot) &&
                      !memcmp(&twin->sent, &slot->sent, sizeof slot->sent) &&
                      values_agree(entry->values, twin->entry->values, entry->effect->param_count);
    return same ? twin : NULL;
}
