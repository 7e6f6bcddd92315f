/* The network by its definition: one frame at a time, in float64. */
#include <math.h>
#include <stdlib.h>

#include <warpfx/counts.h>

#include "effects/reverb/paths.h"

/* The states of a trapezoidal state-variable filter. */
typedef struct integrators {
    double band, low;
} integrators;

typedef struct pair {
    wfx_network network;
    wfx_absorption old_absorptions[NETWORK_MAX_LINES];
    integrators shelves[NETWORK_MAX_LINES][NETWORK_SHELVES];
} pair;

/* The signals for which each pair keeps a delay line. */
enum {
    UNDELAYED = 0,
    INPUTS = UNDELAYED + NETWORK_SIDES,
    DIFFUSED = INPUTS + NETWORK_SIDES,
    LINES = DIFFUSED + DIFFUSER_RINGS,
};

typedef struct reference {
    wfx_network_tuning tuning; /* first, for glide() */
    const wfx_reverb *reverb;
    uint64_t frame;
    size_t span_frame;
    double *past; /* by pair, then signal, then frame */
    pair pairs[];
} reference;

static size_t past_frames(const wfx_reverb *reverb, size_t signal)
{
    return 1 + (signal < INPUTS ? wfx_predelay_capacity(&reverb->keys) : reverb->size_frames);
}

/* The total length of a pair's delay lines before this one. */
static size_t past_samples(const wfx_reverb *reverb, size_t signal)
{
    const size_t inputs = wfx_min(signal, INPUTS);
    return inputs * past_frames(reverb, UNDELAYED) + (signal - inputs) * past_frames(reverb, LINES);
}

static size_t pair_samples(const wfx_reverb *reverb)
{
    return past_samples(reverb, LINES + reverb->lines);
}

static double *past(const reference *self, size_t index, size_t signal, size_t frames_ago)
{
    const size_t frames = past_frames(self->reverb, signal);
    return self->past + index * pair_samples(self->reverb) + past_samples(self->reverb, signal) +
           (self->frame + frames - frames_ago) % frames;
}

static double now(const reference *self, wfx_fade fade)
{
    return wfx_fade_at(fade, self->tuning.span.share, self->span_frame);
}

/* A shelf is a mix of the filter's low-pass, band-pass and high-pass outputs. */
static double shelve(wfx_shelf_filter shelf, integrators *states, double input)
{
    const double root = sqrt(shelf.gain), pole = shelf.corner * sqrt(root);
    const double high =
        (input - (M_SQRT2 + pole) * states->band - states->low) / (1 + pole * (M_SQRT2 + pole));
    const double band = states->band + pole * high, low = states->low + pole * band;
    *states = (integrators){band + pole * high, low + pole * band};
    return low + M_SQRT2 * root * band + shelf.gain * high;
}

/* In a fade the old shelves are still heard, but the new ones move the states. */
static double absorb(pair *own, size_t line, double old_share, double sample)
{
    const wfx_absorption *new = &own->network.absorptions[line], *old = &own->old_absorptions[line];
    sample *= own->network.line_gains[line] * (new->gain + old_share *(old->gain - new->gain));
    for (size_t i = 0; i < NETWORK_SHELVES; i++) {
        integrators states = own->shelves[line][i];
        const double was = old_share == 0 ? 0 : shelve(old->shelves[i], &states, sample);
        sample = old_share * was +
                 (1 - old_share) * shelve(new->shelves[i], &own->shelves[line][i], sample);
    }
    return sample;
}

/* Sylvester's construction. */
static void hadamard(double *values, size_t count)
{
    const size_t half = count / 2;
    if (half == 0)
        return;
    hadamard(values, half);
    hadamard(values + half, half);
    for (size_t i = 0; i < half; i++) {
        const double first = values[i], second = values[half + i];
        values[i] = first + second;
        values[half + i] = first - second;
    }
}

/* The oscillator's wave is two parabolas, which is close to a sine. */
static void rotate(double values[2], double depth, uint32_t phase)
{
    const double turns = phase * 0x1p-32;
    const double wave = turns < 0.5 ? 16 * turns * (0.5 - turns) : 16 * (turns - 0.5) * (turns - 1);
    const double angle = 2 * atan(depth * wave);
    const double first = values[0], second = values[1];
    values[0] = cos(angle) * first - sin(angle) * second;
    values[1] = sin(angle) * first + cos(angle) * second;
}

static void diffuse(reference *self, size_t index, double channels[DIFFUSER_CHANNELS])
{
    const network_timing *timing = &self->pairs[index].network.timing;
    for (size_t i = 0; i < DIFFUSER_CHANNELS; i++)
        channels[i] = *past(self, index, INPUTS + i % 2, timing->diffuser_delays[0][i]);

    for (size_t stage = 1; stage < DIFFUSER_STAGES; stage++) {
        hadamard(channels, DIFFUSER_CHANNELS);
        for (size_t i = 0; i < DIFFUSER_CHANNELS; i++) {
            const size_t signal = DIFFUSED + (stage - 1) * DIFFUSER_CHANNELS + i;
            *past(self, index, signal, 0) = channels[i];
            channels[i] = *past(self, index, signal, timing->diffuser_delays[stage][i]);
        }
    }
}

