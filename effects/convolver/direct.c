/* The head of a live convolution, which answers every frame at once. */
#include <stdlib.h>
#include <string.h>

#include "effects/convolver/partition.h"
#include "kernels/cpu/fir.h"
#include "kernels/cpu/simd.h"

typedef struct convolver {
    const wfx_filter *filter;
    const wfx_fir_kernels *fir;
    size_t line_frames;
    float *taps;  /* by response */
    float *lines; /* by input: as many past frames as there are taps, then the call's */
    float memory[];
} convolver;

static void plan(const void *effect, const wfx_request *request, wfx_stage *stage)
{
    (void)request;
    const wfx_filter *filter = effect;
    stage->partitions = (uint32_t)filter->frames;
    stage->flops_per_frame = 2.0 * filter->route_count * (double)filter->frames;
    stage->fixed_bytes = (filter->response_count + filter->inputs) * filter->frames * sizeof(float);
    stage->bytes_per_frame = filter->inputs * sizeof(float);
}

static wfx_status start(const void *effect, const wfx_setup *setup, void **state, wfx_error *err)
{
    const wfx_filter *filter = effect;
    const size_t tap_count = filter->response_count * filter->frames;
    const size_t line_frames = filter->frames + setup->max_frames;
    convolver *self = *state =
        calloc(1, sizeof *self + (tap_count + filter->inputs * line_frames) * sizeof(float));
    if (!self)
        return wfx_out_of_memory(err);

    *self = (convolver){filter, WFX_SIMD_PICK(wfx_fir), line_frames, self->memory,
                        self->memory + tap_count};
    for (size_t i = 0; i < filter->response_count; i++)
        wfx_partition_taps(&filter->responses[i], 0, filter->frames, 1,
                           self->taps + i * filter->frames);
    return WFX_OK;
}

static wfx_status process(void *state, wfx_bus in, wfx_bus out, uint32_t frames, wfx_error *err)
{
    (void)err;
    const convolver *self = state;
    const wfx_filter *filter = self->filter;
    const size_t past = filter->frames;

    for (size_t input = 0; input < filter->inputs; input++)
        memcpy(self->lines + input * self->line_frames + past, wfx_bus_f32(in, input),
               frames * sizeof(float));
    for (size_t output = 0; output < filter->outputs; output++)
        memset(wfx_bus_f32(out, output), 0, frames * sizeof(float));

    for (size_t i = 0; i < filter->route_count; i++) {
        const wfx_route route = filter->routes[i];
        self->fir->add(wfx_bus_f32(out, route.output),
                       self->lines + route.input * self->line_frames + past,
                       self->taps + route.response * filter->frames, filter->frames, frames);
    }
    for (size_t input = 0; input < filter->inputs; input++) {
        float *line = self->lines + input * self->line_frames;
        memmove(line, line + frames, past * sizeof(float));
    }
    return WFX_OK;
}

static wfx_status reset(void *state, wfx_error *err)
{
    (void)err;
    const convolver *self = state;
    for (size_t input = 0; input < self->filter->inputs; input++)
        memset(self->lines + input * self->line_frames, 0, self->filter->frames * sizeof(float));
    return WFX_OK;
}

const wfx_path wfx_convolver_direct = {plan, start, process, free, .reset = reset};
