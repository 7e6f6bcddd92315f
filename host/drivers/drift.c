/* The ring's fill level jumps by whole blocks, so the delay is measured from times instead. Each
 * callback gives an origin: its time, less the duration of all the input that has been written, or
 * read. The delay is the reader's origin less the writer's. A callback can be late but never early,
 * so the earliest origins of an interval are nearly free of jitter and of bursts. */
#include "host/drivers/drift.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include <warpfx/counts.h>

#include "host/base/audio_ring.h"
#include "host/base/memory.h"
#include "host/drivers/drift_loop.h"
#include "kernels/cpu/resampling_filter.h"
#include "kernels/cpu/simd.h"

enum {
    /* The kernel's ratio is rounded to ticks. Over this many frames that errs by under -110 dB. */
    CHUNK_FRAMES = 128,
    /* An error that is out of tolerance for this long is a card's dropout, and not jitter. */
    MOST_STRAY_INTERVALS = 4,
};

#define LEAST_INTERVAL_SECONDS 0.05
#define LEAST_TOLERANCE_SECONDS 0.002
#define MARGIN_SECONDS 0.001     /* for the loop's own error */
#define FIXED_MARGIN_SECONDS 0.1 /* which clocks 250 ppm apart use up in 400 s */
#define FADE_SECONDS 0.005

typedef struct interval {
    double write_origin, read_origin; /* the earliest, in seconds */
    uint64_t frames;
} interval;

static const interval empty_interval = {INFINITY, INFINITY, 0};

struct wfx_drift {
    wfx_drift_setup setup;
    double target_seconds, tolerance_seconds;

    wfx_audio_ring ring;
    _Atomic double write_origin; /* the latest; infinite once the reader has taken it */

    /* The members below belong to the reader's thread. */
    interval measured;
    unsigned stray_intervals;
    wfx_drift_loop loop;
    double speed; /* glides to the loop's */
    bool locked;

    wfx_polyphase filter;
    const wfx_polyphase_kernels *kernels;
    wfx_bus window; /* the frames last taken from the ring, in one piece */
    size_t window_frames;
    double position; /* in the window: the next output's oldest input, plus its phase */

    float level;
    float last_samples[]; /* of each channel, to fade out from */
};

static double buffer_seconds(wfx_drift_card card)
{
    return (double)card.buffer_frames / card.rate_hz;
}

wfx_status wfx_drift_create(const wfx_drift_setup *setup, wfx_drift **out, wfx_error *err)
{
    *out = NULL;
    wfx_drift *drift = calloc(1, sizeof *drift + setup->channels * sizeof(float));
    if (!drift)
        return wfx_out_of_memory(err);
    const wfx_drift_card capture = setup->capture, playback = setup->playback;
    drift->setup = *setup;
    /* So the ring runs dry only for a callback so late that its card has overrun anyway. */
    drift->target_seconds =
        buffer_seconds(capture) + (setup->fixed_ratio ? FIXED_MARGIN_SECONDS : MARGIN_SECONDS);
    drift->tolerance_seconds = fmax(buffer_seconds(playback) / 2, LEAST_TOLERANCE_SECONDS);
    drift->write_origin = INFINITY;
    drift->measured = empty_interval;
    /* An interval has four periods or more of each card, so one of them is likely on time. */
    drift->loop = wfx_drift_loop_start(
        fmax(2 * fmax(buffer_seconds(capture), buffer_seconds(playback)), LEAST_INTERVAL_SECONDS));
    drift->speed = drift->loop.speed;
    drift->kernels = WFX_SIMD_PICK(wfx_polyphase);

    if (wfx_resampling_filter_design_variable(capture.rate_hz, playback.rate_hz, &drift->filter)) {
        const size_t most_step = capture.rate_hz / playback.rate_hz + 1;
        drift->window = wfx_memory_bus(WFX_DOMAIN_F32, setup->channels,
                                       drift->filter.taps + 2 * most_step * CHUNK_FRAMES);
    }
    const wfx_stream stream = {.rate_hz = capture.rate_hz, .channels = setup->channels};
    const wfx_status status =
        drift->window.f32 ? wfx_audio_ring_init(&drift->ring, stream, err) : wfx_out_of_memory(err);
    if (status == WFX_OK)
        *out = drift;
    else
        wfx_drift_destroy(drift);
    return status;
}

