#include "host/io/encoder.h"

#include <stdlib.h>

#include <warpfx/counts.h>
#include <warpfx/limits.h>

#include "host/io/bitrate.h"
#include "host/io/bytes.h"
#include "host/io/metadata.h"
#include "host/io/vorbis.h"

/* What 32-bit sizes can describe, less room for AIFF's header. */
#define MAX_32_BIT_DATA_BYTES ((UINT64_C(1) << 32) - (1 << 20))

enum { FLAC_BLOCK_FRAMES = 4096, FLAC_LENGTH_AT = 22, OPUS_PAGE_MILLISECONDS = 200 };

struct wfx_encoder {
    const wfx_encoder_setup *setup;
    wfx_sink *sink;

    /* One of these three writes the file. */
    wfx_wave wave;
    wfx_vorbis *vorbis;
    SNDFILE *file;

    bool raw; /* the file's bytes are samples that the SIMD kernels convert */
    wfx_channel_order order;
    wfx_metadata_copy metadata;
    uint64_t frames, max_frames, flushed_frames;
    wfx_lfe_check lfe;
    int32_t *integers; /* one chunk */
};

static bool is_wave(const wfx_encoder *self)
{
    return self->setup->container == wfx_wav || self->setup->container == wfx_rf64;
}

static wfx_status too_long(const wfx_encoder_setup *setup, wfx_error *err)
{
    return wfx_fail(
        err, WFX_ERR_FILE,
        "%s: the result is larger than the 4 GiB that %s holds; write a .rf64, .w64 or .caf",
        setup->name, setup->container->name);
}

/* Sets the most frames that the file can take. A WAV that may come anywhere near 4 GiB keeps room
 * to become RF64. */
static wfx_status make_room(wfx_encoder *self, wfx_error *err)
{
    const wfx_encoder_setup *setup = self->setup;
    self->max_frames = UINT64_MAX;
    self->wave.rf64 = self->wave.may_grow = setup->container == wfx_rf64;
    if (!setup->container->ends_at_4_gib || setup->stream)
        return WFX_OK;

    uint64_t most = MAX_32_BIT_DATA_BYTES / setup->encoding->bytes / setup->channels;
    if (setup->container == wfx_wav) {
        self->wave.may_grow = setup->frames > most / 4;
        most = self->wave.may_grow ? UINT64_MAX : most / 2;
    }
    self->max_frames = most;
    return setup->frames > most && setup->frames != WFX_UNKNOWN_FRAMES ? too_long(setup, err)
                                                                       : WFX_OK;
}

/* Programs disagree on whether the surrounds of 5.1 are at the side or the back. */
static uint32_t with_back_surrounds(uint32_t mask)
{
    enum { BACK = 0x30, SIDE = 0x600 };
    return (mask & (BACK | SIDE)) == SIDE ? mask ^ (BACK | SIDE) : mask;
}

/* Ogg has one layout for each count of channels, in an order of its own. */
static wfx_status order_for_ogg(wfx_encoder *self, wfx_error *err)
{
    const wfx_encoder_setup *setup = self->setup;
    wfx_layout own = wfx_surround_of_ogg(setup->channels);
    self->order = wfx_surround_sort(&own, setup->channels);
    const uint32_t held = wfx_layout_mask(&own), mask = wfx_layout_mask(&setup->layout);
    self->metadata.has_layout = held && mask;
    if (!mask && wfx_layout_speaker(&own, WFX_USUAL_LFE) == WFX_SPEAKER_LFE)
        self->lfe.channels = setup->channels;
    if (!held || !mask || with_back_surrounds(mask) == held)
        return WFX_OK;
    return wfx_fail(err, WFX_ERR_CONTENT,
                    "%s: %s has one layout for %u channels, and would play these on the wrong "
                    "speakers; write a .flac or .wav, or end the chain with 'channels mix=stereo'",
                    setup->name, setup->container->name, setup->channels);
}

