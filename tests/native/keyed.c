/* A mono plugin that really works with what version 3 of the ABI offers. With
 * u = gain * input + side chain, it gives u[n] + u[n - echo] / 2, `lag` frames late and at `rate`.
 * The echo is silent until prepare() has run, and live it is a part of its own. */
#include <stdlib.h>
#include <string.h>
#include <warpfx/plugin.h>

#include "keyed.cl.h"

enum { GAIN, RATE, LAG, ECHO, PARAM_COUNT, RING_FRAMES = 1 << 17 };
static const wfx_param params[PARAM_COUNT] = {
    {"gain", "of the input", .glides = true, .min = -2, .max = 2, .fallback = "1"},
    {"rate", "to work at; 0 for the stream's", WFX_PARAM_INTEGER, .max = 96000, .fallback = "0"},
    {"lag", "its latency", WFX_PARAM_INTEGER, .max = 999, .fallback = "0"},
    {"echo", "in frames", WFX_PARAM_INTEGER, .max = 9999, .fallback = "1000"},
};

/* The whole effect, or a part of it. */
typedef struct keyed {
    const struct keyed *whole;
    double gain, echo_gain;
    uint32_t delays[2];
    bool has_tap[2];
} keyed;

typedef struct path_state {
    keyed part;
    wfx_ramp gain;
    uint32_t position;
    wfx_gpu *gpu;
    wfx_gpu_kernel *store, *taps;
    wfx_gpu_buffer *gpu_ring;
    double ring[RING_FRAMES];
} path_state;

static wfx_status open_keyed(const wfx_opening *opening, void **effect, wfx_shape *shape,
                             wfx_error *err)
{
    if (opening->input.channels != 1 || opening->sidechain_channels != 1)
        return wfx_fail(err, WFX_ERR_CONTENT, "it takes one channel and one of a side chain");
    keyed *self = *effect = malloc(sizeof *self);
    if (!self)
        return wfx_out_of_memory(err);
    const wfx_value *values = opening->values;
    shape->rate_hz = (uint32_t)values[RATE].number;
    shape->latency_frames = (uint32_t)values[LAG].number;
    shape->tail_frames = (uint64_t)values[ECHO].number;
    *self = (keyed){self,
                    values[GAIN].number,
                    0,
                    {shape->latency_frames, shape->latency_frames + (uint32_t)shape->tail_frames},
                    {true, true}};
    return WFX_OK;
}

/* A second call would double the echo. */
static wfx_status prepare(void *effect, const wfx_host *host, wfx_domain domain, wfx_gpu *gpu,
                          wfx_error *err)
{
    (void)host;
    ((keyed *)effect)->echo_gain += 0.5;
    return (domain == WFX_DOMAIN_GPU) == (gpu != NULL)
               ? WFX_OK
               : wfx_fail(err, WFX_ERR_DEVICE, "the GPU does not fit the domain");
}

static wfx_status start(const void *effect, const wfx_setup *setup, void **state, wfx_error *err)
{
    path_state *self = *state = calloc(1, sizeof *self);
    if (!self)
        return wfx_out_of_memory(err);
    self->part = *(const keyed *)effect;
    self->part.echo_gain = self->part.has_tap[1] * self->part.whole->echo_gain;
    self->gain = (wfx_ramp){.end = self->part.gain};
    wfx_gpu *gpu = self->gpu = setup->gpu;
    if (!gpu)
        return WFX_OK;
    wfx_status status = gpu->find_kernel(gpu, &keyed_cl, "store", &self->store, err);
    if (status == WFX_OK)
        status = gpu->find_kernel(gpu, &keyed_cl, "taps", &self->taps, err);
    return status == WFX_OK ? gpu->allocate(gpu, RING_FRAMES * sizeof(float), &self->gpu_ring, err)
                            : status;
}

static double sample(wfx_bus bus, size_t channel, size_t frame)
{
    return bus.domain == WFX_DOMAIN_F64 ? wfx_bus_f64(bus, channel)[frame]
                                        : wfx_bus_f32(bus, channel)[frame];
}

static wfx_status process_on_host(void *state, wfx_bus in, wfx_bus out, uint32_t frames,
                                  wfx_error *err)
{
    (void)err;
    path_state *self = state;
    const keyed *part = &self->part;
    for (uint32_t i = 0; i < frames; i++, self->position++) {
        self->ring[self->position % RING_FRAMES] =
            wfx_ramp_at(&self->gain, i) * sample(in, 0, i) + sample(in, 1, i);
        const double sum =
            part->has_tap[0] * self->ring[(self->position - part->delays[0]) % RING_FRAMES] +
            part->echo_gain * self->ring[(self->position - part->delays[1]) % RING_FRAMES];
        if (out.domain == WFX_DOMAIN_F64)
            wfx_bus_f64(out, 0)[i] = sum;
        else
            wfx_bus_f32(out, 0)[i] = (float)sum;
    }
    wfx_ramp_advance(&self->gain, frames);
    return WFX_OK;
}

