#include "host/page/editing.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "host/base/library.h"
#include "host/graph/edit.h"
#include "host/io/staged.h"

#define EXTENSION ".yaml"

static wfx_processor *processor_of(const wfx_editing *self)
{
    return wfx_editor_state_of(self->editor).processor;
}

static const wfx_graph_spec *spec_of(const wfx_editing *self)
{
    return wfx_processor_spec(processor_of(self));
}

static char *copy_text(const char *text)
{
    return text ? strdup(text) : NULL;
}

static const char *preset_of(const wfx_editing *self)
{
    return wfx_editor_preset(self->editor, wfx_editor_state_of(self->editor).chain);
}

/* Once another source has loaded a preset, the undo steps belong to a chain that is gone. */
static wfx_undo_stack *history_of(wfx_editing *self)
{
    const wfx_editor_state state = wfx_editor_state_of(self->editor);
    wfx_undo_stack *history = &self->histories[state.chain];
    if (history->loads != state.loads)
        wfx_undo_stack_clear(history);
    history->loads = state.loads;
    return history;
}

/* Release it, or pass it on, even after a failure. */
static wfx_status take_snapshot(const wfx_editing *self, bool with_preset, wfx_snapshot *out,
                                wfx_error *err)
{
    const wfx_editor_state state = wfx_editor_state_of(self->editor);
    *out = (wfx_snapshot){0};
    const wfx_status status = wfx_spec_copy(spec_of(self), &out->spec, err);
    if (status != WFX_OK || !with_preset)
        return status;
    out->preset = copy_text(preset_of(self));
    out->preset_path = copy_text(state.preset_path);
    return wfx_spec_copy(state.loaded, &out->loaded, err);
}

/* Ends a change, which is a step of the history if it has succeeded. */
static wfx_status conclude(wfx_editing *self, wfx_undo_stack *history, wfx_snapshot before,
                           wfx_status status)
{
    if (status == WFX_OK) {
        wfx_undo_stack_push(history, before);
        self->gesture = (wfx_gesture){0};
    } else {
        wfx_snapshot_release(&before);
    }
    return status;
}

/* The playing chain is trusted: it was checked, or the user named it outside the page. */
static wfx_status check_access(wfx_editing *self, const wfx_graph_spec *spec, wfx_error *err)
{
    wfx_access_trust(&self->policy, spec_of(self));
    return wfx_access_check(&self->policy, spec, err);
}

wfx_status wfx_editing_find(const wfx_editing *editing, const char *key, const wfx_param **out,
                            wfx_error *err)
{
    if (strchr(key, '='))
        return wfx_fail(err, WFX_ERR_ARGUMENT, WFX_QUOTED " is not a key; write ID.KEY", key);
    wfx_edit edit;
    const wfx_status status =
        wfx_spec_find_key((wfx_graph_spec *)spec_of(editing), key, &edit, err);
    *out = status == WFX_OK ? wfx_key_param(edit.entry, edit.key) : NULL;
    return status;
}

static wfx_status check_key_access(wfx_editing *self, const char *key, const char *text,
                                   wfx_error *err)
{
    const wfx_param *param;
    wfx_status status = wfx_editing_find(self, key, &param, err);
    if (status != WFX_OK || param->type != WFX_PARAM_FILES)
        return status;
    char *assignment;
    if (asprintf(&assignment, "%s=%s", key, text) < 0)
        return wfx_out_of_memory(err);
    wfx_graph_spec *spec;
    status = wfx_spec_edit(spec_of(self), assignment, &spec, err);
    if (status == WFX_OK)
        status = check_access(self, spec, err);
    wfx_spec_destroy(spec);
    free(assignment);
    return status;
}

wfx_status wfx_editing_set(wfx_editing *editing, const char *key, const char *text,
                           wfx_gesture gesture, wfx_error *err)
{
    wfx_undo_stack *history = history_of(editing);
    const bool goes_on = gesture.page && gesture.page == editing->gesture.page &&
                         gesture.number == editing->gesture.number &&
                         history == editing->gesture_history && history->undos > 0;
    wfx_snapshot before = {0};
    wfx_status status = check_key_access(editing, key, text, err);
    if (status == WFX_OK && !goes_on) {
        status = take_snapshot(editing, false, &before, err);
        before.key = copy_text(key);
    }
    if (status == WFX_OK)
        status = wfx_editor_set(editing->editor, WFX_EDITED_CHAIN, key, text, err);
    if (goes_on || conclude(editing, history, before, status) != WFX_OK)
        return status;
    editing->gesture = gesture;
    editing->gesture_history = history;
    return WFX_OK;
}

