/* Each chunk is interleaved, resampled if the container lacks its rate, kept from clipping, and
 * encoded. */
#include "host/io/writer.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include <warpfx/counts.h>

#include "host/base/memory.h"
#include "host/io/bitrate.h"
#include "host/io/writer_state.h"

static wfx_status choose_format(wfx_writer *self, const wfx_writer_options *options,
                                uint32_t rate_hz, wfx_error *err)
{
    wfx_encoder_setup *setup = &self->setup;
    const wfx_encoding *input =
        setup->source ? setup->source->encoding : wfx_encoding_of(SF_FORMAT_FLOAT);
    wfx_status status = wfx_container_choose(self->path, setup->stream, &setup->container, err);
    if (status != WFX_OK)
        return status;
    setup->rate_hz = wfx_container_rate(setup->container, rate_hz);
    status =
        wfx_container_check(setup->name, setup->container, setup->channels, setup->rate_hz, err);
    if (status == WFX_OK)
        status = wfx_encoding_choose(setup->name, setup->container, options->choices.format, input,
                                     self->listener, &setup->encoding, err);
    if (status == WFX_OK && setup->container->codec)
        status = wfx_bitrate_choose(setup, options->choices.bitrate, err);
    if (status == WFX_OK)
        setup->dither = options->choices.dither && setup->encoding->bits;
    return status;
}

static bool start_resampling(wfx_writer *self, uint32_t from_hz)
{
    wfx_encoder_setup *setup = &self->setup;
    wfx_tell(self->listener, WFX_NOTE, "%s: resampled to %u Hz, as %s has no %u Hz", setup->name,
             setup->rate_hz, setup->container->name, from_hz);
    if (setup->frames != WFX_UNKNOWN_FRAMES)
        setup->frames = wfx_resampled_frames(setup->frames, from_hz, setup->rate_hz);
    self->resampler = wfx_resampler_create(from_hz, setup->rate_hz, setup->channels, false);
    self->resampled = wfx_chunk_allocate(setup->channels, sizeof(double));
    return self->resampler && self->resampled;
}

static bool choose_overs_rule(wfx_writer *self, const wfx_writer_options *options)
{
    const wfx_encoder_setup *setup = &self->setup;
    const wfx_decoder *source = setup->source;
    const double step = ldexp(1, 1 - (int)(setup->encoding->bits ? setup->encoding->bits : 16));
    self->ceiling = 1 - (setup->dither ? 2 : 1) * step;
    self->totals.floating = !setup->encoding->bits && !setup->container->codec;
    self->threshold = self->totals.floating ? INFINITY : 1 + step;
    self->counts_clipped = self->totals.floating || options->choices.clip;

    if (options->holds) {
        self->rule = WFX_OVERS_HOLD;
        return true;
    }
    const bool copies_integers = source && source->encoding->bits && setup->encoding->bits &&
                                 !setup->altered && source->info.rate_hz == setup->rate_hz;
    if (self->counts_clipped || copies_integers)
        return true;
    self->rule = setup->stream || options->live ? WFX_OVERS_LIMIT : WFX_OVERS_TURN_DOWN;
    return self->rule != WFX_OVERS_LIMIT ||
           wfx_peak_limiter_init(&self->limiter, setup->channels, setup->rate_hz,
                                 wfx_chunk_frames(setup->channels), self->threshold, self->ceiling);
}

