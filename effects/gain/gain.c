/* A change of level, and the smallest example of an effect with all three paths. */
#include <math.h>
#include <stdlib.h>

#include <warpfx/effect.h>

#include "kernels/cpu/mix.h"
#include "kernels/cpu/simd.h"
#include "kernels/gpu/programs.h"

static const wfx_param params[] = {
    {.name = "level",
     .help = "the change of level",
     .type = WFX_PARAM_NUMBER,
     .unit = WFX_UNIT_DB,
     .min = -144,
     .max = 96,
     .fallback = "0dB"},
};

typedef struct gain {
    double factor;
    const wfx_mix_kernels *kernels;
    wfx_gpu *gpu;
    wfx_gpu_kernel *scale;
} gain;

static wfx_status open_gain(const wfx_host *host, const wfx_value *values, wfx_stream input,
                            void **effect, wfx_shape *shape, wfx_error *err)
{
    (void)host, (void)input, (void)shape;
    double *factor = *effect = malloc(sizeof *factor);
    if (!factor)
        return wfx_out_of_memory(err);
    *factor = pow(10, values[0].number / 20);
    return WFX_OK;
}

static wfx_status start(const void *effect, const wfx_setup *setup, void **state, wfx_error *err)
{
    gain *self = *state = malloc(sizeof *self);
    if (!self)
        return wfx_out_of_memory(err);
    *self = (gain){*(const double *)effect, WFX_SIMD_PICK(wfx_mix), setup->gpu, NULL};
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
            wfx_bus_f64(out, channel)[i] = self->factor * wfx_bus_f64(in, channel)[i];
    return WFX_OK;
}

static wfx_status process_cpu(void *state, wfx_bus in, wfx_bus out, uint32_t frames, wfx_error *err)
{
    (void)err;
    const gain *self = state;
    for (size_t channel = 0; channel < in.channels; channel++)
        self->kernels->scale(wfx_bus_f32(out, channel), wfx_bus_f32(in, channel),
                             (float)self->factor, frames);
    return WFX_OK;
}

static wfx_status process_gpu(void *state, wfx_bus in, wfx_bus out, uint32_t frames, wfx_error *err)
{
    const gain *self = state;
    const wfx_gpu_arg args[] = {
        wfx_arg_buffer(out.gpu), wfx_arg_u32(out.offset),          wfx_arg_u32(out.stride),
        wfx_arg_buffer(in.gpu),  wfx_arg_u32(in.offset),           wfx_arg_u32(in.stride),
        wfx_arg_u32(frames),     wfx_arg_f32((float)self->factor),
    };
    const wfx_gpu_launch launch = {
        .kernel = self->scale,
        .groups = {(frames + WFX_GPU_GROUP_THREADS - 1) / WFX_GPU_GROUP_THREADS, in.channels},
        .threads = WFX_GPU_GROUP_THREADS,
        .args = args,
        .arg_count = sizeof args / sizeof *args,
    };
    return self->gpu->launch(self->gpu, &launch, err);
}

static const wfx_path reference = {NULL, start, process_reference, free};
static const wfx_path cpu = {NULL, start, process_cpu, free};
static const wfx_path gpu = {NULL, start, process_gpu, free};

const wfx_effect wfx_effect_gain = {
    .name = "gain",
    .summary = "Changes the level",
    .params = params,
    .param_count = sizeof params / sizeof *params,
    .open = open_gain,
    .close = free,
    .paths = {&reference, &cpu, &gpu},
};
