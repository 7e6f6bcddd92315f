#include "host/graph/settings.h"

#include <stdlib.h>
#include <strings.h>

#include "host/graph/midi_map.h"
#include "host/graph/value.h"

static wfx_status check_items(wfx_yaml *in, const char *key, const yaml_node_t *list)
{
    const yaml_node_item_t *item = list->data.sequence.items.start;
    if (item == list->data.sequence.items.top)
        return wfx_yaml_refuse(in, list, "the list for %s is empty; give it a value", key);
    for (; item < list->data.sequence.items.top; item++)
        if (!wfx_yaml_text(wfx_yaml_node(in, *item)))
            return wfx_yaml_refuse(in, wfx_yaml_node(in, *item),
                                   "the list for %s may hold only plain values", key);
    return WFX_OK;
}

/* Gives `start` and then the value, where [1, 3-5] means what 1,3-5 does. free() *out, even after a
 * failure. */
static wfx_status join(wfx_yaml *in, const char *key, const yaml_node_t *node, const char *start,
                       char **out)
{
    *out = NULL;
    if (node->type == YAML_MAPPING_NODE)
        return wfx_yaml_refuse(
            in, node, "%.200s takes a list, not a mapping; put no space after a colon within it",
            key);
    if (wfx_yaml_text(node))
        return asprintf(out, "%s%s", start, wfx_yaml_text(node)) < 0
                   ? (*out = NULL, wfx_out_of_memory(in->err))
                   : WFX_OK;
    const wfx_status status = check_items(in, key, node);
    if (status != WFX_OK)
        return status;
    size_t length;
    FILE *stream = open_memstream(out, &length);
    if (!stream)
        return wfx_out_of_memory(in->err);
    const yaml_node_item_t *item = node->data.sequence.items.start;
    for (; item < node->data.sequence.items.top && ftell(stream) <= WFX_MAX_PRESET_BYTES;
         item++, start = ",")
        fprintf(stream, "%s%s", start, (const char *)wfx_yaml_node(in, *item)->data.scalar.value);
    if (fclose(stream))
        return wfx_out_of_memory(in->err);
    return item < node->data.sequence.items.top
               ? wfx_yaml_refuse(in, node, "the list for %.200s is too long; use fewer aliases",
                                 key)
               : WFX_OK;
}

static wfx_status read_joined(wfx_yaml *in, wfx_draft *draft, const char *key,
                              const yaml_node_t *list)
{
    char *joined;
    wfx_status status = join(in, key, list, "", &joined);
    if (status == WFX_OK)
        status = wfx_builder_set(in->builder, draft, key, joined, in->err);
    free(joined);
    return status;
}

/* Sets the key once for each item. A row may be a list itself. */
static wfx_status read_repeats(wfx_yaml *in, wfx_draft *draft, const char *key,
                               const yaml_node_t *list, bool of_rows)
{
    const yaml_node_item_t *item = list->data.sequence.items.start;
    wfx_status status =
        of_rows && item < list->data.sequence.items.top ? WFX_OK : check_items(in, key, list);
    for (; item < list->data.sequence.items.top && status == WFX_OK; item++) {
        const yaml_node_t *node = wfx_yaml_node(in, *item);
        status = wfx_yaml_locate(in, node, read_joined(in, draft, key, node));
    }
    return status;
}

static wfx_status check_fields(wfx_yaml *in, const wfx_param *table, const yaml_node_t *row)
{
    for (const yaml_node_pair_t *pair = row->data.mapping.pairs.start;
         pair < row->data.mapping.pairs.top; pair++) {
        const yaml_node_t *key = wfx_yaml_node(in, pair->key);
        wfx_hint hint = {.typed = wfx_yaml_text(key) ? wfx_yaml_text(key) : ""};
        size_t field = 0;
        while (field < table->field_count && strcasecmp(table->fields[field].name, hint.typed) != 0)
            field++;
        if (field < table->field_count)
            continue;
        for (field = 0; field < table->field_count; field++)
            wfx_hint_offer(&hint, table->fields[field].name);
        return wfx_yaml_refuse(in, key, "unknown key " WFX_QUOTED " in %s; %s", hint.typed,
                               table->name, wfx_hint_phrase(&hint).text);
    }
    return WFX_OK;
}

