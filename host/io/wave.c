#include "host/io/wave.h"

#include <stdlib.h>

#include <warpfx/counts.h>

#include "host/io/bytes.h"

enum { HEAD_BYTES = 8, FIRST_CHUNK_AT = 12, DS64_BYTES = 28, PLAIN_BYTES = 16 };

void wfx_wave_put_chunk(FILE *to, const char *id, const void *contents, size_t bytes)
{
    fwrite(id, 1, 4, to);
    wfx_put_le(to, 4, bytes);
    fwrite(contents, 1, bytes, to);
    wfx_put_le(to, bytes % 2, 0);
}

static void put_format(FILE *to, const wfx_wave *wave)
{
    const bool extensible = wave->channel_mask || wave->b_format;
    const unsigned tag = wave->encoding->bits ? WFX_WAVE_PCM : WFX_WAVE_FLOAT;
    const uint64_t bits = 8 * wave->encoding->bytes, frame_bytes = bits / 8 * wave->channels;
    /* All but plain PCM say how long their extension is, even if it is empty. */
    const size_t bytes =
        extensible ? WFX_WAVE_EXTENSIBLE_BYTES : PLAIN_BYTES + (tag == WFX_WAVE_PCM ? 0 : 2);
    unsigned char fmt[WFX_WAVE_EXTENSIBLE_BYTES];
    wfx_store_le(fmt, 2, extensible ? WFX_WAVE_EXTENSIBLE : tag);
    wfx_store_le(fmt + 2, 2, wave->channels);
    wfx_store_le(fmt + 4, 4, wave->rate_hz);
    wfx_store_le(fmt + 8, 4, wfx_min(frame_bytes * wave->rate_hz, UINT32_MAX));
    wfx_store_le(fmt + 12, 2, frame_bytes);
    wfx_store_le(fmt + 14, 2, bits);
    wfx_store_le(fmt + 16, 2, extensible ? bytes - PLAIN_BYTES - 2 : 0);
    wfx_store_le(fmt + 18, 2, bits);
    wfx_store_le(fmt + 20, 4, wave->channel_mask);
    wfx_store_le(fmt + 24, 4, tag);
    const char *guid = wave->b_format ? WFX_WAVE_B_FORMAT_GUID : WFX_WAVE_PLAIN_GUID;
    memcpy(fmt + 28, guid, WFX_WAVE_GUID_BYTES);
    wfx_wave_put_chunk(to, "fmt ", fmt, bytes);
}

/* libsndfile cannot read an RF64 with a chunk of odd size, so each takes in its pad byte. */
static void absorb_padding(unsigned char *header, size_t bytes)
{
    for (size_t at = FIRST_CHUNK_AT, size; at + HEAD_BYTES < bytes; at += HEAD_BYTES + size) {
        size = wfx_load_le(header + at + 4, 4);
        if (size % 2 == 0)
            continue;
        wfx_store_le(header + at + 4, 4, ++size);
        unsigned char *pad = header + at + HEAD_BYTES + size - 1;
        if (wfx_id_is(header + at, "iXML|axml|_PMX") && pad[-1])
            *pad = '\n';
    }
}

/* Fills in the sizes of a header that has only placeholders. */
static void set_sizes(unsigned char *header, size_t bytes, const wfx_wave *wave, uint64_t frames)
{
    const uint64_t data_bytes = frames * wave->channels * wave->encoding->bytes;
    const uint64_t riff_bytes =
        bytes - HEAD_BYTES + data_bytes + data_bytes % 2 + wave->trailer_bytes;
    if (!wave->rf64 && riff_bytes < UINT32_MAX) {
        wfx_store_le(header + 4, 4, riff_bytes);
        wfx_store_le(header + bytes - 4, 4, data_bytes);
        return;
    }
    absorb_padding(header, bytes);
    memcpy(header, (char[]){'R', 'F', '6', '4'}, 4);
    memcpy(header + FIRST_CHUNK_AT, (char[]){'d', 's', '6', '4'}, 4);
    wfx_store_le(header + 20, 8, riff_bytes);
    wfx_store_le(header + 28, 8, data_bytes);
    wfx_store_le(header + 36, 8, frames);
}

char *wfx_wave_header(const wfx_wave *wave, uint64_t frames, size_t *bytes)
{
    char *header = NULL;
    FILE *to = open_memstream(&header, bytes);
    if (!to)
        return NULL;
    fputs("RIFF\xFF\xFF\xFF\xFFWAVE", to);
    if (wave->may_grow)
        wfx_wave_put_chunk(to, "JUNK", (char[DS64_BYTES]){0}, DS64_BYTES);
    put_format(to, wave);
    if (!wave->encoding->bits) {
        unsigned char fact[4];
        wfx_store_le(fact, sizeof fact, wfx_min(frames, UINT32_MAX));
        wfx_wave_put_chunk(to, "fact", fact, sizeof fact);
    }
    if (wave->chunks)
        fwrite(wave->chunks, 1, wave->chunks_bytes, to);
    fputs("data\xFF\xFF\xFF\xFF", to);
    if (ferror(to) | fclose(to)) {
        free(header);
        return NULL;
    }
    if (frames != WFX_UNKNOWN_FRAMES)
        set_sizes((unsigned char *)header, *bytes, wave, frames);
    return header;
}
