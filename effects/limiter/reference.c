/* The limiter by its definition, one frame at a time in float64. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "effects/limiter/envelope.h"

/* Each history is a ring of hold_frames, which is the furthest that anything looks back. */
typedef struct limiter {
    const wfx_limiter *design;
    size_t now;
    wfx_limiter_envelope envelope;
    double *needs, *gains;
    double inputs[]; /* by channel */
} limiter;

static void plan(const void *effect, const wfx_request *request, wfx_stage *stage)
{
    (void)request;
    const wfx_limiter *design = effect;
    stage->fixed_bytes = (design->channels + 2) * sizeof(double) * design->hold_frames;
}

static wfx_status reset(void *state, wfx_error *err)
{
    (void)err;
    limiter *self = state;
    wfx_limiter_envelope_reset(&self->envelope);
    memset(self->inputs, 0, (size_t)(self->gains - self->inputs) * sizeof *self->inputs);
    for (size_t i = 0; i < self->design->hold_frames; i++)
        self->gains[i] = 1;
    return WFX_OK;
}

static wfx_status start(const void *effect, const wfx_setup *setup, void **state, wfx_error *err)
{
    const wfx_limiter *design = effect;
    limiter *self = *state = calloc(1, sizeof *self + setup->stage.fixed_bytes);
    if (!self)
        return wfx_out_of_memory(err);
    self->design = design;
    self->needs = self->inputs + (size_t)design->channels * design->hold_frames;
    self->gains = self->needs + design->hold_frames;
    wfx_limiter_envelope_init(&self->envelope, design);
    return reset(self, err);
}

static double past(const limiter *self, const double *ring, size_t ago)
{
    return ring[ago <= self->now ? self->now - ago : self->now + self->design->hold_frames - ago];
}

static double filter(const limiter *self, const double *input, size_t ago, const double *taps,
                     size_t count)
{
    double sum = 0;
    for (size_t tap = 0; tap < count; tap++)
        sum += taps[tap] * past(self, input, ago + tap);
    return sum;
}

static double true_peak(const limiter *self, const double *input)
{
    const wfx_peak_filters *filters = &self->design->filters;
    double midpoints[WFX_PEAK_MIDPOINT_TAPS];
    for (size_t ago = 0; ago < WFX_PEAK_MIDPOINT_TAPS; ago++)
        midpoints[ago] = filter(self, input, ago, filters->midpoint, WFX_PEAK_LONG_TAPS);
    const size_t middle = WFX_PEAK_MIDPOINT_TAPS / 2;
    const double margin = fabs(filter(self, input, middle, filters->margin, WFX_PEAK_LONG_TAPS));

    double peak = fmax(fabs(past(self, input, WFX_PEAK_DELAY)), fabs(midpoints[middle]) + margin);
    for (size_t i = 0; i < filters->point_count; i++) {
        const wfx_peak_point *point = &filters->points[i];
        double value = filter(self, input, WFX_PEAK_DELAY - point->sample_taps / 2, point->samples,
                              point->sample_taps);
        for (size_t tap = 0; tap < WFX_PEAK_MIDPOINT_TAPS; tap++)
            value += point->midpoints[tap] * midpoints[tap];
        peak = fmax(peak, fabs(value) + point->margin_share * margin);
    }
    return peak;
}

static double next_gain(limiter *self, double peak)
{
    const wfx_limiter *design = self->design;
    self->needs[self->now] = log(fmax(1, peak / wfx_limiter_next_ceiling(&self->envelope)));
    double held = 0;
    for (size_t i = 0; i < design->hold_frames; i++)
        held = self->needs[i] > held ? self->needs[i] : held;

    self->gains[self->now] = exp(-wfx_limiter_next_reduction(&self->envelope, held));
    return filter(self, self->gains, 0, design->attack, design->attack_frames);
}

static wfx_status process(void *state, wfx_bus in, wfx_bus out, uint32_t frames, wfx_error *err)
{
    (void)err;
    limiter *self = state;
    const wfx_limiter *design = self->design;
    for (size_t i = 0; i < frames; i++) {
        double peak = 0;
        for (size_t channel = 0; channel < in.channels; channel++) {
            double *input = self->inputs + channel * design->hold_frames;
            input[self->now] = wfx_bus_f64(in, channel)[i];
            peak = fmax(peak, true_peak(self, input));
            wfx_bus_f64(out, channel)[i] = past(self, input, design->latency_frames);
        }
        const double gain = next_gain(self, peak);
        for (size_t channel = 0; channel < in.channels; channel++)
            wfx_bus_f64(out, channel)[i] *= gain;
        self->now = (self->now + 1) % design->hold_frames;
    }
    return WFX_OK;
}

static void glide(void *state, size_t param, const wfx_value *value, uint32_t frames)
{
    wfx_limiter_envelope_glide(&((limiter *)state)->envelope, param, value->number, frames);
}

const wfx_path wfx_limiter_reference = {plan, start, process, free, reset, .glide = glide};