/* Changes to an altered copy of the chain, unless `status` says that making it has failed. It takes
 * the copy over. */
static wfx_status change_to(wfx_editing *self, wfx_graph_spec *spec, wfx_status status,
                            const char *verb, const char *id, wfx_error *err)
{
    wfx_undo_stack *history = history_of(self);
    wfx_snapshot before = {0};
    if (status == WFX_OK)
        status = wfx_structure_check_filters(spec_of(self), wfx_processor_plan(processor_of(self)),
                                             spec, err);
    if (status == WFX_OK)
        status = check_access(self, spec, err);
    if (status == WFX_OK)
        status = take_snapshot(self, false, &before, err);
    if (status == WFX_OK) {
        wfx_phrase what = {0};
        wfx_phrase_add(&what, "%s %s", verb, id);
        status = wfx_editor_edit(self->editor, WFX_EDITED_CHAIN, spec, what.text, err);
    }
    wfx_spec_destroy(spec);
    return conclude(self, history, before, status);
}

wfx_status wfx_editing_add(wfx_editing *editing, const wfx_addition *addition, wfx_phrase *id,
                           wfx_error *err)
{
    wfx_graph_spec *spec;
    wfx_status status = wfx_spec_copy(spec_of(editing), &spec, err);
    const char *added = "";
    if (status == WFX_OK)
        status = wfx_structure_add(spec, wfx_processor_plan(processor_of(editing)), editing->inputs,
                                   addition, &added, err);
    wfx_phrase_add(id, "%s", added);
    return change_to(editing, spec, status, "added", id->text, err);
}

wfx_status wfx_editing_remove(wfx_editing *editing, const char *id, wfx_error *err)
{
    wfx_graph_spec *spec;
    wfx_status status = wfx_spec_copy(spec_of(editing), &spec, err);
    if (status == WFX_OK)
        status = wfx_structure_remove(spec, id, err);
    return change_to(editing, spec, status, "removed", id, err);
}

wfx_status wfx_editing_move(wfx_editing *editing, const char *id, wfx_position to, wfx_error *err)
{
    wfx_graph_spec *spec;
    wfx_status status = wfx_spec_copy(spec_of(editing), &spec, err);
    if (status == WFX_OK)
        status = wfx_structure_move(spec, id, to, err);
    return change_to(editing, spec, status, "moved", id, err);
}

wfx_status wfx_editing_load(wfx_editing *editing, const char *preset, wfx_error *err)
{
    wfx_undo_stack *history = history_of(editing);
    wfx_access_trust(&editing->policy, spec_of(editing));
    wfx_snapshot before = {0};
    wfx_status status = wfx_access_check_preset(&editing->policy, preset, err);
    if (status == WFX_OK)
        status = take_snapshot(editing, true, &before, err);
    if (status == WFX_OK)
        status = wfx_editor_load(editing->editor, WFX_EDITED_CHAIN, preset, err);
    /* A preset of the setlist is only selected, and has a history of its own. */
    if (status != WFX_OK ||
        history != &editing->histories[wfx_editor_state_of(editing->editor).chain]) {
        wfx_snapshot_release(&before);
        return status;
    }
    history->loads = wfx_editor_state_of(editing->editor).loads;
    return conclude(editing, history, before, status);
}

/* Returns 0 or an errno. */
static int write_file(const char *path, const char *text, bool may_replace)
{
    wfx_staged file;
    int error = wfx_staged_open(&file, path);
    if (!error && dprintf(file.fd, "%s", text) < 0)
        error = errno;
    if (!error)
        error = wfx_staged_publish(&file, may_replace);
    wfx_staged_close(&file);
    return error;
}