static wfx_status read_cell(wfx_yaml *in, const wfx_param *field, const yaml_node_t *row,
                            wfx_value *cell)
{
    const yaml_node_t *node;
    wfx_status status = wfx_yaml_find(in, row, field->name, &node);
    if (status != WFX_OK)
        return status;
    if (!node && !field->fallback)
        return wfx_yaml_refuse(in, row, "%s is required; add it to this item", field->name);
    if (node && !wfx_yaml_text(node))
        return wfx_yaml_refuse(in, node, "%s takes %s, not a list or a mapping", field->name,
                               wfx_param_accepts(field).text);
    const char *text = node ? wfx_yaml_text(node) : field->fallback;
    return wfx_yaml_locate(in, node ? node : row,
                           wfx_builder_parse(in->builder, field, text, cell, in->err));
}

static wfx_status read_row(wfx_yaml *in, const wfx_param *table, const yaml_node_t *row,
                           wfx_value *cells)
{
    if (row->type != YAML_MAPPING_NODE)
        return wfx_yaml_refuse(in, row, "each item of %s is a mapping; start it as in '- %s: '",
                               table->name, table->fields[0].name);
    wfx_status status = check_fields(in, table, row);
    for (size_t i = 0; i < table->field_count && status == WFX_OK; i++)
        status = read_cell(in, &table->fields[i], row, &cells[i]);
    return status;
}

static wfx_status read_table(wfx_yaml *in, wfx_draft *draft, const wfx_param *param,
                             const yaml_node_t *list)
{
    const yaml_node_item_t *items = list->data.sequence.items.start;
    const size_t rows = (size_t)(list->data.sequence.items.top - items);
    if (rows == 0)
        return wfx_yaml_refuse(in, list, "the list for %s is empty; give it a value", param->name);

    wfx_value *table;
    wfx_status status = wfx_builder_table(in->builder, draft, param->name, rows, &table, in->err);
    for (size_t i = 0; i < rows && status == WFX_OK; i++) {
        const yaml_node_t *row = wfx_yaml_node(in, items[i]);
        status = wfx_yaml_place(in, row, &table->texts[i]);
        if (status == WFX_OK)
            status = read_row(in, param, row, table->cells + i * table->width);
    }
    return status;
}

static wfx_status read_setting(wfx_yaml *in, wfx_draft *draft, const char *key,
                               const yaml_node_t *value)
{
    const wfx_param *param = wfx_entry_param(draft->entry, key);
    if (!param || wfx_yaml_text(value))
        return wfx_builder_set(in->builder, draft, key, param ? wfx_yaml_text(value) : "", in->err);
    if (value->type == YAML_SEQUENCE_NODE && wfx_param_is_list(param))
        return read_repeats(in, draft, key, value, param->type == WFX_PARAM_ROWS);
    if (value->type == YAML_SEQUENCE_NODE && param->type == WFX_PARAM_CHANNELS)
        return read_joined(in, draft, key, value);
    if (value->type == YAML_SEQUENCE_NODE && param->type == WFX_PARAM_TABLE)
        return read_table(in, draft, param, value);
    return wfx_fail(in->err, WFX_ERR_ARGUMENT, "%s: %s takes %s, not a %s",
                    wfx_effect_name(draft->entry->effect), param->name,
                    wfx_param_accepts(param).text,
                    value->type == YAML_SEQUENCE_NODE ? "list" : "mapping");
}

