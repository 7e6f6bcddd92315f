#include "host/control/pedals.h"

#include "host/graph/edit.h"

void wfx_pedals_apply(wfx_pedals pedals, wfx_graph_spec *spec)
{
    for (size_t i = 0; pedals.dispatch && i < pedals.map->count; i++) {
        const wfx_midi_binding *binding = &pedals.map->bindings[i];
        const uint8_t position = wfx_midi_dispatch_position(pedals.dispatch, binding->control);
        wfx_midi_target target;
        if (position == WFX_MIDI_NOT_MOVED ||
            wfx_midi_target_find(spec, binding, &target, &(wfx_error){0}) != WFX_OK ||
            !wfx_midi_target_glides(&target))
            continue;
        wfx_edit edit = {(wfx_entry *)target.entry, target.key,
                         wfx_midi_target_at(&target, position)};
        wfx_edit_swap(&edit);
        wfx_value_clear(&edit.value);
    }
}
