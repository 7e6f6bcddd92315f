/* A change of level, and the smallest example of an effect with all three paths. */
#include <math.h>
#include <stdlib.h>

#include <warpfx/counts.h>
#include <warpfx/fader.h>
#include <warpfx/plugin.h>

#include "kernels/cpu/mix.h"
#include "kernels/cpu/simd.h"
#include "kernels/gpu/programs.h"

static const wfx_param params[] = {
    {.name = "level",
     .help = "the change of level",
     .type = WFX_PARAM_NUMBER,
     .unit = WFX_UNIT_DB,
     .glides = true,
     .min = -144,
     .max = 96,
     .fallback = "0dB"},
};

typedef struct gain {
    wfx_fader factor;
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
    *factor = pow(10, opening->values[0].number / 20);
    return WFX_OK;
}

static wfx_status start(const void *effect, const wfx_setup *setup, void **state, wfx_error *err)
{
    gain *self = *state = malloc(sizeof *self);
    if (!self)
        return wfx_out_of_memory(err);
    *self = (gain){.kernels = WFX_SIMD_PICK(wfx_mix), .gpu = setup->gpu};
    wfx_fader_init(&self->factor, *(const double *)effect, setup->rate_hz * WFX_GLIDE_MS / 1000);
    return self->gpu ? self->gpu->find_kernel(self->gpu, &wfx_gpu_mix, "scale", &self->scale, err)
                     : WFX_OK;
}

static wfx_status process_reference(void *state, wfx_bus in, wfx_bus out, uint32_t frames,
                                    wfx_error *err)
{
    (void)err;
    const gain *self = state;
    for (size_t channel = 0; channel < in.channels; channel++)
        for (size_t i = 0; i < frames; i++)
            wfx_bus_f64(out, channel)[i] = self->factor.end * wfx_bus_f64(in, channel)[i];
    return WFX_OK;
}

static wfx_status process_cpu(void *state, wfx_bus in, wfx_bus out, uint32_t frames, wfx_error *err)
{
    (void)err;
    gain *self = state;
    const bool moves = wfx_fader_moves(&self->factor);
    for (size_t channel = 0; channel < in.channels; channel++) {
        const float *from = wfx_bus_f32(in, channel);
        float *to = wfx_bus_f32(out, channel);
        if (moves)
            for (uint32_t i = 0; i < frames; i++)
                to[i] = (float)wfx_fader_at(&self->factor, i) * from[i];
        else
            self->kernels->scale(to, from, (float)self->factor.end, frames);
    }
    wfx_fader_advance(&self->factor, frames);
    return WFX_OK;
}

static bool set(void *state, size_t param, double level_db)
{
    (void)param;
    wfx_fader_aim(&((gain *)state)->factor, pow(10, level_db / 20));
    return true;
}

static wfx_status process_gpu(void *state, wfx_bus in, wfx_bus out, uint32_t frames, wfx_error *err)
{
    const gain *self = state;
    const wfx_gpu_arg args[] = {
        wfx_arg_buffer(out.gpu), wfx_arg_u32(out.offset),
        wfx_arg_u32(out.stride), wfx_arg_buffer(in.gpu),
        wfx_arg_u32(in.offset),  wfx_arg_u32(in.stride),
        wfx_arg_u32(frames),     wfx_arg_f32((float)self->factor.end),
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

static const wfx_path reference = {.start = start, .process = process_reference, .stop = free};
static const wfx_path cpu = {.start = start, .process = process_cpu, .stop = free, .set = set};
static const wfx_path gpu = {.start = start, .process = process_gpu, .stop = free};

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
