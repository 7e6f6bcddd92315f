/* The values of a builder's entries: those that are written, overrides, ids and defaults. */
#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "host/base/folders.h"
#include "host/graph/builder.h"
#include "host/graph/controls.h"
#include "host/graph/keys.h"
#include "host/graph/value.h"

/* More than a preset has room for, unless aliases repeat them. */
enum { MAX_ROWS = 1 << 16 };

static wfx_draft *find_draft(wfx_builder *builder, const char *id)
{
    for (size_t i = 0; i < builder->count; i++) {
        const wfx_entry *entry = builder->drafts[i].entry;
        if (entry->host[WFX_KEY_ID].count && !strcasecmp(wfx_entry_id(entry), id))
            return &builder->drafts[i];
    }
    return NULL;
}

wfx_status wfx_builder_parse(wfx_builder *builder, const wfx_param *param, const char *text,
                             wfx_value *value, wfx_error *err)
{
    builder->text_bytes += strlen(text) + 1;
    if (builder->text_bytes > 4 * (size_t)WFX_MAX_PRESET_BYTES)
        return wfx_fail(err, WFX_ERR_ARGUMENT,
                        "the chain's values come to more than %d MiB; use fewer aliases",
                        4 * WFX_MAX_PRESET_BYTES >> 20);
    if (param->type != WFX_PARAM_FILES)
        return wfx_value_parse(param, text, value, err);
    const char *base = wfx_path_base(&text, builder->folder);
    char *path;
    if (asprintf(&path, "%s%s", base, text) < 0)
        return wfx_out_of_memory(err);
    wfx_status status = wfx_value_parse(param, path, value, err);
    free(path);
    return status;
}

static wfx_status set_key(wfx_builder *builder, wfx_draft *draft, const char *name,
                          const char *text, wfx_error *err)
{
    size_t key = wfx_key_find(draft->entry, name);
    if (key == wfx_key_count(draft->entry))
        return wfx_key_refuse(draft->entry, name, err);
    const wfx_param *param = wfx_key_param(draft->entry, key);
    wfx_value *value = wfx_key_value(draft->entry, key);

    wfx_status status = wfx_key_check_rival(draft->entry, param, err);
    if (status != WFX_OK)
        return status;
    bool repeats = draft->layers[key] == builder->layer;
    draft->layers[key] = builder->layer;
    if (param->type == WFX_PARAM_FILES) {
        if (!repeats)
            wfx_value_clear(value);
        return wfx_builder_parse(builder, param, text, value, err);
    }
    if (repeats && builder->layer == WFX_LAYER_CHAIN)
        return wfx_fail(err, WFX_ERR_ARGUMENT, "%s is given twice; keep one", param->name);

    wfx_value_clear(value);
    if (key == WFX_KEY_ID && find_draft(builder, text))
        return wfx_fail(err, WFX_ERR_ARGUMENT, "id '%s' is used twice; give each effect its own",
                        text);
    if (draft->entry->plugin)
        return wfx_control_parse(draft->entry->plugin, param, text, value, err);
    return wfx_value_parse(param, text, value, err);
}

wfx_status wfx_builder_set(wfx_builder *builder, wfx_draft *draft, const char *key,
                           const char *text, wfx_error *err)
{
    const wfx_loaded *plugin = draft->entry->plugin;
    if (plugin && wfx_loader_selector(plugin->loader, key) != WFX_NO_WORD)
        return WFX_OK;
    wfx_status status = set_key(builder, draft, key, text, err);
    if (status != WFX_OK)
        wfx_error_set(err, "%s: %s", wfx_effect_name(draft->entry->effect), err->message);
    return status;
}