static void circulate(reference *self, size_t index, const double diffused[DIFFUSER_CHANNELS])
{
    const size_t count = self->reverb->lines;
    const network_timing *timing = &self->pairs[index].network.timing;
    double lines[NETWORK_MAX_LINES] = {0};

    const double old_share = wfx_share_at(self->tuning.absorption_share, self->span_frame);
    for (size_t i = 0; i < count; i++)
        lines[i] = absorb(&self->pairs[index], i, old_share,
                          *past(self, index, LINES + i, timing->line_delays[i]));
    for (size_t i = 0; i < count / 2; i++)
        rotate(lines + 2 * i, now(self, self->tuning.depth),
               (uint32_t)(timing->phases[i] + self->frame * timing->phase_steps[i]));
    for (size_t i = 0; i < DIFFUSER_CHANNELS; i++)
        lines[i] += now(self, self->tuning.input_gain) * diffused[i];
    hadamard(lines, count);
    for (size_t i = 0; i < count; i++)
        *past(self, index, LINES + i, 0) = lines[i];
}

static double heard(const reference *self, size_t index, size_t side)
{
    const wfx_network *network = &self->pairs[index].network;
    double sum = 0;
    for (size_t i = 0; i < NETWORK_REFLECTIONS; i++)
        sum += network->reflection_gains[side][i] *
               *past(self, index, INPUTS + network->timing.reflection_sides[side][i],
                     network->timing.reflection_delays[side][i]);
    return now(self, self->tuning.early_gain) * sum + now(self, self->tuning.late_gain) *
                                                          network->late_gain *
                                                          *past(self, index, LINES + side, 0);
}

static void play_frame(reference *self, size_t index, wfx_bus in, wfx_bus out)
{
    const channel_pair *channels = &self->reverb->channels[index];
    const wfx_predelay predelay = self->tuning.span.predelay;
    const double old_share = wfx_share_at(predelay.share, self->span_frame);
    for (size_t side = 0; side < NETWORK_SIDES; side++) {
        *past(self, index, UNDELAYED + side, 0) = *wfx_bus_f64(in, channels->inputs[side]);
        *past(self, index, INPUTS + side, 0) =
            (1 - old_share) * *past(self, index, UNDELAYED + side, predelay.frames) +
            old_share * *past(self, index, UNDELAYED + side, predelay.old_frames);
    }

    double diffused[DIFFUSER_CHANNELS];
    diffuse(self, index, diffused);
    circulate(self, index, diffused);

    const double sides[] = {heard(self, index, 0), heard(self, index, 1)};
    wfx_pairing_silence(channels, out, 1);
    for (size_t side = 0; side < NETWORK_SIDES && side < channels->output_count; side++)
        *wfx_bus_f64(out, channels->outputs[side]) =
            now(self, self->tuning.own_gain) * sides[side] +
            now(self, self->tuning.other_gain) * sides[1 - side];
}

static void retune(const reference *self, pair *own)
{
    for (size_t line = 0; line < self->reverb->lines; line++) {
        const double length =
            (double)own->network.timing.line_delays[line] / self->reverb->size_frames;
        own->old_absorptions[line] = own->network.absorptions[line];
        own->network.absorptions[line] =
            wfx_absorption_within(&self->tuning.range, wfx_line_place(length));
    }
}

static wfx_status process(void *state, wfx_bus in, wfx_bus out, uint32_t frames, wfx_error *err)
{
    (void)err;
    reference *self = state;
    const size_t pairs = self->reverb->pairs;
    for (uint32_t done = 0; done < frames;) {
        wfx_network_tuning_next(&self->tuning, frames - done);
        for (size_t index = 0; index < pairs && self->tuning.absorption_changes; index++)
            retune(self, &self->pairs[index]);
        for (self->span_frame = 0; self->span_frame < self->tuning.span.frames;
             self->span_frame++) {
            for (size_t index = 0; index < pairs; index++)
                play_frame(self, index, wfx_bus_skip(in, done), wfx_bus_skip(out, done));
            self->frame++;
            done++;
        }
    }
    return WFX_OK;
}

static void plan(const void *effect, const wfx_request *request, wfx_stage *stage)
{
    (void)request;
    const wfx_reverb *reverb = effect;
    stage->fixed_bytes = reverb->pairs * (sizeof(pair) + pair_samples(reverb) * sizeof(double));
}

static wfx_status start(const void *effect, const wfx_setup *setup, void **state, wfx_error *err)
{
    (void)setup;
    const wfx_reverb *reverb = effect;
    reference *self = *state = calloc(1, sizeof *self + reverb->pairs * sizeof(pair));
    if (!self)
        return wfx_out_of_memory(err);
    self->reverb = reverb;
    wfx_network_tuning_start(&self->tuning, reverb);
    self->past = calloc(reverb->pairs * pair_samples(reverb), sizeof(double));
    if (!self->past)
        return wfx_out_of_memory(err);
    for (size_t index = 0; index < reverb->pairs; index++)
        wfx_network_design(reverb, index, &self->pairs[index].network);
    return WFX_OK;
}

static void stop(void *state)
{
    free(((reference *)state)->past);
    free(state);
}

const wfx_path wfx_reverb_reference = {
    .plan = plan, .start = start, .process = process, .stop = stop, .glide = wfx_network_glide};
