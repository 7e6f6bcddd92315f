/* The turning filter on a GPU, by kernels/gpu/turn.cl. */
#include <stdlib.h>

#include <warpfx/counts.h>

#include "effects/binaural/turn.h"
#include "kernels/gpu/programs.h"

typedef struct turn_filter {
    const wfx_binaural *effect;
    wfx_gpu *gpu;
    wfx_gpu_kernel *store, *add;
    wfx_gpu_buffer *rings, *sources;
    wfx_gpu_buffer *lines; /* by input: a circular buffer, whose length is a power of two */
    uint32_t line_frames, now;
} turn_filter;

static wfx_status upload(wfx_gpu *gpu, const void *data, size_t bytes, wfx_gpu_buffer **out,
                         wfx_error *err)
{
    const wfx_status status = gpu->allocate(gpu, bytes, out, err);
    return status == WFX_OK ? gpu->write(gpu, *out, 0, data, bytes, err) : status;
}

static wfx_status upload_rings(turn_filter *self, wfx_error *err)
{
    const wfx_rings *rings = &self->effect->rings;
    const size_t count = wfx_rings_tap_count(rings);
    float *taps = malloc(count * sizeof *taps);
    if (!taps)
        return wfx_out_of_memory(err);
    for (size_t i = 0; i < count; i++)
        taps[i] = (float)rings->taps[i];
    const wfx_status status = upload(self->gpu, taps, count * sizeof *taps, &self->rings, err);
    free(taps);
    return status;
}

static wfx_status start(const wfx_binaural *effect, const wfx_setup *setup, void **state,
                        wfx_error *err)
{
    turn_filter *self = *state = malloc(sizeof *self);
    if (!self)
        return wfx_out_of_memory(err);
    wfx_gpu *gpu = setup->gpu;
    *self = (turn_filter){effect, gpu, .line_frames = 1};
    while (self->line_frames < effect->rings.first_frame + effect->rings.frames + setup->max_frames)
        self->line_frames *= 2;

    const size_t inputs = effect->base.filter.inputs;
    wfx_status status =
        gpu->allocate(gpu, inputs * self->line_frames * sizeof(float), &self->lines, err);
    if (status == WFX_OK)
        status = upload_rings(self, err);
    if (status == WFX_OK)
        status = upload(gpu, effect->sources, inputs * sizeof(turn_source), &self->sources, err);
    if (status == WFX_OK)
        status = gpu->find_kernel(gpu, &wfx_gpu_turn, "turn_store", &self->store, err);
    return status == WFX_OK ? gpu->find_kernel(gpu, &wfx_gpu_turn, "turn_add", &self->add, err)
                            : status;
}

static wfx_status store(const turn_filter *self, const wfx_turn_piece *piece, wfx_error *err)
{
    const wfx_gpu_arg args[] = {
        wfx_arg_buffer(self->lines),   wfx_arg_u32(self->line_frames),
        wfx_arg_u32(self->now),        wfx_arg_buffer(piece->in.gpu),
        wfx_arg_u32(piece->in.offset), wfx_arg_u32(piece->in.stride),
        wfx_arg_u32(piece->frames),
    };
    const wfx_gpu_launch launch = {
        self->store,
        {(uint32_t)wfx_divide_up(piece->frames, TURN_THREADS), piece->in.channels},
        TURN_THREADS,
        args,
        sizeof args / sizeof *args};
    return self->gpu->launch(self->gpu, &launch, err);
}

/* A yaw goes as its whole degrees and the rest, which one float would round too coarsely. */
static wfx_status convolve(const turn_filter *self, const wfx_turn_piece *piece, wfx_error *err)
{
    const wfx_binaural *effect = self->effect;
    const wfx_gpu_arg args[] = {
        wfx_arg_buffer(piece->out.gpu),
        wfx_arg_u32(piece->out.offset),
        wfx_arg_u32(piece->out.stride),
        wfx_arg_u32(piece->frames),
        wfx_arg_buffer(self->lines),
        wfx_arg_u32(self->line_frames),
        wfx_arg_u32(self->now - (uint32_t)effect->rings.first_frame),
        wfx_arg_buffer(self->rings),
        wfx_arg_u32(effect->rings.frames),
        wfx_arg_buffer(self->sources),
        wfx_arg_u32(piece->in.channels),
        wfx_arg_u32(effect->first_ear),
        wfx_arg_u32((size_t)effect->yaw),
        wfx_arg_f32((float)fmod(effect->yaw, 1)),
        wfx_arg_u32((size_t)piece->from_yaw),
        wfx_arg_f32((float)fmod(piece->from_yaw, 1)),
        wfx_arg_u32((size_t)piece->to_yaw),
        wfx_arg_f32((float)fmod(piece->to_yaw, 1)),
        wfx_arg_u32(piece->done_frames),
        wfx_arg_f32(1 / (float)piece->step_frames),
    };
    const wfx_gpu_launch launch = {
        self->add,
        {(uint32_t)wfx_divide_up(piece->frames, TURN_THREADS), piece->out.channels},
        TURN_THREADS,
        args,
        sizeof args / sizeof *args};
    return self->gpu->launch(self->gpu, &launch, err);
}

static wfx_status add(void *state, const wfx_turn_piece *piece, wfx_error *err)
{
    turn_filter *self = state;
    wfx_status status = store(self, piece, err);
    if (status == WFX_OK && piece->is_turned)
        status = convolve(self, piece, err);
    self->now = (self->now + piece->frames) % self->line_frames;
    return status;
}

static wfx_status reset(void *state, wfx_error *err)
{
    const turn_filter *self = state;
    return self->gpu->clear(self->gpu, self->lines, err);
}

static void stop(void *state)
{
    turn_filter *self = state;
    self->gpu->release(self->gpu, self->lines);
    self->gpu->release(self->gpu, self->rings);
    self->gpu->release(self->gpu, self->sources);
    free(self);
}

const wfx_turn_filter wfx_turn_gpu = {start, add, reset, stop};
