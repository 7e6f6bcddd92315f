#include "host/io/chunks.h"

#include <stdlib.h>

#include <warpfx/counts.h>

#include "host/io/bytes.h"

/* Far beyond any file, and safe to add to. */
#define MAX_SIZE (INT64_C(1) << 60)
#define FOUR_GIB (INT64_C(1) << 32)
#define SOX_AIFF_SIZE 0x7F000000

enum { MAX_FILL_BYTES = 4096 };

typedef struct syntax {
    const char *magic, *form; /* the file's first four bytes, and those at form_at */
    const char *samples_id;
    unsigned form_at, first_at, id_bytes, size_bytes, alignment;
    bool big_endian, size_counts_head;
} syntax;

static const syntax syntaxes[] = {
    [WFX_FAMILY_RIFF] = {"RIFF|RF64|BW64", "WAVE", "data", 8, 12, 4, 4, 2, false, false},
    [WFX_FAMILY_RIFX] = {"RIFX", "WAVE", "data", 8, 12, 4, 4, 2, true, false},
    [WFX_FAMILY_W64] = {"riff", "wave", "data", 24, 40, 16, 8, 8, false, true},
    [WFX_FAMILY_AIFF] = {"FORM", "AIFF|AIFC", "SSND", 8, 12, 4, 4, 2, true, false},
    [WFX_FAMILY_CAF] = {"caff", "desc", "data", 8, 8, 4, 8, 1, true, false},
};

/* False if no chunk starts there. */
static bool read_head(wfx_source *source, const syntax *rules, int64_t at, wfx_chunk *out)
{
    unsigned char head[24];
    const unsigned head_bytes = rules->id_bytes + rules->size_bytes;
    if (wfx_source_read(source, at, head, head_bytes) != head_bytes)
        return false;
    uint64_t bytes = wfx_load(head + rules->id_bytes, rules->size_bytes, rules->big_endian);
    if (rules->size_counts_head)
        bytes = bytes < head_bytes ? 0 : bytes - head_bytes;
    *out = (wfx_chunk){"GUID", at + head_bytes, bytes < MAX_SIZE ? (int64_t)bytes : MAX_SIZE};
    if (wfx_id_is_text(head))
        memcpy(out->id, head, 4);
    return wfx_id_is_text(head) || (rules->id_bytes > 4 && bytes > 0);
}

static int64_t load_at(wfx_source *source, int64_t at, size_t bytes, bool big_endian)
{
    unsigned char stored[8] = {0};
    wfx_source_read(source, at, stored, bytes);
    return (int64_t)(wfx_load(stored, bytes, big_endian) % MAX_SIZE);
}

/* A program that cannot seek back writes 0, or a size at or just under 2 or 4 GiB. */
static bool is_open_ended(wfx_source *source, const wfx_chunks *chunks)
{
    const syntax *rules = &syntaxes[chunks->family];
    const wfx_chunk *samples = &chunks->samples;
    const int64_t beyond = source->length - samples->at - samples->bytes;
    wfx_chunk following;
    if (samples->bytes == 0)
        return source->piped || !read_head(source, rules, samples->at, &following) ||
               following.bytes > source->length - following.at ||
               load_at(source, chunks->start + 4, 4, rules->big_endian) + 8 != source->length;
    if (rules->size_bytes == 8 || wfx_chunks_find(chunks, "ds64"))
        return samples->bytes >= MAX_SIZE / 2;

    /* A file whose own length is right was finished, whatever its size. */
    if (load_at(source, chunks->start + 4, 4, rules->big_endian) + 8 == source->length)
        return false;
    if (chunks->family == WFX_FAMILY_AIFF && labs(samples->bytes - SOX_AIFF_SIZE) < 1 << 16)
        return true;
    /* Other programs keep writing past 4 GiB, and let the size wrap around. */
    return (FOUR_GIB - samples->bytes) % (FOUR_GIB / 2) < 1 << 16 ||
           (!source->piped && beyond >= FOUR_GIB);
}

/* Some programs leave out the byte that pads an odd size. */
static bool read_next(wfx_source *source, const wfx_chunks *chunks, wfx_chunk *out)
{
    const syntax *rules = &syntaxes[chunks->family];
    const int64_t padding = (chunks->start - chunks->next) & (rules->alignment - 1);
    if (rules->alignment == 2 && padding && (source->holding || !source->piped) &&
        load_at(source, chunks->next, 1, false) > ' ' &&
        read_head(source, rules, chunks->next, out) && out->bytes <= source->length - out->at &&
        out->bytes < 1 << 24)
        return true;
    return read_head(source, rules, chunks->next + padding, out);
}

