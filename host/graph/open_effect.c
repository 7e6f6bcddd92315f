#include "host/graph/open_effect.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "host/base/hash.h"
#include "host/graph/reads.h"
#include "host/graph/value.h"

typedef struct request {
    const wfx_services *services;
    const wfx_entry *entry;
    wfx_opening opening;
    uint64_t files;
} request;

/* A pipe's timestamps change as it is read. */
static bool hash_file(void *hash, const char *path)
{
    struct stat file = {0};
    stat(path, &file);
    uint64_t sum = wfx_hash(*(uint64_t *)hash, &file.st_dev, sizeof file.st_dev);
    sum = wfx_hash(sum, &file.st_ino, sizeof file.st_ino);
    if (!S_ISFIFO(file.st_mode)) {
        sum = wfx_hash(sum, &file.st_size, sizeof file.st_size);
        sum = wfx_hash(sum, &file.st_ctim, sizeof file.st_ctim);
    }
    *(uint64_t *)hash = sum;
    return false;
}

uint64_t wfx_files_identity(const wfx_entry *entry)
{
    uint64_t hash = WFX_HASH_START;
    wfx_entry_find_file(entry, hash_file, &hash);
    return hash;
}

static void write_values(FILE *key, const wfx_value *values, size_t count)
{
    for (const wfx_value *value = values; value < values + count; value++) {
        fprintf(key, "%d %a %zu;", value->word, value->number, value->count);
        for (size_t i = 0; value->texts && !value->cells && i < value->count; i++)
            fwrite(value->texts[i], 1, strlen(value->texts[i]) + 1, key);
        if (value->channels)
            fwrite(value->channels, sizeof *value->channels, value->count, key);
        if (value->numbers)
            fwrite(value->numbers, sizeof *value->numbers, value->count * value->width, key);
        if (value->cells)
            write_values(key, value->cells, value->count * value->width);
    }
}

/* The cache key, made of all the inputs of open(). free() it; NULL if memory ran out. */
static char *make_key(const request *wanted, wfx_backend backend, size_t *bytes)
{
    const wfx_opening *opening = &wanted->opening;
    char *text = NULL;
    FILE *key = open_memstream(&text, bytes);
    if (!key)
        return NULL;
    fprintf(key, "%p %u %u %u %u %d %d %d;", (const void *)opening->effect, opening->input.rate_hz,
            opening->input.channels, opening->sidechain_channels, opening->callback_frames,
            opening->layout_is_assumed, opening->may_glide,
            opening->effect->prepare ? (int)backend : 0);
    fprintf(key, "%d %d;", opening->is_automated, opening->holds_latency);
    fwrite(&opening->layout, sizeof opening->layout, 1, key);
    fwrite(&opening->tempo_bpm, sizeof opening->tempo_bpm, 1, key);
    fwrite(&wanted->files, sizeof wanted->files, 1, key);
    write_values(key, opening->values, opening->effect->param_count);
    if (fclose(key) == 0)
        return text;
    free(text);
    return NULL;
}

/* Each line is kept as its severity, its text and a zero. */
static void record(void *messages, wfx_severity severity, const char *line)
{
    fprintf(messages, "%d%s%c", severity, line, 0);
}

/* Repeats the recorded messages. The effect's own were recorded with an empty id. */
static void replay(const wfx_open_effect *open, const request *wanted)
{
    for (const char *line = open->messages; line && line < open->messages + open->said_bytes;
         line += strlen(line) + 1)
        wfx_tell(wanted->services->listener, (wfx_severity)(*line - '0'), "%s%s",
                 line[1] == ':' ? wfx_entry_id(wanted->entry) : "", line + 1);
}

static void destroy(wfx_open_effect *open)
{
    for (size_t i = 0; open->members && i < open->shape.member_count; i++)
        free(open->members[i]);
    free(open->members);
    if (open->effect)
        open->opening.effect->close(open->effect);
    for (size_t i = 0; i < open->opening.effect->param_count; i++)
        wfx_value_clear(&open->values[i]);
    free(open->messages);
    free(open);
}