static wfx_status launch(const path_state *self, wfx_gpu_kernel *kernel, uint32_t frames,
                         const wfx_gpu_arg *args, size_t count, wfx_error *err)
{
    const wfx_gpu_launch call = {
        kernel, {(frames - 1) / WFX_GPU_GROUP_THREADS + 1, 1}, WFX_GPU_GROUP_THREADS, args, count};
    return self->gpu->launch(self->gpu, &call, err);
}

static wfx_status process_on_gpu(void *state, wfx_bus in, wfx_bus out, uint32_t frames,
                                 wfx_error *err)
{
    path_state *self = state;
    const keyed *part = &self->part;
    const wfx_gpu_arg ring = wfx_arg_buffer(self->gpu_ring), mask = wfx_arg_u32(RING_FRAMES - 1);
    const wfx_gpu_arg store[] = {ring,
                                 mask,
                                 wfx_arg_u32(self->position),
                                 wfx_arg_buffer(in.gpu),
                                 wfx_arg_u32(in.offset),
                                 wfx_arg_u32(in.stride),
                                 wfx_arg_u32(frames),
                                 wfx_arg_f32((float)self->gain.end),
                                 wfx_arg_f32((float)self->gain.step),
                                 wfx_arg_u32(self->gain.frames_left)};
    const wfx_gpu_arg taps[] = {wfx_arg_buffer(out.gpu),
                                wfx_arg_u32(out.offset),
                                ring,
                                mask,
                                wfx_arg_u32(frames),
                                wfx_arg_u32(self->position - part->delays[0]),
                                wfx_arg_f32(part->has_tap[0]),
                                wfx_arg_u32(self->position - part->delays[1]),
                                wfx_arg_f32((float)part->echo_gain)};
    self->position += frames;
    wfx_ramp_advance(&self->gain, frames);
    const wfx_status status =
        launch(self, self->store, frames, store, sizeof store / sizeof *store, err);
    return status == WFX_OK
               ? launch(self, self->taps, frames, taps, sizeof taps / sizeof *taps, err)
               : status;
}

static void stop(void *state)
{
    path_state *self = state;
    if (self->gpu)
        self->gpu->release(self->gpu, self->gpu_ring);
    free(self);
}

static wfx_status reset(void *state, wfx_error *err)
{
    path_state *self = state;
    memset(self->ring, 0, sizeof self->ring);
    return self->gpu ? self->gpu->clear(self->gpu, self->gpu_ring, err) : WFX_OK;
}

static void glide(void *state, size_t param, const wfx_value *value, uint32_t frames)
{
    (void)param;
    wfx_ramp_aim(&((path_state *)state)->gain, value->number, frames);
}

static const wfx_path host_path = {NULL, start, process_on_host, stop, reset, .glide = glide};
static const wfx_path gpu_path = {NULL, start, process_on_gpu, stop, reset, .glide = glide};

/* The echo's part is late by its slack, so it delays by that much less. */
static wfx_status split(const void *effect, const wfx_split_request *request, wfx_part **parts,
                        size_t *count, wfx_error *err)
{
    const keyed *self = effect;
    if (request->bought_frames || self->delays[1] < request->first_slack_frames)
        return WFX_OK;
    if (!(*parts = calloc(2, sizeof **parts)))
        return wfx_out_of_memory(err);
    for (; *count < 2; ++*count) {
        const bool is_echo = *count == 1;
        const uint32_t slack_frames = is_echo ? request->first_slack_frames : 0;
        keyed *part = malloc(sizeof *part);
        if (!part)
            return wfx_out_of_memory(err);
        *part = (keyed){self,
                        self->gain,
                        0,
                        {self->delays[0], self->delays[1] - slack_frames},
                        {!is_echo, is_echo}};
        (*parts)[*count] = (wfx_part){part,
                                      &host_path,
                                      &gpu_path,
                                      .inputs = 2,
                                      .outputs = 1,
                                      .block_frames = is_echo ? request->first_block_frames : 1,
                                      .slack_frames = slack_frames,
                                      .deferred = is_echo};
    }
    return WFX_OK;
}

static const wfx_descriptor plugin = {"keyed",
                                      "A gain, a side chain and an echo",
                                      params,
                                      PARAM_COUNT,
                                      .open = open_keyed,
                                      .close = free,
                                      .reference = &host_path,
                                      .cpu = &host_path,
                                      .gpu = &gpu_path,
                                      .has_sidechain = true,
                                      .prepare = prepare,
                                      .split = split};
WFX_EXPORT_PLUGIN(plugin);
