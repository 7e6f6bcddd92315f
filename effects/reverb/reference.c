/* The network by its definition: one frame at a time, in float64. */
#include <math.h>
#include <stdlib.h>

#include <warpfx/counts.h>

#include "effects/reverb/network.h"

typedef struct biquad {
    double zeros[3], poles[3];
    double inputs[2], outputs[2];
} biquad;

typedef struct pair {
    wfx_network network;
    biquad shelves[NETWORK_MAX_LINES][NETWORK_SHELVES];
} pair;

/* The signals whose past a pair remembers. */
enum {
    INPUTS = 0,
    DIFFUSED = INPUTS + NETWORK_SIDES,
    LINES = DIFFUSED + DIFFUSER_RINGS,
};

typedef struct reference {
    const wfx_reverb *reverb;
    uint64_t frame;
    double *past; /* by pair, then signal, then frame */
    pair pairs[];
} reference;

static size_t past_frames(const wfx_reverb *reverb, size_t signal)
{
    return 1 + reverb->size_frames + (signal < DIFFUSED ? reverb->predelay_frames : 0);
}

/* Of all of a pair's signals before this one. */
static size_t past_samples(const wfx_reverb *reverb, size_t signal)
{
    const size_t inputs = wfx_min(signal, DIFFUSED);
    return inputs * past_frames(reverb, INPUTS) + (signal - inputs) * past_frames(reverb, LINES);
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

/* The bilinear transform of 1 + √2 s / corner + s² / corner². */
static void butterworth(double corner, double terms[3])
{
    const double linear = M_SQRT2 / corner, square = 1 / (corner * corner);
    terms[0] = 1 + linear + square;
    terms[1] = 2 - 2 * square;
    terms[2] = 1 - linear + square;
}

static double filter(biquad *self, double input)
{
    double output = self->zeros[0] * input;
    for (size_t i = 0; i < 2; i++)
        output += self->zeros[i + 1] * self->inputs[i] - self->poles[i + 1] * self->outputs[i];
    output /= self->poles[0];
    self->inputs[1] = self->inputs[0], self->inputs[0] = input;
    self->outputs[1] = self->outputs[0], self->outputs[0] = output;
    return output;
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
    const wfx_network *network = &self->pairs[index].network;
    const network_timing *timing = &network->timing;
    double lines[NETWORK_MAX_LINES] = {0};

    for (size_t i = 0; i < count; i++) {
        lines[i] = *past(self, index, LINES + i, timing->line_delays[i]);
        lines[i] *= network->line_gains[i] * network->absorptions[i].gain;
        for (size_t shelf = 0; shelf < NETWORK_SHELVES; shelf++)
            lines[i] = filter(&self->pairs[index].shelves[i][shelf], lines[i]);
    }
    for (size_t i = 0; i < count / 2; i++)
        rotate(lines + 2 * i, self->reverb->depth,
               (uint32_t)(timing->phases[i] + self->frame * timing->phase_steps[i]));
    for (size_t i = 0; i < DIFFUSER_CHANNELS; i++)
        lines[i] += diffused[i];
    hadamard(lines, count);
    for (size_t i = 0; i < count; i++)
        *past(self, index, LINES + i, 0) = lines[i];
}

static double heard(const reference *self, size_t index, size_t side)
{
    const wfx_network *network = &self->pairs[index].network;
    double sum = network->late_gain * *past(self, index, LINES + side, 0);
    for (size_t i = 0; i < NETWORK_REFLECTIONS; i++)
        sum += network->reflection_gains[side][i] *
               *past(self, index, INPUTS + network->timing.reflection_sides[side][i],
                     network->timing.reflection_delays[side][i]);
    return sum;
}

static wfx_status process(void *state, wfx_bus in, wfx_bus out, uint32_t frames, wfx_error *err)
{
    (void)err;
    reference *self = state;
    const wfx_width width = self->reverb->width;
    for (size_t frame = 0; frame < frames; frame++, self->frame++) {
        for (size_t index = 0; index < self->reverb->pairs; index++) {
            const channel_pair *channels = &self->reverb->channels[index];
            wfx_pairing_silence(channels, wfx_bus_skip(out, frame), 1);
            for (size_t side = 0; side < NETWORK_SIDES; side++)
                *past(self, index, INPUTS + side, 0) =
                    wfx_bus_f64(in, channels->inputs[side])[frame];

            double diffused[DIFFUSER_CHANNELS];
            diffuse(self, index, diffused);
            circulate(self, index, diffused);

            const double sides[] = {heard(self, index, 0), heard(self, index, 1)};
            for (size_t side = 0; side < NETWORK_SIDES && side < channels->output_count; side++)
                wfx_bus_f64(out, channels->outputs[side])[frame] =
                    width.own * sides[side] + width.other * sides[1 - side];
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

static void design_pair(const wfx_reverb *reverb, size_t index, pair *out)
{
    wfx_network_design(reverb, index, &out->network);
    for (size_t line = 0; line < reverb->lines; line++) {
        for (size_t i = 0; i < NETWORK_SHELVES; i++) {
            const wfx_shelf_filter shelf = out->network.absorptions[line].shelves[i];
            const double spread = sqrt(sqrt(shelf.gain));
            butterworth(shelf.corner / spread, out->shelves[line][i].zeros);
            butterworth(shelf.corner * spread, out->shelves[line][i].poles);
        }
    }
}

static wfx_status start(const void *effect, const wfx_setup *setup, void **state, wfx_error *err)
{
    (void)setup;
    const wfx_reverb *reverb = effect;
    reference *self = *state = calloc(1, sizeof *self + reverb->pairs * sizeof(pair));
    if (!self)
        return wfx_out_of_memory(err);
    self->reverb = reverb;
    self->past = calloc(reverb->pairs * pair_samples(reverb), sizeof(double));
    if (!self->past)
        return wfx_out_of_memory(err);
    for (size_t index = 0; index < reverb->pairs; index++)
        design_pair(reverb, index, &self->pairs[index]);
    return WFX_OK;
}

static void stop(void *state)
{
    free(((reference *)state)->past);
    free(state);
}

const wfx_path wfx_reverb_reference = {
    .plan = plan, .start = start, .process = process, .stop = stop};