static wfx_status adopt_members(wfx_open_effect *open, wfx_error *err)
{
    open->members = calloc(open->shape.member_count, sizeof(wfx_open_effect *));
    for (size_t i = 0; i < open->shape.member_count; i++) {
        const wfx_member *member = &open->shape.members[i];
        if (!open->members || !(open->members[i] = malloc(sizeof *open)))
            return wfx_out_of_memory(err);
        const wfx_opening opening = {member->descriptor, open->opening.host,
                                     .input = {open->opening.input.rate_hz, member->inputs}};
        *open->members[i] = (wfx_open_effect){opening, member->effect, member->shape,
                                              .lock = PTHREAD_MUTEX_INITIALIZER, .whole = open};
    }
    return WFX_OK;
}

static wfx_status make(void *argument, void **out, wfx_error *err)
{
    const request *wanted = argument;
    const wfx_entry *entry = wanted->entry;
    const size_t count = entry->effect->param_count;
    wfx_open_effect *open = malloc(sizeof *open + count * sizeof *open->values);
    if (!open)
        return wfx_out_of_memory(err);
    *open = (wfx_open_effect){wanted->opening, .shape = {.outputs = wanted->opening.input.channels},
                              .files = wanted->files, .lock = PTHREAD_MUTEX_INITIALIZER};
    FILE *messages = open_memstream(&open->messages, &open->said_bytes);
    open->services = wfx_services_of(wanted->services->context, wanted->services->host.threads,
                                     (wfx_listener){record, messages});
    open->opening.host = &open->services.host;

    wfx_status status = messages
                            ? entry->effect->open(&open->opening, &open->effect, &open->shape, err)
                            : wfx_out_of_memory(err);
    open->services.listener = (wfx_listener){0};
    if (messages)
        fclose(messages);
    for (size_t i = 0; i < count; i++) {
        open->values[i] = (wfx_value){entry->values[i].word, .number = entry->values[i].number};
        if (status == WFX_OK && entry->effect->params[i].glides)
            status = wfx_value_copy(&entry->values[i], &open->values[i], err);
    }
    open->opening.values = open->values;
    if (status == WFX_OK && !entry->plugin && open->shape.member_count)
        status = adopt_members(open, err);

    *out = open;
    if (status != WFX_OK) {
        replay(open, wanted);
        destroy(open);
    }
    return status;
}

wfx_status wfx_open_effect_get(const wfx_services *services, const wfx_entry *entry,
                               wfx_opening opening, wfx_backend backend, wfx_open_effect **out,
                               wfx_error *err)
{
    request wanted = {services, entry, opening, wfx_files_identity(entry)};
    size_t key_bytes;
    char *key = make_key(&wanted, backend, &key_bytes);
    void *open = NULL;
    const wfx_status status =
        key ? wfx_cache_share(&services->context->cache, key, key_bytes, make, &wanted, &open, err)
            : wfx_out_of_memory(err);
    free(key);
    *out = open;
    if (open)
        replay(open, &wanted);
    return status;
}

wfx_status wfx_open_effect_prepare(wfx_open_effect *open, const wfx_host *host, wfx_domain domain,
                                   wfx_gpu *gpu, wfx_error *err)
{
    const wfx_descriptor *effect = open->opening.effect;
    pthread_mutex_lock(&open->lock);
    const wfx_status status = effect->prepare && !open->prepared
                                  ? effect->prepare(open->effect, host, domain, gpu, err)
                                  : WFX_OK;
    open->prepared = status == WFX_OK;
    pthread_mutex_unlock(&open->lock);
    return status;
}

wfx_open_effect *wfx_open_effect_retain(wfx_open_effect *open)
{
    wfx_open_effect *counted = open->whole ? open->whole : open;
    wfx_cache_retain(&counted->services.context->cache, counted);
    return open;
}

void wfx_open_effect_release(wfx_open_effect *open)
{
    wfx_open_effect *counted = open && open->whole ? open->whole : open;
    if (counted && wfx_cache_unshare(&counted->services.context->cache, counted))
        destroy(counted);
}
