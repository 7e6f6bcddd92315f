/* A de-esser: a compressor that detects only the treble, and turns only that down. */
#include <stdlib.h>

#include "effects/deesser/design.h"
#include "effects/eq/series.h"

static const wfx_param params[DEESSER_PARAM_COUNT] = {
    [DEESSER_FREQ] = {"freq", "where the band of the sibilants begins", WFX_PARAM_NUMBER,
                      WFX_UNIT_HZ, .glides = true, .min = 1000, .max = 16000, .fallback = "4.5kHz"},
    [DEESSER_THRESHOLD] = {"threshold", "the band's peak level above which it turns down",
                           WFX_GLIDING_DB, .min = -80, .max = 0, .fallback = "-30dB"},
    [DEESSER_RATIO] = {"ratio", "dB in for each dB out, above the threshold", WFX_PARAM_NUMBER,
                       .glides = true, .min = 1, .max = 100, .fallback = "4"},
    [DEESSER_RANGE] = {"range", "the most that it turns down", WFX_GLIDING_DB, .max = 40,
                       .fallback = "10dB"},
    [DEESSER_ATTACK] = {"attack", "time constant of turning down", WFX_GLIDING_MS, .min = 0.01,
                        .max = 100, .fallback = "1ms"},
    [DEESSER_RELEASE] = {"release", "time constant of the recovery", WFX_GLIDING_MS, .min = 1,
                         .max = 1000, .fallback = "30ms"},
    [DEESSER_LISTEN] = {"listen", "gives only what it takes away", WFX_PARAM_SWITCH,
                        .fallback = "off"},
};

/* The band begins at no more than this fraction of the sample rate. */
#define MAX_FREQ_PER_RATE 0.45

/* The frequency becomes the gain of the filter's integrators, the ratio becomes dB of reduction per
 * dB over the threshold, and a time constant becomes a smoothing coefficient. */
static double setting(size_t param, double number, uint32_t rate_hz)
{
    if (param == DEESSER_FREQ)
        return tan(M_PI * fmin(number / rate_hz, MAX_FREQ_PER_RATE));
    if (param == DEESSER_ATTACK || param == DEESSER_RELEASE)
        return wfx_share_per_frame(number, rate_hz);
    return param == DEESSER_RATIO ? 1 - 1 / number : number;
}

/* While it turns down, the shelf rings like a Butterworth high-pass, which has the same poles. */
static uint64_t tail_frames(const wfx_opening *opening)
{
    const uint32_t rate_hz = opening->input.rate_hz;
    const double hz = fmin(opening->values[DEESSER_FREQ].number, MAX_FREQ_PER_RATE * rate_hz);
    const wfx_series high_pass = {{WFX_BAND_HIGHPASS, hz, .q = M_SQRT1_2}, .order = 2};
    return (uint64_t)wfx_series_ring_frames(&high_pass, rate_hz);
}

static wfx_status check_glide(const void *effect, const wfx_opening *opening,
                              wfx_glide_check *check, wfx_error *err)
{
    (void)effect, (void)err;
    check->tail_frames = tail_frames(opening);
    return WFX_OK;
}

static wfx_status open_deesser(const wfx_opening *opening, void **effect, wfx_shape *shape,
                               wfx_error *err)
{
    wfx_deesser *self = *effect = malloc(sizeof *self);
    if (!self)
        return wfx_out_of_memory(err);
    *self = (wfx_deesser){wfx_dynamics_settings_of(opening, setting),
                          .listens = opening->values[DEESSER_LISTEN].number != 0};
    shape->tail_frames = tail_frames(opening);
    return WFX_OK;
}

static double reduction_db(const void *state)
{
    return ((const wfx_deesser *)state)->reduction_db;
}

const wfx_descriptor wfx_effect_deesser = {
    .name = "deesser",
    .summary = "Turns harsh sibilants down, and leaves the rest of a voice untouched",
    .params = params,
    .param_count = DEESSER_PARAM_COUNT,
    .open = open_deesser,
    .close = free,
    .check_glide = check_glide,
    .reference = &wfx_deesser_reference,
    .cpu = &wfx_deesser_cpu,
    .reduction_db = reduction_db,
};
