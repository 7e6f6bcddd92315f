/* A chorus of many voices, each a delay that a triangle wave sweeps at a rate of its own. */
#include <math.h>
#include <stdlib.h>
#include <warpfx/plugin.h>

#include "ensemble.cl.h"

enum { VOICES, RATE, DEPTH, PARAM_COUNT };
static const wfx_param params[PARAM_COUNT] = {
    {"voices", "how many play along", WFX_PARAM_INTEGER, .min = 1, .max = 256, .fallback = "8"},
    {"rate", "of the slowest sweep", .unit = WFX_UNIT_HZ, .min = 0.01, .max = 10,
     .fallback = "0.4Hz"},
    {"depth", "of each sweep", .unit = WFX_UNIT_MS, .max = 20, .fallback = "3ms"},
};

typedef struct ensemble {
    uint32_t channels, voices;
    uint32_t step;           /* per frame, in turns of 2^32 */
    uint32_t nearest, depth; /* in frames */
    /* The rest is a running path's own. */
    uint32_t now, ring_frames;
    wfx_gpu *gpu;
    wfx_gpu_kernel *kernel;
    wfx_gpu_buffer *ring;
    double history[]; /* the reference's ring */
} ensemble;

static wfx_status open_ensemble(const wfx_opening *opening, void **effect, wfx_shape *shape,
                                wfx_error *err)
{
    const double rate_hz = opening->input.rate_hz;
    ensemble *self = *effect = malloc(sizeof *self);
    if (!self)
        return wfx_out_of_memory(err);
    *self = (ensemble){.channels = opening->input.channels,
                       .voices = (uint32_t)opening->values[VOICES].number,
                       .step = (uint32_t)(opening->values[RATE].number / rate_hz * 0x1p32),
                       .nearest = (uint32_t)lround(rate_hz * 0.008),
                       .depth = (uint32_t)lround(rate_hz * opening->values[DEPTH].number / 1000)};
    shape->tail_frames = 2 * self->nearest + self->depth;
    return WFX_OK;
}

static void plan(const void *effect, const wfx_request *request, wfx_stage *stage)
{
    (void)request;
    const ensemble *self = effect;
    stage->flops_per_frame = 20.0 * self->voices * self->channels;
}

static wfx_status start(const void *effect, const wfx_setup *setup, void **state, wfx_error *err)
{
    const ensemble *design = effect;
    uint32_t ring_frames = 1;
    while (ring_frames <= setup->max_frames + 2 * design->nearest + design->depth)
        ring_frames *= 2;
    const size_t samples = (size_t)design->channels * ring_frames;
    wfx_gpu *gpu = setup->gpu;
    ensemble *self = *state = calloc(1, sizeof *self + (gpu ? 0 : samples * sizeof(double)));
    if (!self)
        return wfx_out_of_memory(err);
    *self = *design;
    self->ring_frames = ring_frames;
    self->gpu = gpu;
    if (!gpu)
        return WFX_OK;
    const wfx_status status = gpu->find_kernel(gpu, &ensemble_cl, "ensemble", &self->kernel, err);
    return status == WFX_OK ? gpu->allocate(gpu, samples * sizeof(float), &self->ring, err)
                            : status;
}

static wfx_status process(void *state, wfx_bus in, wfx_bus out, uint32_t frames, wfx_error *err)
{
    ensemble *self = state;
    const wfx_gpu_arg args[] = {
        wfx_arg_buffer(out.gpu),    wfx_arg_u32(out.offset),        wfx_arg_u32(out.stride),
        wfx_arg_buffer(in.gpu),     wfx_arg_u32(in.offset),         wfx_arg_u32(in.stride),
        wfx_arg_buffer(self->ring), wfx_arg_u32(self->ring_frames), wfx_arg_u32(self->now),
        wfx_arg_u32(frames),        wfx_arg_u32(self->voices),      wfx_arg_u32(self->step),
        wfx_arg_u32(self->nearest), wfx_arg_u32(self->depth),
    };
    const uint32_t groups = (frames + WFX_GPU_GROUP_THREADS - 1) / WFX_GPU_GROUP_THREADS;
    const wfx_gpu_launch launch = {self->kernel,
                                   {groups, in.channels},
                                   WFX_GPU_GROUP_THREADS,
                                   args,
                                   sizeof args / sizeof *args};
    self->now += frames;
    return self->gpu->launch(self->gpu, &launch, err);
}

static wfx_status reset(void *state, wfx_error *err)
{
    ensemble *self = state;
    self->now = 0;
    return self->gpu->clear(self->gpu, self->ring, err);
}

static void stop(void *state)
{
    ensemble *self = state;
    self->gpu->release(self->gpu, self->ring);
    free(self);
}

static wfx_status process_reference(void *state, wfx_bus in, wfx_bus out, uint32_t frames,
                                    wfx_error *err)
{
    (void)err;
    ensemble *self = state;
    const uint32_t voices = self->voices, size = self->ring_frames;
    for (uint32_t i = 0; i < frames; i++, self->now++)
        for (uint32_t channel = 0; channel < in.channels; channel++) {
            double *ring = self->history + (size_t)channel * size, sum = 0;
            ring[self->now % size] = wfx_bus_f64(in, channel)[i];
            for (uint32_t voice = 0; voice < voices; voice++) {
                const uint32_t phase = self->now * (self->step + voice * (self->step / voices)) +
                                       (channel * voices + voice) * 0x9E3779B9u;
                const double swing = self->depth * (1 - fabs(phase * 0x1p-31 - 1));
                const uint32_t at =
                    self->now - self->nearest - voice * self->nearest / voices - (uint32_t)swing;
                const double part = swing - floor(swing);
                sum += (1 - part) * ring[at % size] + part * ring[(at - 1) % size];
            }
            wfx_bus_f64(out, channel)[i] = sum / sqrt(voices);
        }
    return WFX_OK;
}

static const wfx_descriptor plugin = {
    .name = "ensemble",
    .summary = "A chorus of many voices",
    .params = params,
    .param_count = PARAM_COUNT,
    .wet = "-3dB",
    .dry = "-3dB",
    .open = open_ensemble,
    .close = free,
    .reference = &(const wfx_path){.start = start, .process = process_reference, .stop = free},
    .gpu = &(const wfx_path){plan, start, process, stop, .reset = reset},
};
WFX_EXPORT_PLUGIN(plugin);
