#include "host/io/tags.h"

#include <stdlib.h>

#include <warpfx/counts.h>

#include "host/io/bytes.h"

enum { MAX_BLOCKS = 4096, ID3_HEAD_BYTES = 10, ID3V1_BYTES = 128, APE_FOOT_BYTES = 32 };
enum { OGG_HEAD_BYTES = 27, OGG_FULL_SEGMENT = 255 };
enum { FLAC_COMMENTS = 4, FLAC_LAST = 0x80 };

typedef struct walk {
    wfx_source *source;
    wfx_tag_visitor *visit;
    void *context;
} walk;

static void found(const walk *self, wfx_tag_scheme scheme, const void *key, size_t key_bytes,
                  const void *text, size_t text_bytes)
{
    self->visit(self->context, (wfx_tag){scheme, key, text, key_bytes, text_bytes});
}

static void found_block(const walk *self, const char *name)
{
    found(self, WFX_TAGS_NONE, name, strlen(name), NULL, 0);
}

static void walk_info(const walk *self, const unsigned char *list, size_t size, bool big_endian)
{
    for (size_t at = 4; at + 8 <= size && wfx_id_is(list, "INFO") && list[at];) {
        const size_t bytes = wfx_min(wfx_load(list + at + 4, 4, big_endian), size - at - 8);
        found(self, WFX_TAGS_INFO, list + at, 4, list + at + 8, bytes);
        at += 8 + bytes;
        at += bytes % 2 && !list[at];
    }
}

static void walk_caf(const walk *self, const char *info, size_t size)
{
    for (size_t at = 4, text_at; at < size && (text_at = at + strlen(info + at) + 1) < size;) {
        found(self, WFX_TAGS_CAF, info + at, strlen(info + at), info + text_at,
              strlen(info + text_at));
        at = text_at + strlen(info + text_at) + 1;
    }
}

static void walk_chunk(const walk *self, wfx_family family, const wfx_chunk *chunk)
{
    const char *ids = family == WFX_FAMILY_AIFF  ? "NAME|AUTH|(c) |ANNO"
                      : family == WFX_FAMILY_CAF ? "info"
                                                 : "LIST";
    if (!wfx_id_is(chunk->id, ids))
        return;
    unsigned char *contents = wfx_chunk_load(self->source, chunk);
    const size_t size = (size_t)chunk->bytes;
    if (!contents)
        found_block(self, "tags (too large)");
    else if (family == WFX_FAMILY_AIFF)
        found(self, WFX_TAGS_AIFF, chunk->id, 4, contents, size);
    else if (family == WFX_FAMILY_CAF)
        walk_caf(self, (char *)contents, size);
    else
        walk_info(self, contents, size, family == WFX_FAMILY_RIFX);
    free(contents);
}

/* The encoder's name, a count, and then each KEY=text after its length. */
static void walk_comments(const walk *self, const unsigned char *block, size_t size)
{
    if (size < 8 || wfx_load_le(block, 4) > size - 8)
        return;
    size_t at = 8 + wfx_load_le(block, 4);
    for (uint64_t left = wfx_load_le(block + at - 4, 4); left > 0 && at + 4 <= size; left--) {
        const size_t bytes = wfx_min(wfx_load_le(block + at, 4), size - at - 4);
        const unsigned char *key = block + at + 4, *equals = memchr(key, '=', bytes);
        if (equals)
            found(self, WFX_TAGS_VORBIS, key, (size_t)(equals - key), equals + 1,
                  (size_t)(key + bytes - equals - 1));
        at += 4 + bytes;
    }
}

static void walk_flac(const walk *self, int64_t at)
{
    static const char *const names[] = {
        [2] = "application block", [5] = "cue sheet", [6] = "picture"};
    unsigned char head[4] = {0};
    for (size_t i = 0; i < MAX_BLOCKS && !(head[0] & FLAC_LAST) &&
                       wfx_source_read(self->source, at, head, sizeof head) == sizeof head;
         i++) {
        const unsigned type = head[0] & (FLAC_LAST - 1);
        const wfx_chunk block = {.at = at + 4, .bytes = (int64_t)wfx_load(head + 1, 3, true)};
        unsigned char *comments = type == FLAC_COMMENTS ? wfx_chunk_load(self->source, &block) : 0;
        if (comments)
            walk_comments(self, comments, (size_t)block.bytes);
        else if (type >= sizeof names / sizeof *names)
            found_block(self, "unknown FLAC block");
        else if (names[type])
            found_block(self, names[type]);
        free(comments);
        at = block.at + block.bytes;
    }
}

