/* A look-ahead limiter for true peaks: its parameters, interpolators and timing. */
#include <math.h>
#include <stdlib.h>

#include <warpfx/counts.h>

#include "effects/limiter/design.h"

enum {
    ATTACK_MICROSECONDS = 1200,
    MIN_ATTACK_FRAMES = 32, /* a steeper one would make peaks of its own */
    /* Half a cycle of 33 Hz: the gain stays put between the peaks of a bass note. */
    HOLD_MS = 15,
    /* A BS.1770 meter's filter, at the oversampled rate. */
    METER_TAPS = 48,
    /* At 0.45 of the rate, a crest that falls between two points is 0.14 dB above them. */
    POINTS_PER_FRAME = 8,
};

/* Of Kaiser windows. Up to 0.45 of the rate, points are right to 0.04 dB, and the margin is 50 dB
 * below the sound. */
#define INTERPOLATOR_BETA 4.7
#define MARGIN_BETA 6.8

static const wfx_param params[LIMITER_PARAM_COUNT] = {
    [LIMITER_CEILING] = {.name = "ceiling",
                         .help = "the highest true peak that comes out",
                         .type = WFX_PARAM_NUMBER,
                         .unit = WFX_UNIT_DB,
                         .glides = true,
                         .min = -60,
                         .max = 0,
                         .fallback = "-1dB"},
    [LIMITER_RELEASE] = {.name = "release",
                         .help = "time constant of the recovery after a peak",
                         .type = WFX_PARAM_NUMBER,
                         .unit = WFX_UNIT_MS,
                         .glides = true,
                         .min = 1,
                         .max = 5000,
                         .fallback = "100ms"},
};

static double hann(double position, double reach)
{
    return fabs(position) < reach ? 0.5 + 0.5 * cos(M_PI * position / reach) : 0;
}

/* Not scaled to a height of 1. */
static double kaiser(double position, double reach, double beta)
{
    const double square = beta * beta / 4 * (1 - pow(position / reach, 2));
    double sum = 0, term = square > 0;
    for (int k = 1; term > 1e-12; k++) {
        sum += term;
        term *= square / (k * k);
    }
    return sum;
}

static double sinc(double position)
{
    return sin(M_PI * position) / (M_PI * position);
}

static void design_long_filters(wfx_limiter *self)
{
    const double reach = LIMITER_LONG_TAPS / 2.0;
    double midpoint_sum = 0, margin_sum = 0;
    for (int tap = 0; tap < LIMITER_LONG_TAPS; tap++) {
        const double distance = tap - reach + 0.5;
        self->midpoint[tap] = kaiser(distance, reach, INTERPOLATOR_BETA) * sinc(distance);
        self->margin[tap] = kaiser(distance, reach, MARGIN_BETA);
        midpoint_sum += self->midpoint[tap];
        margin_sum += self->margin[tap];
    }
    for (int tap = 0; tap < LIMITER_LONG_TAPS; tap++) {
        self->midpoint[tap] /= midpoint_sum;
        self->margin[tap] /= tap % 2 ? -margin_sum : margin_sum;
    }
}

/* `offset` is the point's distance from the frame before it. */
static wfx_limiter_point oversampled_point(double offset)
{
    /* Samples and midpoints take turns, half a frame apart. */
    enum { REACH = LIMITER_MIDPOINT_TAPS, TAPS = 2 * REACH + 1 };
    double taps[TAPS], sum = 0;
    for (int tap = 0; tap < TAPS; tap++) {
        const double distance = tap - (REACH + 1) + 2 * offset;
        taps[tap] = kaiser(distance, REACH, INTERPOLATOR_BETA) * sinc(distance);
        sum += taps[tap];
    }
    wfx_limiter_point point = {REACH + 1, REACH, .margin_share = sin(M_PI * offset)};
    for (int tap = 0; tap < TAPS; tap++)
        (tap % 2 ? point.midpoints : point.samples)[tap / 2] = taps[tap] / sum;
    return point;
}

static wfx_limiter_point meter_point(double offset, uint32_t taps)
{
    wfx_limiter_point point = {.sample_taps = taps};
    const double reach = taps / 2.0;
    for (uint32_t tap = 0; tap < taps; tap++)
        point.samples[tap] = hann(tap - reach + offset, reach) * sinc(tap - reach + offset);
    return point;
}

/* A usual meter reads some sound too high, and deliveries are checked with one. So its points count
 * too: four to a frame, or two from 96 kHz on. */
static void design_points(wfx_limiter *self)
{
    for (uint32_t i = 1; i < POINTS_PER_FRAME; i++)
        if (2 * i != POINTS_PER_FRAME)
            self->points[self->point_count++] = oversampled_point((double)i / POINTS_PER_FRAME);
    const uint32_t points = self->rate_hz < 96000 ? 4 : 2;
    for (uint32_t i = 1; i < points; i++)
        self->points[self->point_count++] = meter_point((double)i / points, METER_TAPS / points);
}

/* A Hann window in steps of 2^-24, so that a gain of 1 is smoothed to exactly 1. */
static void design_attack(wfx_limiter *self)
{
    const double reach = (self->attack_frames + 1) / 2.0;
    double sum = 0, rounded = 0;
    for (uint32_t i = 0; i < self->attack_frames; i++) {
        sum += hann(i + 1 - reach, reach) / reach;
        self->attack[i] = round(sum * 0x1p24) * 0x1p-24 - rounded;
        rounded += self->attack[i];
    }
}

static wfx_status open_limiter(const wfx_opening *opening, void **effect, wfx_shape *shape,
                               wfx_error *err)
{
    const wfx_stream input = opening->input;
    const uint32_t attack_frames =
        (uint32_t)wfx_max(MIN_ATTACK_FRAMES, input.rate_hz * ATTACK_MICROSECONDS / 1000000);
    wfx_limiter *self = *effect = malloc(sizeof *self + attack_frames * sizeof *self->attack);
    if (!self)
        return wfx_out_of_memory(err);

    *self = (wfx_limiter){
        .rate_hz = input.rate_hz, .channels = input.channels, .attack_frames = attack_frames};
    design_long_filters(self);
    design_points(self);
    design_attack(self);

    /* The attack ends a frame before the peak. */
    self->latency_frames = LIMITER_PEAK_DELAY + attack_frames;
    self->hold_frames = self->latency_frames + 1 + input.rate_hz * HOLD_MS / 1000;
    shape->latency_frames = self->latency_frames;

    for (size_t i = 0; i < LIMITER_PARAM_COUNT; i++)
        self->settings[i] = opening->values[i].number;
    return WFX_OK;
}

const wfx_descriptor wfx_effect_limiter = {
    .name = "limiter",
    .summary = "Keeps true peaks under a ceiling, and leaves quieter sound untouched",
    .params = params,
    .param_count = LIMITER_PARAM_COUNT,
    .open = open_limiter,
    .close = free,
    .reference = &wfx_limiter_reference,
    .cpu = &wfx_limiter_cpu,
};
