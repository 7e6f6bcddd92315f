#include "host/io/writer.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "host/io/decoder.h"
#include "host/io/metadata.h"
#include "host/io/sink.h"
#include "host/io/surround.h"
#include "kernels/cpu/pcm/pcm.h"

/* What 32-bit sizes can describe, less room for AIFF's header. */
#define MAX_32_BIT_DATA_BYTES ((UINT64_C(1) << 32) - (1 << 20))

struct wfx_writer {
    char *name; /* for messages */
    wfx_sink *sink;
    SNDFILE *file; /* NULL for WAV and RF64, whose header is `wave` */
    wfx_wave wave;
    const wfx_container *container;
    const wfx_encoding *encoding;
    uint32_t channels, rate_hz;
    bool stream, raw, dither;
    uint64_t max_frames;
    void *samples;     /* one chunk, interleaved */
    int32_t *integers; /* the same, quantised */
    wfx_writer_totals totals;
};

static wfx_status too_long(const wfx_writer *writer, wfx_error *err)
{
    return wfx_fail(err, WFX_ERR_FILE,
                    "%s: the result passes the 4 GiB that %s holds; write a .rf64, .w64 or .caf",
                    writer->name, writer->container->name);
}

/* Sets the most frames that the file can take. A WAV that may come anywhere near 4 GiB keeps room
 * to become RF64. */
static wfx_status make_room(wfx_writer *writer, uint64_t frames, wfx_error *err)
{
    writer->max_frames = UINT64_MAX;
    writer->wave.rf64 = writer->wave.may_grow = writer->container == wfx_rf64;
    if (!writer->container->ends_at_4_gib || writer->stream)
        return WFX_OK;

    uint64_t most = MAX_32_BIT_DATA_BYTES / writer->encoding->bytes / writer->channels;
    if (writer->container == wfx_wav) {
        writer->wave.may_grow = frames > most / 4;
        most = writer->wave.may_grow ? UINT64_MAX : most / 2;
    }
    writer->max_frames = most;
    return frames > most && frames != WFX_UNKNOWN_FRAMES ? too_long(writer, err) : WFX_OK;
}

static wfx_status choose_format(wfx_writer *writer, const char *path, const wfx_reader *source,
                                wfx_sample_format format, wfx_listener listener, wfx_error *err)
{
    const wfx_encoding *input =
        wfx_encoding_of(source ? wfx_reader_decoder(source)->format.format : SF_FORMAT_FLOAT);
    wfx_status status = wfx_container_choose(path, writer->stream, &writer->container, err);
    if (status == WFX_OK)
        status = wfx_container_check(writer->name, writer->container, writer->channels,
                                     writer->rate_hz, err);
    if (status == WFX_OK)
        status = wfx_encoding_choose(writer->name, writer->container, format, input, listener,
                                     &writer->encoding, err);
    return status;
}

static wfx_status open_coded(wfx_writer *writer, wfx_error *err)
{
    SF_INFO format = {.samplerate = (int)writer->rate_hz,
                      .channels = (int)writer->channels,
                      .format = writer->container->type | writer->encoding->subtype};
    wfx_sound_open(&wfx_sink_io, SFM_WRITE, &format, writer->sink, &writer->file, err);
    if (!writer->file)
        return wfx_fail(err, WFX_ERR_CONTENT,
                        "%s: %s cannot hold this sound at %u Hz (%s); use --rate, or write a .wav",
                        writer->name, writer->container->name, writer->rate_hz, err->message);
    writer->raw = wfx_is_raw(format.format);
    /* The PEAK chunk has a timestamp. */
    sf_command(writer->file, SFC_SET_ADD_PEAK_CHUNK, NULL, SF_FALSE);
    return WFX_OK;
}

static wfx_status write_header(wfx_writer *writer, uint64_t frames, wfx_error *err)
{
    size_t bytes;
    char *header = wfx_wave_header(&writer->wave, frames, &bytes);
    if (!header)
        return wfx_out_of_memory(err);
    wfx_sink_write(writer->sink, header, bytes);
    free(header);
    return WFX_OK;
}

