/* A builder's entries: adding and grouping them. */
#include "host/graph/builder.h"

#include <stdlib.h>

void wfx_builder_init(wfx_builder *builder, const wfx_descriptor *const *effects,
                      wfx_graph_spec *spec)
{
    *builder = (wfx_builder){.effects = effects,
                             .spec = spec,
                             .tails = {&spec->first},
                             .layer = WFX_LAYER_CHAIN,
                             .folder = ""};
}

void wfx_builder_release(wfx_builder *builder)
{
    for (size_t i = 0; i < builder->count; i++)
        free(builder->drafts[i].layers);
}

static wfx_status add_entry(wfx_builder *builder, const wfx_descriptor *effect, wfx_draft **out,
                            wfx_error *err)
{
    if (builder->count == WFX_MAX_EFFECTS)
        return wfx_fail(err, WFX_ERR_ARGUMENT,
                        "a chain holds at most %d effects and groups; render it in two passes",
                        WFX_MAX_EFFECTS);
    if (!effect && builder->depth == WFX_MAX_GROUP_DEPTH)
        return wfx_fail(err, WFX_ERR_ARGUMENT, "groups nest at most %d deep; flatten the chain",
                        WFX_MAX_GROUP_DEPTH);

    wfx_entry *entry = calloc(1, sizeof *entry);
    if (!entry)
        return wfx_out_of_memory(err);
    entry->effect = effect;
    *builder->tails[builder->depth] = entry;
    builder->tails[builder->depth] = &entry->next;
    if (!effect)
        builder->tails[++builder->depth] = &entry->members;

    *out = &builder->drafts[builder->count++];
    **out = (wfx_draft){entry, calloc(wfx_key_count(entry), sizeof(wfx_layer))};
    if (effect && effect->param_count) {
        entry->values = calloc(effect->param_count, sizeof *entry->values);
        if (!entry->values)
            return wfx_out_of_memory(err);
    }
    return (*out)->layers ? WFX_OK : wfx_out_of_memory(err);
}

wfx_status wfx_builder_add(wfx_builder *builder, const char *name, wfx_draft **out, wfx_error *err)
{
    const wfx_descriptor *effect;
    wfx_status status = wfx_effect_find(builder->effects, name, &effect, err);
    return status == WFX_OK ? add_entry(builder, effect, out, err) : status;
}

wfx_status wfx_builder_add_plugin(wfx_builder *builder, const wfx_loaded *plugin, wfx_draft **out,
                                  wfx_error *err)
{
    wfx_status status = add_entry(builder, plugin->effect, out, err);
    if (status == WFX_OK)
        (*out)->entry->plugin = plugin;
    return status;
}

wfx_status wfx_builder_end_group(wfx_builder *builder, wfx_error *err)
{
    if (builder->depth == 0)
        return wfx_fail(err, WFX_ERR_ARGUMENT, "'end' has no 'group' before it; remove it");
    if (builder->tails[builder->depth] == &builder->drafts[builder->count - 1].entry->members)
        return wfx_fail(err, WFX_ERR_ARGUMENT, "a group is empty; put an effect in it");
    builder->depth--;
    return WFX_OK;
}