static wfx_status start(wfx_writer *self, const wfx_reader *source,
                        const wfx_writer_options *options, wfx_error *err)
{
    wfx_encoder_setup *setup = &self->setup;
    const uint32_t rate_hz = source ? wfx_reader_info(source)->rate_hz : options->rate_hz;
    *setup = (wfx_encoder_setup){.name = strcmp(self->path, "-") ? self->path : "standard output",
                                 .source = source ? wfx_reader_decoder(source) : NULL,
                                 .channels = options->channels,
                                 .frames = options->frames,
                                 .stream = wfx_sink_is_stream(self->path),
                                 .tags = options->choices.tags,
                                 .altered = options->altered || options->holds};
    if (options->layout)
        setup->layout = *options->layout;
    else if (source && wfx_reader_info(source)->channels == options->channels)
        setup->layout = wfx_reader_info(source)->layout;

    wfx_status status = wfx_sink_open(self->path, setup->name, &self->sink, err);
    if (status == WFX_OK)
        status = choose_format(self, options, rate_hz, err);
    if (status != WFX_OK)
        return status;
    self->totals = (wfx_writer_totals){.rate_hz = setup->rate_hz, .gain = 1, .limiting = 1};
    self->copy = (wfx_sound_copy){.name = setup->name,
                                  .beside = setup->stream ? NULL : self->path,
                                  .channels = setup->channels};
    self->samples = wfx_chunk_allocate(setup->channels, sizeof(double));
    if (!self->samples || !choose_overs_rule(self, options) ||
        (setup->rate_hz != rate_hz && !start_resampling(self, rate_hz)))
        return wfx_out_of_memory(err);
    if (options->bare)
        setup->source = NULL;
    return wfx_encoder_open(setup, self->sink, &self->encoder, err);
}

wfx_status wfx_writer_open(const char *path, const wfx_reader *source,
                           const wfx_writer_options *options, wfx_listener listener,
                           wfx_writer **out, wfx_error *err)
{
    *out = NULL;
    wfx_writer *writer = calloc(1, sizeof *writer);
    if (!writer)
        return wfx_out_of_memory(err);
    writer->path = strdup(path);
    writer->listener = listener;
    writer->keep_existing = options->keep_existing;

    const wfx_status status =
        writer->path ? start(writer, source, options, err) : wfx_out_of_memory(err);
    if (status == WFX_OK)
        *out = writer;
    else
        wfx_writer_close(writer);
    return status;
}

void wfx_writer_discard_encoded(wfx_writer *self)
{
    wfx_encoder_close(self->encoder);
    self->encoder = NULL;
    wfx_sink_truncate(self->sink, 0);
}

wfx_status wfx_writer_encode(wfx_writer *self, wfx_samples chunk, wfx_error *err)
{
    uint64_t clamped = 0;
    const wfx_status status = wfx_encoder_write(self->encoder, chunk, &clamped, err);
    self->totals.clipped += self->counts_clipped ? clamped : 0;
    return status;
}

/* Takes a chunk at the file's rate. */
static wfx_status deliver(wfx_writer *self, wfx_samples chunk, wfx_error *err)
{
    wfx_writer_totals *totals = &self->totals;
    const size_t frames = chunk.count / self->setup.channels;
    const wfx_pcm_level level = wfx_pcm()->measure(chunk);
    if (!isfinite(level.peak))
        return wfx_fail(err, WFX_ERR_CONTENT,
                        "%s: the result is not finite (NaN or infinity) within frames %" PRIu64
                        " to %" PRIu64 "; lower the gain",
                        self->setup.name, totals->frames, totals->frames + frames - 1);
    totals->frames += frames;
    totals->peak = fmax(totals->peak, level.peak);
    if (self->counts_clipped && !self->setup.encoding->bits)
        totals->clipped += level.overs;
    if (self->rule == WFX_OVERS_HOLD)
        return wfx_sound_copy_add(&self->copy, chunk, err);
    if (self->rule == WFX_OVERS_PASS)
        return wfx_writer_encode(self, chunk, err);
    if (self->rule == WFX_OVERS_LIMIT)
        return wfx_writer_encode(self, wfx_peak_limiter_run(&self->limiter, chunk, false), err);

    if (level.peak > self->threshold && self->encoder) {
        wfx_writer_discard_encoded(self);
        self->wants_restart = self->may_restart;
    }
    if (self->wants_restart)
        return wfx_fail(err, WFX_ERR_CANCELLED, "%s: would clip", self->setup.name);
    const wfx_status status =
        self->may_restart ? WFX_OK : wfx_sound_copy_add(&self->copy, chunk, err);
    return status == WFX_OK && self->encoder ? wfx_writer_encode(self, chunk, err) : status;
}

