#include "host/batch/list.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <xxhash.h>

#include "host/base/same_file.h"
#include "host/batch/filename.h"
#include "host/io/container.h"

static bool is_replaced(const char *override, const char *const *settings, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (!strncasecmp(override, settings[i], strcspn(override, "=") + 1))
            return true;
    return false;
}

static wfx_status create_spec(wfx_spec_source source, const char *const *settings, size_t count,
                              wfx_graph_spec **out, wfx_error *err)
{
    const char **overrides = calloc(source.override_count + count + 1, sizeof *overrides);
    if (!overrides)
        return wfx_out_of_memory(err);
    size_t total = 0;
    for (size_t i = 0; i < source.override_count; i++)
        if (!is_replaced(source.overrides[i], settings, count))
            overrides[total++] = source.overrides[i];
    for (size_t i = 0; i < count; i++)
        overrides[total++] = settings[i];

    source.overrides = overrides;
    source.override_count = total;
    const wfx_status status = wfx_spec_create(&source, out, err);
    free(overrides);
    return status;
}

wfx_status wfx_list_vary(wfx_list *list, const char *const *settings, size_t count,
                         wfx_variant **out, wfx_error *err)
{
    *out = list->plain;
    if (count == 0 && list->plain)
        return WFX_OK;
    wfx_variant *variant = *out = malloc(sizeof *variant);
    if (!variant)
        return wfx_out_of_memory(err);
    *variant = (wfx_variant){.index = list->variants ? list->variants->index + 1 : 0,
                             .next = list->variants};
    list->variants = variant;
    if (count == 0)
        list->plain = variant;
    return create_spec(list->source, settings, count, &variant->spec, err);
}

static char *with_extension(const char *path, const char *extension)
{
    const char *dot = strrchr(basename(path), '.');
    const size_t stem_length = dot ? (size_t)(dot - path) : strlen(path);
    char *renamed;
    return asprintf(&renamed, "%.*s.%s", (int)stem_length, path, extension) < 0 ? NULL : renamed;
}

wfx_status wfx_list_add_item(wfx_list *list, wfx_item item, bool mirrors, wfx_error *err)
{
    if (list->count == list->capacity) {
        const size_t capacity = 2 * list->capacity + 16;
        wfx_item *items = reallocarray(list->items, capacity, sizeof *items);
        if (!items)
            return wfx_out_of_memory(err);
        list->items = items;
        list->capacity = capacity;
    }
    /* The reader would take a plain "-" for standard input. */
    item.in = strdup(strcmp(item.in, "-") ? item.in : "./-");
    item.converted =
        mirrors && !list->extension && (!wfx_container_named(item.out) || wfx_is_ogg_flac(item.in));
    const char *extension = item.converted ? "flac" : mirrors ? list->extension : NULL;
    item.out = extension ? with_extension(item.out, extension) : strdup(item.out);
    list->items[list->count++] = item;
    return item.in && item.out ? WFX_OK : wfx_out_of_memory(err);
}

static bool is_out_dir(const wfx_list *list, const struct stat *folder)
{
    /* Checked each time, since another shard may create the output folder during the walk. */
    return wfx_path_leads_to(list->out_dir, folder);
}

static bool is_passed_over(const FTSENT *entry)
{
    if (entry->fts_name[0] == '.' || entry->fts_info == FTS_DC || entry->fts_info == FTS_DEFAULT)
        return true;
    return entry->fts_info != FTS_D && entry->fts_info != FTS_DNR &&
           !wfx_container_named(entry->fts_name) && !wfx_is_read_only_format(entry->fts_name);
}

static wfx_status pass_over(wfx_list *list, const char *path, wfx_error *err)
{
    char **paths = reallocarray(list->passed_over, list->passed_over_count + 1, sizeof *paths);
    if (!paths)
        return wfx_out_of_memory(err);
    list->passed_over = paths;
    return (paths[list->passed_over_count++] = strdup(path)) ? WFX_OK : wfx_out_of_memory(err);
}

