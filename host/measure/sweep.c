#include "host/measure/sweep.h"

#include <math.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include <warpfx/counts.h>
#include <warpfx/limits.h>

#include "host/analysis/sums.h"
#include "host/base/memory.h"
#include "host/io/clip.h"

enum { CHIRPS = 3, CHIRP_STEP_DB = 12, SWEEP_LOW_HZ = 10, CHIRP_LOW_HZ = 40 };

static const double lead_seconds = 0.5, chirp_seconds = 0.4;
/* After the last mark, for the round trip's delay. */
static const double trail_seconds = 1;
/* Between the marks of neighbouring outputs, so that they cannot cancel at an input. */
static const double stagger_seconds = 0.0013;
/* A pause is at least this long, and this far under the peak. */
static const double least_pause_seconds = 0.15, silent_share = 1e-3;

/* An exponential sweep up to half the rate. It begins at a zero crossing with no fade, which gives
 * it energy right down to 0 Hz: a band that it lacked would ring before the response. */
static void write_sweep(double *to, size_t frames, double low_hz, uint32_t rate_hz, double peak)
{
    const double frames_per_neper = (double)frames / log(rate_hz / 2.0 / low_hz);
    const double fade_frames = rate_hz / 2000.0;
    for (size_t i = 0; i < frames; i++) {
        const double cycles =
            low_hz / rate_hz * frames_per_neper * expm1((double)i / frames_per_neper);
        const double fade = sin(M_PI / 2 * fmin(1, (double)(frames - i) / fade_frames));
        to[i] = peak * fade * fade * sin(2 * M_PI * cycles);
    }
}

static void write_mark(double *to, size_t chirp_frames, uint32_t rate_hz, double peak)
{
    for (size_t i = 0; i < CHIRPS; i++)
        write_sweep(to + i * chirp_frames, chirp_frames, CHIRP_LOW_HZ, rate_hz,
                    peak * pow(10, -CHIRP_STEP_DB * (double)(CHIRPS - 1 - i) / 20));
}

static size_t frames_of(double seconds, uint32_t rate_hz)
{
    return (size_t)llround(seconds * rate_hz);
}

static uint32_t channel_of(const wfx_sweep_design *design, uint32_t output)
{
    return design->channels ? design->channels[output] : output;
}

wfx_status wfx_sweep_generate(const wfx_sweep_design *design, wfx_clip *out, wfx_error *err)
{
    const uint32_t rate_hz = design->rate_hz, outputs = design->outputs;
    const size_t lead = frames_of(lead_seconds, rate_hz), chirp = frames_of(chirp_seconds, rate_hz);
    const size_t sweep = frames_of(design->seconds, rate_hz);
    const size_t pause = frames_of(design->pause_seconds, rate_hz);
    const size_t stagger = frames_of(stagger_seconds, rate_hz);
    const size_t mark = CHIRPS * chirp + (outputs - 1) * stagger;
    const size_t first_sweep = lead + mark + pause;
    const size_t last_mark = first_sweep + outputs * (sweep + pause);
    const size_t frames = last_mark + mark + frames_of(trail_seconds, rate_hz);
    *out = (wfx_clip){.frames = frames, .rate_hz = rate_hz};
    if (outputs > WFX_MAX_SWEEP_OUTPUTS)
        return wfx_fail(err, WFX_ERR_ARGUMENT,
                        "%u outputs are over the limit of %d; measure them in groups", outputs,
                        WFX_MAX_SWEEP_OUTPUTS);
    if (frames > WFX_MAX_IR_FRAMES)
        return wfx_fail(err, WFX_ERR_ARGUMENT,
                        "the measurement would last %.0f s, and the limit is %.0f s at this rate; "
                        "shorten option 'duration' or option 'pause', or measure fewer outputs",
                        (double)frames / rate_hz, floor((double)WFX_MAX_IR_FRAMES / rate_hz));
    uint32_t channels = 0;
    for (uint32_t output = 0; output < outputs; output++)
        channels = (uint32_t)wfx_max(channels, channel_of(design, output) + 1);
    out->bus = wfx_memory_bus(WFX_DOMAIN_F64, channels, frames);
    out->memory = out->bus.f64;
    if (!out->memory)
        return wfx_out_of_memory(err);

    const double peak = pow(10, design->level_db / 20);
    for (uint32_t output = 0; output < outputs; output++) {
        double *channel = wfx_bus_f64(out->bus, channel_of(design, output));
        write_mark(channel + lead + output * stagger, chirp, rate_hz, peak / outputs);
        write_sweep(channel + first_sweep + output * (sweep + pause), sweep, SWEEP_LOW_HZ, rate_hz,
                    peak);
        write_mark(channel + last_mark + output * stagger, chirp, rate_hz, peak / outputs);
    }
    return WFX_OK;
}

enum { MARKED_BURSTS = 3 };

/* Counts the stretches of sound between pauses, and keeps the first few. Each is widened, to take
 * in what is too quiet to count at its ends. */
