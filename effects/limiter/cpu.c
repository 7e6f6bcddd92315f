/* The limiter in float32, a chunk at a time, with its filters on the SIMD kernels. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include <warpfx/counts.h>

#include "effects/limiter/envelope.h"
#include "kernels/cpu/fir.h"
#include "kernels/cpu/simd.h"

enum { CHUNK_FRAMES = 256, FRAME_FLOPS = 900, SAMPLE_FLOPS = 1200 };

/* Up to here, the gain rounds to 1. */
#define NO_REDUCTION 0x1p-25

typedef struct need {
    uint32_t frame; /* wraps round */
    float reduction;
} need;

typedef struct limiter {
    const wfx_limiter *design;
    const wfx_fir_kernels *fir;
    wfx_limiter_envelope envelope;
    float midpoint[LIMITER_LONG_TAPS], margin[LIMITER_LONG_TAPS];
    float sample_taps[LIMITER_MAX_POINTS][LIMITER_MAX_POINT_TAPS];
    float midpoint_taps[LIMITER_MAX_POINTS][LIMITER_MIDPOINT_TAPS];
    uint32_t frame;

    float *attack;
    float *targets; /* the gains before smoothing: attack_frames of the past, then a chunk */
    float *lines;   /* by channel: latency_frames of the past, then a chunk */

    /* A ring of hold_frames: the needs that no later one has outdone, so the greatest is first. */
    size_t first, count;
    need needs[];
} limiter;

static size_t line_frames(const wfx_limiter *design)
{
    return design->latency_frames + CHUNK_FRAMES;
}

static void plan(const void *effect, const wfx_request *request, wfx_stage *stage)
{
    (void)request;
    const wfx_limiter *design = effect;
    const size_t floats =
        2 * design->attack_frames + CHUNK_FRAMES + design->channels * line_frames(design);
    stage->fixed_bytes = design->hold_frames * sizeof(need) + floats * sizeof(float);
    stage->flops_per_frame =
        FRAME_FLOPS + 2.0 * design->attack_frames + SAMPLE_FLOPS * design->channels;
}

static void narrow(float *to, const double *from, size_t count)
{
    for (size_t i = 0; i < count; i++)
        to[i] = (float)from[i];
}

static wfx_status reset(void *state, wfx_error *err)
{
    (void)err;
    limiter *self = state;
    const wfx_limiter *design = self->design;
    wfx_limiter_envelope_reset(&self->envelope);
    self->count = 0;
    for (size_t i = 0; i < design->attack_frames; i++)
        self->targets[i] = 1;
    memset(self->lines, 0, design->channels * line_frames(design) * sizeof *self->lines);
    return WFX_OK;
}

static wfx_status start(const void *effect, const wfx_setup *setup, void **state, wfx_error *err)
{
    const wfx_limiter *design = effect;
    limiter *self = *state = calloc(1, sizeof *self + setup->stage.fixed_bytes);
    if (!self)
        return wfx_out_of_memory(err);
    self->design = design;
    self->fir = WFX_SIMD_PICK(wfx_fir);
    self->attack = (float *)(self->needs + design->hold_frames);
    self->targets = self->attack + design->attack_frames;
    self->lines = self->targets + design->attack_frames + CHUNK_FRAMES;

    wfx_limiter_envelope_init(&self->envelope, design);
    narrow(self->midpoint, design->midpoint, LIMITER_LONG_TAPS);
    narrow(self->margin, design->margin, LIMITER_LONG_TAPS);
    for (size_t i = 0; i < design->point_count; i++) {
        narrow(self->sample_taps[i], design->points[i].samples, LIMITER_MAX_POINT_TAPS);
        narrow(self->midpoint_taps[i], design->points[i].midpoints, LIMITER_MIDPOINT_TAPS);
    }
    narrow(self->attack, design->attack, design->attack_frames);
    return reset(self, err);
}

static void filter(const limiter *self, float *out, const float *in, const float *taps,
                   size_t count, size_t frames)
{
    memset(out, 0, frames * sizeof *out);
    self->fir->add(out, in, taps, count, frames);
}

static void raise_peaks(float *restrict peaks, const float *restrict values,
                        const float *restrict margins, float share, size_t frames)
{
    for (size_t i = 0; i < frames; i++) {
        const float size = fabsf(values[i]) + share * fabsf(margins[i]);
        peaks[i] = size > peaks[i] ? size : peaks[i];
    }
}