double wfx_drift_delay_seconds(const wfx_drift *drift)
{
    const wfx_drift_setup *setup = &drift->setup;
    const uint32_t lower_hz = (uint32_t)wfx_min(setup->capture.rate_hz, setup->playback.rate_hz);
    const double filter_seconds = 0.5 * wfx_resampling_filter_frames(lower_hz) / lower_hz;
    return drift->target_seconds + filter_seconds;
}

void wfx_drift_write(wfx_drift *drift, const float *const *in, uint32_t frames, double now_seconds)
{
    for (size_t done = 0; done < frames;) {
        const wfx_ring_region room = wfx_audio_ring_writable(&drift->ring, frames - done);
        if (!room.frames)
            break; /* the reader has stalled, and will skip what is here */
        for (uint32_t channel = 0; channel < room.bus.channels; channel++)
            memcpy(wfx_bus_f32(room.bus, channel), in[channel] + done, room.frames * sizeof(float));
        wfx_audio_ring_put(&drift->ring, room.frames);
        done += room.frames;
    }
    drift->write_origin =
        now_seconds - (double)drift->ring.put_frames / drift->setup.capture.rate_hz;
}

static double interval_frames(const wfx_drift *drift)
{
    return drift->loop.interval_seconds * drift->setup.playback.rate_hz;
}

/* Input frames for each output frame. */
static double step_frames(const wfx_drift *drift)
{
    return drift->speed * drift->setup.capture.rate_hz / drift->setup.playback.rate_hz;
}

static bool fill_window(wfx_drift *drift, size_t frames)
{
    while (drift->window_frames < frames) {
        const wfx_ring_region held =
            wfx_audio_ring_readable(&drift->ring, frames - drift->window_frames);
        if (!held.frames)
            return false;
        for (uint32_t channel = 0; channel < held.bus.channels; channel++)
            memcpy(wfx_bus_f32(drift->window, channel) + drift->window_frames,
                   wfx_bus_f32(held.bus, channel), held.frames * sizeof(float));
        wfx_audio_ring_take(&drift->ring, held.frames);
        drift->window_frames += held.frames;
    }
    return true;
}

/* False, with nothing written, if the ring has run dry. */
static bool resample(wfx_drift *drift, float *const *out, size_t first, size_t frames)
{
    wfx_polyphase *filter = &drift->filter;
    const double step = step_frames(drift);
    filter->out_ticks = (uint32_t)lround(step * filter->in_ticks);
    const uint32_t phase = (uint32_t)(drift->position * filter->in_ticks);
    const size_t last = (phase + (uint64_t)(frames - 1) * filter->out_ticks) / filter->in_ticks;
    if (!fill_window(drift, last + filter->taps))
        return false;

    drift->position += step * (double)frames;
    const size_t used = (size_t)drift->position;
    drift->position -= (double)used;
    drift->window_frames -= used;
    for (uint32_t channel = 0; channel < drift->setup.channels; channel++) {
        float *window = wfx_bus_f32(drift->window, channel);
        drift->kernels->run(filter, out[channel] + first, window, phase, frames);
        memmove(window, window + used, drift->window_frames * sizeof(float));
        drift->last_samples[channel] = out[channel][first + frames - 1];
    }
    return true;
}

/* Repeats the last samples. The position moves on, so that the delay can still be measured. */
static void hold(wfx_drift *drift, float *const *out, size_t first, size_t frames)
{
    for (uint32_t channel = 0; channel < drift->setup.channels; channel++)
        for (size_t i = 0; i < frames; i++)
            out[channel][first + i] = drift->last_samples[channel];
    drift->position += step_frames(drift) * (double)frames;
}

