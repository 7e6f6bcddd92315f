#include "effects/noise/noise.h"

#include <math.h>
#include <stdlib.h>

#include <warpfx/limits.h>

enum { PARAM_LENGTH, PARAM_MATRIX, PARAM_COUNT };
enum { MAX_MATRIX_CHANNELS = 2048 };

static const wfx_param params[PARAM_COUNT] = {
    [PARAM_LENGTH] = {"length", "of each response", WFX_PARAM_NUMBER, WFX_UNIT_SECONDS,
                      .max = 86400},
    [PARAM_MATRIX] = {"matrix", "a response from every input to every output", WFX_PARAM_SWITCH,
                      .fallback = "off"},
};

/* Each response is a window on one noise, a frame after the last: all differ, so the convolver can
 * share nothing, yet their taps take the memory of one. */
wfx_status wfx_noise_init(wfx_noise *self, uint32_t channels, bool matrix, size_t frames,
                          wfx_error *err)
{
    const uint32_t fan_in = matrix ? channels : 1;
    const uint32_t count = channels * fan_in;
    wfx_filter *filter = &self->filter;
    *filter = (wfx_filter){.inputs = channels,
                           .outputs = channels,
                           .responses = calloc(count, sizeof *filter->responses),
                           .response_count = count,
                           .routes = calloc(count, sizeof *filter->routes),
                           .route_count = count,
                           .frames = frames};
    self->taps = calloc(frames + count, sizeof *self->taps);
    if (!filter->responses || !filter->routes || !self->taps)
        return wfx_out_of_memory(err);

    uint64_t seed = 1;
    for (size_t i = 0; i < frames + count; i++)
        self->taps[i] = wfx_noise_next(&seed);
    /* The taps' mean square is a third. */
    const double gain = sqrt(3 / ((double)frames * fan_in));
    for (uint32_t i = 0; i < count; i++) {
        filter->responses[i] = (wfx_response){self->taps + i, frames, .gain = gain};
        filter->routes[i] = (wfx_route){.input = i % channels, .output = i / fan_in, .response = i};
    }
    return WFX_OK;
}

void wfx_noise_release(wfx_noise *self)
{
    free(self->filter.responses);
    free(self->filter.routes);
    free(self->taps);
}

static wfx_status open_noise(const wfx_opening *opening, void **effect, wfx_shape *shape,
                             wfx_error *err)
{
    const wfx_value *values = opening->values;
    const wfx_stream input = opening->input;
    const double frames = fmax(round(values[PARAM_LENGTH].number * input.rate_hz), 1);
    const bool matrix = values[PARAM_MATRIX].number != 0;
    if (frames > WFX_MAX_IR_FRAMES)
        return wfx_fail(
            err, WFX_ERR_CONTENT,
            "a response holds at most %d frames, which is %u s at this rate; shorten it",
            WFX_MAX_IR_FRAMES, WFX_MAX_IR_FRAMES / input.rate_hz);
    if (matrix && input.channels > MAX_MATRIX_CHANNELS)
        return wfx_fail(err, WFX_ERR_CONTENT, "a matrix has at most %d channels; use fewer",
                        MAX_MATRIX_CHANNELS);

    wfx_noise *self = *effect = calloc(1, sizeof *self);
    if (!self)
        return wfx_out_of_memory(err);
    shape->tail_frames = (uint64_t)frames - 1;
    return wfx_noise_init(self, input.channels, matrix, (size_t)frames, err);
}

static void close_noise(void *effect)
{
    wfx_noise_release(effect);
    free(effect);
}

const wfx_descriptor wfx_effect_noise = {
    .name = "noise",
    .summary = "Convolves with generated noise",
    .params = params,
    .param_count = PARAM_COUNT,
    .open = open_noise,
    .close = close_noise,
    .reference = &wfx_convolver_reference,
    .cpu = &wfx_convolver_cpu,
    .gpu = &wfx_convolver_gpu,
    .largest_buffer = wfx_convolver_largest_buffer,
    .self_tests = {&wfx_convolver_self_test},
    .split = wfx_convolver_split,
};
