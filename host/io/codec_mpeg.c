/* MP3 and MP2, by libmpg123. Every frame is counted first, since a header's length may be absent,
 * or that of only the first of several joined files. */
#include <mpg123.h>

#include "host/io/bytes.h"
#include "host/io/codec.h"

enum { MAX_PADDING_BYTES = 8192, ID3_HEAD_BYTES = 10, WAVE_MP3 = 0x55 };

/* Random bytes may look like one frame, but not like this many in a row. */
enum { CONFIRMING_PACKETS = 4 };

typedef struct mpeg_state {
    mpg123_handle *handle;
    int64_t start; /* of the first frame */
} mpeg_state;

typedef struct stream_scan {
    struct mpg123_frameinfo first;
    uint64_t packets; /* MPEG's frames */
    double bytes;
    int64_t end; /* of the last */
    bool stereo; /* in any part */
} stream_scan;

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

/* After any tags and their padding, or in the samples of a WAV file; -1 if there is none. */
static int64_t find_first_packet(wfx_decoder *decoder)
{
    wfx_source *source = &decoder->source;
    const wfx_chunk *fmt = wfx_chunks_find(&decoder->chunks, "fmt ");
    unsigned char head[ID3_HEAD_BYTES] = {0};
    if (fmt)
        wfx_source_read(source, fmt->at, head, 2);
    int64_t at = wfx_load_le(head, 2) == WAVE_MP3 ? decoder->chunks.samples.at : 0;
    for (;; at += ID3_HEAD_BYTES + wfx_load_id3_size(head + 6)) {
        at = skip_zeros(source, at, at + MAX_PADDING_BYTES);
        if (wfx_source_read(source, at, head, sizeof head) < sizeof head)
            return -1;
        if (memcmp(head, "ID3", 3) != 0)
            break;
    }
    /* The sync word, then layer II or III, and no forbidden version, bit rate or sample rate. */
    const unsigned version = head[1] >> 3 & 3, layer = head[1] >> 1 & 3;
    const bool found = head[0] == 0xFF && head[1] >> 5 == 7 && version != 1 &&
                       (layer == 1 || layer == 2) && head[2] >> 4 != 15 && (head[2] >> 2 & 3) != 3;
    return found ? at : -1;
}

bool wfx_codec_is_mpeg(wfx_decoder *decoder)
{
    return find_first_packet(decoder) >= 0;
}

/* Between joined files lie their tags. Anything else between two frames means that sound was lost.
 */
static bool is_tag(wfx_source *source, int64_t at)
{
    char name[6] = "";
    wfx_source_read(source, skip_zeros(source, at, at + MAX_PADDING_BYTES), name, sizeof name);
    return !memcmp(name, "ID3", 3) || !memcmp(name, "TAG", 3) || !memcmp(name, "APETAG", 6) ||
           !memcmp(name, "LYRICS", 6);
}

/* For sound that goes on after a gap, or at another rate. */
static wfx_status check_join(wfx_decoder *decoder, const stream_scan *before, long rate_hz,
                             wfx_error *err)
{
    if (rate_hz != before->first.rate)
        return wfx_fail(err, WFX_ERR_CONTENT,
                        "%s: joins sound at %ld Hz to sound at %ld Hz, at byte %lld; cut it "
                        "there, and give the parts one at a time",
                        decoder->name, before->first.rate, rate_hz, (long long)before->end);
    if (!is_tag(&decoder->source, before->end))
        return wfx_fail(err, WFX_ERR_CONTENT,
                        "%s: is damaged at byte %lld; copy it again, or save what is left with "
                        "'ffmpeg -i FILE rest.flac'",
                        decoder->name, (long long)before->end);
    return WFX_OK;
}

static bool next_packet(mpg123_handle *handle, struct mpg123_frameinfo *packet)
{
    const int result = mpg123_framebyframe_next(handle);
    return (result == MPG123_OK || result == MPG123_NEW_FORMAT) &&
           mpg123_info(handle, packet) == MPG123_OK;
}

static wfx_status count_packets(wfx_decoder *decoder, stream_scan *out, wfx_error *err)
{
    mpg123_handle *handle = ((mpeg_state *)decoder->state)->handle;
    stream_scan seen = {0};
    long rate_hz = 0;
    unsigned unconfirmed = 0; /* so many more must follow without a gap */
    for (struct mpg123_frameinfo packet; next_packet(handle, &packet);) {
        const int64_t at = decoder->source.window.start + mpg123_framepos(handle);
        if (seen.packets++ == 0)
            seen.first = packet;
        else if (at > seen.end || packet.rate != rate_hz)
            unconfirmed = CONFIRMING_PACKETS;
        rate_hz = packet.rate;
        seen.stereo = seen.stereo || packet.mode != MPG123_M_MONO;
        seen.bytes += packet.framesize;
        seen.end = at + packet.framesize;
        if (unconfirmed && --unconfirmed == 0 && check_join(decoder, out, rate_hz, err) != WFX_OK)
            return WFX_ERR_CONTENT;
        if (!unconfirmed)
            *out = seen;
    }
    if (unconfirmed && !is_tag(&decoder->source, out->end))
        decoder->chunks.stray_bytes = decoder->source.length - out->end;
    return WFX_OK;
}

static bool start_stream(wfx_decoder *decoder, int64_t end)
{
    const mpeg_state *self = decoder->state;
    wfx_source_set_window(&decoder->source, self->start, end - self->start);
    return mpg123_open_handle(self->handle, &decoder->source) == MPG123_OK;
}

static wfx_status open_mpeg(wfx_decoder *decoder, wfx_error *err)
{
    mpeg_state *self = decoder->state;
    self->start = find_first_packet(decoder);
    if (self->start < 0)
        return WFX_OK;
    mpg123_handle *handle = self->handle = mpg123_new(NULL, NULL);
    if (!handle)
        return wfx_out_of_memory(err);
    mpg123_param(handle, MPG123_ADD_FLAGS,
                 MPG123_QUIET | MPG123_GAPLESS | MPG123_FORCE_FLOAT | MPG123_SKIP_ID3V2, 0);
    mpg123_param(handle, MPG123_RESYNC_LIMIT, -1, 0);
    mpg123_replace_reader_handle(handle, read_bytes, seek_bytes, NULL);

    stream_scan found = {0};
    const wfx_status status = start_stream(decoder, decoder->source.length)
                                  ? count_packets(decoder, &found, err)
                                  : WFX_OK;
    mpg123_param(handle, MPG123_ADD_FLAGS, found.stereo ? MPG123_FORCE_STEREO : 0, 0);
    if (status != WFX_OK || !found.packets || !start_stream(decoder, found.end))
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
        .channels = found.stereo ? 2 : 1,
        .format = (decoder->chunks.family ? SF_FORMAT_WAV : SF_FORMAT_MPEG) |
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
    const size_t frame_bytes = decoder->info.channels * sizeof(float);
    size_t bytes = 0;
    int result = MPG123_NEW_FORMAT;
    while (result == MPG123_NEW_FORMAT && bytes == 0)
        result = mpg123_read(handle, decoder->samples, frames * frame_bytes, &bytes);
    *out = (wfx_samples){
        WFX_DOMAIN_F32, bytes / frame_bytes * decoder->info.channels, {decoder->samples}};
    return result == MPG123_ERR ? wfx_codec_damaged(decoder, mpg123_strerror(handle), err) : WFX_OK;
}

static void close_mpeg(void *state)
{
    mpg123_delete(((mpeg_state *)state)->handle);
}

const wfx_codec wfx_codec_mpeg = {sizeof(mpeg_state), open_mpeg, read_mpeg, close_mpeg};
