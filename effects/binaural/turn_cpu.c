/* The turning filter in float32. */
#include <stdlib.h>
#include <string.h>

#include <warpfx/counts.h>

#include "effects/binaural/turn.h"
#include "kernels/cpu/fir.h"
#include "kernels/cpu/simd.h"

enum { TILE_FRAMES = 1024 };

/* A filter from every input to every output. */
typedef struct tap_set {
    double yaw;
    float *taps; /* by output, then input */
} tap_set;

typedef struct turn_filter {
    const wfx_binaural *effect;
    const wfx_fir_kernels *fir;
    tap_set from, to;
    double *exact; /* one route's taps, as they are worked out */
    /* By input. They fill up from past_frames, and are moved back only when they are full. */
    float *lines;
    size_t past_frames, line_frames, now;
    float sums[2][TILE_FRAMES];
} turn_filter;

static wfx_status start(const wfx_binaural *effect, const wfx_setup *setup, void **state,
                        wfx_error *err)
{
    (void)setup;
    turn_filter *self = *state = malloc(sizeof *self);
    if (!self)
        return wfx_out_of_memory(err);
    const wfx_filter *filter = &effect->base.filter;
    const size_t frames = effect->rings.frames, past = effect->rings.first_frame + frames;
    const size_t line_frames = 2 * past + TILE_FRAMES;
    *self = (turn_filter){effect,
                          WFX_SIMD_PICK(wfx_fir),
                          {effect->yaw, calloc(filter->route_count * frames, sizeof(float))},
                          {effect->yaw, calloc(filter->route_count * frames, sizeof(float))},
                          calloc(frames, sizeof(double)),
                          calloc(filter->inputs * line_frames, sizeof(float)),
                          past,
                          line_frames,
                          .now = past};
    return self->from.taps && self->to.taps && self->exact && self->lines ? WFX_OK
                                                                          : wfx_out_of_memory(err);
}

static void aim(const turn_filter *self, tap_set *set, double yaw)
{
    const wfx_binaural *effect = self->effect;
    const wfx_filter *filter = &effect->base.filter;
    const size_t frames = effect->rings.frames;
    for (size_t route = 0; route < filter->route_count && yaw != set->yaw; route++) {
        const turn_source source = effect->sources[route % filter->inputs];
        const size_t ear = effect->first_ear + route / filter->inputs;
        memset(self->exact, 0, frames * sizeof *self->exact);
        wfx_turn_add_taps(&effect->rings, source, ear, yaw, 1, self->exact);
        wfx_turn_add_taps(&effect->rings, source, ear, effect->yaw, -1, self->exact);
        for (size_t i = 0; i < frames; i++)
            set->taps[route * frames + i] = (float)self->exact[i];
    }
    set->yaw = yaw;
}

static void store(turn_filter *self, wfx_bus in, size_t frames)
{
    const bool is_full = self->now + frames > self->line_frames;
    for (size_t input = 0; input < in.channels; input++) {
        float *line = self->lines + input * self->line_frames;
        if (is_full)
            memmove(line, line + self->now - self->past_frames, self->past_frames * sizeof *line);
        memcpy(line + (is_full ? self->past_frames : self->now), wfx_bus_f32(in, input),
               frames * sizeof *line);
    }
    self->now = (is_full ? self->past_frames : self->now) + frames;
}

/* Of the newest frames. */
static void convolve(const turn_filter *self, const tap_set *set, size_t output, size_t frames,
                     float *sum)
{
    const wfx_rings *rings = &self->effect->rings;
    const size_t inputs = self->effect->base.filter.inputs;
    const float *lines = self->lines + self->now - frames - rings->first_frame;
    memset(sum, 0, frames * sizeof *sum);
    for (size_t input = 0; input < inputs; input++)
        self->fir->add(sum, lines + input * self->line_frames,
                       set->taps + (output * inputs + input) * rings->frames, rings->frames,
                       frames);
}

static void add_tile(turn_filter *self, const wfx_turn_piece *piece, size_t first, size_t frames)
{
    const bool moves = piece->from_yaw != piece->to_yaw;
    float *from = self->sums[0], *to = self->sums[moves];
    const float step = 1 / (float)piece->step_frames;
    const int done = (int)(piece->done_frames + first);
    for (size_t output = 0; output < piece->out.channels; output++) {
        convolve(self, &self->from, output, frames, from);
        if (moves)
            convolve(self, &self->to, output, frames, to);
        float *out = wfx_bus_f32(piece->out, output) + first;
        for (int i = 0; i < (int)frames; i++)
            out[i] += from[i] + (float)(done + i + 1) * step * (to[i] - from[i]);
    }
}

static wfx_status add(void *state, const wfx_turn_piece *piece, wfx_error *err)
{
    (void)err;
    turn_filter *self = state;
    if (self->from.yaw != piece->from_yaw) {
        const tap_set reached = self->to;
        self->to = self->from;
        self->from = reached;
        aim(self, &self->from, piece->from_yaw);
    }
    aim(self, &self->to, piece->to_yaw);
    for (size_t done = 0; done < piece->frames; done += TILE_FRAMES) {
        const size_t frames = wfx_min(piece->frames - done, TILE_FRAMES);
        store(self, wfx_bus_skip(piece->in, done), frames);
        if (piece->is_turned)
            add_tile(self, piece, done, frames);
    }
    return WFX_OK;
}

static wfx_status reset(void *state, wfx_error *err)
{
    (void)err;
    const turn_filter *self = state;
    memset(self->lines, 0, self->effect->base.filter.inputs * self->line_frames * sizeof(float));
    return WFX_OK;
}

static void stop(void *state)
{
    turn_filter *self = state;
    free(self->from.taps);
    free(self->to.taps);
    free(self->exact);
    free(self->lines);
    free(self);
}

const wfx_turn_filter wfx_turn_cpu = {start, add, reset, stop};
