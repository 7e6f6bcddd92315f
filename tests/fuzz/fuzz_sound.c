/* A sound file's header, chunks and tags, on their way to a WAV that must read back. Only what we
 * parse is reached: a file that needs one of libsndfile's codecs is walked, and not opened. */
#include <stdlib.h>

#include <warpfx/counts.h>

#include "host/base/memory.h"
#include "host/io/bytes.h"
#include "host/io/metadata.h"
#include "host/io/reader.h"
#include "tests/fuzz/fuzz.h"

enum { FRAMES = 16 };

static void read_tags(wfx_decoder *file)
{
    wfx_metadata_copy copy = {.name = "fuzz", .from = file};
    wfx_error err;
    for (const wfx_chunk *chunk = file->chunks.others;
         chunk < file->chunks.others + file->chunks.count; chunk++)
        if (wfx_chunk_has_tags(file, chunk) && !wfx_id_is(chunk->id, "id3 |ID3 "))
            fuzz_require(wfx_tags_read_chunk(&copy, chunk, &err) == WFX_OK);
    wfx_metadata_release(&copy);
}

/* True if the samples are in the plain form that needs no codec. */
static bool walk(const char *path)
{
    wfx_decoder file = {0};
    wfx_error err;
    unsigned char fmt[WFX_WAVE_EXTENSIBLE_BYTES] = {0};
    if (wfx_source_open(&file.source, path, path, &err) == WFX_OK) {
        const wfx_chunks *chunks = &file.chunks;
        wfx_chunks_list(&file.source, &file.chunks);
        read_tags(&file);
        const wfx_chunk *chunk = wfx_chunks_find(chunks, "fmt ");
        if (chunks->family == WFX_FAMILY_RIFF || chunks->family == WFX_FAMILY_W64)
            if (chunk && chunks->samples.at)
                wfx_source_read(&file.source, chunk->at, fmt,
                                wfx_min(sizeof fmt, (size_t)chunk->bytes));
    }
    wfx_source_close(&file.source);
    const bool extensible = wfx_load_le(fmt, 2) == WFX_WAVE_EXTENSIBLE;
    const uint64_t tag = extensible ? wfx_load_le(fmt + 24, 4) : wfx_load_le(fmt, 2);
    const uint64_t bits = wfx_load_le(fmt + 14, 2);
    return tag == WFX_WAVE_PCM ? bits > 0 && bits <= 32
                               : tag == WFX_WAVE_FLOAT && (bits == 32 || bits == 64);
}

/* Returns the header of an empty WAV with the input's metadata, or NULL if the input is refused. */
static char *carry(const char *path, wfx_wave *wave, size_t *bytes)
{
    wfx_reader *reader;
    wfx_error err;
    if (wfx_reader_open(path, 0, &reader, &err) != WFX_OK)
        return NULL;
    const uint32_t channels = wfx_reader_info(reader)->channels;
    wave->channels = wave->rate_hz % 2 ? 1 : channels;
    const wfx_encoder_setup setup = {path,           wfx_reader_decoder(reader),
                                     wfx_wav,        wave->encoding,
                                     wave->channels, wave->rate_hz,
                                     .altered = true};
    wfx_metadata_copy copy = {0};
    fuzz_require(wfx_metadata_begin(&copy, &setup, wave, &err) == WFX_OK);
    wfx_metadata_release(&copy);
    const wfx_bus bus = wfx_memory_bus(WFX_DOMAIN_F32, channels, FRAMES);
    wfx_reader_read(reader, bus, FRAMES, &(size_t){0}, &err);
    wfx_reader_report(reader, (wfx_listener){0});
    wfx_memory_release(bus.f32);
    wfx_reader_close(reader);
    return wfx_wave_header(wave, 0, bytes);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const uint32_t rates_hz[] = {48000, 96000, 11025};
    const char *path = fuzz_file(data, size);
    wfx_wave wave = {wfx_encoding_of(SF_FORMAT_PCM_24), .rate_hz = rates_hz[size % 3]};
    size_t bytes;
    char *header = walk(path) ? carry(path, &wave, &bytes) : NULL;
    if (header) {
        wfx_reader *reader;
        wfx_error err;
        path = fuzz_file((uint8_t *)header, bytes);
        fuzz_require(wfx_reader_open(path, 0, &reader, &err) == WFX_OK);
        const wfx_sound_info *info = wfx_reader_info(reader);
        fuzz_require(info->frames == 0 && info->channels == wave.channels);
        fuzz_require(info->rate_hz == wave.rate_hz);
        wfx_reader_close(reader);
    }
    free(header);
    free(wave.chunks);
    return 0;
}
