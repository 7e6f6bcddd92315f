/* The limiter in float32, a chunk at a time, with its filters on the SIMD kernels. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include <warpfx/counts.h>

#include "effects/limiter/envelope.h"
#include "kernels/cpu/exp_log.h"
#include "kernels/cpu/simd.h"

enum { CHUNK_FRAMES = WFX_PEAK_MAX_FRAMES, FRAME_FLOPS = 900, SAMPLE_FLOPS = 1200 };

typedef struct need {
    uint32_t frame; /* wraps round */
    float reduction;
} need;

typedef struct limiter {
    const wfx_limiter *design;
    const wfx_fir_kernels *fir;
    const wfx_exp_log_kernels *exp_log;
    wfx_peak_detector detector;
    wfx_limiter_envelope envelope;
    uint32_t frame;

    float *attack;
    float *targets; /* the gains before smoothing: attack_frames of the past, then a chunk */
    float *lines;   /* by channel: latency_frames of the past, then a chunk */

    /* A monotonic queue in a ring of hold_frames: the reductions that no later one has exceeded, so
     * the greatest is first. */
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
    self->exp_log = WFX_SIMD_PICK(wfx_exp_log);
    self->attack = (float *)(self->needs + design->hold_frames);
    self->targets = self->attack + design->attack_frames;
    self->lines = self->targets + design->attack_frames + CHUNK_FRAMES;

    wfx_limiter_envelope_init(&self->envelope, design);
    wfx_peak_detector_init(&self->detector, &design->filters);
    for (size_t i = 0; i < design->attack_frames; i++)
        self->attack[i] = (float)design->attack[i];
    return reset(self, err);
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

/* Returns the lowest. */
static float find_ceilings(limiter *self, float *ceilings, uint32_t frames)
{
    float lowest = INFINITY;
    for (uint32_t i = 0; i < frames; i++) {
        ceilings[i] = (float)wfx_limiter_next_ceiling(&self->envelope);
        lowest = ceilings[i] < lowest ? ceilings[i] : lowest;
    }
    return lowest;
}

static void find_gains(limiter *self, const float *peaks, const float *ceilings, float *gains,
                       uint32_t frames)
{
    const size_t attack_frames = self->design->attack_frames;
    float *targets = self->targets + attack_frames;
    for (uint32_t i = 0; i < frames; i++) {
        const float needed = peaks[i] > ceilings[i] ? logf(peaks[i] / ceilings[i]) : 0;
        targets[i] =
            (float)(-M_LOG2E * wfx_limiter_next_reduction(&self->envelope, hold(self, needed)));
    }
    self->exp_log->exp2(targets, targets, frames);
    memset(gains, 0, frames * sizeof *gains);
    self->fir->add(gains, targets, self->attack, attack_frames, frames);
    memmove(self->targets, self->targets + frames, attack_frames * sizeof *targets);
}

static void process_chunk(limiter *self, wfx_bus in, wfx_bus out, uint32_t frames)
{
    const size_t latency_frames = self->design->latency_frames;
    float peaks[CHUNK_FRAMES] = {0}, ceilings[CHUNK_FRAMES], gains[CHUNK_FRAMES];
    const float lowest_ceiling = find_ceilings(self, ceilings, frames);
    for (size_t channel = 0; channel < in.channels; channel++) {
        float *input = self->lines + channel * line_frames(self->design) + latency_frames;
        memcpy(input, wfx_bus_f32(in, channel), frames * sizeof *input);
        if (!(wfx_peak_detector_bound(&self->detector, input, frames) <= lowest_ceiling))
            wfx_peak_detector_raise(&self->detector, input, frames, true, peaks);
    }
    find_gains(self, peaks, ceilings, gains, frames);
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

double wfx_limiter_cpu_reduction_db(const void *state)
{
    return ((const limiter *)state)->envelope.reduction * 20 / M_LN10;
}

const wfx_path wfx_limiter_cpu = {plan, start, process, free, reset, .glide = glide};
