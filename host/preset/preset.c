#include "host/preset/preset.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "host/preset/document.h"
#include "host/preset/shelf.h"
#include "host/preset/value.h"

enum { NEWEST_VERSION = 1 };

/* Scalars are read as the text that they are, so YAML 1.1 never turns `on` into a boolean. */
typedef struct reader {
    const char *path;
    yaml_document_t document;
    wfx_builder *builder;
    wfx_error *err;
} reader;

static yaml_node_t *node_at(reader *in, int index)
{
    return yaml_document_get_node(&in->document, index);
}

/* NULL for a list or a mapping. */
static const char *text_of(const yaml_node_t *node)
{
    return node->type == YAML_SCALAR_NODE ? (const char *)node->data.scalar.value : NULL;
}

/* Turns a mistake that has no place yet into one at this node's line. */
static wfx_status locate(reader *in, const yaml_node_t *node, wfx_status status)
{
    if (status != WFX_ERR_ARGUMENT)
        return status;
    return wfx_fail(in->err, WFX_ERR_CONTENT, "%s:%zu: %s", in->path, node->start_mark.line + 1,
                    in->err->message);
}

/* "hall.yaml:4"; free() it. */
static wfx_status name_place(reader *in, const yaml_node_t *node, char **out)
{
    char *place;
    if (asprintf(&place, "%s:%zu", in->path, node->start_mark.line + 1) < 0)
        return wfx_out_of_memory(in->err);
    *out = place;
    return WFX_OK;
}

#define refuse(in, node, ...) \
    (wfx_error_set((in)->err, __VA_ARGS__), locate(in, node, WFX_ERR_ARGUMENT), WFX_ERR_CONTENT)

/* Finds the value of a key that may be given once, or leaves *out NULL. Once it has succeeded,
 * every key of the mapping is known to be text. */
static wfx_status find_value(reader *in, const yaml_node_t *mapping, const char *name,
                             const yaml_node_t **out)
{
    *out = NULL;
    for (const yaml_node_pair_t *pair = mapping->data.mapping.pairs.start;
         pair < mapping->data.mapping.pairs.top; pair++) {
        const yaml_node_t *key = node_at(in, pair->key);
        if (!text_of(key))
            return refuse(in, key, "a key must be a word, not a list or a mapping");
        if (strcasecmp(text_of(key), name) != 0)
            continue;
        if (*out)
            return refuse(in, key, "%s is given twice; keep one%s", name,
                          strcmp(name, "effect") ? "" : ", or start the next effect with '- '");
        *out = node_at(in, pair->value);
    }
    return WFX_OK;
}

static wfx_status check_items(reader *in, const char *key, const yaml_node_t *list)
{
    const yaml_node_item_t *item = list->data.sequence.items.start;
    if (item == list->data.sequence.items.top)
        return refuse(in, list, "the list for %s is empty; give it a value", key);
    for (; item < list->data.sequence.items.top; item++)
        if (!text_of(node_at(in, *item)))
            return refuse(in, node_at(in, *item), "the list for %s may hold only plain values",
                          key);
    return WFX_OK;
}

static wfx_status read_files(reader *in, wfx_draft *draft, const char *key, const yaml_node_t *list)
{
    wfx_status status = check_items(in, key, list);
    for (const yaml_node_item_t *item = list->data.sequence.items.start;
         item < list->data.sequence.items.top && status == WFX_OK; item++) {
        const yaml_node_t *file = node_at(in, *item);
        status = locate(in, file, wfx_builder_set(in->builder, draft, key, text_of(file), in->err));
    }
    return status;
}