static wfx_status open_sndfile(wfx_encoder *self, wfx_error *err)
{
    const wfx_encoder_setup *setup = self->setup;
    const int type = setup->container->type;
    SF_INFO format = {.samplerate = (int)setup->rate_hz,
                      .channels = (int)setup->channels,
                      .format = type | setup->encoding->subtype};
    self->file = wfx_sound_open(&wfx_sink_io, SFM_WRITE, &format, self->sink, err);
    if (!self->file)
        return wfx_fail(
            err, WFX_ERR_CONTENT,
            "%s: %s cannot hold this sound at %u Hz (%s); use option 'rate', or write a .wav",
            setup->name, setup->container->name, setup->rate_hz, err->message);
    self->raw = wfx_is_raw(format.format);
    /* The PEAK chunk has a timestamp. */
    sf_command(self->file, SFC_SET_ADD_PEAK_CHUNK, NULL, SF_FALSE);
    if (setup->container->codec)
        wfx_bitrate_apply(setup, self->file);
    if (type == SF_FORMAT_OGG)
        sf_command(self->file, SFC_SET_OGG_PAGE_LATENCY_MS, &(double){OPUS_PAGE_MILLISECONDS},
                   sizeof(double));

    int map[WFX_MAX_FILE_CHANNELS];
    if (type == SF_FORMAT_AIFF || type == SF_FORMAT_CAF)
        self->metadata.has_layout = wfx_surround_to_map(&setup->layout, setup->channels, map) &&
                                    sf_command(self->file, SFC_SET_CHANNEL_MAP_INFO, map,
                                               (int)(setup->channels * sizeof *map));
    return WFX_OK;
}

static wfx_status write_header(wfx_encoder *self, uint64_t frames, wfx_error *err)
{
    size_t bytes;
    char *header = wfx_wave_header(&self->wave, frames, &bytes);
    if (!header)
        return wfx_out_of_memory(err);
    wfx_sink_write(self->sink, header, bytes);
    free(header);
    return WFX_OK;
}

static wfx_status start(wfx_encoder *self, wfx_error *err)
{
    const wfx_encoder_setup *setup = self->setup;
    self->wave = (wfx_wave){setup->encoding, setup->channels, .rate_hz = setup->rate_hz};
    self->raw = is_wave(self);
    wfx_status status = make_room(self, err);
    if (status == WFX_OK && setup->container->type == SF_FORMAT_OGG)
        status = order_for_ogg(self, err);
    if (status == WFX_OK && setup->container->codec == SF_FORMAT_VORBIS)
        status = wfx_vorbis_open(setup, self->sink, &self->vorbis, err);
    else if (status == WFX_OK && !is_wave(self))
        status = open_sndfile(self, err);
    if (status == WFX_OK)
        status =
            wfx_metadata_begin(&self->metadata, setup, is_wave(self) ? &self->wave : NULL, err);
    if (status == WFX_OK && is_wave(self))
        status = write_header(self, WFX_UNKNOWN_FRAMES, err);
    if (status != WFX_OK)
        return status;

    self->integers = wfx_chunk_allocate(setup->channels, sizeof(int32_t));
    if (!self->integers)
        return wfx_out_of_memory(err);
    if (self->raw && setup->frames != WFX_UNKNOWN_FRAMES)
        wfx_sink_reserve(self->sink, setup->frames * setup->channels * setup->encoding->bytes);
    return wfx_sink_check(self->sink, err);
}

wfx_status wfx_encoder_open(const wfx_encoder_setup *setup, wfx_sink *sink, wfx_encoder **out,
                            wfx_error *err)
{
    *out = NULL;
    wfx_encoder *self = calloc(1, sizeof *self);
    if (!self)
        return wfx_out_of_memory(err);
    self->setup = setup;
    self->sink = sink;
    const wfx_status status = start(self, err);
    if (status == WFX_OK)
        *out = self;
    else
        wfx_encoder_close(self);
    return status;
}

static bool write_raw(const wfx_encoder *self, const void *samples, size_t count)
{
    const sf_count_t bytes = (sf_count_t)(count * self->setup->encoding->bytes);
    if (self->file)
        return sf_write_raw(self->file, samples, bytes) == bytes;
    wfx_sink_write(self->sink, samples, (size_t)bytes);
    return true;
}

