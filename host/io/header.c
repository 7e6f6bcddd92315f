#include "host/io/header.h"

#include <inttypes.h>

#include <warpfx/counts.h>
#include <warpfx/limits.h>

#include "host/io/bytes.h"
#include "host/io/container.h"
#include "host/io/surround.h"
#include "host/io/wave.h"

enum { LOG_BYTES = 4096, OPUS_MAPPING_AT = 46, OPUS_SURROUND = 1 };

typedef struct wave_format {
    uint64_t tag, channels, rate_hz, frame_bytes, bits, valid_bits;
} wave_format;

static wfx_status check_limits(const char *name, uint64_t channels, uint64_t rate_hz,
                               wfx_error *err)
{
    if (channels == 0)
        return wfx_fail(err, WFX_ERR_CONTENT,
                        "%s: is damaged, as its header counts no channels; export it again", name);
    if (channels > WFX_MAX_FILE_CHANNELS)
        return wfx_fail(err, WFX_ERR_CONTENT,
                        "%s: has %" PRIu64 " channels, and the limit is %d; split it", name,
                        channels, WFX_MAX_FILE_CHANNELS);
    if (rate_hz < WFX_MIN_RATE_HZ || rate_hz > WFX_MAX_RATE_HZ)
        return wfx_fail(err, WFX_ERR_CONTENT,
                        "%s: its rate of %" PRIu64 " Hz is outside %d to %d Hz; resample it first",
                        name, rate_hz, WFX_MIN_RATE_HZ, WFX_MAX_RATE_HZ);
    return WFX_OK;
}

static wave_format read_wave_format(wfx_source *source, const wfx_chunk *chunk, wfx_header *header)
{
    unsigned char fmt[WFX_WAVE_EXTENSIBLE_BYTES] = {0};
    wfx_source_read(source, chunk->at, fmt, wfx_min(sizeof fmt, (uint64_t)chunk->bytes));
    const bool big = header->chunks.family == WFX_FAMILY_RIFX;
    wave_format wave = {wfx_load(fmt, 2, big), wfx_load(fmt + 2, 2, big), wfx_load(fmt + 4, 4, big),
                        wfx_load(fmt + 12, 2, big), .bits = wfx_load(fmt + 14, 2, big)};
    if (wave.tag == WFX_WAVE_EXTENSIBLE) {
        wave.valid_bits = wfx_load(fmt + 18, 2, big);
        wave.tag = wfx_load(fmt + 24, 4, big);
        header->channel_mask = (uint32_t)wfx_load(fmt + 20, 4, big);
        header->b_format = !memcmp(fmt + 28, WFX_WAVE_B_FORMAT_GUID, WFX_WAVE_GUID_BYTES);
    }
    return wave;
}

/* libsndfile's subtype for samples that need no codec, or 0. */
static int plain_subtype(const wave_format *wave)
{
    static const int integers[] = {0, SF_FORMAT_PCM_U8, SF_FORMAT_PCM_16, SF_FORMAT_PCM_24,
                                   SF_FORMAT_PCM_32};
    switch (wave->tag) {
    case WFX_WAVE_PCM:
        return wave->bits <= 32 ? integers[(wave->bits + 7) / 8] : 0;
    case WFX_WAVE_FLOAT:
        return wave->bits == 32 ? SF_FORMAT_FLOAT : wave->bits == 64 ? SF_FORMAT_DOUBLE : 0;
    case WFX_WAVE_ALAW:
        return wave->bits == 8 ? SF_FORMAT_ALAW : 0;
    case WFX_WAVE_ULAW:
        return wave->bits == 8 ? SF_FORMAT_ULAW : 0;
    default:
        return 0;
    }
}

static wfx_status check_wave(const char *name, const wave_format *wave, wfx_error *err)
{
    const wfx_status status = check_limits(name, wave->channels, wave->rate_hz, err);
    if (status != WFX_OK || (wave->tag != WFX_WAVE_PCM && wave->tag != WFX_WAVE_FLOAT))
        return status;
    if (wave->tag == WFX_WAVE_PCM && wave->bits > 32)
        return wfx_fail(err, WFX_ERR_CONTENT,
                        "%s: has %" PRIu64
                        "-bit integer samples, and the limit is 32; export it as float",
                        name, wave->bits);
    const uint64_t slot_bytes = wave->frame_bytes / wave->channels;
    if (!plain_subtype(wave) || slot_bytes > (wave->bits + 7) / 8)
        return wfx_fail(err, WFX_ERR_CONTENT,
                        "%s: keeps %" PRIu64 "-bit samples in %" PRIu64
                        " bytes each without saying %s; export it again as ordinary PCM or float",
                        name, wave->bits, slot_bytes, plain_subtype(wave) ? "where" : "how");
    return WFX_OK;
}

static int wave_type(const wfx_chunks *chunks)
{
    if (chunks->family == WFX_FAMILY_W64)
        return SF_FORMAT_W64;
    return wfx_chunks_find(chunks, "ds64") ? SF_FORMAT_RF64 : SF_FORMAT_WAV;
}

