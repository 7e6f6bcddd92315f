/* A look-ahead limiter for true peaks: its parameters, interpolators and timing. */
#include <math.h>
#include <stdlib.h>

#include <warpfx/counts.h>

#include "effects/limiter/design.h"

enum {
    ATTACK_MICROSECONDS = 1500,
    MIN_ATTACK_FRAMES = 24, /* a steeper one would make peaks of its own */
    /* Half a cycle of 33 Hz: the gain stays put between the peaks of a bass note. */
    HOLD_MS = 15,
    /* A BS.1770 meter's filter, at the oversampled rate. */
    METER_TAPS = 48,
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

double wfx_limiter_setting(size_t param, double number, uint32_t rate_hz)
{
    return param == LIMITER_CEILING ? pow(10, number / 20) : exp(-1000 / (number * rate_hz));
}

static double hann(double position, double reach)
{
    return fabs(position) < reach ? 0.5 + 0.5 * cos(M_PI * position / reach) : 0;
}

/* Near half the rate, a reading depends on the meter's filter, so this one is a usual meter's:
 * four points to a frame, or two from 96 kHz on. */
static void design_filters(wfx_limiter *self)
{
    const uint32_t points = self->rate_hz < 96000 ? 4 : 2;
    self->filter_count = points - 1;
    self->taps = METER_TAPS / points;
    const double reach = self->taps / 2.0;
    for (uint32_t filter = 0; filter < self->filter_count; filter++) {
        for (uint32_t tap = 0; tap < self->taps; tap++) {
            const double distance = tap - reach + (filter + 1.0) / points;
            self->filters[filter][tap] =
                hann(distance, reach) * sin(M_PI * distance) / (M_PI * distance);
        }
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
    design_filters(self);

    /* The attack ends before the first frame that a peak is interpolated from, and the hold after
     * the last. With one gain for all of them, the peak comes down by just that gain. */
    self->latency_frames = attack_frames - 1 + self->taps - 1;
    self->hold_frames = self->latency_frames + 1 + input.rate_hz * HOLD_MS / 1000;
    shape->latency_frames = self->latency_frames;

    for (size_t i = 0; i < LIMITER_PARAM_COUNT; i++)
        self->settings[i] = wfx_limiter_setting(i, opening->values[i].number, input.rate_hz);
    const double reach = (attack_frames + 1) / 2.0;
    for (uint32_t i = 0; i < attack_frames; i++)
        self->attack[i] = hann(i + 1 - reach, reach) / reach;
    return WFX_OK;
}

const wfx_effect wfx_effect_limiter = {
    .name = "limiter",
    .summary = "Keeps true peaks under a ceiling, and leaves quieter sound untouched",
    .params = params,
    .param_count = LIMITER_PARAM_COUNT,
    .open = open_limiter,
    .close = free,
    .paths = {&wfx_limiter_reference, &wfx_limiter_cpu},
};