static bool write_floats(wfx_encoder *self, wfx_samples chunk)
{
    const sf_count_t count = (sf_count_t)chunk.count;
    if (self->raw)
        return write_raw(self, chunk.f32, chunk.count);
    wfx_lfe_check_add(&self->lfe, chunk);
    wfx_surround_reorder(chunk, &self->order, true);
    if (self->vorbis) {
        wfx_vorbis_write(self->vorbis, chunk);
        return true;
    }
    wfx_samples_scale(chunk, wfx_bitrate_makeup(self->setup));
    return (chunk.domain == WFX_DOMAIN_F64 ? sf_write_double(self->file, chunk.f64, count)
                                           : sf_write_float(self->file, chunk.f32, count)) == count;
}

/* In WAV, and only there, single bytes are unsigned. */
static void pack_bytes(uint8_t *to, const int32_t *from, size_t count)
{
    for (size_t i = 0; i < count; i++)
        to[i] = (uint8_t)((uint32_t)from[i] >> 24 ^ 0x80);
}

/* libsndfile's own conversion would wrap overs around, or round down. */
static bool write_integers(const wfx_encoder *self, wfx_samples chunk, uint64_t *clamped)
{
    const wfx_encoding *encoding = self->setup->encoding;
    const sf_count_t count = (sf_count_t)chunk.count;
    if (self->setup->dither)
        wfx_pcm()->dither(chunk.f64, chunk.count, encoding->bits,
                          self->frames * self->setup->channels);
    *clamped += wfx_pcm()->quantize(self->integers, chunk, encoding->bits);

    if (!self->raw)
        return sf_write_int(self->file, self->integers, count) == count;
    if (encoding->bytes == sizeof(int32_t))
        return write_raw(self, self->integers, chunk.count);
    void *packed = chunk.f32;
    if (encoding->bytes == 1)
        pack_bytes(packed, self->integers, chunk.count);
    else
        wfx_pcm()->pack(packed, self->integers, chunk.count, encoding->bytes);
    return write_raw(self, packed, chunk.count);
}

wfx_status wfx_encoder_write(wfx_encoder *encoder, wfx_samples samples, uint64_t *clamped,
                             wfx_error *err)
{
    const wfx_encoder_setup *setup = encoder->setup;
    if (samples.count / setup->channels > encoder->max_frames - encoder->frames)
        return too_long(setup, err);
    const size_t most = wfx_chunk_frames(setup->channels) * setup->channels;
    for (size_t done = 0; done < samples.count; done += most) {
        void *first = (char *)samples.f32 + done * wfx_sample_bytes(samples.domain);
        const wfx_samples chunk = {samples.domain, wfx_min(samples.count - done, most), {first}};
        if (!(setup->encoding->bits ? write_integers(encoder, chunk, clamped)
                                    : write_floats(encoder, chunk)))
            return wfx_fail(err, WFX_ERR_FILE, "%s: cannot be encoded as %s (%s); write a .wav",
                            setup->name, setup->container->name, sf_strerror(encoder->file));
        encoder->frames += chunk.count / setup->channels;
    }
    return wfx_sink_check(encoder->sink, err);
}

static wfx_status update_header(wfx_encoder *self, wfx_error *err)
{
    const int64_t end = wfx_sink_seek(self->sink, 0);
    const wfx_status status = write_header(self, self->frames, err);
    wfx_sink_seek(self->sink, end);
    return status;
}

/* libFLAC states the length only at the end, and many programs refuse a file without one. It holds
 * a block back until it has a frame of the next. The length is that of the flush before, which is
 * on disk by now: after a power cut, a file that promised more than it has would count as damaged.
 */
static void update_flac_length(wfx_encoder *self)
{
    const uint64_t frames = self->flushed_frames;
    self->flushed_frames = (self->frames - 1) / FLAC_BLOCK_FRAMES * FLAC_BLOCK_FRAMES;
    unsigned char length[4];
    wfx_store(length, sizeof length, true, frames <= UINT32_MAX ? frames : 0);
    const int64_t end = wfx_sink_seek(self->sink, FLAC_LENGTH_AT);
    wfx_sink_write(self->sink, length, sizeof length);
    wfx_sink_seek(self->sink, end);
}