/* [1, 3-5] means what 1,3-5 does. */
static wfx_status read_channels(reader *in, wfx_draft *draft, const char *key,
                                const yaml_node_t *list)
{
    wfx_status status = check_items(in, key, list);
    if (status != WFX_OK)
        return status;
    char *joined = NULL;
    size_t length;
    FILE *stream = open_memstream(&joined, &length);
    if (!stream)
        return wfx_out_of_memory(in->err);
    for (const yaml_node_item_t *item = list->data.sequence.items.start;
         item < list->data.sequence.items.top && ftell(stream) <= WFX_MAX_PRESET_BYTES; item++)
        fprintf(stream, ",%s", (const char *)node_at(in, *item)->data.scalar.value);

    status = fclose(stream) ? wfx_out_of_memory(in->err)
                            : wfx_builder_set(in->builder, draft, key, joined + 1, in->err);
    free(joined);
    return status;
}

static wfx_status check_fields(reader *in, const wfx_param *table, const yaml_node_t *row)
{
    for (const yaml_node_pair_t *pair = row->data.mapping.pairs.start;
         pair < row->data.mapping.pairs.top; pair++) {
        const yaml_node_t *key = node_at(in, pair->key);
        wfx_hint hint = {.typed = text_of(key) ? text_of(key) : ""};
        size_t field = 0;
        while (field < table->field_count && strcasecmp(table->fields[field].name, hint.typed) != 0)
            field++;
        if (field < table->field_count)
            continue;
        for (field = 0; field < table->field_count; field++)
            wfx_hint_offer(&hint, table->fields[field].name);
        return refuse(in, key, "unknown key " WFX_QUOTED " in %s; %s", hint.typed, table->name,
                      wfx_hint_phrase(&hint).text);
    }
    return WFX_OK;
}

static wfx_status read_cell(reader *in, const wfx_param *field, const yaml_node_t *row,
                            wfx_value *cell)
{
    const yaml_node_t *node;
    wfx_status status = find_value(in, row, field->name, &node);
    if (status != WFX_OK)
        return status;
    if (!node && !field->fallback)
        return refuse(in, row, "%s is required; add it to this item", field->name);
    if (node && !text_of(node))
        return refuse(in, node, "%s takes %s, not a list or a mapping", field->name,
                      wfx_param_accepts(field).text);
    const char *text = node ? text_of(node) : field->fallback;
    return locate(in, node ? node : row,
                  wfx_builder_parse(in->builder, field, text, cell, in->err));
}

static wfx_status read_row(reader *in, const wfx_param *table, const yaml_node_t *row,
                           wfx_value *cells)
{
    if (row->type != YAML_MAPPING_NODE)
        return refuse(in, row, "each item of %s is a mapping; start it as in '- %s: '", table->name,
                      table->fields[0].name);
    wfx_status status = check_fields(in, table, row);
    for (size_t i = 0; i < table->field_count && status == WFX_OK; i++)
        status = read_cell(in, &table->fields[i], row, &cells[i]);
    return status;
}

static wfx_status read_table(reader *in, wfx_draft *draft, const wfx_param *param,
                             const yaml_node_t *list)
{
    const yaml_node_item_t *items = list->data.sequence.items.start;
    const size_t rows = (size_t)(list->data.sequence.items.top - items);
    if (rows == 0)
        return refuse(in, list, "the list for %s is empty; give it a value", param->name);

    wfx_value *table;
    wfx_status status = wfx_builder_table(in->builder, draft, param->name, rows, &table, in->err);
    for (size_t i = 0; i < rows && status == WFX_OK; i++) {
        const yaml_node_t *row = node_at(in, items[i]);
        status = name_place(in, row, &table->texts[i]);
        if (status == WFX_OK)
            status = read_row(in, param, row, table->cells + i * table->width);
    }
    return status;
}