bool wfx_chunks_overrun(wfx_source *source, const wfx_chunks *chunks)
{
    /* Taggers append these, and some programs fill up a last block. */
    static const char zeros[MAX_FILL_BYTES];
    char after[MAX_FILL_BYTES];
    const size_t bytes = wfx_source_read(source, chunks->next, after, sizeof after);
    if (bytes < 8 || (bytes < sizeof after && !memcmp(after, zeros, bytes)))
        return false;
    for (size_t pad = 0; pad < 2; pad++)
        if (!memcmp(after + pad, "TAG", 3) || !memcmp(after + pad, "ID3", 3) ||
            !memcmp(after + pad, "APETAG", 6))
            return false;

    /* Samples can look like a chunk's id, but seldom like its size too. Anything within the file's
     * declared length counts as a chunk, even a damaged one. */
    const syntax *rules = &syntaxes[chunks->family];
    const int64_t declared = 8 + load_at(source, chunks->start + 4, 4, rules->big_endian);
    wfx_chunk chunk;
    if (rules->size_bytes == 4 && declared < UINT32_MAX &&
        declared > chunks->next + 8 - chunks->start)
        return false;
    return !read_next(source, chunks, &chunk) ||
           (chunk.bytes > WFX_MAX_CHUNK_BYTES && !wfx_id_is(chunk.id, rules->magic));
}

static void take_samples(wfx_source *source, wfx_chunks *chunks, wfx_chunk *chunk)
{
    const wfx_chunk *sizes = wfx_chunks_find(chunks, "ds64");
    const int64_t long_bytes = sizes ? load_at(source, sizes->at + 8, 8, false) : 0;
    if (sizes && (long_bytes || chunk->bytes == UINT32_MAX))
        chunk->bytes = long_bytes;
    chunks->samples = *chunk;
    chunks->next = chunk->at + chunk->bytes;
    chunks->open_ended = is_open_ended(source, chunks);
    if (!chunks->open_ended && !source->piped)
        chunks->open_ended = chunks->overrun = wfx_chunks_overrun(source, chunks);
}

void wfx_chunks_close_length(wfx_source *source, const wfx_chunks *chunks)
{
    const syntax *rules = &syntaxes[chunks->family];
    const size_t count = wfx_min(rules->size_bytes, sizeof source->window.patch);
    const uint64_t bytes = (uint64_t)(source->length - chunks->samples.at);
    if (!chunks->open_ended || rules->size_counts_head || (count == 4 && bytes > UINT32_MAX))
        return;
    source->window.patch_at = chunks->samples.at - (int64_t)count;
    source->window.patch_bytes = count;
    wfx_store(source->window.patch, count, rules->big_endian, bytes);
}

void wfx_chunks_continue(wfx_source *source, wfx_chunks *chunks)
{
    if (chunks->family == WFX_FAMILY_OTHER || chunks->open_ended)
        return;
    wfx_chunk chunk;
    while (chunks->count < WFX_MAX_CHUNKS && chunks->next < MAX_SIZE &&
           read_next(source, chunks, &chunk)) {
        const bool is_samples =
            !chunks->samples.at && wfx_id_is(chunk.id, syntaxes[chunks->family].samples_id);
        if (is_samples)
            take_samples(source, chunks, &chunk);
        else if (chunk.bytes > source->length - chunk.at)
            break;
        else
            chunks->others[chunks->count++] = chunk;
        chunks->next = chunk.at + chunk.bytes;
        if (is_samples && (source->piped || chunks->open_ended))
            return;
    }
    const int64_t left = (source->piped ? source->arrived : source->length) - chunks->next;
    chunks->stray_bytes = left >= 8 ? left : 0;
}

bool wfx_chunks_are_joined(const wfx_chunks *chunks)
{
    return chunks->count && wfx_chunks_find(chunks, syntaxes[chunks->family].magic);
}

void wfx_chunks_list(wfx_source *source, wfx_chunks *out)
{
    *out = (wfx_chunks){0};
    unsigned char head[28] = {0};
    wfx_source_read(source, 0, head, sizeof head);
    if (!memcmp(head, "ID3", 3)) {
        out->start = 10 + wfx_load_id3_size(head + 6);
        wfx_source_read(source, out->start, head, sizeof head);
    }
    for (wfx_family family = WFX_FAMILY_RIFF; family <= WFX_FAMILY_CAF; family++) {
        const syntax *rules = &syntaxes[family];
        if (wfx_id_is(head, rules->magic) && wfx_id_is(head + rules->form_at, rules->form)) {
            out->family = family;
            out->next = out->start + rules->first_at;
            if (out->start)
                out->others[out->count++] = (wfx_chunk){"id3 ", 0, out->start};
        }
    }
    wfx_chunks_continue(source, out);
}

const wfx_chunk *wfx_chunks_find(const wfx_chunks *chunks, const char *id)
{
    for (size_t i = 0; i < chunks->count; i++)
        if (wfx_id_is(chunks->others[i].id, id))
            return &chunks->others[i];
    return NULL;
}

unsigned char *wfx_chunk_load(wfx_source *source, const wfx_chunk *chunk)
{
    const size_t bytes = (size_t)chunk->bytes;
    const bool fits = bytes <= WFX_MAX_CHUNK_BYTES && chunk->bytes <= source->length - chunk->at;
    unsigned char *contents = fits ? calloc(1, bytes + 1) : NULL;
    if (contents && wfx_source_read(source, chunk->at, contents, bytes) == bytes)
        return contents;
    free(contents);
    return NULL;
}

bool wfx_chunk_is_structure(const wfx_chunk *chunk)
{
    return chunk->bytes == 0 || wfx_id_is(chunk->id, "fmt |fact|ds64|PEAK|JUNK|junk|PAD |FLLR|filr|"
                                                     "COMM|FVER|desc|free|kuki|pakt|peak");
}