/* The last `fts_level` parts of the path, or its name at the root. */
static char *path_within(const FTSENT *entry)
{
    char *start = basename(entry->fts_path);
    for (int level = entry->fts_level; level > 1; level--)
        for (start--; start[-1] != '/';)
            start--;
    return start;
}

static wfx_status visit(wfx_list *list, FTS *tree, FTSENT *entry, wfx_error *err)
{
    const bool found = entry->fts_level > FTS_ROOTLEVEL;
    if (entry->fts_info == FTS_DP)
        return WFX_OK;
    if (found && is_passed_over(entry)) {
        fts_set(tree, entry, FTS_SKIP);
        return pass_over(list, entry->fts_path, err);
    }
    if (entry->fts_info == FTS_D) {
        if (found && is_out_dir(list, entry->fts_statp))
            fts_set(tree, entry, FTS_SKIP);
        return WFX_OK;
    }
    const wfx_item item = {entry->fts_path, path_within(entry), .variant = list->plain};
    return wfx_list_add_item(list, item, true, err);
}

wfx_status wfx_list_add_path(wfx_list *list, const char *path, wfx_error *err)
{
    wfx_variant *plain;
    wfx_status status = wfx_list_vary(list, NULL, 0, &plain, err);
    if (status != WFX_OK)
        return status;
    FTS *tree = wfx_filename_walk(path);
    if (!tree)
        return wfx_filename_unreadable(path, errno, err);
    for (FTSENT *entry; status == WFX_OK && (entry = fts_read(tree));)
        status = visit(list, tree, entry, err);
    if (status == WFX_OK && errno)
        status = wfx_filename_unreadable(path, errno, err);
    fts_close(tree);
    return status;
}

static int by_output(const void *a, const void *b)
{
    return strcmp((*(wfx_item *const *)a)->out, (*(wfx_item *const *)b)->out);
}

static bool keep_both_extensions(wfx_item *item)
{
    const int folder_length = (int)(basename(item->out) - item->out);
    char *out;
    if (asprintf(&out, "%.*s%s.flac", folder_length, item->out, basename(item->in)) < 0)
        return false;
    free(item->out);
    item->out = out;
    return true;
}

wfx_status wfx_list_separate_converted(wfx_list *list, wfx_error *err)
{
    wfx_item **items = calloc(list->count + 1, sizeof(wfx_item *));
    if (!items)
        return wfx_out_of_memory(err);
    for (size_t i = 0; i < list->count; i++)
        items[i] = &list->items[i];
    qsort(items, list->count, sizeof(wfx_item *), by_output);

    bool named = true;
    for (size_t first = 0, end; first < list->count; first = end) {
        for (end = first + 1; end < list->count && !by_output(&items[first], &items[end]);)
            end++;
        for (size_t i = first; i < end && end - first > 1; i++)
            named = named && (!items[i]->converted || keep_both_extensions(items[i]));
    }
    free(items);
    return named ? WFX_OK : wfx_out_of_memory(err);
}

static void release_item(const wfx_item *item)
{
    free(item->in);
    free(item->out);
    free(item->error);
}

void wfx_list_shard(wfx_list *list, uint32_t index, uint32_t count)
{
    size_t kept = 0;
    for (const wfx_item *item = list->items; item < list->items + list->count; item++)
        if (XXH64(item->out, strlen(item->out), 0) % count == index - 1)
            list->items[kept++] = *item;
        else
            release_item(item);
    list->count = kept;
}

void wfx_list_release(wfx_list *list)
{
    for (size_t i = 0; i < list->count; i++)
        release_item(&list->items[i]);
    free(list->items);
    for (size_t i = 0; i < list->passed_over_count; i++)
        free(list->passed_over[i]);
    free(list->passed_over);
    while (list->variants) {
        wfx_variant *variant = list->variants;
        list->variants = variant->next;
        wfx_spec_destroy(variant->spec);
        free(variant->error);
        free(variant);
    }
}