/* The comments are the second packet, which starts the second page and may span many. */
static void gather_ogg_comments(wfx_source *source, FILE *packet)
{
    unsigned char head[OGG_HEAD_BYTES + 255] = {0}, segment[OGG_FULL_SEGMENT];
    for (int64_t at = 0; at < WFX_MAX_CHUNK_BYTES;) {
        const bool first = at == 0;
        if (wfx_source_read(source, at, head, sizeof head) < OGG_HEAD_BYTES ||
            !wfx_id_is(head, "OggS"))
            return;
        const size_t segments = head[OGG_HEAD_BYTES - 1];
        at += OGG_HEAD_BYTES + (int64_t)segments;
        for (size_t i = 0; i < segments; at += head[OGG_HEAD_BYTES + i++]) {
            const size_t bytes = head[OGG_HEAD_BYTES + i];
            if (first)
                continue;
            fwrite(segment, 1, wfx_source_read(source, at, segment, bytes), packet);
            if (bytes < OGG_FULL_SEGMENT)
                return;
        }
    }
}

static void walk_ogg(const walk *self, bool opus)
{
    char *packet = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&packet, &size);
    if (!stream)
        return;
    gather_ogg_comments(self->source, stream);
    const size_t magic = strlen(opus ? "OpusTags" : "\3vorbis");
    if (fclose(stream) == 0 && size > magic)
        walk_comments(self, (unsigned char *)packet + magic, size - magic);
    free(packet);
}

/* Only the frames' names: libsndfile decodes the text of those that it knows. */
static void walk_id3(const walk *self, int64_t end)
{
    unsigned char head[ID3_HEAD_BYTES] = {0};
    wfx_source_read(self->source, 0, head, sizeof head);
    const unsigned version = head[3];
    /* An older version, unsynchronisation or an extended header. */
    if (version < 3 || head[5] & 0xC0) {
        found_block(self, "any uncommon ID3 frames");
        return;
    }
    int64_t at = ID3_HEAD_BYTES;
    for (size_t i = 0; i < MAX_BLOCKS && at + ID3_HEAD_BYTES <= end; i++) {
        if (wfx_source_read(self->source, at, head, sizeof head) < sizeof head ||
            !wfx_id_is_text(head))
            return;
        if (wfx_id_is(head, "APIC"))
            found_block(self, "picture");
        else if (!wfx_id_is(head, "TLEN"))
            found(self, WFX_TAGS_ID3, head, 4, NULL, 0);
        at += ID3_HEAD_BYTES +
              (version > 3 ? wfx_load_id3_size(head + 4) : (int64_t)wfx_load(head + 4, 4, true));
    }
}

static void find_ape(const walk *self)
{
    for (int64_t after = 0; after <= ID3V1_BYTES; after += ID3V1_BYTES) {
        char magic[9] = "";
        wfx_source_read(self->source, self->source->length - after - APE_FOOT_BYTES, magic, 8);
        if (!strcmp(magic, "APETAGEX"))
            found_block(self, "APE tags");
    }
}

void wfx_tags_visit(wfx_decoder *decoder, wfx_tag_visitor *visit, void *context)
{
    const walk self = {&decoder->source, visit, context};
    const wfx_chunks *chunks = &decoder->header.chunks;
    const int format = decoder->format.format, type = format & SF_FORMAT_TYPEMASK;
    for (size_t i = 0; i < chunks->count; i++)
        walk_chunk(&self, chunks->family, &chunks->others[i]);
    if (type == SF_FORMAT_FLAC)
        walk_flac(&self, chunks->start + 4);
    if (type == SF_FORMAT_OGG)
        walk_ogg(&self, (format & SF_FORMAT_SUBMASK) == SF_FORMAT_OPUS);
    if (type == SF_FORMAT_MPEG)
        find_ape(&self);
    if (chunks->start && type == SF_FORMAT_MPEG)
        walk_id3(&self, chunks->start);
    else if (chunks->start)
        found_block(&self, "ID3 tags");
}
