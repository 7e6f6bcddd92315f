#include "host/page/structure.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include <warpfx/counts.h>

#include "effects/builtin.h"
#include "host/graph/builder.h"
#include "host/graph/crossover.h"

const wfx_param *wfx_required_file(const wfx_descriptor *effect)
{
    for (size_t i = 0; effect && i < effect->param_count; i++)
        if (effect->params[i].type == WFX_PARAM_FILES && !effect->params[i].fallback)
            return &effect->params[i];
    return NULL;
}

const wfx_placement *wfx_placement_of(const wfx_plan *plan, const wfx_entry *entry)
{
    for (const wfx_placement *each = plan->placements;
         each < plan->placements + plan->placement_count; each++)
        if (each->entry->effect == entry->effect && !strcmp(each->id, wfx_entry_id(entry)))
            return each;
    return NULL;
}

static wfx_status refuse_id(const char *id, wfx_error *err)
{
    return wfx_fail(err, WFX_ERR_ARGUMENT, "no effect in the chain has the id " WFX_QUOTED, id);
}

/* The link that leads to an entry, or NULL. */
static wfx_entry **find_entry(wfx_entry **link, const char *id)
{
    for (; *link; link = &(*link)->next) {
        wfx_entry **found =
            strcasecmp(wfx_entry_id(*link), id) != 0 ? find_entry(&(*link)->members, id) : link;
        if (found)
            return found;
    }
    return NULL;
}

static wfx_status find_position(wfx_graph_spec *spec, wfx_position position, wfx_entry ***out,
                                wfx_error *err)
{
    wfx_entry *parent = position.parent ? wfx_entries_find(spec->first, position.parent) : NULL;
    if (position.parent && (!parent || parent->effect))
        return wfx_fail(err, WFX_ERR_ARGUMENT, "there is no group " WFX_QUOTED " to put it in",
                        position.parent);
    *out = parent ? &parent->members : &spec->first;
    for (size_t i = 0; i < position.index; i++, *out = &(**out)->next)
        if (!**out)
            return wfx_fail(err, WFX_ERR_ARGUMENT, "index takes 0 to %zu there, not %zu", i,
                            position.index);
    return WFX_OK;
}

/* Counts the entries, and returns how deep their groups nest. */
static unsigned measure(const wfx_entry *entry, size_t *count)
{
    unsigned depth = 0;
    for (; entry; entry = entry->next, ++*count)
        if (!entry->effect)
            depth = (unsigned)wfx_max(depth, 1 + measure(entry->members, count));
    return depth;
}

static wfx_status check_limits(const wfx_graph_spec *spec, wfx_error *err)
{
    size_t count = 0;
    if (measure(spec->first, &count) <= WFX_MAX_GROUP_DEPTH && count <= WFX_MAX_EFFECTS)
        return WFX_OK;
    return wfx_fail(err, WFX_ERR_ARGUMENT,
                    "a chain holds at most %d effects and groups, which nest at most %d deep; "
                    "remove one first",
                    WFX_MAX_EFFECTS, WFX_MAX_GROUP_DEPTH);
}

/* NULL if there is none. *index gets the count of the entries before it. */
static const wfx_entry *first_filter(const wfx_graph_spec *spec, const wfx_plan *plan,
                                     size_t *index)
{
    const char *id =
        plan->first_filter < plan->placement_count ? plan->placements[plan->first_filter].id : "";
    const wfx_entry *entry = spec->first;
    for (*index = 0; entry && strcmp(wfx_entry_id(entry), id) != 0; entry = entry->next)
        ++*index;
    return entry;
}

static bool have_same_order(const wfx_entry *a, const wfx_entry *b)
{
    for (; a && b; a = a->next, b = b->next)
        if (strcmp(wfx_entry_id(a), wfx_entry_id(b)) != 0 ||
            !have_same_order(a->members, b->members))
            return false;
    return !a && !b;
}

wfx_status wfx_structure_check_filters(const wfx_graph_spec *old, const wfx_plan *plan,
                                       const wfx_graph_spec *spec, wfx_error *err)
{
    size_t index;
    const wfx_entry *was = first_filter(old, plan, &index);
    if (plan->first_filter == plan->placement_count ||
        (was && have_same_order(was, first_filter(spec, plan, &index))))
        return WFX_OK;
    return wfx_fail(err, WFX_ERR_CONTENT,
                    "from %s on, the page adds, removes and moves nothing: " WFX_CROSSOVER_RISK
                    "; edit the preset's file instead",
                    plan->placements[plan->first_filter].id);
}

/* What the entries before a new one have made. */
typedef struct upstream {
    const wfx_plan *plan;
    uint32_t channels;
    const char *bus; /* the latest */
} upstream;

/* Returns whether it has come to `end`. */
static bool look_upstream(const wfx_entry *entry, const wfx_entry *end, upstream *out)
{
    for (; entry && entry != end; entry = entry->next) {
        const wfx_value *picked = &entry->host[WFX_KEY_ON];
        upstream within = {out->plan, picked->count ? (uint32_t)picked->count : out->channels,
                           out->bus};
        if (look_upstream(entry->members, end, &within)) {
            *out = within;
            return true;
        }
        const wfx_placement *placement = wfx_placement_of(out->plan, entry);
        if (!placement || placement->bypassed)
            continue;
        out->channels = placement->outputs;
        out->bus =
            entry->effect == &wfx_effect_tap ? entry->values[WFX_ROUTING_BUS].texts[0] : within.bus;
    }
    return entry != NULL;
}

