/* Finishes the files of one render together. If one would clip, all are turned down by one gain. */
#include <math.h>
#include <string.h>

#include "host/base/memory.h"
#include "host/io/writer.h"
#include "host/io/writer_state.h"

/* A lossy codec changes the peaks, and differently at each level. So each further try leaves twice
 * the margin of the one before. */
static const double first_margin_db = 0.1;
enum { MAX_LOSSY_TRIES = 8 };

/* A lossy file's overs show only once it is decoded, so a copy is always kept for it. */
void wfx_outputs_begin(const wfx_outputs *outputs, bool can_repeat)
{
    bool may_turn_down = false;
    for (size_t i = 0; i < outputs->count; i++) {
        const wfx_writer *self = outputs->writers[i];
        may_turn_down = may_turn_down || self->rule == WFX_OVERS_TURN_DOWN;
        can_repeat = can_repeat && !self->setup.container->codec && !self->setup.stream;
    }
    for (size_t i = 0; i < outputs->count && may_turn_down; i++) {
        wfx_writer *self = outputs->writers[i];
        self->may_restart = can_repeat;
        if (!self->setup.stream)
            self->rule = WFX_OVERS_TURN_DOWN;
    }
}

bool wfx_outputs_restart(const wfx_outputs *outputs)
{
    bool wanted = false;
    for (size_t i = 0; i < outputs->count; i++)
        wanted = wanted || outputs->writers[i]->wants_restart;
    for (size_t i = 0; i < outputs->count && wanted; i++) {
        wfx_writer *self = outputs->writers[i];
        wfx_writer_discard_encoded(self);
        self->may_restart = self->wants_restart = false;
        self->totals.frames = 0;
        self->totals.peak = 0;
    }
    return wanted;
}

wfx_status wfx_outputs_write(const wfx_outputs *outputs, wfx_bus from, size_t frames,
                             wfx_error *err)
{
    wfx_status status = WFX_OK;
    for (size_t i = 0, first = 0; i < outputs->count && status == WFX_OK; i++) {
        const uint32_t channels = outputs->writers[i]->setup.channels;
        status = wfx_writer_write(outputs->writers[i], wfx_bus_slice(from, first, channels), frames,
                                  err);
        first += channels;
    }
    return status;
}

/* Writes the whole file from the copy, at the gain in the totals. */
static wfx_status encode_copy(wfx_writer *self, wfx_error *err)
{
    const size_t most = wfx_chunk_frames(self->setup.channels);
    wfx_writer_discard_encoded(self);
    self->setup.altered = self->setup.altered || self->totals.gain < 1;
    wfx_status status = wfx_encoder_open(&self->setup, self->sink, &self->encoder, err);
    self->totals.clipped = 0;
    for (uint64_t done = 0; done < self->totals.frames && status == WFX_OK; done += most) {
        wfx_samples chunk = {.f64 = self->samples};
        status = wfx_sound_copy_read(&self->copy, done, most, self->totals.gain, &chunk, err);
        self->totals.clipped += self->totals.floating ? wfx_pcm()->measure(chunk).overs : 0;
        if (status == WFX_OK)
            status = wfx_writer_encode(self, chunk, err);
    }
    return status == WFX_OK ? wfx_encoder_finish(self->encoder, err) : status;
}

static wfx_status measure_decoded(const wfx_writer *self, double *peak, wfx_error *err)
{
    const size_t most = wfx_chunk_frames(self->setup.channels);
    const wfx_bus bus = {WFX_DOMAIN_F32, self->setup.channels, .stride = most,
                         .f32 = self->samples};
    const wfx_samples all = {WFX_DOMAIN_F32, most * bus.channels, {self->samples}};
    memset(all.f32, 0, all.count * sizeof(float));
    wfx_decoder *decoder;
    wfx_status status =
        wfx_decoder_open_named(wfx_sink_path(self->sink), self->setup.name, false, &decoder, err);
    for (*peak = 0; status == WFX_OK && !decoder->ended;) {
        status = wfx_decoder_read(decoder, bus, most, &(size_t){0}, err);
        *peak = fmax(*peak, wfx_pcm()->measure(all).peak);
    }
    wfx_decoder_close(decoder);
    if (status != WFX_OK)
        wfx_error_set(err,
                      "%s: cannot be read back to check its peak (%.900s); add option 'overs=clip'",
                      self->setup.name, err->message);
    return status;
}