wfx_status wfx_yaml_read_settings(wfx_yaml *in, wfx_draft *draft, const yaml_node_t *item)
{
    wfx_status status = WFX_OK;
    for (const yaml_node_pair_t *pair = item->data.mapping.pairs.start;
         pair < item->data.mapping.pairs.top && status == WFX_OK; pair++) {
        const yaml_node_t *key = wfx_yaml_node(in, pair->key);
        bool is_members = !draft->entry->effect && !strcasecmp(wfx_yaml_text(key), "chain");
        if (!is_members && strcasecmp(wfx_yaml_text(key), "effect") != 0)
            status = wfx_yaml_locate(
                in, key,
                read_setting(in, draft, wfx_yaml_text(key), wfx_yaml_node(in, pair->value)));
    }
    return status;
}

wfx_status wfx_yaml_read_automation(wfx_yaml *in, const yaml_node_t *mapping)
{
    if (mapping->type != YAML_MAPPING_NODE)
        return wfx_yaml_refuse(
            in, mapping,
            "automation must be a mapping, with lines such as 'gain.level: 0s:-60dB,2s:0dB'");
    wfx_status status = wfx_builder_name(in->builder, in->err);
    for (const yaml_node_pair_t *pair = mapping->data.mapping.pairs.start;
         pair < mapping->data.mapping.pairs.top && status == WFX_OK; pair++) {
        const yaml_node_t *key = wfx_yaml_node(in, pair->key);
        const char *name = wfx_yaml_text(key);
        if (!name || !strchr(name, '.') || strchr(name, '='))
            return wfx_yaml_refuse(in, key, "each key of automation is ID.KEY, such as gain.level");
        wfx_phrase start = {0};
        wfx_phrase_add(&start, "%.500s=", name);
        char *assignment;
        status = join(in, name, wfx_yaml_node(in, pair->value), start.text, &assignment);
        if (status == WFX_OK)
            status = wfx_builder_automate(in->builder, assignment, in->err);
        if (status == WFX_ERR_ARGUMENT)
            status = wfx_yaml_refuse(in, key, "automation of %.200s: %s", name, in->err->message);
        free(assignment);
    }
    return status;
}

static wfx_status read_binding(wfx_yaml *in, const char *control, const yaml_node_t *node)
{
    wfx_graph_spec *spec = in->builder->spec;
    wfx_midi_binding binding;
    wfx_status status = wfx_midi_binding_parse(control, wfx_yaml_text(node), &binding, in->err);
    if (status == WFX_OK)
        status = wfx_midi_target_find(spec, &binding, &(wfx_midi_target){0}, in->err);
    if (status == WFX_OK)
        status = wfx_midi_map_add(&spec->midi, &binding, in->err);
    if (status == WFX_ERR_ARGUMENT)
        return wfx_yaml_refuse(in, node, "midi %.200s: %s", control, in->err->message);
    return status;
}

wfx_status wfx_yaml_read_midi(wfx_yaml *in, const yaml_node_t *mapping)
{
    static const char form[] = "lines such as 'cc11: gain.level:-60dB:0dB'";
    if (wfx_yaml_text(mapping) && !*wfx_yaml_text(mapping))
        return WFX_OK;
    if (mapping->type != YAML_MAPPING_NODE)
        return wfx_yaml_refuse(in, mapping, "midi must be a mapping, with %s", form);
    wfx_status status = wfx_builder_name(in->builder, in->err);
    for (const yaml_node_pair_t *pair = mapping->data.mapping.pairs.start;
         pair < mapping->data.mapping.pairs.top && status == WFX_OK; pair++) {
        const yaml_node_t *key = wfx_yaml_node(in, pair->key);
        const yaml_node_t *value = wfx_yaml_node(in, pair->value);
        const char *control = wfx_yaml_text(key);
        if (!control || value->type == YAML_MAPPING_NODE)
            return wfx_yaml_refuse(in, key, "midi takes %s", form);
        if (wfx_yaml_text(value)) {
            status = read_binding(in, control, value);
            continue;
        }
        status = check_items(in, control, value);
        for (const yaml_node_item_t *item = value->data.sequence.items.start;
             item < value->data.sequence.items.top && status == WFX_OK; item++)
            status = read_binding(in, control, wfx_yaml_node(in, *item));
    }
    return status;
}
