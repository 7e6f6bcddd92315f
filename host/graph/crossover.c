#include "host/graph/crossover.h"

#include <warpfx/counts.h>

#include "host/graph/keys.h"

enum { STEREO = 2 };

static bool is_router(const wfx_instance *instance)
{
    return !instance->bypassed &&
           (instance->shape.routes || instance->entry->host[WFX_KEY_KEEP].number != 0);
}

static bool widens(const wfx_instance *instance)
{
    return instance->entry->effect && instance->outputs > wfx_max(instance->inputs, STEREO);
}

static bool picks_or_widens(const wfx_instance *instance)
{
    return instance->entry->host[WFX_KEY_ON].word == WFX_NO_WORD || widens(instance);
}

static bool splits_bands(const wfx_instance *instance)
{
    return instance->open && instance->entry->effect->splits_bands;
}

static bool routes_mono_to_two(const wfx_instance *instance)
{
    return is_router(instance) && instance->inputs == 1 && instance->outputs == STEREO;
}

/* Returns the number of instances if there is no match. */
static size_t find_first(const wfx_graph *graph, bool (*matches)(const wfx_instance *))
{
    size_t index = 0;
    while (index < graph->count && !matches(&graph->instances[index]))
        index++;
    return index;
}

static bool has(const wfx_graph *graph, bool (*matches)(const wfx_instance *))
{
    return find_first(graph, matches) < graph->count;
}

static bool spreads(const wfx_graph *graph)
{
    for (const wfx_instance *each = graph->instances; each < graph->instances + graph->count;
         each++)
        if (each->depth == 0 && graph->output.channels > wfx_max(each->inputs, STEREO))
            return true;
    return false;
}

bool wfx_is_crossover(const wfx_graph *graph)
{
    if (graph->output.channels > STEREO)
        return spreads(graph) || has(graph, is_router);
    return graph->output.channels == STEREO && has(graph, routes_mono_to_two);
}

/* The index at which the bus that an instance reads branches off; its own index if it reads no
 * bus. */
static size_t fork_of(const wfx_graph *graph, const wfx_instance *reader)
{
    if (reader->bypassed || !wfx_is_routing(reader->entry->effect))
        return reader->index;
    for (const wfx_instance *each = graph->instances; each < reader; each++)
        if (each->entry->effect == &wfx_effect_tap && each->bus == reader->bus)
            return each->index;
    return reader->bus == 0 ? 0 : reader->index;
}

/* The signals for the speakers may separate before the first router: where `channels` adds
 * channels, or at a tap that is read after the router. An effect between those points may be a
 * tweeter's filter. */
size_t wfx_bypass_end(const wfx_graph *graph)
{
    size_t end = find_first(graph, is_router);
    if (end == graph->count)
        return end;
    end = wfx_min(end, find_first(graph, widens));
    for (size_t i = graph->count; i-- > end;)
        end = wfx_min(end, fork_of(graph, &graph->instances[i]));
    return end;
}

bool wfx_can_bypass(const wfx_graph *graph)
{
    return has(graph, is_router) || !spreads(graph);
}

size_t wfx_crossover_first_filter(const wfx_graph *graph)
{
    if (!wfx_is_crossover(graph))
        return graph->count;
    size_t index =
        has(graph, is_router) ? wfx_bypass_end(graph) : find_first(graph, picks_or_widens);
    while (index < graph->count && graph->instances[index].depth > 0)
        index--;
    return index;
}

static bool has_dry(const wfx_instance *instance)
{
    return wfx_level_gain(&instance->entry->host[WFX_KEY_DRY]) > 0;
}

bool wfx_crossover_guards_dry(const wfx_graph *graph, const wfx_instance *instance)
{
    return !has_dry(instance) && instance->index >= wfx_crossover_first_filter(graph);
}

/* This looks at the entry, because a bypassed effect is not opened. */
static bool would_split(const wfx_entry *entry)
{
    for (const wfx_entry *member = entry->members; member; member = member->next)
        if (would_split(member))
            return true;
    if (!entry->effect)
        return false;
    const wfx_param *paths = wfx_entry_param(entry, "paths");
    return entry->effect->splits_bands || (paths && paths->type == WFX_PARAM_TABLE &&
                                           entry->values[paths - entry->effect->params].count > 0);
}

static wfx_status check_filters(const wfx_graph *graph, wfx_error *err)
{
    const size_t first_filter = wfx_crossover_first_filter(graph);
    for (const wfx_instance *each = graph->instances; each < graph->instances + graph->count;
         each++) {
        if (each->bypassed && (each->index >= first_filter || would_split(each->entry)))
            return wfx_fail(err, WFX_ERR_CONTENT,
                            "%s cannot be bypassed: " WFX_CROSSOVER_RISK
                            "; if they are safe without it, take it out of the chain",
                            wfx_entry_id(each->entry));
        if (splits_bands(each) && has_dry(each))
            return wfx_fail(err, WFX_ERR_CONTENT,
                            "%s.dry cannot be turned on: " WFX_CROSSOVER_RISK "; set dry=off",
                            wfx_entry_id(each->entry));
    }
    return WFX_OK;
}

/* Two bands of stereo and four of mono are as many outputs, but not the same speakers. */
static bool has_other_bands(const wfx_graph *old, const wfx_graph *graph)
{
    if (!has(old, splits_bands) || !has(graph, splits_bands))
        return false;
    const wfx_instance *was = &old->instances[find_first(old, splits_bands)];
    const wfx_instance *is = &graph->instances[find_first(graph, splits_bands)];
    return was->inputs != is->inputs || was->outputs != is->outputs;
}

static wfx_status check_keys(const wfx_graph *old, const wfx_graph *graph, bool is_edit,
                             wfx_error *err)
{
    for (size_t i = wfx_crossover_first_filter(old); i < old->count; i++) {
        const wfx_instance *was = &old->instances[i];
        const wfx_instance *is = wfx_graph_find(graph, wfx_entry_id(was->entry));
        if (is && has_dry(is) && !has_dry(was))
            return wfx_fail(err, WFX_ERR_CONTENT,
                            "%s.dry cannot be turned on while playing: " WFX_CROSSOVER_RISK
                            "; if there are none, restart with it on",
                            wfx_entry_id(is->entry));
        if (is && is_edit && !wfx_instance_is_effects_member(was) &&
            !wfx_values_equal(&was->entry->host[WFX_KEY_ON], &is->entry->host[WFX_KEY_ON]))
            return wfx_fail(err, WFX_ERR_CONTENT,
                            "%s.on cannot be changed alone: " WFX_CROSSOVER_RISK
                            "; load a preset that has all the filters where they belong",
                            wfx_entry_id(is->entry));
    }
    return WFX_OK;
}

wfx_status wfx_crossover_check(const wfx_graph *old, const wfx_graph *graph, bool is_edit,
                               wfx_error *err)
{
    const wfx_status status = check_filters(graph, err);
    if (status != WFX_OK || !old || !wfx_is_crossover(old))
        return status;
    /* A mono chain would feed every output. */
    if (!wfx_is_crossover(graph) || graph->output.channels < old->output.channels ||
        (has(old, is_router) && !has(graph, is_router)) || has_other_bands(old, graph))
        return wfx_fail(
            err, WFX_ERR_CONTENT,
            "the new chain does not split the sound as the old one does: " WFX_CROSSOVER_RISK
            "; if there are none, restart with the new chain");
    return check_keys(old, graph, is_edit, err);
}
