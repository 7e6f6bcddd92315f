/* The values of a builder's entries: those that are written, overrides, ids and defaults. */
#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "host/graph/automation.h"
#include "host/graph/builder.h"
#include "host/graph/edit.h"

/* A preset file is too small to reach this limit, except through YAML aliases. */
enum { MAX_ROWS = 1 << 16 };

static wfx_draft *draft_of(wfx_builder *builder, const wfx_entry *entry)
{
    wfx_draft *draft = builder->drafts;
    while (draft->entry != entry)
        draft++;
    return draft;
}

static wfx_status count_text(wfx_builder *builder, const char *text, wfx_error *err)
{
    builder->text_bytes += strlen(text) + 1;
    if (builder->text_bytes > 4 * (size_t)WFX_MAX_PRESET_BYTES)
        return wfx_fail(err, WFX_ERR_ARGUMENT,
                        "the chain's values take more than %d MiB; use fewer aliases",
                        4 * WFX_MAX_PRESET_BYTES >> 20);
    return WFX_OK;
}

wfx_status wfx_builder_parse(wfx_builder *builder, const wfx_param *param, const char *text,
                             wfx_value *value, wfx_error *err)
{
    const wfx_status status = count_text(builder, text, err);
    return status == WFX_OK ? wfx_value_parse_in(builder->folder, param, text, value, err) : status;
}

static wfx_status set_key(wfx_builder *builder, wfx_draft *draft, size_t key, const char *text,
                          wfx_error *err)
{
    const wfx_param *param = wfx_key_param(draft->entry, key);
    wfx_value *value = wfx_key_value(draft->entry, key);
    const bool repeats = draft->layers[key] == builder->layer;
    const bool is_list = wfx_param_is_list(param);
    if (repeats && !is_list && builder->layer == WFX_LAYER_CHAIN)
        return wfx_fail(err, WFX_ERR_ARGUMENT, "%s is given twice; keep one", param->name);
    if (is_list && count_text(builder, text, err) != WFX_OK)
        return WFX_ERR_ARGUMENT;

    draft->layers[key] = builder->layer;
    if (!repeats || !is_list)
        wfx_value_clear(value);
    wfx_entry_end_automation(draft->entry, key);
    return wfx_key_parse(builder->spec, draft->entry, key, text, builder->folder, value, err);
}

wfx_status wfx_builder_set(wfx_builder *builder, wfx_draft *draft, const char *key,
                           const char *text, wfx_error *err)
{
    const wfx_loaded *plugin = draft->entry->plugin;
    if (plugin && wfx_loader_selector(plugin->loader, key) != WFX_NO_WORD)
        return WFX_OK;
    size_t index;
    wfx_status status = wfx_key_resolve(draft->entry, key, &index, err);
    if (status == WFX_OK)
        status = set_key(builder, draft, index, text, err);
    if (status != WFX_OK)
        wfx_error_set(err, "%s: %s", wfx_effect_name(draft->entry->effect), err->message);
    return status;
}

wfx_status wfx_builder_table(wfx_builder *builder, wfx_draft *draft, const char *key, size_t rows,
                             wfx_value **out, wfx_error *err)
{
    size_t index;
    if (wfx_key_resolve(draft->entry, key, &index, err) != WFX_OK)
        return WFX_ERR_ARGUMENT;
    const wfx_param *param = wfx_key_param(draft->entry, index);
    if (wfx_key_check_conflict(draft->entry, param, err) != WFX_OK)
        return WFX_ERR_ARGUMENT;
    if (draft->layers[index] != WFX_LAYER_NONE)
        return wfx_fail(err, WFX_ERR_ARGUMENT, "%s is given twice; keep one", param->name);
    builder->rows += rows;
    if (builder->rows > MAX_ROWS)
        return wfx_fail(err, WFX_ERR_ARGUMENT, "a chain holds at most %d %s; use fewer", MAX_ROWS,
                        param->name);

    draft->layers[index] = builder->layer;
    wfx_value *table = *out = wfx_key_value(draft->entry, index);
    *table = (wfx_value){.word = WFX_NO_WORD,
                         .count = rows,
                         .texts = calloc(rows, sizeof *table->texts),
                         .cells = calloc(rows * param->field_count, sizeof *table->cells),
                         .width = param->field_count};
    return table->texts && table->cells ? WFX_OK : wfx_out_of_memory(err);
}

