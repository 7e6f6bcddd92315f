/* A change of level, and the smallest example of an effect with all three paths. */
#include <math.h>
#include <stdlib.h>

#include <warpfx/counts.h>
#include <warpfx/plugin.h>

#include "kernels/cpu/mix.h"
#include "kernels/cpu/simd.h"
#include "kernels/gpu/programs.h"

enum { LEVEL, INVERT };

static const wfx_param params[] = {
    {.name = "level",
     .help = "the change of level",
     .type = WFX_PARAM_NUMBER,
     .unit = WFX_UNIT_DB,
     .glides = true,
     .min = -144,
     .max = 96,
     .fallback = "0dB"},
    {.name = "invert", .help = "reverse the polarity", .type = WFX_PARAM_SWITCH, .fallback = "off"},
};

typedef struct gain {
    wfx_ramp factor;
    double sign;
    const wfx_mix_kernels *kernels;
    wfx_gpu *gpu;
    wfx_gpu_kernel *scale;
} gain;

static wfx_status open_gain(const wfx_opening *opening, void **effect, wfx_shape *shape,
                            wfx_error *err)
{
    (void)shape;
    double *factor = *effect = malloc(sizeof *factor);
    if (!factor)
        return wfx_out_of_memory(err);
    *factor = (opening->values[INVERT].number != 0 ? -1 : 1) *
              pow(10, opening->values[LEVEL].number / 20);
    return WFX_OK;
}

static wfx_status start(const void *effect, const wfx_setup *setup, void **state, wfx_error *err)
{
    gain *self = *state = malloc(sizeof *self);
    if (!self)
        return wfx_out_of_memory(err);
    const double factor = *(const double *)effect;
    *self = (gain){{.end = factor}, copysign(1, factor), WFX_SIMD_PICK(wfx_mix), .gpu = setup->gpu};
    return self->gpu ? self->gpu->find_kernel(self->gpu, &wfx_gpu_mix, "scale", &self->scale, err)
                     : WFX_OK;
}

static wfx_status process_reference(void *state, wfx_bus in, wfx_bus out, uint32_t frames,
                                    wfx_error *err)
{
    (void)err;
    gain *self = state;
    for (size_t channel = 0; channel < in.channels; channel++)
        for (uint32_t i = 0; i < frames; i++)
            wfx_bus_f64(out, channel)[i] =
                wfx_ramp_at(&self->factor, i) * wfx_bus_f64(in, channel)[i];
    wfx_ramp_advance(&self->factor, frames);
    return WFX_OK;
}

static wfx_status process_cpu(void *state, wfx_bus in, wfx_bus out, uint32_t frames, wfx_error *err)
{
    (void)err;
    gain *self = state;
    for (size_t channel = 0; channel < in.channels; channel++) {
        const float *from = wfx_bus_f32(in, channel);
        float *to = wfx_bus_f32(out, channel);
        if (self->factor.frames_left)
            for (uint32_t i = 0; i < frames; i++)
                to[i] = (float)wfx_ramp_at(&self->factor, i) * from[i];
        else
            self->kernels->scale(to, from, (float)self->factor.end, frames);
    }
    wfx_ramp_advance(&self->factor, frames);
    return WFX_OK;
}

static wfx_status process_gpu(void *state, wfx_bus in, wfx_bus out, uint32_t frames, wfx_error *err)
{
    gain *self = state;
    const wfx_ramp factor = self->factor;
    wfx_ramp_advance(&self->factor, frames);
    const wfx_gpu_arg args[] = {
        wfx_arg_buffer(out.gpu),
        wfx_arg_u32(out.offset),
        wfx_arg_u32(out.stride),
        wfx_arg_buffer(in.gpu),
        wfx_arg_u32(in.offset),
        wfx_arg_u32(in.stride),
        wfx_arg_u32(frames),
        wfx_arg_f32((float)factor.end),
        wfx_arg_f32((float)factor.step),
        wfx_arg_u32(wfx_max(factor.frames_left, 1) - 1),
    };
    const wfx_gpu_launch launch = {
        .kernel = self->scale,
        .groups = {(uint32_t)wfx_divide_up(frames, WFX_GPU_GROUP_THREADS), in.channels},
        .threads = WFX_GPU_GROUP_THREADS,
        .args = args,
        .arg_count = sizeof args / sizeof *args,
    };
    return self->gpu->launch(self->gpu, &launch, err);
}

static void glide(void *state, size_t param, const wfx_value *level, uint32_t frames)
{
    (void)param;
    gain *self = state;
    wfx_ramp_aim(&self->factor, self->sign * pow(10, level->number / 20), frames);
}

static const wfx_path reference = {NULL, start, process_reference, free, .glide = glide};
static const wfx_path cpu = {NULL, start, process_cpu, free, .glide = glide};
static const wfx_path gpu = {NULL, start, process_gpu, free, .glide = glide};

const wfx_descriptor wfx_effect_gain = {
    .name = "gain",
    .summary = "Changes the level",
    .params = params,
    .param_count = sizeof params / sizeof *params,
    .open = open_gain,
    .close = free,
    .reference = &reference,
    .cpu = &cpu,
    .gpu = &gpu,
};
