#include "host/graph/preset.h"

#include <stdlib.h>
#include <string.h>

#include "host/graph/preset_search.h"
#include "host/graph/settings.h"
#include "host/graph/value.h"

enum { NEWEST_VERSION = 1 };

static wfx_status add_plugin(wfx_yaml *in, const wfx_loader *loader, const yaml_node_t *item,
                             const yaml_node_t *name, wfx_draft **out)
{
    const char *selectors[WFX_MAX_SELECTORS] = {0};
    for (size_t i = 0; loader->selectors && i < WFX_MAX_SELECTORS && loader->selectors[i]; i++) {
        const yaml_node_t *node;
        wfx_status status = wfx_yaml_find(in, item, loader->selectors[i], &node);
        if (status != WFX_OK)
            return status;
        if (node && !wfx_yaml_text(node))
            return wfx_yaml_refuse(in, node, "%s takes one value, not a list or a mapping",
                                   loader->selectors[i]);
        selectors[i] = node ? wfx_yaml_text(node) : NULL;
    }
    const wfx_loaded *plugin;
    wfx_status status = wfx_loader_load(loader, wfx_yaml_text(name), selectors, in->builder->folder,
                                        &plugin, in->err);
    if (status == WFX_OK)
        return wfx_builder_add_plugin(in->builder, plugin, out, in->err);
    wfx_yaml_locate(in, name, WFX_ERR_ARGUMENT);
    return status == WFX_ERR_ARGUMENT ? WFX_ERR_CONTENT : status;
}

static wfx_status read_chain(wfx_yaml *in, const yaml_node_t *owner);

static wfx_status read_entry(wfx_yaml *in, const yaml_node_t *item)
{
    const yaml_node_t *name = NULL;
    wfx_status status = WFX_OK;
    if (item->type == YAML_MAPPING_NODE)
        status = wfx_yaml_find(in, item, "effect", &name);
    if (status != WFX_OK)
        return status;
    if (!name || !wfx_yaml_text(name))
        return wfx_yaml_refuse(in, item,
                               "this entry names no effect; start it as in '- effect: gain'");

    wfx_draft *draft;
    const wfx_loader *loader =
        wfx_loader_find(in->builder->loaders, in->builder->effects, wfx_yaml_text(name));
    status = loader ? add_plugin(in, loader, item, name, &draft)
                    : wfx_builder_add(in->builder, wfx_yaml_text(name), &draft, in->err);
    if (status != WFX_OK)
        return wfx_yaml_locate(in, name, status);
    status = wfx_yaml_place(in, item, &draft->entry->origin);
    if (status == WFX_OK)
        status = wfx_yaml_read_settings(in, draft, item);
    if (status != WFX_OK || draft->entry->effect)
        return status;
    status = read_chain(in, item);
    if (status != WFX_OK)
        return status;
    return wfx_yaml_locate(in, item, wfx_builder_end_group(in->builder, in->err));
}

/* An alias may repeat an entry, or even contain itself; the builder's limits stop both. */
static wfx_status read_chain(wfx_yaml *in, const yaml_node_t *owner)
{
    const yaml_node_t *chain;
    wfx_status status = wfx_yaml_find(in, owner, "chain", &chain);
    if (status != WFX_OK)
        return status;
    if (!chain)
        return wfx_yaml_refuse(in, owner, "chain is missing; add 'chain:' and a list of effects");
    if (chain->type != YAML_SEQUENCE_NODE)
        return wfx_yaml_refuse(in, chain,
                               "chain must be a list; start each entry with '- effect:'");

    for (const yaml_node_item_t *item = chain->data.sequence.items.start;
         item < chain->data.sequence.items.top && status == WFX_OK; item++)
        status = read_entry(in, wfx_yaml_node(in, *item));
    return status;
}

static wfx_status check_version(wfx_yaml *in, const yaml_node_t *root)
{
    static const wfx_param declared = {
        .name = "version", .type = WFX_PARAM_INTEGER, .min = 1, .max = UINT32_MAX};
    const yaml_node_t *node;
    wfx_status status = wfx_yaml_find(in, root, "version", &node);
    if (status != WFX_OK || !node)
        return status;

    wfx_value version = {0};
    const char *text = wfx_yaml_text(node) ? wfx_yaml_text(node) : "";
    if (wfx_value_parse(&declared, text, &version, in->err) != WFX_OK)
        return wfx_yaml_refuse(in, node, "version must be %d, not " WFX_QUOTED, NEWEST_VERSION,
                               text);
    if (version.number > NEWEST_VERSION)
        return wfx_yaml_refuse(
            in, node,
            "preset version %.0f is newer than this warpfx, which reads version %d; "
            "upgrade warpfx",
            version.number, NEWEST_VERSION);
    return WFX_OK;
}

/* Everything but the chain. The version comes first: a newer one may explain unknown keys. */
static wfx_status read_heading(wfx_yaml *in, const yaml_node_t *root, char **description)
{
    static const char *const keys[] = {"version",    "description", "chain",
                                       "automation", "midi",        NULL};
    if (root->type != YAML_MAPPING_NODE)
        return wfx_yaml_refuse(in, root, "not a preset; start it with 'version: 1' and 'chain:'");
    wfx_status status = check_version(in, root);
    if (status != WFX_OK)
        return status;

    for (const yaml_node_pair_t *pair = root->data.mapping.pairs.start;
         pair < root->data.mapping.pairs.top; pair++) {
        const yaml_node_t *key = wfx_yaml_node(in, pair->key);
        if (wfx_word_find(keys, wfx_yaml_text(key)) == WFX_NO_WORD)
            return wfx_yaml_refuse(in, key, "unknown key " WFX_QUOTED "; %s", wfx_yaml_text(key),
                                   wfx_hint_among(wfx_yaml_text(key), keys).text);
    }

    const yaml_node_t *node;
    status = wfx_yaml_find(in, root, "description", &node);
    if (status != WFX_OK || !node)
        return status;
    if (!wfx_yaml_text(node))
        return wfx_yaml_refuse(in, node, "description must be text; put it in quotes");
    *description = strdup(wfx_yaml_text(node));
    return *description ? WFX_OK : wfx_out_of_memory(in->err);
}

/* With no builder, it stops after the heading. */
static wfx_status read_file(wfx_yaml *in, const char *name, char **description)
{
    const char *text = NULL;
    if (!in->path) {
        in->path = name;
        text = wfx_preset_builtin(name);
    }
    wfx_status status = wfx_document_load(in->path, text, &in->document, in->err);
    if (status != WFX_OK)
        return status;
    const yaml_node_t *root = yaml_document_get_root_node(&in->document);
    status = read_heading(in, root, description);
    if (status == WFX_OK && in->builder)
        status = read_chain(in, root);
    const yaml_node_t *automation = NULL;
    if (status == WFX_OK && in->builder)
        status = wfx_yaml_find(in, root, "automation", &automation);
    if (status == WFX_OK && automation)
        status = wfx_yaml_read_automation(in, automation);
    const yaml_node_t *midi = NULL;
    if (status == WFX_OK && in->builder)
        status = wfx_yaml_find(in, root, "midi", &midi);
    if (status == WFX_OK && midi)
        status = wfx_yaml_read_midi(in, midi);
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
    wfx_yaml in = {.path = path, .builder = builder, .err = err};
    wfx_status status = read_file(&in, name, &builder->spec->description);
    builder->folder = "";
    free(folder);
    return status;
}

wfx_status wfx_preset_describe(const char *path, const char *name, char **out, wfx_error *err)
{
    *out = NULL;
    return read_file(&(wfx_yaml){.path = path, .err = err}, name, out);
}
