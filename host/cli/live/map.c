#include "host/cli/live/map.h"

#include <string.h>

static wfx_status read_binding(const char *text, wfx_graph_spec *const *specs, size_t count,
                               wfx_midi_binding *out, wfx_error *err)
{
    const char *equals = strchr(text, '=');
    if (!equals)
        return wfx_fail(err, WFX_ERR_ARGUMENT, "write it as " WFX_MIDI_BINDING_FORM);
    wfx_phrase control = {0};
    wfx_phrase_add(&control, "%.*s", (int)(equals - text), text);
    wfx_status status = wfx_midi_binding_parse(wfx_trim(control.text), equals + 1, out, err);
    bool found = false;
    for (size_t i = 0; i < count && status == WFX_OK; i++) {
        if (!wfx_spec_has_id(specs[i], out->target) && (found || i + 1 < count))
            continue;
        status = wfx_midi_target_find(specs[i], out, &(wfx_midi_target){0}, err);
        found = true;
    }
    return status;
}

wfx_status cli_map_read(const cli_line *line, wfx_graph_spec *const *specs, size_t count,
                        wfx_midi_map *out, wfx_error *err)
{
    const wfx_value *maps = &line->values[OPTION_MAP];
    *out = (wfx_midi_map){0};
    for (size_t i = 0; i < maps->count; i++) {
        wfx_midi_binding binding;
        wfx_status status = read_binding(maps->texts[i], specs, count, &binding, err);
        if (status == WFX_OK)
            status = wfx_midi_map_add(out, &binding, err);
        if (status != WFX_OK)
            return wfx_fail(err, status, "--map %.200s: %s", maps->texts[i], err->message);
    }
    return WFX_OK;
}
