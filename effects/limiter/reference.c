/* The limiter by its definition, one frame at a time in float64. */
#include <math.h>
#include <stdlib.h>

#include "effects/limiter/design.h"

/* Each history is a ring of hold_frames, which is the furthest that anything looks back. */
typedef struct limiter {
    const wfx_limiter *design;
    size_t now;
    double *needs, *reductions;
    double inputs[]; /* by channel */
} limiter;

static void plan(const void *effect, const wfx_request *request, wfx_stage *stage)
{
    (void)request;
    const wfx_limiter *design = effect;
    stage->fixed_bytes = (design->channels + 2) * sizeof(double) * design->hold_frames;
}

static wfx_status start(const void *effect, const wfx_setup *setup, void **state, wfx_error *err)
{
    const wfx_limiter *design = effect;
    limiter *self = *state = calloc(1, sizeof *self + setup->stage.fixed_bytes);
    if (!self)
        return wfx_out_of_memory(err);
    self->design = design;
    self->needs = self->inputs + (size_t)design->channels * design->hold_frames;
    self->reductions = self->needs + design->hold_frames;
    return WFX_OK;
}

static double past(const limiter *self, const double *ring, size_t ago)
{
    return ring[ago <= self->now ? self->now - ago : self->now + self->design->hold_frames - ago];
}

static double true_peak(const limiter *self, const double *input)
{
    double peak = fabs(past(self, input, self->design->taps / 2));
    for (size_t filter = 0; filter < self->design->filter_count; filter++) {
        double point = 0;
        for (size_t tap = 0; tap < self->design->taps; tap++)
            point += self->design->filters[filter][tap] * past(self, input, tap);
        peak = fmax(peak, fabs(point));
    }
    return peak;
}

static double next_gain(limiter *self, double peak)
{
    const wfx_limiter *design = self->design;
    self->needs[self->now] = log(fmax(1, peak / design->settings[LIMITER_CEILING]));
    double held = 0;
    for (size_t i = 0; i < design->hold_frames; i++)
        held = self->needs[i] > held ? self->needs[i] : held;

    const double excess = fmax(0, past(self, self->reductions, 1) - held);
    self->reductions[self->now] = held + design->settings[LIMITER_RELEASE] * excess;

    double smooth = 0;
    for (size_t i = 0; i < design->attack_frames; i++)
        smooth += design->attack[i] * past(self, self->reductions, i);
    return exp(-smooth);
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

const wfx_path wfx_limiter_reference = {
    .plan = plan, .start = start, .process = process, .stop = free};