/* NULL drains the filter. */
static wfx_status resample(wfx_writer *self, const double *samples, size_t frames, wfx_error *err)
{
    const size_t channels = self->setup.channels, most = wfx_chunk_frames(self->setup.channels);
    wfx_status status = WFX_OK;
    for (size_t done = 0, made = most; status == WFX_OK && (done < frames || made > 0);) {
        size_t used = 0;
        if (soxr_process(self->resampler, samples ? samples + done * channels : NULL, frames - done,
                         &used, self->resampled, most, &made))
            return wfx_out_of_memory(err);
        done += used;
        if (made)
            status = deliver(
                self, (wfx_samples){WFX_DOMAIN_F64, made * channels, {self->resampled}}, err);
    }
    return status;
}

wfx_status wfx_writer_drain_resampler(wfx_writer *writer, wfx_error *err)
{
    return writer->resampler ? resample(writer, NULL, 0, err) : WFX_OK;
}

/* The precision that a chunk is gathered in: the file's own, or enough to round just once. */
static wfx_domain working_domain(const wfx_writer *self, wfx_domain bus)
{
    const wfx_encoding *encoding = self->setup.encoding;
    if (self->resampler || self->rule == WFX_OVERS_LIMIT || self->setup.dither ||
        encoding->bits > 24 || encoding->subtype == SF_FORMAT_DOUBLE)
        return WFX_DOMAIN_F64;
    return encoding->bits ? bus : WFX_DOMAIN_F32;
}

wfx_status wfx_writer_write(wfx_writer *writer, wfx_bus from, size_t frames, wfx_error *err)
{
    from.channels = writer->setup.channels;
    const size_t most = wfx_chunk_frames(from.channels);
    wfx_status status = WFX_OK;
    for (size_t done = 0; done < frames && status == WFX_OK; done += most) {
        const size_t count = wfx_min(frames - done, most);
        const wfx_samples chunk = {
            working_domain(writer, from.domain), count * from.channels, {writer->samples}};
        wfx_pcm()->interleave(chunk, wfx_bus_skip(from, done));
        status = writer->resampler ? resample(writer, chunk.f64, count, err)
                                   : deliver(writer, chunk, err);
    }
    return status;
}

/* Writes what the resampler and the limiter still hold. */
wfx_status wfx_writer_complete(wfx_writer *writer, wfx_error *err)
{
    if (writer->finished)
        return WFX_OK;
    wfx_status status = wfx_writer_drain_resampler(writer, err);
    if (status == WFX_OK && writer->rule == WFX_OVERS_LIMIT) {
        const wfx_samples none = {WFX_DOMAIN_F64, 0, {writer->samples}};
        status = wfx_writer_encode(writer, wfx_peak_limiter_run(&writer->limiter, none, true), err);
        writer->totals.limiting = writer->limiter.lowest_gain;
        writer->totals.peak = writer->totals.limiting < 1 ? writer->ceiling : writer->totals.peak;
    }
    writer->finished = true;
    return status == WFX_OK && writer->rule != WFX_OVERS_TURN_DOWN
               ? wfx_encoder_finish(writer->encoder, err)
               : status;
}

const char *wfx_writer_path(const wfx_writer *writer)
{
    return wfx_sink_path(writer->sink);
}

wfx_status wfx_writer_publish(wfx_writer *writer, wfx_error *err)
{
    const wfx_status status = writer->finished ? WFX_OK : wfx_encoder_flush(writer->encoder, err);
    return status == WFX_OK ? wfx_sink_publish(writer->sink, !writer->keep_existing, err) : status;
}

wfx_status wfx_writer_sync(const wfx_writer *writer, wfx_error *err)
{
    return wfx_sink_sync(writer->sink, err);
}

void wfx_writer_close(wfx_writer *writer)
{
    if (!writer)
        return;
    wfx_encoder_close(writer->encoder);
    wfx_sink_close(writer->sink);
    wfx_sound_copy_release(&writer->copy);
    soxr_delete(writer->resampler);
    free(writer->limiter.samples);
    free(writer->resampled);
    free(writer->samples);
    free(writer->path);
    free(writer);
}