static void fade(wfx_drift *drift, float *const *out, size_t first, size_t frames)
{
    if (drift->locked && drift->level == 1)
        return;
    const float slope =
        (float)((drift->locked ? 1 : -1) / (FADE_SECONDS * drift->setup.playback.rate_hz));
    for (size_t i = first; i < first + frames; i++) {
        drift->level = fmaxf(0, fminf(drift->level + slope, 1));
        for (uint32_t channel = 0; channel < drift->setup.channels; channel++)
            out[channel][i] *= drift->level;
    }
}

static void unlock(wfx_drift *drift)
{
    drift->locked = false;
    drift->position -= (double)drift->window_frames;
    drift->window_frames = 0;
    drift->measured = empty_interval;
    drift->write_origin = INFINITY; /* it may be from before a stall */
    drift->stray_intervals = 0;
    wfx_drift_loop_restart(&drift->loop);
}

/* Jumps to the target delay, and locks if the ring has the frames there. */
static void seek(wfx_drift *drift, double error_seconds)
{
    drift->position += error_seconds * drift->setup.capture.rate_hz;
    if (drift->position < 0)
        return;
    const uint64_t held = wfx_audio_ring_frames(&drift->ring);
    const uint64_t skipped = wfx_min((uint64_t)drift->position, held);
    wfx_audio_ring_take(&drift->ring, skipped);
    drift->position -= (double)skipped;
    drift->locked = skipped < held;
}

static void steer(wfx_drift *drift, double error_seconds)
{
    const double most = drift->tolerance_seconds;
    drift->stray_intervals = fabs(error_seconds) > most ? drift->stray_intervals + 1 : 0;
    wfx_drift_loop_update(&drift->loop, fmax(-most, fmin(error_seconds, most)));
    if (drift->stray_intervals == MOST_STRAY_INTERVALS)
        unlock(drift);
}

/* Notes a callback that has been served. At the end of an interval, acts on the delay's error. */
static void measure(wfx_drift *drift, uint32_t frames, double now_seconds)
{
    interval *measured = &drift->measured;
    const double write_origin = atomic_exchange(&drift->write_origin, INFINITY);
    measured->write_origin = fmin(measured->write_origin, write_origin);
    if (isinf(measured->write_origin))
        return; /* an interval begins with a call of the writer */

    const double read_frames = (double)(drift->ring.taken_frames - drift->window_frames) +
                               drift->position + (double)(drift->filter.taps - 1);
    measured->read_origin =
        fmin(measured->read_origin, now_seconds - read_frames / drift->setup.capture.rate_hz);
    measured->frames += frames;
    if ((double)measured->frames < interval_frames(drift))
        return;

    const double error_seconds =
        measured->read_origin - measured->write_origin - drift->target_seconds;
    *measured = empty_interval;
    if (!drift->locked)
        seek(drift, error_seconds);
    else if (!drift->setup.fixed_ratio)
        steer(drift, error_seconds);
}

bool wfx_drift_read(wfx_drift *drift, float *const *out, uint32_t frames, double now_seconds)
{
    for (size_t first = 0; first < frames; first += CHUNK_FRAMES) {
        const size_t count = wfx_min(frames - first, CHUNK_FRAMES);
        drift->speed += (drift->loop.speed - drift->speed) * (double)count / interval_frames(drift);
        if (drift->locked && !resample(drift, out, first, count))
            unlock(drift);
        if (!drift->locked)
            hold(drift, out, first, count);
        fade(drift, out, first, count);
    }
    measure(drift, frames, now_seconds);
    return drift->locked;
}

void wfx_drift_destroy(wfx_drift *drift)
{
    if (!drift)
        return;
    wfx_audio_ring_release(&drift->ring);
    wfx_memory_release(drift->window.f32);
    free(drift->filter.rows);
    free(drift);
}