static wfx_status read_setting(reader *in, wfx_draft *draft, const char *key,
                               const yaml_node_t *value)
{
    const wfx_param *param = wfx_entry_param(draft->entry, key);
    if (!param || text_of(value))
        return wfx_builder_set(in->builder, draft, key, param ? text_of(value) : "", in->err);
    if (value->type == YAML_SEQUENCE_NODE && param->type == WFX_PARAM_FILES)
        return read_files(in, draft, key, value);
    if (value->type == YAML_SEQUENCE_NODE && param->type == WFX_PARAM_CHANNELS)
        return read_channels(in, draft, key, value);
    if (value->type == YAML_SEQUENCE_NODE && param->type == WFX_PARAM_TABLE)
        return read_table(in, draft, param, value);
    return wfx_fail(in->err, WFX_ERR_ARGUMENT, "%s: %s takes %s, not a %s",
                    wfx_effect_name(draft->entry->effect), param->name,
                    wfx_param_accepts(param).text,
                    value->type == YAML_SEQUENCE_NODE ? "list" : "mapping");
}

static wfx_status read_settings(reader *in, wfx_draft *draft, const yaml_node_t *item)
{
    wfx_status status = WFX_OK;
    for (const yaml_node_pair_t *pair = item->data.mapping.pairs.start;
         pair < item->data.mapping.pairs.top && status == WFX_OK; pair++) {
        const yaml_node_t *key = node_at(in, pair->key);
        bool is_members = !draft->entry->effect && !strcasecmp(text_of(key), "chain");
        if (!is_members && strcasecmp(text_of(key), "effect") != 0)
            status =
                locate(in, key, read_setting(in, draft, text_of(key), node_at(in, pair->value)));
    }
    return status;
}

static wfx_status add_plugin(reader *in, const wfx_loader *loader, const yaml_node_t *item,
                             const yaml_node_t *name, wfx_draft **out)
{
    const char *selectors[WFX_MAX_SELECTORS] = {0};
    for (size_t i = 0; loader->selectors && i < WFX_MAX_SELECTORS && loader->selectors[i]; i++) {
        const yaml_node_t *node;
        wfx_status status = find_value(in, item, loader->selectors[i], &node);
        if (status != WFX_OK)
            return status;
        if (node && !text_of(node))
            return refuse(in, node, "%s takes one value, not a list or a mapping",
                          loader->selectors[i]);
        selectors[i] = node ? text_of(node) : NULL;
    }
    const wfx_loaded *plugin;
    wfx_status status =
        wfx_loader_load(loader, text_of(name), selectors, in->builder->folder, &plugin, in->err);
    if (status == WFX_OK)
        return wfx_builder_add_plugin(in->builder, plugin, out, in->err);
    locate(in, name, WFX_ERR_ARGUMENT);
    return status == WFX_ERR_ARGUMENT ? WFX_ERR_CONTENT : status;
}

static wfx_status read_chain(reader *in, const yaml_node_t *owner);

static wfx_status read_entry(reader *in, const yaml_node_t *item)
{
    const yaml_node_t *name = NULL;
    wfx_status status = WFX_OK;
    if (item->type == YAML_MAPPING_NODE)
        status = find_value(in, item, "effect", &name);
    if (status != WFX_OK)
        return status;
    if (!name || !text_of(name))
        return refuse(in, item, "this entry names no effect; start it as in '- effect: gain'");

    wfx_draft *draft;
    const wfx_loader *loader =
        wfx_loader_find(in->builder->loaders, in->builder->effects, text_of(name));
    status = loader ? add_plugin(in, loader, item, name, &draft)
                    : wfx_builder_add(in->builder, text_of(name), &draft, in->err);
    if (status != WFX_OK)
        return locate(in, name, status);
    status = name_place(in, item, &draft->entry->origin);
    if (status == WFX_OK)
        status = read_settings(in, draft, item);
    if (status != WFX_OK || draft->entry->effect)
        return status;
    status = read_chain(in, item);
    if (status != WFX_OK)
        return status;
    return locate(in, item, wfx_builder_end_group(in->builder, in->err));
}

