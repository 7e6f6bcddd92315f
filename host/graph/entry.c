#include "host/graph/entry.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "host/base/backend.h"
#include "host/graph/value.h"

wfx_entry *wfx_entries_find(wfx_entry *first, const char *id)
{
    for (wfx_entry *entry = first; entry; entry = entry->next) {
        if (entry->host[WFX_KEY_ID].count && !strcasecmp(wfx_entry_id(entry), id))
            return entry;
        wfx_entry *member = wfx_entries_find(entry->members, id);
        if (member)
            return member;
    }
    return NULL;
}

/* The link at which a key's automation is, or belongs. */
static wfx_automation **find_automation(wfx_entry *entry, size_t key)
{
    wfx_automation **link = &entry->automation;
    while (*link && (*link)->key < key)
        link = &(*link)->next;
    return link;
}

void wfx_entry_end_automation(wfx_entry *entry, size_t key)
{
    wfx_automation **link = find_automation(entry, key), *ended = *link;
    if (!ended || ended->key != key)
        return;
    *link = ended->next;
    free(ended);
}

wfx_status wfx_entry_automate(wfx_entry *entry, size_t key, const wfx_point *points, size_t count,
                              wfx_error *err)
{
    wfx_automation *added = malloc(sizeof *added + count * sizeof *points);
    if (!added)
        return wfx_out_of_memory(err);
    wfx_entry_end_automation(entry, key);
    wfx_automation **link = find_automation(entry, key);
    *added = (wfx_automation){key, memcpy(added + 1, points, count * sizeof *points), count, *link};
    *link = added;
    return WFX_OK;
}

/* False only when memory runs out. */
static bool copy_text(const char *text, char **copy)
{
    *copy = text ? strdup(text) : NULL;
    return *copy || !text;
}

static wfx_status copy_entries(const wfx_entry *entry, wfx_entry **link, wfx_error *err)
{
    wfx_status status = WFX_OK;
    for (; entry && status == WFX_OK; entry = entry->next, link = &(*link)->next) {
        const size_t count = entry->effect ? entry->effect->param_count : 0;
        wfx_entry *copy = *link = malloc(sizeof *copy);
        if (!copy)
            return wfx_out_of_memory(err);
        *copy = (wfx_entry){entry->effect, entry->plugin,
                            .values = count ? calloc(count, sizeof *copy->values) : NULL};
        if ((count && !copy->values) || !copy_text(entry->origin, &copy->origin))
            return wfx_out_of_memory(err);

        status = copy_entries(entry->members, &copy->members, err);
        for (size_t key = 0; key < WFX_KEY_COUNT && status == WFX_OK; key++)
            status = wfx_value_copy(&entry->host[key], &copy->host[key], err);
        for (size_t i = 0; i < count && status == WFX_OK; i++)
            status = wfx_value_copy(&entry->values[i], &copy->values[i], err);
        for (const wfx_automation *at = entry->automation; at && status == WFX_OK; at = at->next)
            status = wfx_entry_automate(copy, at->key, at->points, at->count, err);
    }
    return status;
}

static bool copy_map(const wfx_midi_map *map, wfx_midi_map *copy)
{
    const size_t bytes = map->count * sizeof *map->bindings;
    if (bytes && (copy->bindings = malloc(bytes))) {
        memcpy(copy->bindings, map->bindings, bytes);
        copy->count = map->count;
    }
    return copy->count == map->count;
}

wfx_status wfx_spec_copy(const wfx_graph_spec *spec, wfx_graph_spec **out, wfx_error *err)
{
    wfx_graph_spec *copy = calloc(1, sizeof *copy);
    const wfx_status status = copy && copy_text(spec->description, &copy->description) &&
                                      copy_text(spec->preset_path, &copy->preset_path) &&
                                      copy_map(&spec->midi, &copy->midi)
                                  ? copy_entries(spec->first, &copy->first, err)
                                  : wfx_out_of_memory(err);
    if (status != WFX_OK)
        wfx_spec_destroy(copy);
    *out = status == WFX_OK ? copy : NULL;
    return status;
}

void wfx_entries_forget_backends(wfx_entry *first)
{
    for (wfx_entry *entry = first; entry; entry = entry->next) {
        entry->host[WFX_KEY_BACKEND].word = WFX_BACKEND_AUTO;
        wfx_entries_forget_backends(entry->members);
    }
}

void wfx_entries_destroy(wfx_entry *entry)
{
    while (entry) {
        wfx_entry *next = entry->next;
        for (size_t key = 0; key < WFX_KEY_COUNT; key++)
            wfx_value_clear(&entry->host[key]);
        for (size_t i = 0; entry->values && i < entry->effect->param_count; i++)
            wfx_value_clear(&entry->values[i]);
        while (entry->automation)
            wfx_entry_end_automation(entry, entry->automation->key);
        wfx_entries_destroy(entry->members);
        free(entry->values);
        free(entry->origin);
        free(entry);
        entry = next;
    }
}

void wfx_spec_destroy(wfx_graph_spec *spec)
{
    if (!spec)
        return;
    wfx_entries_destroy(spec->first);
    free(spec->description);
    free(spec->preset_path);
    free(spec->midi.bindings);
    free(spec);
}