/* As a bare stream, so that neither a placeholder length nor a faulty chunk can stop it. */
static wfx_status open_plain(const char *name, wfx_source *source, const wave_format *wave,
                             wfx_header *header, SF_INFO *format, SNDFILE **out, wfx_error *err)
{
    const wfx_chunks *chunks = &header->chunks;
    const int subtype = plain_subtype(wave);
    const int storage =
        subtype | (chunks->family == WFX_FAMILY_RIFX ? SF_ENDIAN_BIG : SF_ENDIAN_LITTLE);
    if (subtype == SF_FORMAT_PCM_32 && wave->valid_bits > 0 && wave->valid_bits < 32)
        header->padding_mask = UINT32_MAX >> wave->valid_bits;

    int64_t bytes = source->length - chunks->samples.at;
    if (!chunks->open_ended) {
        bytes = chunks->samples.bytes < bytes ? chunks->samples.bytes : bytes;
        header->promised_frames =
            (uint64_t)chunks->samples.bytes / ((wave->bits + 7) / 8 * wave->channels);
    }
    *format = (SF_INFO){.samplerate = (int)wave->rate_hz,
                        .channels = (int)wave->channels,
                        .format = SF_FORMAT_RAW | storage};
    const wfx_status status =
        wfx_source_decode(source, name, chunks->samples.at, bytes, format, out, err);
    format->format = wave_type(chunks) | storage;
    return status;
}

static void inspect_ogg(wfx_source *source, SNDFILE *file, const SF_INFO *format,
                        wfx_header *header)
{
    char log[LOG_BYTES] = "";
    sf_command(file, SFC_GET_LOG_INFO, log, sizeof log);
    header->cut_short = format->frames == SF_COUNT_MAX || strstr(log, "end-of-stream");

    unsigned char mapping = OPUS_SURROUND;
    if ((format->format & SF_FORMAT_SUBMASK) == SF_FORMAT_OPUS)
        wfx_source_read(source, OPUS_MAPPING_AT, &mapping, 1);
    if (mapping == OPUS_SURROUND)
        header->channel_mask = wfx_surround_mask((uint32_t)format->channels);
    header->ogg_order = header->channel_mask != 0;
}

/* libsndfile refuses the -1 by which CAF leaves its length open. */
static void close_caf_length(wfx_source *source, const wfx_chunk *samples)
{
    source->window.patch_at = samples->at - (int64_t)sizeof source->window.patch;
    wfx_store_le(source->window.patch, sizeof source->window.patch,
                 __builtin_bswap64((uint64_t)(source->length - samples->at)));
}

static wfx_status open_coded(const char *name, wfx_source *source, wfx_header *header,
                             SF_INFO *format, SNDFILE **out, wfx_error *err)
{
    const wfx_chunks *chunks = &header->chunks;
    const wfx_chunk *samples = &chunks->samples;
    /* Past the end of a stream, a codec would make up samples for as long as the header says. */
    if (source->piped && !(chunks->family == WFX_FAMILY_RIFF && samples->at &&
                           (wfx_source_hold_all(source) || !chunks->open_ended)))
        return wfx_fail(err, WFX_ERR_CONTENT,
                        "%s: no readable WAV came down the pipe; send PCM or float WAV, as "
                        "'ffmpeg -i FILE -f wav -' does, or name a file",
                        name);
    if (chunks->family == WFX_FAMILY_CAF && chunks->open_ended)
        close_caf_length(source, samples);
    const int64_t length =
        source->length == WFX_UNKNOWN_BYTES ? samples->at + samples->bytes : source->length;
    const wfx_status status = wfx_source_decode(source, name, 0, length, format, out, err);
    if (status != WFX_OK)
        return status;

    const int type = format->format & SF_FORMAT_TYPEMASK;
    header->cut_short = !chunks->open_ended && samples->bytes > source->length - samples->at;
    if (type == SF_FORMAT_OGG)
        inspect_ogg(source, *out, format, header);
    /* An MP3's length may be an estimate. */
    if (!chunks->open_ended && type != SF_FORMAT_MPEG && format->frames != SF_COUNT_MAX)
        header->promised_frames = (uint64_t)format->frames;
    return check_limits(name, (uint64_t)format->channels, (uint64_t)format->samplerate, err);
}

/* libsndfile, and so sox, writes a header again and again where it cannot seek back. */
static bool repeats_header(wfx_source *source, const wfx_chunks *chunks)
{
    unsigned char first[8], again[sizeof first];
    const int64_t at = chunks->samples.at + (chunks->family == WFX_FAMILY_CAF ? 4 : 0);
    return chunks->samples.at && wfx_source_read(source, 0, first, sizeof first) == sizeof first &&
           wfx_source_read(source, at, again, sizeof again) == sizeof again &&
           !memcmp(first, again, sizeof first);
}

wfx_status wfx_header_read(const char *name, wfx_source *source, wfx_header *header,
                           SF_INFO *format, SNDFILE **out, wfx_error *err)
{
    wfx_chunks_list(source, &header->chunks);
    if (repeats_header(source, &header->chunks))
        return wfx_fail(err, WFX_ERR_CONTENT,
                        "%s: has its header again among its samples, as when W64 or CAF is written "
                        "to a pipe; write it to a file, or send WAV",
                        name);
    const wfx_chunk *fmt = wfx_chunks_find(&header->chunks, "fmt ");
    if (!fmt || !wfx_family_is_wave(header->chunks.family))
        return open_coded(name, source, header, format, out, err);

    const wave_format wave = read_wave_format(source, fmt, header);
    const wfx_status status = check_wave(name, &wave, err);
    if (status != WFX_OK)
        return status;
    return plain_subtype(&wave) && header->chunks.samples.at
               ? open_plain(name, source, &wave, header, format, out, err)
               : open_coded(name, source, header, format, out, err);
}
