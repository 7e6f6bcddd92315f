/* MP3 and MP2, by libmpg123. Every frame is counted first, since a header's length may be absent,
 * or that of only the first of several joined files. */
#include <mpg123.h>

#include "host/io/bytes.h"
#include "host/io/codec.h"

enum { MAX_LEADING_ZEROS = 8192 };

typedef struct mpeg_state {
    mpg123_handle *handle;
} mpeg_state;

typedef struct survey {
    struct mpg123_frameinfo first;
    uint64_t packets; /* MPEG's frames */
    double bytes;
    bool uniform; /* in rate, layer and channel count */
} survey;

static ssize_t read_bytes(void *source, void *to, size_t bytes)
{
    return wfx_source_io.read(to, (sf_count_t)bytes, source);
}

static off_t seek_bytes(void *source, off_t offset, int whence)
{
    return wfx_source_io.seek(offset, whence, source);
}

static int64_t skip_zeros(wfx_source *source, int64_t at, int64_t end)
{
    for (char byte = 0; at < end && wfx_source_read(source, at, &byte, 1) && !byte;)
        at++;
    return at;
}

bool wfx_codec_is_mpeg(wfx_decoder *decoder)
{
    const int64_t start = decoder->chunks.start;
    const int64_t at = skip_zeros(&decoder->source, start, start ? start + MAX_LEADING_ZEROS : 0);
    unsigned char head[3] = {0};
    wfx_source_read(&decoder->source, at, head, sizeof head);
    /* The sync word, then layer II or III, and no forbidden version, bit rate or sample rate. */
    const unsigned version = head[1] >> 3 & 3, layer = head[1] >> 1 & 3;
    return head[0] == 0xFF && head[1] >> 5 == 7 && version != 1 && (layer == 1 || layer == 2) &&
           head[2] >> 4 != 15 && (head[2] >> 2 & 3) != 3;
}

/* Between joined files lie their tags. Anything else between two frames is lost sound. */
static bool is_tag(wfx_source *source, int64_t at, int64_t end)
{
    char name[6] = "";
    wfx_source_read(source, skip_zeros(source, at, end), name, sizeof name);
    return !memcmp(name, "ID3", 3) || !memcmp(name, "TAG", 3) || !memcmp(name, "APETAG", 6) ||
           !memcmp(name, "LYRICS", 6);
}

static wfx_status count_packets(wfx_decoder *decoder, survey *out, wfx_error *err)
{
    mpg123_handle *handle = ((mpeg_state *)decoder->state)->handle;
    const int64_t start = decoder->source.window.start;
    struct mpg123_frameinfo packet;
    int64_t end = 0;
    for (int result;
         (result = mpg123_framebyframe_next(handle)) == MPG123_OK || result == MPG123_NEW_FORMAT;) {
        const int64_t at = start + mpg123_framepos(handle);
        if (out->packets && at > end && !is_tag(&decoder->source, end, at))
            return wfx_fail(err, WFX_ERR_CONTENT,
                            "%s: is damaged at byte %lld; copy it again, or save what is left with "
                            "'ffmpeg -i FILE rest.flac'",
                            decoder->name, (long long)end);
        if (mpg123_info(handle, &packet) != MPG123_OK)
            break;
        if (out->packets++ == 0)
            out->first = packet;
        out->uniform = out->uniform && packet.rate == out->first.rate &&
                       packet.layer == out->first.layer &&
                       (packet.mode == MPG123_M_MONO) == (out->first.mode == MPG123_M_MONO);
        out->bytes += packet.framesize;
        end = at + packet.framesize;
    }
    return WFX_OK;
}

static bool start_stream(wfx_decoder *decoder)
{
    mpg123_handle *handle = ((mpeg_state *)decoder->state)->handle;
    wfx_source *source = &decoder->source;
    wfx_source_set_window(source, decoder->chunks.start, source->length - decoder->chunks.start);
    return mpg123_open_handle(handle, source) == MPG123_OK;
}

static wfx_status open_mpeg(wfx_decoder *decoder, wfx_error *err)
{
    mpeg_state *self = decoder->state;
    if (!wfx_codec_is_mpeg(decoder))
        return WFX_OK;
    mpg123_handle *handle = self->handle = mpg123_new(NULL, NULL);
    if (!handle)
        return wfx_out_of_memory(err);
    mpg123_param(handle, MPG123_ADD_FLAGS,
                 MPG123_QUIET | MPG123_GAPLESS | MPG123_FORCE_FLOAT | MPG123_SKIP_ID3V2, 0);
    mpg123_param(handle, MPG123_RESYNC_LIMIT, -1, 0);
    mpg123_replace_reader_handle(handle, read_bytes, seek_bytes, NULL);

    survey found = {.uniform = true};
    const wfx_status status = start_stream(decoder) ? count_packets(decoder, &found, err) : WFX_OK;
    decoder->checked = !found.uniform;
    if (status != WFX_OK || !found.packets || !found.uniform || !start_stream(decoder))
        return status;

    /* Where LAME's header gives the encoder's delay and padding, those are cut off. */
    long delay = -1, padding = -1;
    const int64_t promised = mpg123_length(handle);
    mpg123_getstate(handle, MPG123_ENC_DELAY, &delay, NULL);
    mpg123_getstate(handle, MPG123_ENC_PADDING, &padding, NULL);
    const int64_t coded = (int64_t)found.packets * mpg123_spf(handle);
    const int64_t cut = delay >= 0 && padding >= 0 ? delay + padding : 0;
    const SF_INFO format = {
        .frames = coded > cut ? coded - cut : 0,
        .samplerate = (int)found.first.rate,
        .channels = found.first.mode == MPG123_M_MONO ? 1 : 2,
        .format = SF_FORMAT_MPEG |
                  (found.first.layer == 3 ? SF_FORMAT_MPEG_LAYER_III : SF_FORMAT_MPEG_LAYER_II)};
    wfx_codec_describe(decoder, &format);
    decoder->cut_short = cut && promised > format.frames + mpg123_spf(handle);
    decoder->bitrate = wfx_average_bitrate(found.bytes, (double)coded / format.samplerate);
    return WFX_OK;
}

static wfx_status read_mpeg(wfx_decoder *decoder, wfx_domain wanted, size_t frames,
                            wfx_samples *out, wfx_error *err)
{
    (void)wanted;
    mpg123_handle *handle = ((mpeg_state *)decoder->state)->handle;
    const wfx_source *source = &decoder->source;
    const size_t frame_bytes = decoder->info.channels * sizeof(float);
    size_t bytes = 0;
    int result = MPG123_NEW_FORMAT;
    while (result == MPG123_NEW_FORMAT && bytes == 0)
        result = mpg123_read(handle, decoder->samples, frames * frame_bytes, &bytes);
    *out = (wfx_samples){
        WFX_DOMAIN_F32, bytes / frame_bytes * decoder->info.channels, {decoder->samples}};
    /* A last frame that is incomplete, or bytes that follow it, are an error to libmpg123. */
    if (result == MPG123_ERR && source->window.position < source->window.length)
        return wfx_codec_damaged(decoder, mpg123_strerror(handle), err);
    return WFX_OK;
}

static void close_mpeg(void *state)
{
    mpg123_delete(((mpeg_state *)state)->handle);
}

const wfx_codec wfx_codec_mpeg = {sizeof(mpeg_state), open_mpeg, read_mpeg, close_mpeg};