static wfx_status start(wfx_writer *writer, const char *path, const wfx_reader *source,
                        const wfx_writer_options *options, wfx_listener listener, wfx_error *err)
{
    wfx_status status = wfx_sink_open(path, writer->name, &writer->sink, err);
    if (status == WFX_OK)
        status = choose_format(writer, path, source, options->format, listener, err);
    writer->wave = (wfx_wave){writer->encoding, writer->channels, .rate_hz = writer->rate_hz};
    writer->raw = writer->container == wfx_wav || writer->container == wfx_rf64;
    if (status == WFX_OK)
        status = make_room(writer, options->frames, err);
    if (status == WFX_OK && !writer->raw)
        status = open_coded(writer, err);
    if (status == WFX_OK && source)
        status = wfx_metadata_copy(writer->name, source, options, writer->container, writer->file,
                                   &writer->wave, listener, err);
    if (status == WFX_OK && !writer->file)
        status = write_header(writer, WFX_UNKNOWN_FRAMES, err);
    if (status != WFX_OK)
        return status;

    writer->samples = wfx_chunk_allocate(writer->channels, sizeof(double));
    writer->integers = wfx_chunk_allocate(writer->channels, sizeof(int32_t));
    if (!writer->samples || !writer->integers)
        return wfx_out_of_memory(err);
    writer->totals.clamped = writer->encoding->bits > 0;
    writer->dither = options->dither && writer->totals.clamped;

    if (writer->raw && options->frames != WFX_UNKNOWN_FRAMES)
        wfx_sink_reserve(writer->sink,
                         options->frames * writer->channels * writer->encoding->bytes);
    return wfx_sink_check(writer->sink, err);
}

wfx_status wfx_writer_open(const char *path, const wfx_reader *source,
                           const wfx_writer_options *options, wfx_listener listener,
                           wfx_writer **out, wfx_error *err)
{
    *out = NULL;
    wfx_writer *writer = calloc(1, sizeof *writer);
    if (!writer)
        return wfx_out_of_memory(err);
    writer->name = strdup(strcmp(path, "-") ? path : "standard output");
    writer->channels = options->channels;
    writer->rate_hz = source ? wfx_reader_info(source)->rate_hz : options->rate_hz;
    writer->stream = wfx_sink_is_stream(path);

    const wfx_status status =
        writer->name ? start(writer, path, source, options, listener, err) : wfx_out_of_memory(err);
    if (status == WFX_OK)
        *out = writer;
    else
        wfx_writer_close(writer);
    return status;
}

/* The precision that a chunk is gathered in: the file's own, or enough to round just once. */
static wfx_domain working_domain(const wfx_writer *writer, wfx_domain bus)
{
    const wfx_encoding *encoding = writer->encoding;
    if (!encoding->bits)
        return encoding->subtype == SF_FORMAT_DOUBLE ? WFX_DOMAIN_F64 : WFX_DOMAIN_F32;
    return writer->dither || encoding->bits > 24 ? WFX_DOMAIN_F64 : bus;
}

static bool write_raw(const wfx_writer *writer, const void *samples, size_t count)
{
    const sf_count_t bytes = (sf_count_t)(count * writer->encoding->bytes);
    if (writer->file)
        return sf_write_raw(writer->file, samples, bytes) == bytes;
    wfx_sink_write(writer->sink, samples, (size_t)bytes);
    return true;
}

static bool write_floats(const wfx_writer *writer, wfx_samples chunk)
{
    const sf_count_t count = (sf_count_t)chunk.count;
    if (writer->raw)
        return write_raw(writer, chunk.f32, chunk.count);
    if (chunk.domain == WFX_DOMAIN_F64)
        return sf_write_double(writer->file, chunk.f64, count) == count;
    if (writer->container->type == SF_FORMAT_OGG && wfx_surround_mask(writer->channels))
        wfx_surround_reorder(chunk.f32, chunk.count, writer->channels, true);
    return sf_write_float(writer->file, chunk.f32, count) == count;
}

/* In WAV, and only there, single bytes are unsigned. */
static void pack_bytes(uint8_t *to, const int32_t *from, size_t count)
{
    for (size_t i = 0; i < count; i++)
        to[i] = (uint8_t)((uint32_t)from[i] >> 24 ^ 0x80);
}

/* libsndfile's own conversion would wrap overs around, or round down. */
static bool write_integers(wfx_writer *writer, wfx_samples chunk)
{
    const wfx_encoding *encoding = writer->encoding;
    const sf_count_t count = (sf_count_t)chunk.count;
    if (writer->dither)
        wfx_pcm()->dither(chunk.f64, chunk.count, encoding->bits,
                          writer->totals.frames * writer->channels);
    writer->totals.clipped += wfx_pcm()->quantize(writer->integers, chunk, encoding->bits);

    if (!writer->raw)
        return sf_write_int(writer->file, writer->integers, count) == count;
    if (encoding->bytes == sizeof(int32_t))
        return write_raw(writer, writer->integers, chunk.count);
    if (encoding->bytes == 1)
        pack_bytes(writer->samples, writer->integers, chunk.count);
    else
        wfx_pcm()->pack(writer->samples, writer->integers, chunk.count, encoding->bytes);
    return write_raw(writer, writer->samples, chunk.count);
}

