/* The de-esser a chunk at a time: its filters two channels at once in float64, and the rest on
 * vectors of float32. */
#include <stdlib.h>

#include <warpfx/counts.h>

#include "effects/deesser/design.h"
#include "kernels/cpu/exp_log.h"
#include "kernels/cpu/simd.h"

enum { CHUNK_FRAMES = 128, FRAME_FLOPS = 400, PAIR_FLOPS = 400 };

typedef double pair __attribute__((vector_size(2 * sizeof(double))));

/* Coefficients that give the outputs and the next state directly, which keeps the dependency chain
 * short. */
typedef struct coefficients {
    double error_to_high, band_to_high, band_to_band, cross, error_to_low;
} coefficients;

typedef struct integrators {
    pair band, low;
} integrators;

/* An odd last channel pairs up with itself. */
typedef struct channel_pair {
    integrators split, detector;
    float bands[2][CHUNK_FRAMES], highs[2][CHUNK_FRAMES];
} channel_pair;

typedef struct deesser {
    wfx_deesser control;
    const wfx_exp_log_kernels *exp_log;
    size_t pair_count;
    channel_pair pairs[];
} deesser;

static void plan(const void *effect, const wfx_request *request, wfx_stage *stage)
{
    (void)request;
    const size_t pairs = wfx_divide_up(((const wfx_deesser *)effect)->settings.stream.channels, 2);
    stage->fixed_bytes = pairs * sizeof(channel_pair);
    stage->flops_per_frame = FRAME_FLOPS + PAIR_FLOPS * (double)pairs;
}

static wfx_status start(const void *effect, const wfx_setup *setup, void **state, wfx_error *err)
{
    deesser *self = *state = calloc(1, sizeof *self + setup->stage.fixed_bytes);
    if (!self)
        return wfx_out_of_memory(err);
    self->control = *(const wfx_deesser *)effect;
    self->exp_log = WFX_SIMD_PICK(wfx_exp_log);
    self->pair_count = setup->stage.fixed_bytes / sizeof(channel_pair);
    return WFX_OK;
}

static wfx_status reset(void *state, wfx_error *err)
{
    (void)err;
    deesser *self = state;
    self->control.released_db = self->control.reduction_db = 0;
    for (size_t i = 0; i < self->pair_count; i++)
        self->pairs[i].split = self->pairs[i].detector = (integrators){0};
    return WFX_OK;
}

static coefficients coefficients_of(double g)
{
    const double a = 1 / (1 + g * (g + M_SQRT2));
    return (coefficients){a, -a * (g + M_SQRT2), 2 * a - 1, 2 * g * a, 2 * g * g * a};
}

/* Returns the high-pass. The band-pass is the mean of that integrator before and after. */
static inline pair step(coefficients f, integrators *memory, pair x)
{
    const pair band = memory->band, error = x - memory->low;
    memory->band = f.band_to_band * band + f.cross * error;
    memory->low = memory->low + f.cross * band + f.error_to_low * error;
    return f.error_to_high * error + f.band_to_high * band;
}

/* Stores the pair's band-pass and high-pass, and raises `peaks` to the detector's level for this
 * pair. */
static void split_pair(channel_pair *own, const wfx_ramp *freq, const float *left,
                       const float *right, float *restrict peaks, uint32_t frames)
{
    integrators split = own->split, detector = own->detector;
    coefficients f = {0};
    for (uint32_t i = 0; i < frames; i++) {
        if (i <= freq->frames_left)
            f = coefficients_of(wfx_ramp_at(freq, i));
        const pair before = split.band, high = step(f, &split, (pair){left[i], right[i]});
        const pair band = M_SQRT1_2 * (before + split.band), heard = step(f, &detector, high);
        for (size_t side = 0; side < 2; side++) {
            own->bands[side][i] = (float)band[side];
            own->highs[side][i] = (float)high[side];
        }
        const float peak = (float)wfx_larger(fabs(heard[0]), fabs(heard[1]));
        peaks[i] = peak > peaks[i] ? peak : peaks[i];
    }
    own->split = split;
    own->detector = detector;
}

/* Turns log2 of the peaks into log2 of the gains' square roots. */
static void find_gains(wfx_deesser *control, float *levels, uint32_t frames)
{
    const uint32_t moving = wfx_ramps_frames_left(control->settings.ramps, DEESSER_GLIDING_COUNT);
    double now[DEESSER_GLIDING_COUNT] = {0};
    double released_db = control->released_db, reduction_db = control->reduction_db;
    for (uint32_t i = 0; i < frames; i++) {
        if (i <= moving)
            wfx_ramps_at(control->settings.ramps, DEESSER_GLIDING_COUNT, i, now);
        const double release = now[DEESSER_RELEASE], attack = now[DEESSER_ATTACK];
        const double over_db = WFX_DB_PER_DOUBLING * levels[i] - now[DEESSER_THRESHOLD];
        const double wanted_db =
            wfx_smaller(now[DEESSER_RATIO] * 0.5 * (over_db + fabs(over_db)), now[DEESSER_RANGE]);
        released_db = wfx_larger(wanted_db, (1 - release) * released_db + release * wanted_db);
        reduction_db = (1 - attack) * reduction_db + attack * released_db;
        levels[i] = (float)(reduction_db * (-0.5 / WFX_DB_PER_DOUBLING));
    }
    control->released_db = released_db;
    control->reduction_db = reduction_db;
}

static void process_chunk(deesser *self, wfx_bus in, wfx_bus out, uint32_t frames)
{
    wfx_deesser *control = &self->control;
    float levels[CHUNK_FRAMES] = {0};
    for (size_t left = 0; left < in.channels; left += 2)
        split_pair(&self->pairs[left / 2], &control->settings.ramps[DEESSER_FREQ],
                   wfx_bus_f32(in, left), wfx_bus_f32(in, wfx_min(left + 1, in.channels - 1)),
                   levels, frames);
    self->exp_log->log2(levels, levels, frames);
    find_gains(control, levels, frames);
    self->exp_log->exp2(levels, levels, frames);
    wfx_ramps_advance(control->settings.ramps, DEESSER_GLIDING_COUNT, frames);

    const bool listens = control->listens;
    for (size_t channel = 0; channel < in.channels; channel++) {
        const channel_pair *own = &self->pairs[channel / 2];
        const float *band = own->bands[channel % 2], *high = own->highs[channel % 2];
        const float *from = wfx_bus_f32(in, channel);
        float *to = wfx_bus_f32(out, channel);
        for (size_t i = 0; i < frames; i++) {
            const float removed = (1 - levels[i]) * (band[i] + (1 + levels[i]) * high[i]);
            to[i] = listens ? removed : from[i] - removed;
        }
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

const wfx_path wfx_deesser_cpu = {plan, start, process, free, reset, .glide = wfx_dynamics_glide};
