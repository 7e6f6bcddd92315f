/* A de-esser: a compressor that hears only the treble, and turns only that down. */
#include <stdlib.h>

#include "effects/deesser/design.h"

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

static wfx_status open_deesser(const wfx_opening *opening, void **effect, wfx_shape *shape,
                               wfx_error *err)
{
    (void)shape;
    wfx_deesser *self = *effect = malloc(sizeof *self);
    if (!self)
        return wfx_out_of_memory(err);
    self->stream = opening->input;
    self->listens = opening->values[DEESSER_LISTEN].number != 0;
    for (size_t i = 0; i < DEESSER_GLIDING_COUNT; i++)
        self->settings[i] = wfx_deesser_setting(i, opening->values[i].number, self->stream.rate_hz);
    return WFX_OK;
}

static double reduction_db(const void *state)
{
    return ((const wfx_deesser_control *)state)->reduction_db;
}

const wfx_descriptor wfx_effect_deesser = {
    .name = "deesser",
    .summary = "Turns harsh sibilants down, and leaves the rest of a voice untouched",
    .params = params,
    .param_count = DEESSER_PARAM_COUNT,
    .open = open_deesser,
    .close = free,
    .reference = &wfx_deesser_reference,
    .cpu = &wfx_deesser_cpu,
    .reduction_db = reduction_db,
};
