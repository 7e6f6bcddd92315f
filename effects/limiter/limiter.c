/* A look-ahead limiter for true peaks: its parameters and timing. */
#include <math.h>
#include <stdlib.h>

#include <warpfx/counts.h>

#include "effects/limiter/design.h"

enum {
    ATTACK_MICROSECONDS = 1200,
    MIN_ATTACK_FRAMES = 32, /* a steeper one would make peaks of its own */
    /* Half a cycle of 33 Hz: the gain stays constant between the peaks of a bass note. */
    HOLD_MS = 15,
};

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

/* A Hann window in steps of 2^-24, so that a gain of 1 is smoothed to exactly 1. */
static void design_attack(wfx_limiter *self)
{
    const double reach = (self->attack_frames + 1) / 2.0;
    double sum = 0, rounded = 0;
    for (uint32_t i = 0; i < self->attack_frames; i++) {
        sum += (0.5 + 0.5 * cos(M_PI * (i + 1 - reach) / reach)) / reach;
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
    wfx_peak_filters_design(&self->filters, input.rate_hz);
    design_attack(self);

    /* The attack ends a frame before the peak. */
    self->latency_frames = WFX_PEAK_DELAY + attack_frames;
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
    .reduction_db = wfx_limiter_cpu_reduction_db,
};
