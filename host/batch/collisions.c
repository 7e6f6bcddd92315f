#include "host/batch/collisions.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "host/batch/filename.h"
#include "host/graph/reads.h"

/* A path's identity: the inode of its longest existing prefix, and the rest of the path. */
typedef struct place {
    wfx_digest identity;
    const wfx_item *item; /* whose output it is */
    bool has_other_names;
} place;

typedef struct outputs {
    place *places; /* sorted */
    size_t count;
    const place *hit;
    char hit_path[PATH_MAX];
} outputs;

static place locate(const char *path)
{
    wfx_filename stem = wfx_filename_join(*path == '/' ? "" : ".", path);
    struct stat file = {0};
    wfx_digest rest = {0};
    for (char *slash;
         stat(*stem.text ? stem.text : "/", &file) != 0 && (slash = strrchr(stem.text, '/'));
         *slash = '\0') {
        if (strcmp(slash, "/") != 0 && strcmp(slash, "/.") != 0)
            wfx_digest_add_text(&rest, slash);
    }
    const uint64_t inode[] = {file.st_dev, file.st_ino};
    wfx_digest_add(&rest, inode, sizeof inode);
    return (place){rest, .has_other_names = S_ISREG(file.st_mode) && file.st_nlink > 1};
}

static int by_identity(const void *a, const void *b)
{
    return memcmp(&((const place *)a)->identity, &((const place *)b)->identity, sizeof(wfx_digest));
}

static int by_identity_then_name(const void *a, const void *b)
{
    const wfx_item *first = ((const place *)a)->item, *second = ((const place *)b)->item;
    int order = by_identity(a, b);
    if (order == 0)
        order = strcmp(first->out, second->out);
    return order ? order : (first > second) - (first < second);
}

static wfx_error describe(const wfx_list *list, const wfx_item *item)
{
    wfx_error text;
    if (item->line)
        wfx_error_set(&text, "%s (%s:%zu)", item->in, list->manifest, item->line);
    else
        wfx_error_set(&text, "%s", item->in);
    return text;
}

/* An output is replaced by renaming, so hard links to one file do not collide. */
static wfx_status check_pair(const wfx_list *list, const place *a, const place *b, wfx_error *err)
{
    if (by_identity(a, b) != 0 || (a->has_other_names && strcmp(a->item->out, b->item->out) != 0))
        return WFX_OK;
    return wfx_fail(
        err, WFX_ERR_ARGUMENT,
        "%.600s and %.600s would both be written to %.600s; name the folder above them, "
        "or give each its own out in a manifest",
        describe(list, a->item).message, describe(list, b->item).message,
        wfx_filename_join(list->out_dir, b->item->out).text);
}

static bool is_output(void *context, const char *path)
{
    outputs *self = context;
    if (path && !self->hit) {
        const place read = locate(path);
        self->hit = bsearch(&read, self->places, self->count, sizeof read, by_identity);
        snprintf(self->hit_path, sizeof self->hit_path, "%s", path);
    }
    return self->hit != NULL;
}

static wfx_status check_reads(const wfx_list *list, outputs *all, wfx_error *err)
{
    is_output(all, list->manifest);
    for (size_t i = 0; i < list->count; i++)
        is_output(all, list->items[i].in);
    for (size_t i = 0; i < list->buses.count; i++)
        is_output(all, list->buses.all[i].path);
    for (const wfx_variant *variant = list->variants; variant; variant = variant->next) {
        is_output(all, variant->spec->preset_path);
        wfx_spec_find_file(variant->spec, is_output, all);
    }
    if (!all->hit)
        return WFX_OK;
    return wfx_fail(err, WFX_ERR_ARGUMENT,
                    "the output of %.900s would replace %.900s, which the batch reads; change "
                    "option 'out-dir'",
                    describe(list, all->hit->item).message, all->hit_path);
}

wfx_status wfx_collisions_check(const wfx_list *list, wfx_error *err)
{
    outputs all = {calloc(list->count + 1, sizeof(place)), .count = list->count};
    if (!all.places)
        return wfx_out_of_memory(err);
    for (size_t i = 0; i < all.count; i++) {
        all.places[i] = locate(wfx_filename_join(list->out_dir, list->items[i].out).text);
        all.places[i].item = &list->items[i];
    }
    qsort(all.places, all.count, sizeof(place), by_identity_then_name);

    wfx_status status = check_reads(list, &all, err);
    for (size_t i = 1; i < all.count && status == WFX_OK; i++)
        status = check_pair(list, &all.places[i - 1], &all.places[i], err);
    free(all.places);
    return status;
}
