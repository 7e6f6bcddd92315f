#include "host/batch/fingerprint.h"

#include <math.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "host/graph/reads.h"
#include "host/plugins/plugins.h"
#include "host/plugins/sandbox/sandbox.h"

typedef struct hashed_file {
    pthread_mutex_t lock; /* held while it is read */
    bool done;
    wfx_digest digest;
    char path[];
} hashed_file;

typedef struct reading {
    wfx_hashed_files *hashed;
    wfx_fingerprint *print;
    wfx_status status;
    wfx_error *err;
} reading;

static int by_path(const void *a, const void *b)
{
    return strcmp(((const hashed_file *)a)->path, ((const hashed_file *)b)->path);
}

/* NULL if memory ran out. */
static hashed_file *look_up(wfx_hashed_files *hashed, const char *path)
{
    hashed_file *fresh = calloc(1, sizeof *fresh + strlen(path) + 1);
    if (!fresh)
        return NULL;
    pthread_mutex_init(&fresh->lock, NULL);
    memcpy(fresh->path, path, strlen(path) + 1);

    pthread_mutex_lock(&hashed->lock);
    hashed_file *const *node = tsearch(fresh, &hashed->tree, by_path);
    hashed_file *file = node ? *node : NULL;
    pthread_mutex_unlock(&hashed->lock);
    if (file != fresh)
        free(fresh);
    return file;
}

static void add_file(void *context, const char *path)
{
    reading *self = context;
    if (self->status != WFX_OK)
        return;
    hashed_file *file = look_up(self->hashed, path);
    if (!file) {
        self->status = wfx_out_of_memory(self->err);
        return;
    }
    pthread_mutex_lock(&file->lock);
    if (!file->done) {
        file->digest = (wfx_digest){0};
        self->status = wfx_digest_add_tree(&file->digest, path, self->err);
        file->done = self->status == WFX_OK;
    }
    wfx_digest_add(&self->print->files, &file->digest, sizeof file->digest);
    pthread_mutex_unlock(&file->lock);
}

static bool fails_to_add(void *context, const char *path)
{
    add_file(context, path);
    return ((reading *)context)->status != WFX_OK;
}

static void add_fact(void *context, const char *text)
{
    wfx_digest_add_text(&((reading *)context)->print->whole, text);
}

/* Files are hashed separately, and a table's texts are only line numbers, so both are skipped. An
 * unset control is NaN, whose bits can vary. */
static void add_value(wfx_digest *digest, const wfx_param *param, const wfx_value *value)
{
    const bool unset = isnan(value->number);
    const double numbers[] = {value->word, unset, unset ? 0 : value->number, (double)value->count};
    const bool by_text = param->type != WFX_PARAM_FILES && param->type != WFX_PARAM_TABLE;
    wfx_digest_add_text(digest, param->name);
    wfx_digest_add(digest, numbers, sizeof numbers);
    if (value->channels)
        wfx_digest_add(digest, value->channels, value->count * sizeof *value->channels);
    for (size_t i = 0; by_text && value->texts && i < value->count; i++)
        wfx_digest_add_text(digest, value->texts[i]);
    if (value->numbers) {
        wfx_digest_add(digest, &(double){(double)value->width}, sizeof(double));
        wfx_digest_add(digest, value->numbers, value->count * value->width * sizeof(double));
    }
    for (size_t i = 0; value->cells && i < value->count * value->width; i++)
        add_value(digest, &param->fields[i % value->width], &value->cells[i]);
}

static bool changes_sound(const wfx_entry *entry, size_t key)
{
    return key != WFX_KEY_KEEP && strcmp(wfx_key_param(entry, key)->name, WFX_SANDBOX_KEY) != 0;
}

static void add_entries(reading *self, const wfx_entry *entry)
{
    wfx_digest *whole = &self->print->whole;
    for (; entry; entry = entry->next) {
        add_fact(self, wfx_effect_name(entry->effect));
        if (entry->plugin)
            wfx_plugin_trace(entry->plugin, entry->values, &(wfx_tracer){add_fact, add_file, self});
        for (size_t key = 0; key < wfx_key_count(entry); key++)
            if (changes_sound(entry, key))
                add_value(whole, wfx_key_param(entry, key), wfx_key_value(entry, key));
        for (const wfx_automation *at = entry->automation; at; at = at->next) {
            add_fact(self, "automation");
            wfx_digest_add(whole, (double[]){(double)at->key, (double)at->count},
                           2 * sizeof(double));
            wfx_digest_add(whole, at->points, at->count * sizeof *at->points);
        }
        add_entries(self, entry->members);
    }
    add_fact(self, "end");
}

wfx_status wfx_fingerprint_spec(const wfx_graph_spec *spec, const char *salt,
                                wfx_hashed_files *hashed, wfx_fingerprint *out, wfx_error *err)
{
    reading self = {hashed, out, WFX_OK, err};
    *out = (wfx_fingerprint){0};
    add_fact(&self, salt);
    add_entries(&self, spec->first);
    wfx_spec_find_file(spec, fails_to_add, &self);
    wfx_digest_add(&out->whole, &out->files, sizeof out->files);
    return self.status;
}

wfx_status wfx_fingerprint_add_buses(const wfx_bus_files *buses, wfx_hashed_files *hashed,
                                     wfx_fingerprint *print, wfx_error *err)
{
    reading self = {hashed, print, WFX_OK, err};
    for (size_t i = 0; i < buses->count; i++) {
        add_fact(&self, buses->all[i].name);
        add_file(&self, buses->all[i].path);
        wfx_digest_add(&print->whole, &print->files, sizeof print->files);
    }
    return self.status;
}

void wfx_hashed_files_release(wfx_hashed_files *hashed)
{
    tdestroy(hashed->tree, free);
}
