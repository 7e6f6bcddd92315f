#include "host/page/status.h"

#include "host/base/backend.h"
#include "host/page/comparison.h"
#include "host/page/json.h"

static json_t *describe_setlist(const wfx_editor *editor, size_t count)
{
    json_t *names = json_array();
    for (size_t i = 0; i < count; i++) {
        const char *name = wfx_editor_preset_name(editor, i);
        json_array_append_new(names, wfx_json_text(name ? name : "untitled"));
    }
    return names;
}

static json_t *describe_midi(const wfx_editor *editor, const wfx_editor_state *state)
{
    if (!state->has_midi)
        return json_null();
    json_t *map = json_object();
    for (wfx_mapping each = {0}; wfx_editor_next_mapping(editor, state->chain, &each);)
        if (each.target.entry)
            json_object_set_new(map, each.target.name.text,
                                json_string(wfx_midi_control_name(each.control).text));
    return json_pack("{sb so so}", "connected", state->midi_connected, "learning",
                     wfx_json_text(state->learning), "map", map);
}

static json_t *describe_recording(const wfx_page *page)
{
    const char *path = wfx_take_path(&page->take);
    return path ? json_pack("{so}", "file",
                            wfx_json_text(wfx_library_name(&page->library, path).text))
                : json_null();
}

json_t *wfx_status_describe(wfx_page *page)
{
    const wfx_page_options *options = &page->options;
    const wfx_editor *editor = options->editor;
    const wfx_editor_state state = wfx_editor_state_of(editor);
    const wfx_plan *plan = wfx_processor_plan(state.processor);
    const double added_ms = 1000.0 * (double)plan->latency_frames / page->card.rate_hz;
    const struct {
        const char *key;
        json_t *value;
    } members[] = {
        {"type", json_string("status")},
        {"preset", wfx_json_text(state.preset)},
        {"edited", json_boolean(state.edited)},
        {"can_undo", json_boolean(wfx_editing_can_step(&page->editing, true))},
        {"can_redo", json_boolean(wfx_editing_can_step(&page->editing, false))},
        {"bypassed", json_boolean(wfx_sides_status_of(wfx_editor_sides(editor)).bypassed)},
        {"last_change",
         wfx_json_text(wfx_library_shorten(&page->library, state.last_change).message)},
        {"setlist", describe_setlist(editor, state.setlist_count)},
        {"setlist_index",
         state.setlist_count ? json_integer((json_int_t)state.entry) : json_null()},
        {"tempo", wfx_json_rounded(state.tempo_bpm, 2)},
        {"rate", json_integer(page->card.rate_hz)},
        {"block", json_integer(page->card.callback_frames)},
        {"driver", json_string(options->driver)},
        {"backend", json_string(wfx_backend_names[plan->backend])},
        {"gpu", wfx_json_text(*plan->device ? plan->device : options->gpu_name)},
        {"added_ms", wfx_json_rounded(added_ms, 3)},
        {"device_ms", wfx_json_rounded(1000 * page->card.latency_seconds, 3)},
        {"budget_ms", wfx_json_rounded(1000 * options->budget_seconds, 3)},
        {"recording", describe_recording(page)},
        {"compare", wfx_comparison_describe(editor)},
        {"midi", describe_midi(editor, &state)},
    };
    json_t *status = json_object();
    for (size_t i = 0; i < sizeof members / sizeof *members; i++)
        json_object_set_new(status, members[i].key, members[i].value);
    return status;
}
