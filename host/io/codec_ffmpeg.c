/* Every other format, which ffprobe describes and ffmpeg sends as WAV. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "host/io/codec.h"
#include "host/io/ffmpeg.h"

typedef struct ffmpeg_state {
    json_t *facts;
    wfx_ffmpeg child;
    wfx_decoder *wave;
} ffmpeg_state;

/* ffprobe puts most numbers in quotes. Only the whole part, which no locale changes. */
static uint32_t number_of(const json_t *object, const char *key)
{
    const json_t *value = json_object_get(object, key);
    return (uint32_t)(json_is_integer(value) ? json_integer_value(value)
                                             : strtoll(wfx_ffmpeg_text(object, key), NULL, 10));
}

static bool is_sound(const json_t *stream)
{
    return !strcmp(wfx_ffmpeg_text(stream, "codec_type"), "audio");
}

json_t *wfx_ffmpeg_sound(const json_t *facts)
{
    const json_t *streams = json_object_get(facts, "streams");
    for (size_t i = 0; i < json_array_size(streams); i++)
        if (is_sound(json_array_get(streams, i)))
            return json_array_get(streams, i);
    return NULL;
}

json_t *wfx_ffmpeg_probe_json(const wfx_decoder *decoder)
{
    return decoder->codec == &wfx_codec_ffmpeg ? ((ffmpeg_state *)decoder->state)->facts : NULL;
}

static wfx_status probe(wfx_decoder *decoder, wfx_error *err)
{
    static const char *const words[] = {
        WFX_FFMPEG_INPUT, "-of", "json", "-show_format", "-show_streams", "-show_chapters", NULL};
    ffmpeg_state *self = decoder->state;
    int output;
    const wfx_status status =
        wfx_ffmpeg_start(&self->child, decoder, "ffprobe", words, &output, err);
    if (status != WFX_OK)
        return status;
    self->facts = json_loadfd(output, 0, NULL);
    close(output);

    wfx_error child_error;
    if (!wfx_ffmpeg_finish(&self->child, self->facts, &child_error))
        return wfx_fail(err, WFX_ERR_CONTENT,
                        "%s: is not a sound file of a known kind, or is damaged or cut short "
                        "(%.200s); export it again as WAV or FLAC",
                        decoder->name, child_error.message);
    if (!wfx_ffmpeg_sound(self->facts))
        return wfx_fail(err, WFX_ERR_CONTENT, "%s: has no sound track; name a file that has one",
                        decoder->name);
    return WFX_OK;
}

/* ffmpeg goes on past damage, so any error that it prints counts. */
static wfx_status finish(wfx_decoder *decoder, wfx_error *err)
{
    ffmpeg_state *self = decoder->state;
    wfx_error child_error;
    const bool succeeded = wfx_ffmpeg_finish(&self->child, self->facts, &child_error);
    decoder->cut_short = strstr(child_error.message, "ended prematurely");
    if (succeeded && (!*child_error.message || decoder->cut_short))
        return WFX_OK;
    return wfx_codec_damaged(
        decoder, *child_error.message ? child_error.message : "ffmpeg was stopped", err);
}

static int subtype_of(const json_t *stream)
{
    const char *samples = wfx_ffmpeg_text(stream, "sample_fmt"),
               *codec = wfx_ffmpeg_text(stream, "codec_name");
    const uint32_t bits = number_of(stream, "bits_per_raw_sample");
    if (!strcmp(codec, "mp3") || !strcmp(codec, "vorbis") || !strcmp(codec, "opus"))
        return *codec == 'm'   ? SF_FORMAT_MPEG_LAYER_III
               : *codec == 'v' ? SF_FORMAT_VORBIS
                               : SF_FORMAT_OPUS;
    if (!strncmp(samples, "dbl", 3) || !strncmp(samples, "s64", 3))
        return SF_FORMAT_DOUBLE;
    if (!strncmp(samples, "s32", 3))
        return bits && bits <= 24 ? SF_FORMAT_PCM_24 : SF_FORMAT_PCM_32;
    if (strncmp(samples, "flt", 3) != 0)
        return SF_FORMAT_PCM_16;
    return !strncmp(codec, "pcm", 3) || !strcmp(codec, "wavpack") ? SF_FORMAT_FLOAT : 0;
}