wfx_status wfx_builder_table(wfx_builder *builder, wfx_draft *draft, const char *key, size_t rows,
                             wfx_value **out, wfx_error *err)
{
    size_t index = wfx_key_find(draft->entry, key);
    const wfx_param *param = wfx_key_param(draft->entry, index);
    wfx_status status = wfx_key_check_rival(draft->entry, param, err);
    if (status != WFX_OK)
        return status;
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

/* Takes the first of gain, gain2, gain3 that is free, so the user's own ids always stand. */
static wfx_status name_entry(wfx_builder *builder, wfx_entry *entry, wfx_error *err)
{
    if (entry->host[WFX_KEY_ID].count)
        return WFX_OK;
    const char *name = wfx_effect_name(entry->effect);
    char id[128];
    snprintf(id, sizeof id, "%s", name);
    const char *joint = isdigit((unsigned char)name[strlen(name) - 1]) ? "_" : ""; /* lv2_2 */
    for (unsigned number = 2; find_draft(builder, id); number++)
        snprintf(id, sizeof id, "%s%s%u", name, joint, number);
    return wfx_value_parse(&wfx_host_params[WFX_KEY_ID], id, &entry->host[WFX_KEY_ID], err);
}

/* Cuts `setting` into its three parts in place. */
static wfx_status apply_setting(wfx_builder *builder, char *setting, wfx_edit *edit, wfx_error *err)
{
    char *text = setting;
    char *key = strsep(&text, "=");
    const char *id = strsep(&key, ".");
    if (!key || !text)
        return wfx_fail(err, WFX_ERR_ARGUMENT, "write it as ID.KEY=VALUE, such as gain.level=-3dB");

    wfx_draft *draft = find_draft(builder, id);
    if (draft) {
        wfx_status status = set_key(builder, draft, key, text, err);
        size_t index = wfx_key_find(draft->entry, key);
        if (status == WFX_OK)
            *edit = (wfx_edit){draft->entry, wfx_key_param(draft->entry, index),
                               wfx_key_value(draft->entry, index)};
        return status;
    }

    wfx_hint hint = {.typed = id};
    for (size_t i = 0; i < builder->count; i++)
        wfx_hint_offer(&hint, wfx_entry_id(builder->drafts[i].entry));
    return wfx_fail(err, WFX_ERR_ARGUMENT, "no effect in the chain has the id " WFX_QUOTED "; %s",
                    id, wfx_hint_phrase(&hint).text);
}

wfx_status wfx_builder_override(wfx_builder *builder, const char *assignment, wfx_edit *edit,
                                wfx_error *err)
{
    builder->layer = WFX_LAYER_OVERRIDE;
    builder->folder = "";
    char *setting = strdup(assignment);
    if (!setting)
        return wfx_out_of_memory(err);
    wfx_status status = apply_setting(builder, setting, edit, err);
    free(setting);
    if (status != WFX_OK)
        wfx_error_set(err, "%.200s: %s", assignment, err->message);
    return status;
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
        if (param->replaces || wfx_key_rival(entry, param))
            continue;
        if (key >= WFX_KEY_COUNT && entry->plugin && entry->plugin->is_guest) {
            *wfx_key_value(entry, key) = (wfx_value){.word = WFX_NO_WORD, .number = NAN};
            continue;
        }
        const char *fallback = wfx_effect_default(entry->effect, param);
        status = fallback ? wfx_value_parse(param, fallback, wfx_key_value(entry, key), err)
                          : refuse_missing(entry, param, err);
    }
    return status;
}

wfx_status wfx_builder_finish(wfx_builder *builder, const char *const *overrides,
                              size_t override_count, wfx_error *err)
{
    wfx_status status = WFX_OK;
    for (size_t i = 0; i < builder->count && status == WFX_OK; i++)
        status = name_entry(builder, builder->drafts[i].entry, err);

    for (size_t i = 0; i < override_count && status == WFX_OK; i++) {
        status = wfx_builder_override(builder, overrides[i], &(wfx_edit){0}, err);
        if (status != WFX_OK)
            wfx_error_set(err, "option 'set' %s", err->message);
    }

    for (size_t i = 0; i < builder->count && status == WFX_OK; i++)
        status = fill_defaults(&builder->drafts[i], err);
    return status;
}