wfx_status wfx_encoder_flush(wfx_encoder *encoder, wfx_error *err)
{
    const wfx_container *container = encoder->setup->container;
    if (encoder->setup->stream || encoder->frames == 0)
        return WFX_OK;
    if (is_wave(encoder))
        return update_header(encoder, err);
    if (encoder->vorbis)
        wfx_vorbis_flush(encoder->vorbis);
    else if (container->type == SF_FORMAT_FLAC)
        update_flac_length(encoder);
    else if (!container->codec)
        sf_command(encoder->file, SFC_UPDATE_HEADER_NOW, NULL, 0);
    return WFX_OK;
}

static wfx_status finish_sndfile(wfx_encoder *self, wfx_error *err)
{
    const wfx_container *container = self->setup->container;
    /* FLAC's header otherwise waits for the first sample. */
    if (self->frames == 0 && container->type == SF_FORMAT_FLAC)
        sf_command(self->file, SFC_UPDATE_HEADER_NOW, NULL, 0);
    const int64_t samples_end = wfx_sink_length(self->sink);
    const int error = sf_close(self->file);
    self->file = NULL;
    /* libsndfile pads an odd size, which CAF does not. */
    if (container->type == SF_FORMAT_CAF)
        wfx_sink_truncate(self->sink, samples_end);
    if (error)
        return wfx_fail(err, WFX_ERR_FILE, "%s: cannot be finished as %s (%s); write a .wav",
                        self->setup->name, container->name, sf_error_number(error));
    return WFX_OK;
}

wfx_status wfx_encoder_finish(wfx_encoder *encoder, wfx_error *err)
{
    const wfx_encoder_setup *setup = encoder->setup;
    wfx_sink *sink = encoder->sink;
    if (encoder->frames == 0 && setup->container->codec)
        return wfx_fail(err, WFX_ERR_FILE, "%s: %s cannot hold an empty sound; write a .wav",
                        setup->name, setup->container->name);
    if (wfx_lfe_check_fails(&encoder->lfe, setup->rate_hz))
        return wfx_fail(
            err, WFX_ERR_CONTENT,
            "%s: %s takes channel 4 of %u for the LFE and keeps only its bass, but this "
            "one has more; write a .flac or .wav",
            setup->name, setup->container->name, setup->channels);
    /* A stream has no length, so its reader would take a pad byte for a sample. */
    const bool has_length = is_wave(encoder) && !setup->stream;
    if (has_length)
        wfx_sink_write(sink, "", encoder->frames * setup->channels * setup->encoding->bytes % 2);
    if (encoder->vorbis)
        wfx_vorbis_finish(encoder->vorbis);
    wfx_status status = encoder->file ? finish_sndfile(encoder, err) : WFX_OK;

    const int64_t samples_end = wfx_sink_length(sink);
    wfx_sink_truncate(sink, samples_end);
    if (status == WFX_OK)
        status = wfx_metadata_end(&encoder->metadata, sink, err);
    encoder->wave.trailer_bytes = (size_t)(wfx_sink_length(sink) - samples_end);
    if (status == WFX_OK && has_length)
        status = update_header(encoder, err);
    wfx_sink_flush(sink);
    return status == WFX_OK ? wfx_sink_check(sink, err) : status;
}

void wfx_encoder_report(const wfx_encoder *encoder, wfx_listener listener)
{
    wfx_losses_tell(&encoder->metadata.losses, encoder->setup->name, listener);
}

void wfx_encoder_close(wfx_encoder *encoder)
{
    if (!encoder)
        return;
    if (encoder->file)
        sf_close(encoder->file);
    wfx_vorbis_close(encoder->vorbis);
    wfx_metadata_release(&encoder->metadata);
    free(encoder->wave.chunks);
    free(encoder->integers);
    free(encoder);
}