/* Takes the first of gain, gain2, gain3 that is free, so the ids that the user gave never
 * change. */
static wfx_status name_entry(wfx_builder *builder, wfx_entry *entry, wfx_error *err)
{
    if (entry->host[WFX_KEY_ID].count)
        return WFX_OK;
    const char *name = wfx_effect_name(entry->effect);
    char id[128];
    snprintf(id, sizeof id, "%s", name);
    const char *joint = isdigit((unsigned char)name[strlen(name) - 1]) ? "_" : ""; /* lv2_2 */
    for (unsigned number = 2; wfx_entries_find(builder->spec->first, id); number++)
        snprintf(id, sizeof id, "%s%s%u", name, joint, number);
    return wfx_value_parse(&wfx_host_params[WFX_KEY_ID], id, &entry->host[WFX_KEY_ID], err);
}

wfx_status wfx_builder_name(wfx_builder *builder, wfx_error *err)
{
    wfx_status status = WFX_OK;
    for (size_t i = 0; i < builder->count && status == WFX_OK; i++)
        status = name_entry(builder, builder->drafts[i].entry, err);
    return status;
}

wfx_status wfx_builder_override(wfx_builder *builder, const char *assignment, wfx_error *err)
{
    wfx_edit edit;
    const wfx_status status = wfx_edit_find(builder->spec, assignment, WFX_EDIT_FORM, &edit, err);
    if (status != WFX_OK)
        return status;
    return set_key(builder, draft_of(builder, edit.entry), edit.key, strchr(assignment, '=') + 1,
                   err);
}

wfx_status wfx_builder_automate(wfx_builder *builder, const char *assignment, wfx_error *err)
{
    wfx_edit edit;
    wfx_status status = wfx_edit_find(builder->spec, assignment, WFX_AUTOMATION_FORM, &edit, err);
    if (status == WFX_OK)
        status = count_text(builder, assignment, err);
    if (status != WFX_OK)
        return status;
    wfx_layer *layer = &draft_of(builder, edit.entry)->layers[edit.key];
    if (*layer == WFX_LAYER_AUTOMATION && builder->layer == WFX_LAYER_CHAIN)
        return wfx_fail(err, WFX_ERR_ARGUMENT, "it is automated twice; keep one");
    *layer = WFX_LAYER_AUTOMATION;
    return wfx_automation_parse(edit.entry, edit.key, strchr(assignment, '=') + 1, err);
}

static wfx_status refuse_missing(const wfx_entry *entry, const wfx_param *param, wfx_error *err)
{
    const char *id = wfx_entry_id(entry);
    const char *value = param->type == WFX_PARAM_FILES ? "FILE" : "VALUE";
    if (!entry->origin)
        return wfx_fail(err, WFX_ERR_ARGUMENT, "%s: %s is required; add %s=%s", id, param->name,
                        param->name, value);
    return wfx_fail(err, WFX_ERR_CONTENT,
                    "%s: %s: %s is required; add it there, or pass option 'set=%s.%s=%s'",
                    entry->origin, id, param->name, id, param->name, value);
}

static wfx_status fill_defaults(const wfx_draft *draft, wfx_error *err)
{
    wfx_entry *entry = draft->entry;
    wfx_status status = WFX_OK;
    for (size_t key = 0; key < wfx_key_count(entry) && status == WFX_OK; key++) {
        if (draft->layers[key] != WFX_LAYER_NONE || key == WFX_KEY_ID)
            continue;
        const wfx_param *param = wfx_key_param(entry, key);
        if (param->replaces || wfx_key_conflict(entry, param))
            continue;
        if (key >= WFX_KEY_COUNT && entry->plugin && entry->plugin->is_hosted) {
            *wfx_key_value(entry, key) = (wfx_value){.word = WFX_NO_WORD, .number = NAN};
            continue;
        }
        const char *fallback = wfx_effect_default(entry->effect, param);
        status = fallback ? wfx_value_parse(param, fallback, wfx_key_value(entry, key), err)
                          : refuse_missing(entry, param, err);
    }
    return status;
}

wfx_status wfx_builder_finish(wfx_builder *builder, wfx_error *err)
{
    wfx_status status = wfx_builder_name(builder, err);
    for (size_t i = 0; i < builder->count && status == WFX_OK; i++)
        status = fill_defaults(&builder->drafts[i], err);
    return status;
}
