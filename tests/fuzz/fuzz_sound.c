/* A sound file's header, chunks and tags, on their way to a WAV that must read back. Only what we
 * parse is reached: a file that needs one of libsndfile's codecs is walked, and not opened. */
#include <stdlib.h>

#include "host/base/memory.h"
#include "host/io/metadata.h"
#include "host/io/tags.h"
#include "tests/fuzz/fuzz.h"

enum { FRAMES = 16 };

static void touch(void *sum, wfx_tag tag)
{
    for (size_t i = 0; i < tag.key_bytes; i++)
        *(unsigned *)sum += (unsigned char)tag.key[i];
    for (size_t i = 0; i < tag.text_bytes; i++)
        *(unsigned *)sum += (unsigned char)tag.text[i];
}

/* True if the samples are in the plain form that needs no codec. */
static bool walk(const char *path)
{
    static const int formats[] = {SF_FORMAT_FLAC, SF_FORMAT_OGG, SF_FORMAT_MPEG};
    wfx_decoder file = {0};
    wfx_error err;
    unsigned char tag[2] = {0};
    if (wfx_source_open(&file.source, path, path, &err) == WFX_OK) {
        const wfx_chunks *chunks = &file.header.chunks;
        wfx_chunks_list(&file.source, &file.header.chunks);
        for (size_t i = 0; i < sizeof formats / sizeof *formats; i++) {
            file.format.format = formats[i];
            wfx_tags_visit(&file, touch, &(unsigned){0});
        }
        const wfx_chunk *fmt = wfx_chunks_find(chunks, "fmt ");
        const bool little = chunks->family == WFX_FAMILY_RIFF || chunks->family == WFX_FAMILY_W64;
        if (little && fmt && fmt->bytes >= 2 && chunks->samples.at) {
            wfx_source_read(&file.source, fmt->at, tag, sizeof tag);
            if (tag[0] == 0xFE && tag[1] == 0xFF && fmt->bytes >= WFX_WAVE_EXTENSIBLE_BYTES)
                wfx_source_read(&file.source, fmt->at + 24, tag, sizeof tag);
        }
    }
    wfx_source_close(&file.source);
    return tag[1] == 0 && (tag[0] == WFX_WAVE_PCM || tag[0] == WFX_WAVE_FLOAT);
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
    const wfx_writer_options options = {.altered = true};
    fuzz_require(wfx_metadata_copy(path, reader, &options, wfx_wav, NULL, wave, (wfx_listener){0},
                                   &err) == WFX_OK);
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
