#include "host/graph/edit.h"

#include <stdlib.h>
#include <string.h>

static void offer_ids(const wfx_entry *entry, wfx_hint *hint)
{
    for (; entry; entry = entry->next) {
        wfx_hint_offer(hint, wfx_entry_id(entry));
        offer_ids(entry->members, hint);
    }
}

static wfx_status refuse_id(const wfx_graph_spec *spec, const char *id, wfx_error *err)
{
    wfx_hint hint = {.typed = id};
    offer_ids(spec->first, &hint);
    return wfx_fail(err, WFX_ERR_ARGUMENT, "no effect in the chain has the id " WFX_QUOTED "; %s",
                    id, wfx_hint_phrase(&hint).text);
}

wfx_status wfx_edit_find(wfx_graph_spec *spec, const char *assignment, const char *form,
                         wfx_edit *edit, wfx_error *err)
{
    *edit = (wfx_edit){0};
    const size_t length = strcspn(assignment, "="), id_length = strcspn(assignment, ".");
    if (!assignment[length] || id_length > length)
        return wfx_fail(err, WFX_ERR_ARGUMENT, "write it as %s", form);
    char *id = strndup(assignment, length);
    if (!id)
        return wfx_out_of_memory(err);
    id[id_length] = '\0';
    edit->entry = wfx_entries_find(spec->first, id);
    const wfx_status status =
        edit->entry ? wfx_key_resolve(edit->entry, id + id_length + 1, &edit->key, err)
                    : refuse_id(spec, id, err);
    free(id);
    return status;
}

wfx_status wfx_spec_find_key(wfx_graph_spec *spec, const char *key, wfx_edit *edit, wfx_error *err)
{
    char *assignment;
    if (asprintf(&assignment, "%s=", key) < 0)
        return wfx_out_of_memory(err);
    const wfx_status status =
        wfx_edit_find(spec, assignment, "ID.KEY, such as gain.level", edit, err);
    free(assignment);
    return status == WFX_OK ? status : wfx_fail(err, status, "%.200s: %s", key, err->message);
}

wfx_status wfx_spec_parse_edit(wfx_graph_spec *spec, const char *assignment, wfx_edit *edit,
                               wfx_error *err)
{
    wfx_status status = wfx_edit_find(spec, assignment, WFX_EDIT_FORM, edit, err);
    if (status == WFX_OK)
        status = wfx_key_parse(spec, edit->entry, edit->key, strchr(assignment, '=') + 1, "",
                               &edit->value, err);
    if (status == WFX_OK)
        return WFX_OK;
    wfx_value_clear(&edit->value);
    return wfx_fail(err, status, "%.200s: %s", assignment, err->message);
}

void wfx_edit_swap(wfx_edit *edit)
{
    wfx_value *value = wfx_key_value(edit->entry, edit->key);
    const wfx_value old = *value;
    *value = edit->value;
    edit->value = old;
}

wfx_status wfx_spec_assign(wfx_graph_spec *spec, const char *assignment, wfx_error *err)
{
    wfx_edit edit;
    const wfx_status status = wfx_spec_parse_edit(spec, assignment, &edit, err);
    if (status != WFX_OK)
        return status;
    wfx_edit_swap(&edit);
    wfx_value_clear(&edit.value);
    wfx_entry_end_automation(edit.entry, edit.key);
    return WFX_OK;
}

wfx_status wfx_spec_edit(const wfx_graph_spec *spec, const char *assignment, wfx_graph_spec **out,
                         wfx_error *err)
{
    wfx_status status = wfx_spec_copy(spec, out, err);
    if (status == WFX_OK)
        status = wfx_spec_assign(*out, assignment, err);
    if (status != WFX_OK) {
        wfx_spec_destroy(*out);
        *out = NULL;
    }
    return status;
}