static size_t find_bursts(const wfx_clip *sound, uint32_t channel, wfx_span bursts[MARKED_BURSTS])
{
    const double *samples = wfx_bus_f64(sound->bus, channel);
    const double least = silent_share * fabs(samples[wfx_peak_frame(samples, sound->frames)]);
    const size_t pause = frames_of(least_pause_seconds, sound->rate_hz), margin = pause / 16;
    size_t count = 0;
    for (size_t i = 0, last = 0; i < sound->frames && count <= MARKED_BURSTS; i++) {
        if (fabs(samples[i]) <= least)
            continue;
        if ((count == 0 || i - last > pause) && count++ < MARKED_BURSTS)
            bursts[count - 1].first = i - wfx_min(i, margin);
        if (count <= MARKED_BURSTS)
            bursts[count - 1].frames =
                wfx_min(i + margin + 1, sound->frames) - bursts[count - 1].first;
        last = i;
    }
    return count;
}

static size_t end_of(wfx_span span)
{
    return span.first + span.frames;
}

static size_t count_zero_crossings(const double *samples, size_t frames)
{
    size_t count = 0;
    for (size_t i = 1; i < frames; i++)
        count += (samples[i] > 0) != (samples[i - 1] > 0);
    return count;
}

/* Whether the pitch goes up from each eighth to the next. In a recording, noise spoils that. */
static bool rises(const wfx_clip *sound, uint32_t channel, wfx_span span)
{
    enum { PARTS = 8 };
    const double *samples = wfx_bus_f64(sound->bus, channel) + span.first;
    const size_t part = span.frames / PARTS;
    size_t before = 0;
    for (size_t i = 0; i < PARTS; i++) {
        const size_t crossings = count_zero_crossings(samples + i * part, part);
        /* The first holds the margin, which may be dither. */
        if (i > 1 && 10 * crossings <= 11 * before)
            return false;
        before = crossings;
    }
    return true;
}

static int by_time(const void *a, const void *b)
{
    const struct wfx_swept_output *one = a, *other = b;
    return (one->span.first > other->span.first) - (one->span.first < other->span.first);
}

/* A mono sweep is often saved as stereo. */
static bool repeats_an_output(const wfx_sweep *self, uint32_t channel)
{
    const wfx_bus bus = self->sound.bus;
    for (uint32_t i = 0; i < self->outputs; i++)
        if (!memcmp(wfx_bus_f64(bus, self->sweeps[i].channel), wfx_bus_f64(bus, channel),
                    self->sound.frames * sizeof(double)))
            return true;
    return false;
}

static bool add_channel(wfx_sweep *self, uint32_t channel)
{
    wfx_span bursts[MARKED_BURSTS];
    const size_t count = find_bursts(&self->sound, channel, bursts);
    if (count == 0 || repeats_an_output(self, channel))
        return true;
    const bool marked = count == MARKED_BURSTS;
    if (self->outputs == WFX_MAX_SWEEP_OUTPUTS || (!marked && count != 1) ||
        (self->outputs && !(marked && self->marks[0].frames)) ||
        !rises(&self->sound, channel, bursts[marked]))
        return false;
    if (marked) {
        wfx_span *marks = self->marks;
        const size_t end = wfx_max(end_of(marks[0]), end_of(bursts[0]));
        if (!self->outputs || bursts[0].first < marks[0].first) {
            marks[0].first = bursts[0].first;
            marks[1].first = bursts[2].first;
        }
        marks[0].frames = marks[1].frames = end - marks[0].first;
    }
    self->sweeps[self->outputs++] = (struct wfx_swept_output){channel, bursts[marked]};
    return true;
}

static bool find_parts(wfx_sweep *self)
{
    for (uint32_t channel = 0; channel < self->sound.bus.channels; channel++)
        if (!add_channel(self, channel))
            return false;
    qsort(self->sweeps, self->outputs, sizeof *self->sweeps, by_time);
    for (uint32_t i = 0; self->marks[0].frames && i < self->outputs; i++) {
        const size_t end = end_of(self->sweeps[i].span);
        const wfx_span next = i + 1 < self->outputs ? self->sweeps[i + 1].span : self->marks[1];
        if (next.first <= end)
            return false;
        self->pause_frames = wfx_min(self->pause_frames, next.first - end);
    }
    return self->outputs;
}

wfx_status wfx_sweep_read(const char *path, wfx_listener listener, wfx_sweep *out, wfx_error *err)
{
    *out = (wfx_sweep){.pause_frames = SIZE_MAX};
    const wfx_status status =
        wfx_clip_read(NULL, path, listener, &out->sound, &(wfx_layout){0}, err);
    if (status != WFX_OK || find_parts(out))
        return status;
    return wfx_fail(err, WFX_ERR_CONTENT,
                    "%s: is neither a file of option 'write-sweep' nor just one rising sweep; give "
                    "option 'sweep' the file that was played",
                    path);
}

void wfx_sweep_release(wfx_sweep *sweep)
{
    wfx_memory_release(sweep->sound.memory);
}
