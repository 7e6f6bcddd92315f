#include "tests/realtime/onepole.h"

#include <stdlib.h>
#include <string.h>

#include "effects/builtin.h"
#include "host/run/costs.h"

enum { POLE, LOAD, BLOCK, RATE, MOST_CHANNELS = 8, MOST_EFFECTS = 64 };

static const wfx_param params[] = {
    {"pole", "the feedback", .glides = true, .min = -1, .max = 1, .fallback = "0.5"},
    {"load", "in cores", .max = 1000, .fallback = "0"},
    {"block", "in frames", WFX_PARAM_INTEGER, .min = 1, .max = 4096, .fallback = "1"},
    {"rate", "in Hz", WFX_PARAM_INTEGER, .max = 192000, .fallback = "0"},
};

typedef struct onepole {
    wfx_ramp pole;
    double flops_per_frame;
    uint32_t block_frames;
    double last[MOST_CHANNELS];
} onepole;

void (*test_onepole_hook)(void *context);

static wfx_status open_onepole(const wfx_opening *opening, void **effect, wfx_shape *shape,
                               wfx_error *err)
{
    onepole *self = *effect = malloc(sizeof *self);
    if (!self)
        return wfx_out_of_memory(err);
    const wfx_value *values = opening->values;
    const double load_per_flop =
        opening->input.rate_hz * wfx_cpu_seconds(&(wfx_stage){.flops_per_frame = 1});
    *self = (onepole){{.end = values[POLE].number},
                      values[LOAD].number / load_per_flop,
                      .block_frames = (uint32_t)values[BLOCK].number};
    shape->rate_hz = (uint32_t)values[RATE].number;
    shape->tail_frames = 256;
    return WFX_OK;
}

static void plan(const void *effect, const wfx_request *request, wfx_stage *stage)
{
    (void)request;
    const onepole *self = effect;
    stage->flops_per_frame = self->flops_per_frame;
    stage->block_frames = self->block_frames;
}

static wfx_status start(const void *effect, const wfx_setup *setup, void **state, wfx_error *err)
{
    (void)setup;
    onepole *self = *state = malloc(sizeof *self);
    if (!self)
        return wfx_out_of_memory(err);
    *self = *(const onepole *)effect;
    return WFX_OK;
}

/* The mock's buffers are ordinary floats. Outside the reference, the state can overflow. */
static wfx_status process(void *state, wfx_bus in, wfx_bus out, uint32_t frames, wfx_error *err)
{
    (void)err;
    onepole *self = state;
    if (test_onepole_hook)
        test_onepole_hook(NULL);
    for (size_t channel = 0; channel < in.channels; channel++) {
        double *last = &self->last[channel];
        for (uint32_t i = 0; i < frames; i++) {
            const double fed_back = wfx_ramp_at(&self->pole, i) * *last;
            if (in.domain == WFX_DOMAIN_F64)
                *last = wfx_bus_f64(out, channel)[i] = wfx_bus_f64(in, channel)[i] + fed_back;
            else
                *last = wfx_bus_f32(out, channel)[i] =
                    wfx_bus_f32(in, channel)[i] + (float)fed_back;
        }
    }
    wfx_ramp_advance(&self->pole, frames);
    return WFX_OK;
}

static wfx_status reset(void *state, wfx_error *err)
{
    (void)err;
    onepole *self = state;
    memset(self->last, 0, sizeof self->last);
    return WFX_OK;
}

static void glide(void *state, size_t param, const wfx_value *value, uint32_t frames)
{
    (void)param;
    wfx_ramp_aim(&((onepole *)state)->pole, value->number, frames);
}

static const wfx_path path = {plan, start, process, free, reset, .glide = glide};
static const wfx_descriptor descriptor = {"onepole",
                                          "A low-pass filter",
                                          params,
                                          sizeof params / sizeof *params,
                                          .open = open_onepole,
                                          .close = free,
                                          .reference = &path,
                                          .cpu = &path,
                                          .gpu = &path};

const wfx_descriptor *const *test_effects_with_onepole(void)
{
    static const wfx_descriptor *effects[MOST_EFFECTS] = {&descriptor};
    for (size_t i = 0; wfx_builtin_effects[i]; i++)
        effects[i + 1] = wfx_builtin_effects[i];
    return effects;
}
