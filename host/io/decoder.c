#include "host/io/decoder.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <warpfx/counts.h>

#include "host/io/bytes.h"
#include "host/io/codec.h"

static void close_codec(wfx_decoder *decoder)
{
    if (decoder->state)
        decoder->codec->close(decoder->state);
    free(decoder->state);
    decoder->state = NULL;
}

static wfx_status try_codec(wfx_decoder *decoder, const wfx_codec *codec, wfx_error *err)
{
    close_codec(decoder);
    decoder->codec = codec;
    decoder->info = (wfx_sound_info){0};
    decoder->state = calloc(1, codec->state_bytes);
    return decoder->state ? codec->open(decoder, err) : wfx_out_of_memory(err);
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

static wfx_status check_chunks(wfx_decoder *decoder, wfx_error *err)
{
    if (wfx_chunks_are_joined(&decoder->chunks))
        return wfx_fail(err, WFX_ERR_CONTENT,
                        "%s: is several files end to end, each with its header; join them with "
                        "'sox A B JOINED'",
                        decoder->name);
    if (repeats_header(&decoder->source, &decoder->chunks))
        return wfx_fail(err, WFX_ERR_CONTENT,
                        "%s: has its header again among its samples, as when W64 or CAF is written "
                        "to a pipe; write it to a file, or send WAV",
                        decoder->name);
    return WFX_OK;
}

/* So that an endless pipe of something else is refused, and does not fill the disk. */
static bool starts_as_sound(wfx_decoder *decoder)
{
    enum { TRANSPORT_PACKET_BYTES = 188 };
    unsigned char head[TRANSPORT_PACKET_BYTES + 1] = {0};
    wfx_source_read(&decoder->source, 0, head, sizeof head);
    const uint64_t sync = wfx_load(head, 2, true);
    const bool aac = (sync & 0xFFF6) == 0xFFF0, ac3 = sync == 0x0B77;
    const bool transport = head[0] == 0x47 && head[TRANSPORT_PACKET_BYTES] == 0x47;
    const bool program = wfx_load(head, 4, true) == 0x1BA;
    return transport || program || decoder->chunks.family != WFX_FAMILY_OTHER ||
           decoder->chunks.start || aac || ac3 || wfx_codec_is_mpeg(decoder) ||
           wfx_id_is(head + 4, "ftyp") ||
           wfx_id_is(head, "RIFF|#!AM|DSD |FRM8|\x7F\xFE\x80\x01|"
                           "fLaC|OggS|wvpk|.snd|TTA1|MAC |FLV\1|\x1A\x45\xDF\xA3|\x30\x26\xB2\x75");
}

static wfx_status start(wfx_decoder *decoder, wfx_error *err)
{
    static const wfx_codec *const codecs[] = {&wfx_codec_wave,    &wfx_codec_flac,
                                              &wfx_codec_mpeg,    &wfx_codec_ogg,
                                              &wfx_codec_sndfile, &wfx_codec_ffmpeg};
    wfx_source *source = &decoder->source;
    wfx_chunks_list(source, &decoder->chunks);
    decoder->chunks_before_samples = decoder->chunks.count;
    wfx_status status = check_chunks(decoder, err);
    const size_t count = source->piped ? 1 : sizeof codecs / sizeof(wfx_codec *);
    for (size_t i = 0; i < count && status == WFX_OK && !decoder->encoding; i++)
        status = try_codec(decoder, codecs[i], err);
    if (status != WFX_OK)
        return status;

    if (!decoder->encoding && !starts_as_sound(decoder))
        return wfx_fail(err, WFX_ERR_CONTENT,
                        "%s: the data in the pipe is in no known sound format; send WAV, as "
                        "'ffmpeg -i FILE -f wav -' does, or name a file",
                        decoder->name);
    if (!decoder->encoding) {
        status = wfx_source_save(source, decoder->name, err);
        return status == WFX_OK ? start(decoder, err) : status;
    }

    wfx_sound_info *info = &decoder->info;
    status = wfx_codec_check_limits(decoder->name, info->channels, info->rate_hz, err);
    if (status != WFX_OK)
        return status;
    decoder->order = wfx_surround_sort(&info->layout, info->channels);
    decoder->samples = wfx_chunk_allocate(info->channels, sizeof(double));
    return decoder->samples ? WFX_OK : wfx_out_of_memory(err);
}

/* Reads `fd` if there is no path. */
static wfx_status create(const char *path, int fd, const char *name, bool as_played,
                         wfx_decoder **out, wfx_error *err)
{
    *out = NULL;
    wfx_decoder *decoder = calloc(1, sizeof *decoder);
    if (!decoder) {
        if (!path)
            close(fd);
        return wfx_out_of_memory(err);
    }
    wfx_status status = WFX_OK;
    if (path)
        status = wfx_source_open(&decoder->source, path, name, err);
    else
        wfx_source_adopt_pipe(&decoder->source, fd);
    decoder->name = strdup(name);
    decoder->as_played = as_played;
    decoder->end_frame = WFX_UNKNOWN_FRAMES;
    if (status == WFX_OK)
        status = decoder->name ? start(decoder, err) : wfx_out_of_memory(err);
    if (status == WFX_OK)
        *out = decoder;
    else
        wfx_decoder_close(decoder);
    return status;
}

wfx_status wfx_decoder_open_named(const char *path, const char *name, bool as_played,
                                  wfx_decoder **out, wfx_error *err)
{
    if (!name)
        name = strcmp(path, "-") ? path : "standard input";
    return create(path, -1, name, as_played, out, err);
}

wfx_status wfx_decoder_open(const char *path, wfx_decoder **out, wfx_error *err)
{
    return wfx_decoder_open_named(path, NULL, false, out, err);
}

wfx_status wfx_decoder_open_pipe(int fd, const char *name, wfx_decoder **out, wfx_error *err)
{
    return create(NULL, fd, name, false, out, err);
}

void wfx_decoder_select(wfx_decoder *decoder, wfx_time_range range)
{
    const double rate_hz = decoder->info.rate_hz;
    decoder->first_frame = (uint64_t)round(range.start_seconds * rate_hz);
    if (range.length_seconds > 0)
        decoder->end_frame =
            decoder->first_frame + wfx_max((uint64_t)round(range.length_seconds * rate_hz), 1);
    wfx_codec_wave_seek(decoder);
}

wfx_status wfx_decoder_rewind(wfx_decoder *decoder, wfx_error *err)
{
    const wfx_sound_info before = decoder->info;
    close_codec(decoder);
    free(decoder->samples);
    const wfx_source source = {.fd = decoder->source.fd, .length = decoder->source.length};
    *decoder = (wfx_decoder){.name = decoder->name,
                             .as_played = decoder->as_played,
                             .source = source,
                             .first_frame = decoder->first_frame,
                             .end_frame = decoder->end_frame};
    const wfx_status status = start(decoder, err);
    if (status == WFX_OK &&
        (decoder->info.channels != before.channels || decoder->info.rate_hz != before.rate_hz))
        return wfx_fail(err, WFX_ERR_FILE, "%s: changed while it was read; run it again",
                        decoder->name);
    if (status == WFX_OK)
        wfx_codec_wave_seek(decoder);
    return status;
}

/* Zeroes what would not be finite in a domain, and returns how many. */
static size_t zero_not_finite(wfx_samples chunk, wfx_domain domain)
{
    const double limit = domain == WFX_DOMAIN_F64 ? DBL_MAX : FLT_MAX;
    if (wfx_pcm()->measure(chunk).peak <= limit)
        return 0;
    size_t zeroed = 0;
    for (size_t i = 0; i < chunk.count; i++) {
        const bool wide = chunk.domain == WFX_DOMAIN_F64;
        if (fabs(wide ? chunk.f64[i] : chunk.f32[i]) <= limit)
            continue;
        if (wide)
            chunk.f64[i] = 0;
        else
            chunk.f32[i] = 0;
        zeroed++;
    }
    return zeroed;
}

/* Up to so many frames, and none only at the end. */
static wfx_status read_chunk(wfx_decoder *decoder, wfx_domain domain, uint64_t frames,
                             wfx_samples *chunk, wfx_error *err)
{
    const uint32_t channels = decoder->info.channels;
    const wfx_status status = decoder->codec->read(
        decoder, domain, wfx_min(frames, wfx_chunk_frames(channels)), chunk, err);
    if (decoder->source.error)
        return wfx_source_check(&decoder->source, decoder->name, err);
    decoder->ended = chunk->count == 0;
    decoder->frames_read += chunk->count / channels;
    return status == WFX_OK && decoder->ended && decoder->source.piped ? check_chunks(decoder, err)
                                                                       : status;
}

static wfx_status skip_to(wfx_decoder *decoder, uint64_t frame, wfx_error *err)
{
    wfx_status status = WFX_OK;
    while (status == WFX_OK && decoder->frames_read < frame && !decoder->ended)
        status = read_chunk(decoder, WFX_DOMAIN_F32, frame - decoder->frames_read,
                            &(wfx_samples){0}, err);
    return status;
}

wfx_status wfx_decoder_read(wfx_decoder *decoder, wfx_bus to, size_t frames, size_t *got,
                            wfx_error *err)
{
    *got = 0;
    wfx_status status = skip_to(decoder, decoder->first_frame, err);
    while (status == WFX_OK && *got < frames && !decoder->ended) {
        /* Metadata may follow the samples of a pipe that states its length. Any other may never
         * end. */
        if (decoder->frames_read >= decoder->end_frame)
            return decoder->source.piped && !decoder->chunks.open_ended
                       ? skip_to(decoder, decoder->promised_frames + 1, err)
                       : WFX_OK;
        wfx_samples chunk = {0};
        status = read_chunk(decoder, to.domain,
                            wfx_min(frames - *got, decoder->end_frame - decoder->frames_read),
                            &chunk, err);
        if (status != WFX_OK || decoder->ended)
            return status;

        if (!decoder->encoding->bits)
            decoder->not_finite += zero_not_finite(chunk, to.domain);
        wfx_surround_reorder(chunk, &decoder->order, false);
        wfx_pcm()->deinterleave(wfx_bus_skip(to, *got), chunk);
        *got += chunk.count / decoder->info.channels;
    }
    return status;
}

void wfx_decoder_report(const wfx_decoder *decoder, wfx_listener listener)
{
    const wfx_chunks *chunks = &decoder->chunks;
    if (chunks->overrun)
        wfx_tell(listener, WFX_WARNING,
                 "%s: is longer than its header says, as after a recorder stopped; it was read to "
                 "its end",
                 decoder->name);
    if (chunks->stray_bytes)
        wfx_tell(listener, WFX_WARNING,
                 "%s: ends in %s%" PRId64 " bytes that are neither sound nor metadata, which are "
                 "left out",
                 decoder->name, decoder->source.piped ? "at least " : "", chunks->stray_bytes);
    if (decoder->ended && (decoder->cut_short || decoder->frames_read < decoder->promised_frames))
        wfx_tell(listener, WFX_WARNING,
                 "%s: is cut short, ending after %" PRIu64
                 " frames although its header says it has more; copy or export it again",
                 decoder->name, decoder->frames_read);
    if (decoder->not_finite)
        wfx_tell(listener, WFX_WARNING,
                 "%s: %" PRIu64 " %s not finite (NaN or infinity), read as 0", decoder->name,
                 decoder->not_finite, decoder->not_finite == 1 ? "sample was" : "samples were");
    if (decoder->other_tracks)
        wfx_tell(listener, WFX_WARNING,
                 "%s: has %u sound tracks, of which the first was read; for the second, run "
                 "'ffmpeg -i FILE -map 0:a:1 -c copy second.mka'",
                 decoder->name, decoder->other_tracks + 1);
}

void wfx_decoder_close(wfx_decoder *decoder)
{
    if (!decoder)
        return;
    close_codec(decoder);
    wfx_source_close(&decoder->source);
    free(decoder->samples);
    free(decoder->name);
    free(decoder);
}