static void find_peaks(const limiter *self, const float *input, float *peaks, size_t frames)
{
    enum { PAST = LIMITER_MIDPOINT_TAPS - 1, MIDDLE = LIMITER_MIDPOINT_TAPS / 2 };
    float midpoints[PAST + CHUNK_FRAMES], margins[CHUNK_FRAMES], values[CHUNK_FRAMES];
    filter(self, midpoints, input - PAST, self->midpoint, LIMITER_LONG_TAPS, PAST + frames);
    filter(self, margins, input - MIDDLE, self->margin, LIMITER_LONG_TAPS, frames);

    const float *samples = input - LIMITER_PEAK_DELAY;
    for (size_t i = 0; i < frames; i++)
        peaks[i] = fabsf(samples[i]) > peaks[i] ? fabsf(samples[i]) : peaks[i];
    raise_peaks(peaks, midpoints + PAST - MIDDLE, margins, 1, frames);
    for (size_t i = 0; i < self->design->point_count; i++) {
        const wfx_limiter_point *point = &self->design->points[i];
        filter(self, values, samples + point->sample_taps / 2, self->sample_taps[i],
               point->sample_taps, frames);
        if (point->midpoint_taps)
            self->fir->add(values, midpoints + PAST, self->midpoint_taps[i], point->midpoint_taps,
                           frames);
        raise_peaks(peaks, values, margins, (float)point->margin_share, frames);
    }
}

static need *need_at(limiter *self, size_t place)
{
    const size_t index = self->first + place;
    return &self->needs[index < self->design->hold_frames ? index
                                                          : index - self->design->hold_frames];
}

/* The greatest of the last hold_frames, this one included. */
static float hold(limiter *self, float reduction)
{
    if (self->count && self->frame - need_at(self, 0)->frame == self->design->hold_frames) {
        self->first = (size_t)(need_at(self, 1) - self->needs);
        self->count--;
    }
    while (self->count && need_at(self, self->count - 1)->reduction <= reduction)
        self->count--;
    *need_at(self, self->count++) = (need){self->frame++, reduction};
    return need_at(self, 0)->reduction;
}

static void find_gains(limiter *self, const float *peaks, float *gains, uint32_t frames)
{
    const size_t attack_frames = self->design->attack_frames;
    float *targets = self->targets + attack_frames;
    for (uint32_t i = 0; i < frames; i++) {
        const float over = peaks[i] / (float)wfx_limiter_next_ceiling(&self->envelope);
        const double reduction =
            wfx_limiter_next_reduction(&self->envelope, hold(self, over > 1 ? logf(over) : 0));
        targets[i] = reduction > NO_REDUCTION ? expf((float)-reduction) : 1;
    }
    filter(self, gains, targets, self->attack, attack_frames, frames);
    memmove(self->targets, self->targets + frames, attack_frames * sizeof *targets);
}

static void process_chunk(limiter *self, wfx_bus in, wfx_bus out, uint32_t frames)
{
    const size_t latency_frames = self->design->latency_frames;
    float peaks[CHUNK_FRAMES] = {0}, gains[CHUNK_FRAMES];
    for (size_t channel = 0; channel < in.channels; channel++) {
        float *input = self->lines + channel * line_frames(self->design) + latency_frames;
        memcpy(input, wfx_bus_f32(in, channel), frames * sizeof *input);
        find_peaks(self, input, peaks, frames);
    }
    find_gains(self, peaks, gains, frames);
    for (size_t channel = 0; channel < in.channels; channel++) {
        float *line = self->lines + channel * line_frames(self->design);
        float *to = wfx_bus_f32(out, channel);
        for (size_t i = 0; i < frames; i++)
            to[i] = gains[i] * line[i];
        memmove(line, line + frames, latency_frames * sizeof *line);
    }
}

static wfx_status process(void *state, wfx_bus in, wfx_bus out, uint32_t frames, wfx_error *err)
{
    (void)err;
    for (size_t done = 0; done < frames; done += CHUNK_FRAMES)
        process_chunk(state, wfx_bus_skip(in, done), wfx_bus_skip(out, done),
                      (uint32_t)wfx_min(frames - done, CHUNK_FRAMES));
    return WFX_OK;
}

static void glide(void *state, size_t param, const wfx_value *value, uint32_t frames)
{
    wfx_limiter_envelope_glide(&((limiter *)state)->envelope, param, value->number, frames);
}

const wfx_path wfx_limiter_cpu = {plan, start, process, free, reset, .glide = glide};
