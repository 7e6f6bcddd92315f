#include "host/io/header.h"

#include <stdlib.h>
#include <string.h>

#include <warpfx/limits.h>

#include "host/io/container.h"

enum { LOG_BYTES = 4096 };

int64_t wfx_header_chunk_bytes(SNDFILE *file, const char *id)
{
    SF_CHUNK_INFO chunk = {.id_size = (unsigned)strlen(id)};
    snprintf(chunk.id, sizeof chunk.id, "%s", id);
    const SF_CHUNK_ITERATOR *found = sf_get_chunk_iterator(file, &chunk);
    return found && sf_get_chunk_size(found, &chunk) == SF_ERR_NO_ERROR ? (int64_t)chunk.datalen
                                                                        : -1;
}

/* libsndfile shows the header's fields only in its log, as "label : value (should be other)". */
typedef struct logged_field {
    long long value, should_be; /* -1 where absent */
} logged_field;

static logged_field logged(const char *log, const char *label)
{
    static const char correction[] = " (should be ";
    logged_field field = {-1, -1};
    const char *line = strstr(log, label);
    const char *colon = line ? strchr(line, ':') : NULL;
    if (colon) {
        char *rest;
        field.value = strtoll(colon + 1, &rest, 10);
        if (!strncmp(rest, correction, strlen(correction)))
            field.should_be = strtoll(rest + strlen(correction), NULL, 10);
    }
    return field;
}

/* A program that cannot seek back writes 0, or a size at or just under 2 or 4 GiB. */
static bool is_open_ended(const char *log, SNDFILE *file, const SF_INFO *info)
{
    const int type = info->format & SF_FORMAT_TYPEMASK;
    if (!wfx_is_wave(type) || type == SF_FORMAT_W64 || !wfx_encoding_of(info->format)->bytes)
        return false;
    if (type == SF_FORMAT_RF64)
        return logged(log, "  Riff size").value <= 0;

    const int64_t bytes = wfx_header_chunk_bytes(file, "data"), two_gib = 1LL << 31;
    const bool suspect = bytes == 0 || (bytes > 0 && (2 * two_gib - bytes) % two_gib < 1 << 16);
    /* A file whose own length is right was finished, whatever its size. */
    const bool finished = logged(log, "RIFF :").value + 8 == logged(log, "Length :").value;
    return suspect && !finished;
}

static bool is_cut_short(const char *log, SNDFILE *file, const SF_INFO *info)
{
    const int type = info->format & SF_FORMAT_TYPEMASK;
    const int64_t frame_bytes = (int64_t)wfx_encoding_of(info->format)->bytes * info->channels;
    if ((type == SF_FORMAT_WAV || type == SF_FORMAT_WAVEX) && frame_bytes)
        return wfx_header_chunk_bytes(file, "data") / frame_bytes > info->frames;
    if (type == SF_FORMAT_OGG)
        return info->seekable && (info->frames == SF_COUNT_MAX || strstr(log, "end-of-stream"));

    static const char *const sizes[] = {"\ndata :", " SSND :", "riff :", "  Riff size"};
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++) {
        const logged_field size = logged(log, sizes[i]);
        if (size.should_be >= 0 && size.value > size.should_be)
            return true;
    }
    return false;
}

static wfx_status check_limits(const char *name, const SF_INFO *info, wfx_error *err)
{
    if (info->channels > WFX_MAX_FILE_CHANNELS)
        return wfx_fail(err, WFX_ERR_CONTENT, "%s: has %d channels, and the limit is %d; split it",
                        name, info->channels, WFX_MAX_FILE_CHANNELS);
    if (info->samplerate < WFX_MIN_RATE_HZ || info->samplerate > WFX_MAX_RATE_HZ)
        return wfx_fail(err, WFX_ERR_CONTENT,
                        "%s: its rate of %d Hz is outside %d to %d Hz; resample it first", name,
                        info->samplerate, WFX_MIN_RATE_HZ, WFX_MAX_RATE_HZ);
    return WFX_OK;
}

wfx_status wfx_header_inspect(const char *name, SNDFILE *file, const SF_INFO *info, wfx_header *out,
                              wfx_error *err)
{
    char log[LOG_BYTES] = "";
    sf_command(file, SFC_GET_LOG_INFO, log, sizeof log);
    *out = (wfx_header){.open_ended = is_open_ended(log, file, info)};
    out->cut_short = !out->open_ended && is_cut_short(log, file, info);

    if (wfx_is_wave(info->format) && wfx_encoding_of(info->format)->bytes) {
        const long long bits = logged(log, "  Bit Width").value;
        const long long valid_bits = logged(log, "  Valid Bits").value;
        const long long slot_bytes = logged(log, "  Block Align").value / info->channels;
        if (bits > 0 && slot_bytes > (bits + 7) / 8)
            return wfx_fail(err, WFX_ERR_CONTENT,
                            "%s: keeps %lld-bit samples in %lld bytes each without saying where; "
                            "export it again as ordinary PCM or float",
                            name, bits, slot_bytes);
        if ((info->format & SF_FORMAT_SUBMASK) == SF_FORMAT_PCM_32 && valid_bits > 0 &&
            valid_bits < 32)
            out->padding_mask = UINT32_MAX >> valid_bits;
    }
    return check_limits(name, info, err);
}

wfx_status wfx_header_refusal(const char *name, wfx_error *err)
{
    if (sf_error(NULL) == SF_ERR_UNRECOGNISED_FORMAT)
        return wfx_fail(err, WFX_ERR_CONTENT,
                        "%s: is not a sound file of a known kind; convert it to WAV or FLAC", name);

    char log[LOG_BYTES] = "";
    sf_command(NULL, SFC_GET_LOG_INFO, log, sizeof log);
    const long long channels = logged(log, "  Channels").value;
    const long long bits = logged(log, "  Bit Width").value;
    if (channels > WFX_MAX_FILE_CHANNELS)
        return wfx_fail(err, WFX_ERR_CONTENT,
                        "%s: has %lld channels, and the limit is %d; split it", name, channels,
                        WFX_MAX_FILE_CHANNELS);
    if (bits > 32 && (strstr(log, "WAVE_FORMAT_PCM") || strstr(log, "format : pcm")))
        return wfx_fail(err, WFX_ERR_CONTENT,
                        "%s: has %lld-bit integer samples, and the limit is 32; export it as float",
                        name, bits);
    return wfx_fail(err, WFX_ERR_CONTENT,
                    "%s: is damaged, cut short or of a rare kind (%s); export it again as WAV",
                    name, sf_strerror(NULL));
}
