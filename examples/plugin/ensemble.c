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
    {"depth", "of each sweep", .unit = WFX_UNIT_MS, .glides = true, .max = 20, .fallback = "3ms"},
};

typedef struct ensemble {
    uint32_t channels, voices;
    uint32_t step;             /* per frame, in turns of 2^32 */
    uint32_t nearest, longest; /* delays, in frames */
    double frames_per_ms;
    wfx_ramp depth; /* in frames */
    /* The rest is a running path's own. */
    uint32_t now, ring_frames;
    wfx_gpu *gpu;
    wfx_gpu_kernel *kernel;
    wfx_gpu_buffer *ring;
    double history[]; /* the reference's ring */
} ensemble;

static uint32_t longest_delay(const ensemble *self, double depth_ms)
{
    return 2 * self->nearest + (uint32_t)ceil(depth_ms * self->frames_per_ms);
}

static wfx_status open_ensemble(const wfx_opening *opening, void **effect, wfx_shape *shape,
                                wfx_error *err)
{
    const double rate_hz = opening->input.rate_hz, depth_ms = opening->values[DEPTH].number;
    ensemble *self = *effect = malloc(sizeof *self);
    if (!self)
        return wfx_out_of_memory(err);
    *self = (ensemble){.channels = opening->input.channels,
                       .voices = (uint32_t)opening->values[VOICES].number,
                       .step = (uint32_t)(opening->values[RATE].number / rate_hz * 0x1p32),
                       .nearest = (uint32_t)lround(rate_hz * 0.008),
                       .frames_per_ms = rate_hz / 1000,
                       .depth = {.end = depth_ms * (rate_hz / 1000)}};
    self->longest = longest_delay(self, opening->may_glide ? params[DEPTH].max : depth_ms);
    shape->tail_frames = longest_delay(self, depth_ms);
    return WFX_OK;
}

static wfx_status check_glide(const void *effect, const wfx_opening *opening,
                              wfx_glide_check *check, wfx_error *err)
{
    (void)err;
    check->tail_frames = longest_delay(effect, opening->values[DEPTH].number);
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
    while (ring_frames <= setup->max_frames + design->longest)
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

/* Only the depth glides. */
static void glide(void *state, size_t param, const wfx_value *value, uint32_t frames)
{
    (void)param;
    ensemble *self = state;
    wfx_ramp_aim(&self->depth, value->number * self->frames_per_ms, frames);
}

/* The kernel counts depth in 2^-18 of a frame. */
static wfx_gpu_arg depth_arg(double frames)
{
    return wfx_arg_u32((size_t)llround(frames * 0x1p18));
}

static wfx_status process(void *state, wfx_bus in, wfx_bus out, uint32_t frames, wfx_error *err)
{
    ensemble *self = state;
    const wfx_ramp depth = self->depth;
    const double last_depth = depth.end - depth.step * depth.frames_left;
    const wfx_gpu_arg args[] = {
        wfx_arg_buffer(out.gpu),    wfx_arg_u32(out.offset),
        wfx_arg_u32(out.stride),    wfx_arg_buffer(in.gpu),
        wfx_arg_u32(in.offset),     wfx_arg_u32(in.stride),
        wfx_arg_buffer(self->ring), wfx_arg_u32(self->ring_frames),
        wfx_arg_u32(self->now),     wfx_arg_u32(frames),
        wfx_arg_u32(self->voices),  wfx_arg_u32(self->step),
        wfx_arg_u32(self->nearest), depth_arg(last_depth),
        depth_arg(depth.end),       wfx_arg_u32(depth.frames_left),
    };
    const uint32_t groups = (frames + WFX_GPU_GROUP_THREADS - 1) / WFX_GPU_GROUP_THREADS;
    const wfx_gpu_launch launch = {self->kernel,
                                   {groups, in.channels},
                                   WFX_GPU_GROUP_THREADS,
                                   args,
                                   sizeof args / sizeof *args};
    self->now += frames;
    wfx_ramp_advance(&self->depth, frames);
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
                const double swing = wfx_ramp_at(&self->depth, i) * (1 - fabs(phase * 0x1p-31 - 1));
                const uint32_t at =
                    self->now - self->nearest - voice * self->nearest / voices - (uint32_t)swing;
                const double part = swing - floor(swing);
                sum += (1 - part) * ring[at % size] + part * ring[(at - 1) % size];
            }
            wfx_bus_f64(out, channel)[i] = sum / sqrt(voices);
        }
    wfx_ramp_advance(&self->depth, frames);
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
    .reference = &(
        const wfx_path){.start = start, .process = process_reference, .stop = free, .glide = glide},
    .gpu = &(const wfx_path){plan, start, process, stop, .reset = reset, .glide = glide},
    .check_glide = check_glide,
};
WFX_EXPORT_PLUGIN(plugin);