/* An alias may repeat an entry, or even hold itself; the builder's limits end both. */
static wfx_status read_chain(reader *in, const yaml_node_t *owner)
{
    const yaml_node_t *chain;
    wfx_status status = find_value(in, owner, "chain", &chain);
    if (status != WFX_OK)
        return status;
    if (!chain)
        return refuse(in, owner, "chain is missing; add 'chain:' and a list of effects");
    if (chain->type != YAML_SEQUENCE_NODE)
        return refuse(in, chain, "chain must be a list; start each entry with '- effect:'");

    for (const yaml_node_item_t *item = chain->data.sequence.items.start;
         item < chain->data.sequence.items.top && status == WFX_OK; item++)
        status = read_entry(in, node_at(in, *item));
    return status;
}

static wfx_status check_version(reader *in, const yaml_node_t *root)
{
    static const wfx_param declared = {
        .name = "version", .type = WFX_PARAM_INTEGER, .min = 1, .max = UINT32_MAX};
    const yaml_node_t *node;
    wfx_status status = find_value(in, root, "version", &node);
    if (status != WFX_OK || !node)
        return status;

    wfx_value version = {0};
    const char *text = text_of(node) ? text_of(node) : "";
    if (wfx_value_parse(&declared, text, &version, in->err) != WFX_OK)
        return refuse(in, node, "version must be %d, not " WFX_QUOTED, NEWEST_VERSION, text);
    if (version.number > NEWEST_VERSION)
        return refuse(in, node,
                      "preset version %.0f is newer than this warpfx, which reads version %d; "
                      "upgrade warpfx",
                      version.number, NEWEST_VERSION);
    return WFX_OK;
}

/* Everything but the chain. The version comes first: a newer one may explain unknown keys. */
static wfx_status read_heading(reader *in, const yaml_node_t *root, char **description)
{
    static const char *const keys[] = {"version", "description", "chain", NULL};
    if (root->type != YAML_MAPPING_NODE)
        return refuse(in, root, "not a preset; start it with 'version: 1' and 'chain:'");
    wfx_status status = check_version(in, root);
    if (status != WFX_OK)
        return status;

    for (const yaml_node_pair_t *pair = root->data.mapping.pairs.start;
         pair < root->data.mapping.pairs.top; pair++) {
        const yaml_node_t *key = node_at(in, pair->key);
        if (wfx_word_find(keys, text_of(key)) == WFX_NO_WORD)
            return refuse(in, key, "unknown key " WFX_QUOTED "; %s", text_of(key),
                          wfx_hint_among(text_of(key), keys).text);
    }

    const yaml_node_t *node;
    status = find_value(in, root, "description", &node);
    if (status != WFX_OK || !node)
        return status;
    if (!text_of(node))
        return refuse(in, node, "description must be text; put it in quotes");
    *description = strdup(text_of(node));
    return *description ? WFX_OK : wfx_out_of_memory(in->err);
}

/* With no builder, it stops after the heading. */
static wfx_status read_file(reader *in, const char *name, char **description)
{
    const char *text = NULL;
    if (!in->path) {
        in->path = name;
        text = wfx_shelf_builtin(name);
    }
    wfx_status status = wfx_document_load(in->path, text, &in->document, in->err);
    if (status != WFX_OK)
        return status;
    const yaml_node_t *root = yaml_document_get_root_node(&in->document);
    status = read_heading(in, root, description);
    if (status == WFX_OK && in->builder)
        status = read_chain(in, root);
    yaml_document_delete(&in->document);
    return status;
}

wfx_status wfx_preset_read(wfx_builder *builder, const char *path, const char *name, wfx_error *err)
{
    const char *slash = path ? strrchr(path, '/') : NULL;
    char *folder = slash ? strndup(path, (size_t)(slash - path) + 1) : strdup("");
    if (!folder)
        return wfx_out_of_memory(err);
    builder->folder = folder;
    reader in = {.path = path, .builder = builder, .err = err};
    wfx_status status = read_file(&in, name, &builder->recipe->description);
    builder->folder = "";
    free(folder);
    return status;
}

wfx_status wfx_preset_describe(const char *path, const char *name, char **out, wfx_error *err)
{
    *out = NULL;
    return read_file(&(reader){.path = path, .err = err}, name, out);
}
