/* Puts tags into the output, in the scheme that its container has. */
#include <ctype.h>
#include <stdlib.h>

#include "host/io/bytes.h"
#include "host/io/metadata_copy.h"
#include "host/io/wave.h"

enum { FLAC_BLOCK_LIMIT_BYTES = 1 << 24 };

/* The entries of WAV's INFO list or CAF's info chunk. */
typedef struct entries {
    wfx_metadata_copy *copy;
    FILE *to;
    uint32_t count;
    bool incomplete;
    char ids[256]; /* those in the INFO list */
} entries;

/* TagLib names one by four capitals, and then what tells it from others of its kind. */
static bool is_id3_frame(const char *key)
{
    const size_t length = strspn(key, "ABCDEFGHIJKLMNOPQRSTUVWXYZ234");
    return (length == 4 && (!key[4] || key[4] == '/')) || !strncmp(key, "UNKNOWN/", 8);
}

static bool name_as_lost(void *context, wfx_tag tag)
{
    const bool frame = !tag.text && strchr(tag.key, '/') == tag.key + 4;
    wfx_losses_add(&((wfx_metadata_copy *)context)->losses, "%.*s tag", frame ? 4 : 40, tag.key);
    return false;
}

/* Vorbis comments have keys in ASCII. */
static bool keep_comment(void *context, wfx_tag tag)
{
    for (const unsigned char *at = (const unsigned char *)tag.key; *at; at++)
        if (*at < ' ' || *at > '}' || *at == '=')
            return name_as_lost(context, tag);
    return tag.text || name_as_lost(context, tag);
}

static void lose_pictures(wfx_metadata_copy *copy, size_t from_bytes)
{
    if (copy->taglib->drop_pictures(copy->tags, from_bytes))
        wfx_losses_add(&copy->losses, "picture%s", from_bytes ? " (too large)" : "");
}

static bool keep_for_id3(void *context, wfx_tag tag)
{
    return tag.text || is_id3_frame(tag.key) || name_as_lost(context, tag);
}

static void put_id3(wfx_metadata_copy *copy, const char *id)
{
    size_t bytes;
    copy->taglib->filter(copy->tags, keep_for_id3, copy);
    void *tag = copy->taglib->render_id3(copy->tags, &bytes);
    if (tag)
        wfx_metadata_put_chunk(copy, id, tag, bytes);
    free(tag);
}

/* An entry of the input's INFO list that has no common name kept its id as its key. */
static const char *info_id(const wfx_metadata_copy *copy, const char *key)
{
    const bool is_id = copy->from->chunks.family == WFX_FAMILY_RIFF && key[0] == 'I' &&
                       strlen(key) == 4 && !wfx_tag_key_of_id(key);
    return is_id ? key : wfx_tag_info_id(key);
}

static bool put_info_entry(void *context, wfx_tag tag)
{
    entries *list = context;
    const char *id = tag.text ? info_id(list->copy, tag.key) : NULL;
    if (id && !strstr(list->ids, id)) {
        wfx_wave_put_chunk(list->to, id, tag.text, strlen(tag.text) + 1);
        wfx_list_add(list->ids, sizeof list->ids, "", id);
        list->count++;
    } else {
        list->incomplete = true;
    }
    return true;
}

static bool put_caf_entry(void *context, wfx_tag tag)
{
    entries *list = context;
    if (!tag.text)
        return name_as_lost(list->copy, tag);
    for (const char *letter = wfx_tag_name(tag.key); *letter; letter++)
        fputc(tolower((unsigned char)*letter), list->to);
    fputc('\0', list->to);
    fwrite(tag.text, 1, strlen(tag.text) + 1, list->to);
    list->count++;
    return true;
}

/* Returns whether the list holds every tag. */
static bool put_list(wfx_metadata_copy *copy, bool caf)
{
    char *contents = NULL;
    size_t bytes = 0;
    entries list = {copy, .to = open_memstream(&contents, &bytes)};
    if (list.to) {
        fputs("INFO", list.to);
        copy->taglib->filter(copy->tags, caf ? put_caf_entry : put_info_entry, &list);
    }
    if (!list.to || (ferror(list.to) | fclose(list.to))) {
        wfx_losses_add(&copy->losses, "tags (out of memory)");
    } else if (list.count) {
        if (caf)
            wfx_store((unsigned char *)contents, 4, true, list.count);
        wfx_metadata_put_chunk(copy, caf ? "info" : "LIST", contents, bytes);
    }
    free(contents);
    return !list.incomplete;
}

void wfx_tags_write_chunks(wfx_metadata_copy *copy)
{
    const wfx_tags_summary found = copy->taglib->summarize(copy->tags);
    if (copy->family == WFX_FAMILY_CAF) {
        put_list(copy, true);
        lose_pictures(copy, 0);
    } else if (copy->family == WFX_FAMILY_AIFF ||
               (copy->from->chunks.family == WFX_FAMILY_RIFF && !copy->settings.count)) {
        /* From WAV, the INFO list is copied as a chunk unless a tag is set. */
        if (found.keys || found.pictures || found.others)
            put_id3(copy, copy->family == WFX_FAMILY_AIFF ? "ID3 " : "id3 ");
    } else if (!put_list(copy, false) || found.pictures) {
        put_id3(copy, "id3 ");
    }
}

void wfx_tags_write_file(wfx_metadata_copy *copy, wfx_sink *sink)
{
    const wfx_taglib *taglib = copy->taglib;
    const int type = copy->container->type;
    const wfx_tags_summary found = taglib->summarize(copy->tags);
    if (!found.keys && !found.pictures && !found.others)
        return;
    if (type == SF_FORMAT_MPEG) {
        copy->taglib->filter(copy->tags, keep_for_id3, copy);
        wfx_sink_resume(sink, taglib->prepend_id3(copy->tags, wfx_sink_flush(sink)));
    } else if (type == SF_FORMAT_FLAC || type == SF_FORMAT_OGG) {
        taglib->filter(copy->tags, keep_comment, copy);
        if (type == SF_FORMAT_FLAC)
            lose_pictures(copy, FLAC_BLOCK_LIMIT_BYTES);
        wfx_sink_resume(sink, taglib->write_comments(copy->tags, wfx_sink_flush(sink)));
    } else {
        taglib->filter(copy->tags, name_as_lost, copy);
        lose_pictures(copy, 0);
    }
}