static bool has_bus(const wfx_entry *entry, const char *name)
{
    for (; entry; entry = entry->next) {
        const wfx_value *bus = entry->effect == &wfx_effect_tap ? entry->values : NULL;
        if ((bus && bus->count && !strcasecmp(bus->texts[0], name)) ||
            has_bus(entry->members, name))
            return true;
    }
    return false;
}

static wfx_status set_new_bus(wfx_builder *builder, wfx_draft *draft, wfx_error *err)
{
    char name[32] = "bus1";
    for (unsigned number = 2; has_bus(builder->spec->first, name); number++)
        snprintf(name, sizeof name, "bus%u", number);
    return wfx_builder_set(builder, draft, "bus", name, err);
}

static wfx_status set_identity(wfx_builder *builder, wfx_draft *draft, size_t channels,
                               wfx_error *err)
{
    char *row = malloc(2 * channels);
    wfx_status status = row ? WFX_OK : wfx_out_of_memory(err);
    for (size_t output = 0; output < channels && status == WFX_OK; output++) {
        for (size_t input = 0; input < channels; input++) {
            row[2 * input] = input == output ? '1' : '0';
            row[2 * input + 1] = input + 1 < channels ? ',' : '\0';
        }
        status = wfx_builder_set(builder, draft, "row", row, err);
    }
    free(row);
    return status;
}

static wfx_status set_first_values(wfx_builder *builder, wfx_draft *draft, upstream before,
                                   wfx_error *err)
{
    const wfx_descriptor *effect = draft->entry->effect;
    if (!effect)
        return wfx_builder_add(builder, "gain", &draft, err);
    if (effect == &wfx_effect_tap)
        return set_new_bus(builder, draft, err);
    if (wfx_is_routing(effect))
        return wfx_builder_set(builder, draft, "bus", before.bus, err);
    if (!strcmp(effect->name, "matrix"))
        return set_identity(builder, draft, before.channels, err);
    if (!strcmp(effect->name, "crossover"))
        return wfx_builder_set(builder, draft, "at", "1kHz", err);
    /* An IR as it was saved can be tens of dB too loud. */
    if (!strcmp(effect->name, "convolve"))
        return wfx_builder_set(builder, draft, "normalize", "loudness", err);
    return WFX_OK;
}

static wfx_status set_file(wfx_builder *builder, wfx_draft *draft, const char *path, wfx_error *err)
{
    const wfx_descriptor *effect = draft->entry->effect;
    const wfx_param *file = wfx_required_file(effect);
    if (!file != !path)
        return wfx_fail(err, WFX_ERR_ARGUMENT,
                        file ? "%s needs a file; choose one from the library"
                             : "%s needs no file; add it without one",
                        wfx_effect_name(effect));
    return file ? wfx_builder_set(builder, draft, file->name, path, err) : WFX_OK;
}

wfx_status wfx_structure_add(wfx_graph_spec *spec, const wfx_plan *plan, uint32_t inputs,
                             const wfx_addition *addition, const char **id, wfx_error *err)
{
    wfx_position position = addition->position;
    size_t last;
    if (!position.parent && first_filter(spec, plan, &last))
        position.index = wfx_min(position.index, last);
    wfx_builder builder;
    wfx_builder_init(&builder, wfx_builtin_effects, spec);
    wfx_status status = find_position(spec, position, &builder.tails[0], err);
    if (status != WFX_OK)
        return status;

    wfx_entry *rest = *builder.tails[0];
    wfx_draft *draft = NULL;
    status = addition->plugin ? wfx_builder_add_plugin(&builder, addition->plugin, &draft, err)
                              : wfx_builder_add(&builder, addition->effect, &draft, err);
    if (!draft)
        return status;
    draft->entry->next = rest;
    if (status == WFX_OK && !addition->plugin)
        status = set_file(&builder, draft, addition->path, err);
    if (status == WFX_OK && !addition->plugin) {
        upstream before = {plan, inputs, "in"};
        look_upstream(spec->first, draft->entry, &before);
        status = set_first_values(&builder, draft, before, err);
    }
    if (status == WFX_OK)
        status = wfx_builder_finish(&builder, err);
    if (status == WFX_OK)
        *id = wfx_entry_id(draft->entry);
    wfx_builder_release(&builder);
    return status == WFX_OK ? check_limits(spec, err) : status;
}

static wfx_entry *unlink_entry(wfx_entry **link)
{
    wfx_entry *entry = *link;
    *link = entry->next;
    entry->next = NULL;
    return entry;
}

static void remove_empty_groups(wfx_entry **link)
{
    while (*link) {
        remove_empty_groups(&(*link)->members);
        if ((*link)->effect || (*link)->members)
            link = &(*link)->next;
        else
            wfx_entries_destroy(unlink_entry(link));
    }
}

wfx_status wfx_structure_remove(wfx_graph_spec *spec, const char *id, wfx_error *err)
{
    wfx_entry **link = find_entry(&spec->first, id);
    if (!link)
        return refuse_id(id, err);
    wfx_entries_destroy(unlink_entry(link));
    remove_empty_groups(&spec->first);
    return WFX_OK;
}

/* Once a group is out of the chain, it cannot be found as a parent, and nor can those within it. */
wfx_status wfx_structure_move(wfx_graph_spec *spec, const char *id, wfx_position to, wfx_error *err)
{
    wfx_entry **link = find_entry(&spec->first, id);
    if (!link)
        return refuse_id(id, err);
    wfx_entry *entry = unlink_entry(link);
    const wfx_status status = find_position(spec, to, &link, err);
    if (status != WFX_OK) {
        wfx_entries_destroy(entry);
        return status;
    }
    entry->next = *link;
    *link = entry;
    remove_empty_groups(&spec->first);
    return check_limits(spec, err);
}
