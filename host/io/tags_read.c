/* Gathers an input's tags. TagLib reads them, but for the plain lists in chunks and for the
 * containers that only ffmpeg knows. */
#include <stdlib.h>
#include <strings.h>
#include <unistd.h>

#include <warpfx/counts.h>

#include "host/io/bytes.h"
#include "host/io/codec.h"
#include "host/io/ffmpeg.h"
#include "host/io/metadata_copy.h"

enum { MAX_PICTURE_BYTES = 16 << 20 }; /* as in FLAC */

wfx_status wfx_tags_start(wfx_metadata_copy *copy, wfx_error *err)
{
    const char *cause;
    if (!copy->taglib && !(copy->taglib = wfx_taglib_load(&cause)))
        return wfx_fail(err, WFX_ERR_FILE,
                        "%s: its tags need TagLib, which cannot be loaded (%s); install the "
                        "package " WFX_TAGLIB_PACKAGE,
                        copy->name, cause);
    if (!copy->tags)
        copy->tags = copy->taglib->create();
    return copy->tags ? WFX_OK : wfx_out_of_memory(err);
}

static void add(wfx_metadata_copy *copy, const char *key, const void *text, size_t room)
{
    const size_t bytes = strnlen(text, room);
    if (bytes && !copy->taglib->add(copy->tags, key, text, bytes))
        wfx_losses_add(&copy->losses, "%.40s tag (not UTF-8)", key);
}

static void add_by_id(wfx_metadata_copy *copy, const void *id, const void *text, size_t room)
{
    char name[5] = "";
    memcpy(name, id, 4);
    add(copy, wfx_tag_key_of_id(name) ? wfx_tag_key_of_id(name) : name, text, room);
}

static void read_info(wfx_metadata_copy *copy, const unsigned char *list, size_t size)
{
    const bool big_endian = copy->from->chunks.family == WFX_FAMILY_RIFX;
    for (size_t at = 4; at + 8 <= size && wfx_id_is_text(list + at);) {
        const size_t bytes = wfx_min(wfx_load(list + at + 4, 4, big_endian), size - at - 8);
        add_by_id(copy, list + at, list + at + 8, bytes);
        at += 8 + bytes;
        at += bytes % 2 && !list[at];
    }
}

static void read_caf_info(wfx_metadata_copy *copy, const char *info, size_t size)
{
    for (size_t at = 4, text_at; at < size && (text_at = at + strlen(info + at) + 1) < size;) {
        add(copy, wfx_tag_key_of_name(info + at), info + text_at, size - text_at);
        at = text_at + strlen(info + text_at) + 1;
    }
}

static void trim_id3(wfx_metadata_copy *copy)
{
    const wfx_decoder *from = copy->from;
    const double frame_ms = 1000.0 / from->info.rate_hz;
    if (copy->trimmed && copy->taglib->trim_id3(copy->tags, (double)from->first_frame * frame_ms,
                                                (double)from->end_frame * frame_ms))
        wfx_losses_add(&copy->losses, "timed lyrics and events" WFX_NO_LONGER_TRUE);
}

bool wfx_chunk_has_tags(wfx_decoder *from, const wfx_chunk *chunk)
{
    char kind[4] = "";
    if (wfx_id_is(chunk->id, "LIST"))
        wfx_source_read(&from->source, chunk->at, kind, sizeof kind);
    return wfx_id_is(kind, "INFO") || wfx_id_is(chunk->id, "id3 |ID3 ") ||
           (from->chunks.family == WFX_FAMILY_CAF && wfx_id_is(chunk->id, "info")) ||
           (from->chunks.family == WFX_FAMILY_AIFF && wfx_tag_key_of_id(chunk->id));
}

wfx_status wfx_tags_read_chunk(wfx_metadata_copy *copy, const wfx_chunk *chunk, wfx_error *err)
{
    const wfx_status status = wfx_tags_start(copy, err);
    if (status != WFX_OK)
        return status;
    unsigned char *contents = wfx_chunk_load(&copy->from->source, chunk);
    const size_t size = (size_t)chunk->bytes;
    if (!contents)
        wfx_losses_add(&copy->losses, "tags (too large)");
    else if (wfx_id_is(chunk->id, "id3 |ID3 "))
        copy->taglib->read_id3(copy->tags, contents, size);
    else if (wfx_id_is(chunk->id, "LIST"))
        read_info(copy, contents, size);
    else if (wfx_id_is(chunk->id, "info"))
        read_caf_info(copy, (char *)contents, size);
    else
        add_by_id(copy, chunk->id, contents, size);
    if (contents && wfx_id_is(chunk->id, "id3 |ID3 "))
        trim_id3(copy);
    free(contents);
    return WFX_OK;
}