static void describe(wfx_decoder *decoder)
{
    const ffmpeg_state *self = decoder->state;
    const json_t *stream = wfx_ffmpeg_sound(self->facts);
    const json_t *format = json_object_get(self->facts, "format");
    const json_t *streams = json_object_get(self->facts, "streams");
    wfx_sound_info *info = &decoder->info;
    *info = self->wave->info;
    /* ffmpeg names the speakers of plain mono and stereo too. */
    if (wfx_layout_is_plain(&info->layout, info->channels))
        info->layout = (wfx_layout){0};
    snprintf(info->container, sizeof info->container, "%s",
             wfx_ffmpeg_text(format, "format_long_name"));
    snprintf(info->encoding, sizeof info->encoding, "%s", wfx_ffmpeg_text(stream, "codec_name"));

    json_t *seconds = json_loads(
        wfx_ffmpeg_text(json_object_get(stream, "duration") ? stream : format, "duration"),
        JSON_DECODE_ANY, NULL);
    const double frames = json_number_value(seconds) * info->rate_hz;
    json_decref(seconds);
    info->frames = frames > 0 && frames < 0x1p48 ? (uint64_t)(frames + 0.5) : WFX_UNKNOWN_FRAMES;

    decoder->encoding = wfx_encoding_of(subtype_of(stream));
    if (!decoder->encoding->bytes)
        decoder->bitrate = number_of(stream, "bit_rate");
    for (size_t i = 0; i < json_array_size(streams); i++)
        decoder->other_tracks +=
            json_array_get(streams, i) != stream && is_sound(json_array_get(streams, i));
}

static wfx_status open_ffmpeg(wfx_decoder *decoder, wfx_error *err)
{
    /* ffmpeg would mix sound whose format changes down to that of its start. That is an error,
     * unless the widest format is known. float64 holds every sample format exactly. */
    char rate[16], channels[16];
    snprintf(rate, sizeof rate, "%u", decoder->widest.rate_hz);
    snprintf(channels, sizeof channels, "%u", decoder->widest.channels);
#define AS_WAV \
    "-nostdin", "-map", "0:a:0", "-map_metadata", "-1", "-c:a", "pcm_f64le", "-f", "wav", "-", NULL
    const char *const steady[] = {"-err_detect", "crccheck",       "-reinit_filter",
                                  "0",           WFX_FFMPEG_INPUT, AS_WAV};
    const char *const widened[] = {WFX_FFMPEG_INPUT, "-ar", rate, "-ac", channels, AS_WAV};
#undef AS_WAV
    const char *const *words = decoder->widest.channels ? widened : steady;
    ffmpeg_state *self = decoder->state;
    int output;
    wfx_status status = probe(decoder, err);
    if (status == WFX_OK)
        status = wfx_ffmpeg_start(&self->child, decoder, "ffmpeg", words, &output, err);
    if (status != WFX_OK)
        return status;
    status = wfx_decoder_open_pipe(output, decoder->name, &self->wave, err);
    if (status == WFX_OK) {
        describe(decoder);
        return WFX_OK;
    }
    /* ffmpeg's own error says more, unless it is only about the pipe that was just closed. */
    wfx_error own;
    if (finish(decoder, &own) != WFX_OK && !strstr(own.message, "Broken pipe"))
        *err = own;
    return status;
}

static wfx_status read_ffmpeg(wfx_decoder *decoder, wfx_domain wanted, size_t frames,
                              wfx_samples *out, wfx_error *err)
{
    const ffmpeg_state *self = decoder->state;
    wfx_status status = self->wave->codec->read(self->wave, wanted, frames, out, err);
    if (status == WFX_OK)
        status = wfx_source_check(&self->wave->source, decoder->name, err);
    return status == WFX_OK && out->count == 0 ? finish(decoder, err) : status;
}

static void close_ffmpeg(void *state)
{
    ffmpeg_state *self = state;
    wfx_ffmpeg_stop(&self->child);
    wfx_decoder_close(self->wave);
    json_decref(self->facts);
}

const wfx_codec wfx_codec_ffmpeg = {sizeof(ffmpeg_state), open_ffmpeg, read_ffmpeg, close_ffmpeg};