wfx_status wfx_editing_save(wfx_editing *editing, const char *name, bool may_replace, bool *exists,
                            wfx_error *err)
{
    const wfx_library *library = editing->policy.library;
    const char *dot = strrchr(name, '.');
    char path[PATH_MAX], *yaml = NULL;
    wfx_status status = wfx_library_place(
        library, name, dot && !strcasecmp(dot, EXTENSION) ? "" : EXTENSION, path, err);
    if (status == WFX_OK)
        status = wfx_checked(wfx_processor_save(processor_of(editing), &yaml), err);
    if (status != WFX_OK)
        return status;
    const int error = write_file(path, yaml, may_replace);
    free(yaml);
    *exists = error == EEXIST;
    if (*exists)
        return wfx_fail(err, WFX_ERR_FILE, "%s exists; replace it, or choose another name",
                        wfx_library_name(library, path).text);
    if (error)
        return wfx_fail(err, WFX_ERR_FILE, "%s: cannot save: %s; check the folder and the disk",
                        wfx_library_name(library, path).text, strerror(error));
    wfx_access_trust(&editing->policy, spec_of(editing));
    wfx_editor_saved(editing->editor, path);
    return WFX_OK;
}

bool wfx_editing_can_step(wfx_editing *editing, bool back)
{
    return wfx_undo_stack_next(history_of(editing), back) != NULL;
}

/* Undo keeps the keys that MIDI controls at their present values, or it could open a closed volume
 * pedal. Only the key that the step itself set goes back. */
static void keep_midi_values(const wfx_editing *self, const char *stepped_key, wfx_graph_spec *spec)
{
    wfx_edit stepped = {0};
    if (stepped_key)
        wfx_spec_find_key(spec, stepped_key, &stepped, &(wfx_error){0});
    for (wfx_mapping each = {0}; wfx_editor_next_mapping(self->editor, WFX_EDITED_CHAIN, &each);) {
        const wfx_midi_target *now = &each.target;
        wfx_entry *entry =
            now->entry ? wfx_entries_find(spec->first, wfx_entry_id(now->entry)) : NULL;
        if (!entry || entry->effect != now->entry->effect ||
            (entry == stepped.entry && now->key == stepped.key))
            continue;
        wfx_edit edit = {entry, now->key, *wfx_key_value(now->entry, now->key)};
        wfx_edit_swap(&edit);
        wfx_value_clear(&edit.value);
    }
}

wfx_status wfx_editing_step(wfx_editing *editing, bool back, wfx_error *err)
{
    wfx_undo_stack *history = history_of(editing);
    const wfx_snapshot *step = wfx_undo_stack_next(history, back);
    if (!step)
        return wfx_fail(err, WFX_ERR_ARGUMENT, "there is nothing to %s", back ? "undo" : "redo");
    wfx_snapshot before;
    wfx_status status = take_snapshot(editing, step->loaded != NULL, &before, err);
    before.key = copy_text(step->key);
    if (status == WFX_OK && step->loaded)
        wfx_pedals_apply(wfx_editor_pedals(editing->editor), step->spec);
    else if (status == WFX_OK)
        keep_midi_values(editing, step->key, step->spec);
    if (status == WFX_OK) {
        /* Undo keeps the present MIDI map. */
        wfx_graph_spec spec = *step->spec;
        spec.midi = step->loaded ? spec.midi : before.spec->midi;
        status = wfx_editor_edit(editing->editor, WFX_EDITED_CHAIN, &spec,
                                 back ? "undid a change" : "redid a change", err);
    }
    if (status != WFX_OK) {
        wfx_snapshot_release(&before);
        return status;
    }
    const wfx_editor_state now = wfx_editor_state_of(editing->editor);
    if (step->loaded)
        wfx_editor_return_to(editing->editor, step->preset, step->preset_path, step->loaded);
    else
        wfx_editor_return_to(editing->editor, preset_of(editing), now.preset_path, now.loaded);
    wfx_undo_stack_step(history, back, before);
    editing->gesture = (wfx_gesture){0};
    return WFX_OK;
}

void wfx_editing_release(wfx_editing *editing)
{
    for (size_t i = 0; i < WFX_MAX_SETLIST; i++)
        wfx_undo_stack_clear(&editing->histories[i]);
    wfx_access_release(&editing->policy);
}