/* ffprobe lists some facts of the container among the tags. */
static void read_probed_tags(wfx_metadata_copy *copy, const json_t *owner)
{
    static const char *const facts[] = {"major_brand",
                                        "minor_version",
                                        "compatible_brands",
                                        "handler_name",
                                        "vendor_id",
                                        "duration",
                                        NULL};
    json_t *tags = json_object_get(owner, "tags");
    for (void *at = json_object_iter(tags); at; at = json_object_iter_next(tags, at)) {
        const char *name = json_object_iter_key(at), *const *fact = facts;
        const char *text = json_string_value(json_object_iter_value(at));
        while (*fact && strcasecmp(*fact, name) != 0)
            fact++;
        if (text && !*fact && (strcasecmp(name, "language") != 0 || strcmp(text, "und") != 0))
            add(copy, wfx_tag_key_of_name(name), text, strlen(text));
    }
}

static void read_probed_picture(wfx_metadata_copy *copy, const json_t *stream)
{
    const char *codec = wfx_ffmpeg_text(stream, "codec_name");
    char index[32], type[32];
    snprintf(index, sizeof index, "0:%d",
             (int)json_integer_value(json_object_get(stream, "index")));
    snprintf(type, sizeof type, "image/%s", !*codec || !strcmp(codec, "mjpeg") ? "jpeg" : codec);
    const char *const words[] = {WFX_FFMPEG_INPUT, "-nostdin", "-map",       index, "-c",
                                 "copy",           "-f",       "image2pipe", "-",   NULL};

    wfx_ffmpeg child = {0};
    wfx_error unread;
    int output;
    char *picture = malloc(MAX_PICTURE_BYTES);
    size_t bytes = 0;
    if (picture &&
        wfx_ffmpeg_start(&child, copy->from, "ffmpeg", words, &output, &unread) == WFX_OK) {
        for (ssize_t got; (got = read(output, picture + bytes, MAX_PICTURE_BYTES - bytes)) > 0;)
            bytes += (size_t)got;
        close(output);
        bytes = wfx_ffmpeg_finish(&child, NULL, &unread) && bytes < MAX_PICTURE_BYTES ? bytes : 0;
    }
    if (bytes)
        copy->taglib->add_cover(copy->tags, type, picture, bytes);
    else
        wfx_losses_add(&copy->losses, "picture");
    free(picture);
}

static void read_probed(wfx_metadata_copy *copy, const json_t *facts)
{
    const wfx_tags_summary found = copy->taglib->summarize(copy->tags);
    const json_t *streams = json_object_get(facts, "streams");
    const json_t *format = json_object_get(facts, "format");
    if (!found.keys)
        read_probed_tags(copy, json_object_get(format, "tags") ? format : wfx_ffmpeg_sound(facts));
    for (size_t i = 0; i < json_array_size(streams) && !found.pictures; i++) {
        const json_t *stream = json_array_get(streams, i);
        if (json_integer_value(
                json_object_get(json_object_get(stream, "disposition"), "attached_pic")))
            read_probed_picture(copy, stream);
    }
    if (json_array_size(json_object_get(facts, "chapters")) && !found.from_id3)
        wfx_losses_add(&copy->losses, "chapters");
}

wfx_status wfx_tags_read_file(wfx_metadata_copy *copy, wfx_error *err)
{
    wfx_decoder *from = copy->from;
    const wfx_status status = wfx_tags_start(copy, err);
    if (status != WFX_OK)
        return status;
    copy->taglib->read_file(copy->tags, from->source.fd, wfx_codec_is_mpeg(from));
    trim_id3(copy);
    if (wfx_ffmpeg_probe_json(from))
        read_probed(copy, wfx_ffmpeg_probe_json(from));
    if (from->has_cue_sheet)
        wfx_losses_add(&copy->losses, "cue sheet");
    if (from->has_application_block)
        wfx_losses_add(&copy->losses, "application block");
    return WFX_OK;
}