/* Completes the file at this gain, and learns its peak. */
static wfx_status finish_at(wfx_writer *self, double gain, wfx_error *err)
{
    wfx_writer_totals *totals = &self->totals;
    totals->peak *= gain / totals->gain;
    totals->gain = gain;
    const wfx_status status = self->encoder && gain == 1 ? wfx_encoder_finish(self->encoder, err)
                                                         : encode_copy(self, err);
    return status == WFX_OK && self->setup.container->codec
               ? measure_decoded(self, &totals->peak, err)
               : status;
}

static bool would_clip(const wfx_writer *self)
{
    return self->rule == WFX_OVERS_TURN_DOWN && self->totals.peak > self->threshold;
}

static wfx_status finish_turned_down(const wfx_outputs *outputs, wfx_error *err)
{
    wfx_writer *const *writers = outputs->writers;
    double gain = 1;
    for (size_t i = 0; i < outputs->count; i++)
        if (would_clip(writers[i]))
            gain = fmin(gain, writers[i]->ceiling / writers[i]->totals.peak);
    for (int tries = 0;; tries++) {
        wfx_status status = WFX_OK;
        double decoded_over = 0;
        for (size_t i = 0; i < outputs->count && status == WFX_OK; i++) {
            if (writers[i]->rule == WFX_OVERS_TURN_DOWN)
                status = finish_at(writers[i], gain, err);
            if (would_clip(writers[i]))
                decoded_over = fmax(decoded_over, writers[i]->totals.peak);
        }
        if (status != WFX_OK || decoded_over == 0 || tries == MAX_LOSSY_TRIES)
            return status;
        gain *= pow(10, -ldexp(first_margin_db, tries) / 20) / decoded_over;
    }
}

wfx_status wfx_outputs_finish(const wfx_outputs *outputs, wfx_writer_totals *totals, wfx_error *err)
{
    wfx_status status = WFX_OK;
    for (size_t i = 0; i < outputs->count && status == WFX_OK; i++)
        status = wfx_writer_complete(outputs->writers[i], err);
    if (status == WFX_OK)
        status = finish_turned_down(outputs, err);
    for (size_t i = 0; i < outputs->count; i++) {
        const wfx_writer *self = outputs->writers[i];
        totals[i] = self->totals;
        /* A full disk must show before any of the files is published. */
        wfx_sink_flush(self->sink);
        if (status == WFX_OK)
            status = wfx_sink_check(self->sink, err);
        if (status == WFX_OK)
            wfx_encoder_report(self->encoder, self->listener);
    }
    return status;
}

wfx_status wfx_writer_finish(wfx_writer *writer, wfx_writer_totals *totals, wfx_error *err)
{
    return wfx_outputs_finish(&(wfx_outputs){{writer}, 1}, totals, err);
}

wfx_status wfx_writer_commit(wfx_writer *writer, wfx_writer_totals *totals, wfx_error *err)
{
    const wfx_status status = wfx_writer_finish(writer, totals, err);
    return status == WFX_OK ? wfx_writer_publish(writer, err) : status;
}

wfx_status wfx_writer_detach(wfx_writer *writer, wfx_writer_totals *totals, int *fd, wfx_error *err)
{
    const wfx_status status = wfx_writer_finish(writer, totals, err);
    return status == WFX_OK ? wfx_sink_detach(writer->sink, fd, err) : status;
}