static wfx_status write_chunk(wfx_writer *writer, wfx_bus from, size_t frames, wfx_error *err)
{
    wfx_writer_totals *totals = &writer->totals;
    const wfx_samples chunk = {
        working_domain(writer, from.domain), frames * writer->channels, {writer->samples}};
    wfx_pcm()->interleave(chunk, from);

    const wfx_pcm_level level = wfx_pcm()->measure(chunk);
    if (!isfinite(level.peak))
        return wfx_fail(err, WFX_ERR_CONTENT,
                        "%s: the result is not finite (NaN or infinity) within frames %" PRIu64
                        " to %" PRIu64 "; lower the gain",
                        writer->name, totals->frames, totals->frames + frames - 1);
    totals->peak = fmax(totals->peak, level.peak);
    if (!totals->clamped)
        totals->clipped += level.overs;

    if (!(totals->clamped ? write_integers(writer, chunk) : write_floats(writer, chunk)))
        return wfx_fail(err, WFX_ERR_FILE, "%s: cannot be encoded as %s (%s); write a .wav",
                        writer->name, writer->container->name, sf_strerror(writer->file));
    totals->frames += frames;
    return wfx_sink_check(writer->sink, err);
}

wfx_status wfx_writer_write(wfx_writer *writer, wfx_bus from, size_t frames, wfx_error *err)
{
    if (frames > writer->max_frames - writer->totals.frames)
        return too_long(writer, err);
    from.channels = writer->channels;
    const size_t most = wfx_chunk_frames(writer->channels);
    wfx_status status = WFX_OK;
    for (size_t done = 0; done < frames && status == WFX_OK; done += most)
        status = write_chunk(writer, wfx_bus_skip(from, done),
                             frames - done < most ? frames - done : most, err);
    return status;
}

static wfx_status finish_wave(wfx_writer *writer, wfx_error *err)
{
    /* A stream has no length, so its reader would take a pad byte for a sample. */
    if (writer->stream)
        return WFX_OK;
    const uint64_t frames = writer->totals.frames;
    wfx_sink_write(writer->sink, "", frames * writer->channels * writer->encoding->bytes % 2);
    wfx_sink_rewind(writer->sink);
    return write_header(writer, frames, err);
}

static wfx_status finish_coded(wfx_writer *writer, wfx_error *err)
{
    const wfx_writer_totals *totals = &writer->totals;
    if (totals->frames == 0 && writer->container->codec)
        return wfx_fail(err, WFX_ERR_FILE, "%s: %s cannot hold a sound of no frames; write a .wav",
                        writer->name, writer->container->name);
    /* FLAC's header otherwise waits for the first sample. */
    if (totals->frames == 0 && writer->container->type == SF_FORMAT_FLAC)
        sf_command(writer->file, SFC_UPDATE_HEADER_NOW, NULL, 0);
    const int error = sf_close(writer->file);
    writer->file = NULL;
    if (error)
        return wfx_fail(err, WFX_ERR_FILE, "%s: cannot be finished as %s (%s); write a .wav",
                        writer->name, writer->container->name, sf_error_number(error));
    return WFX_OK;
}

static wfx_status finish(wfx_writer *writer, wfx_writer_totals *totals, wfx_error *err)
{
    *totals = writer->totals;
    return writer->file ? finish_coded(writer, err) : finish_wave(writer, err);
}

wfx_status wfx_writer_commit(wfx_writer *writer, wfx_writer_totals *totals, wfx_error *err)
{
    const wfx_status status = finish(writer, totals, err);
    return status == WFX_OK ? wfx_sink_commit(writer->sink, err) : status;
}

wfx_status wfx_writer_detach(wfx_writer *writer, wfx_writer_totals *totals, int *fd, wfx_error *err)
{
    const wfx_status status = finish(writer, totals, err);
    return status == WFX_OK ? wfx_sink_detach(writer->sink, fd, err) : status;
}

void wfx_writer_close(wfx_writer *writer)
{
    if (!writer)
        return;
    if (writer->file)
        sf_close(writer->file);
    wfx_sink_close(writer->sink);
    free(writer->wave.chunks);
    free(writer->samples);
    free(writer->integers);
    free(writer->name);
    free(writer);
}
