/* The editor's MIDI maps: listing their bindings, and MIDI learn. */
#include <stdio.h>

#include "host/control/editor.h"
#include "host/control/editor_state.h"

static const wfx_graph_spec *edited_spec(const wfx_editor *editor)
{
    return wfx_processor_spec(
        wfx_editor_processor(editor, wfx_editor_resolve(editor, WFX_EDITED_CHAIN)));
}

bool wfx_editor_next_mapping(const wfx_editor *editor, size_t chain, wfx_mapping *mapping)
{
    const wfx_graph_spec *spec =
        wfx_processor_spec(wfx_editor_processor(editor, wfx_editor_resolve(editor, chain)));
    const wfx_midi_map *shared = &editor->options.map;
    while (mapping->next < shared->count + spec->midi.count) {
        const size_t index = mapping->next++;
        mapping->is_shared = index < shared->count;
        const wfx_midi_binding *binding = mapping->is_shared
                                              ? &shared->bindings[index]
                                              : &spec->midi.bindings[index - shared->count];
        mapping->control = binding->control;
        if ((!mapping->only || wfx_midi_control_hears(binding->control, *mapping->only)) &&
            wfx_midi_target_find(spec, binding, &mapping->target, &(wfx_error){0}) == WFX_OK)
            return true;
    }
    return false;
}

wfx_status wfx_editor_learn(wfx_editor *editor, const char *key, wfx_error *err)
{
    wfx_midi_binding binding;
    wfx_status status = key ? wfx_midi_binding_parse("cc0", key, &binding, err) : WFX_OK;
    if (status == WFX_OK && key)
        status = wfx_midi_target_find(edited_spec(editor), &binding, &(wfx_midi_target){0}, err);
    if (status != WFX_OK)
        return status;
    snprintf(editor->learning.text, sizeof editor->learning.text, "%s", key ? key : "");
    editor->revision++;
    return WFX_OK;
}

/* Takes a key out of the maps and gives it a control, unless that is NULL. */
static wfx_status remap(wfx_editor *editor, const char *key, const wfx_midi_control *control,
                        wfx_error *err)
{
    wfx_graph_spec *spec;
    wfx_status status = wfx_spec_copy(edited_spec(editor), &spec, err);
    if (status != WFX_OK)
        return status;
    wfx_phrase what = {0};
    wfx_midi_map_unbind(&spec->midi, spec, key, control);
    if (control) {
        const wfx_phrase name =
            wfx_midi_control_name((wfx_midi_control){control->is_note, 0, control->number});
        wfx_midi_binding binding;
        status = wfx_midi_binding_parse(name.text, key, &binding, err);
        if (status == WFX_OK)
            status = wfx_midi_map_add(&spec->midi, &binding, err);
        wfx_phrase_add(&what, "mapped %s to %s", name.text, key);
    } else {
        wfx_phrase_add(&what, "unmapped %s", key);
    }
    if (status == WFX_OK)
        status = wfx_editor_edit(editor, WFX_EDITED_CHAIN, spec, what.text, err);
    if (status == WFX_OK)
        wfx_midi_map_unbind(&editor->options.map, spec, key, NULL);
    editor->map_revision++;
    wfx_spec_destroy(spec);
    return status;
}

wfx_status wfx_editor_bind(wfx_editor *editor, wfx_midi_control control, wfx_error *err)
{
    const wfx_phrase key = editor->learning;
    wfx_editor_learn(editor, NULL, err);
    return remap(editor, key.text, &control, err);
}

wfx_status wfx_editor_forget(wfx_editor *editor, const char *key, wfx_error *err)
{
    return remap(editor, key, NULL, err);
}

void wfx_editor_note_midi(wfx_editor *editor, bool has_midi, bool connected)
{
    editor->revision += has_midi != editor->has_midi || connected != editor->midi_connected;
    editor->has_midi = has_midi;
    editor->midi_connected = connected;
}

void wfx_editor_use_dispatch(wfx_editor *editor, const wfx_midi_dispatch *dispatch)
{
    editor->pedals.dispatch = dispatch;
}

wfx_pedals wfx_editor_pedals(const wfx_editor *editor)
{
    return editor->pedals;
}
