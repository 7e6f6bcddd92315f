#include "host/graph/crossover.h"

#include <warpfx/counts.h>

#include "host/graph/keys.h"

enum { STEREO = 2 };

/* By its entry, since a bypassed group has no member instances. */
static bool has_paths(const wfx_entry *entry)
{
    for (const wfx_entry *member = entry->members; member; member = member->next)
        if (has_paths(member))
            return true;
    const wfx_param *paths = wfx_entry_param(entry, "paths");
    return paths && paths->type == WFX_PARAM_TABLE &&
           entry->values[paths - entry->effect->params].count > 0;
}

bool wfx_is_crossover(const wfx_graph *graph)
{
    for (const wfx_instance *each = graph->instances; each < graph->instances + graph->count; each++)
        if (has_paths(each->entry) ||
            (each->depth == 0 && graph->output.channels > wfx_max(each->inputs, STEREO)))
            return true;
    return false;
}

static bool separates_channels(const wfx_instance *instance)
{
    for (const wfx_instance *member = instance->members; member; member = member->next)
        if (separates_channels(member))
            return true;
    return has_paths(instance->entry) || instance->entry->host[WFX_KEY_ON].word == WFX_NO_WORD ||
           instance->outputs > wfx_max(instance->inputs, STEREO);
}

size_t wfx_crossover_first_filter(const wfx_graph *graph)
{
    size_t index = wfx_is_crossover(graph) ? 0 : graph->count;
    while (index < graph->count && !separates_channels(&graph->instances[index]))
        index++;
    return index;
}

bool wfx_crossover_guards_dry(const wfx_graph *graph, const wfx_instance *instance)
{
    return wfx_level_gain(&instance->entry->host[WFX_KEY_DRY]) == 0 &&
           instance->index >= wfx_crossover_first_filter(graph);
}

wfx_status wfx_crossover_check(const wfx_graph *old, const wfx_graph *graph, wfx_error *err)
{
    for (size_t i = wfx_crossover_first_filter(graph); i < graph->count; i++)
        if (graph->instances[i].bypassed)
            return wfx_fail(err, WFX_ERR_CONTENT,
                            "%s cannot be bypassed: " WFX_CROSSOVER_RISK
                            "; if they are safe without it, take it out of the chain",
                            wfx_entry_id(graph->instances[i].entry));
    if (!old || !wfx_is_crossover(old))
        return WFX_OK;
    /* A mono chain would feed every output. */
    if (!wfx_is_crossover(graph) || graph->output.channels < old->output.channels)
        return wfx_fail(
            err, WFX_ERR_CONTENT,
            "the new chain does not split the sound as the old one does: " WFX_CROSSOVER_RISK
            "; if there are none, restart with the new chain");

    for (const wfx_instance *was = old->instances; was < old->instances + old->count; was++) {
        const wfx_instance *is = wfx_graph_find(graph, wfx_entry_id(was->entry));
        if (is && wfx_level_gain(&is->entry->host[WFX_KEY_DRY]) > 0 &&
            wfx_crossover_guards_dry(old, was))
            return wfx_fail(err, WFX_ERR_CONTENT,
                            "%s.dry cannot be turned on while playing: " WFX_CROSSOVER_RISK
                            "; if there are none, restart with it on",
                            wfx_entry_id(is->entry));
    }
    return WFX_OK;
}
