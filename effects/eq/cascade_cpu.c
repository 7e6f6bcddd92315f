/* State-variable filters in float64. Unlike a direct form's, their state keeps its meaning when
 * the coefficients change, so a sweep neither clicks nor blows up. */
#include <math.h>
#include <stdlib.h>

#include <warpfx/counts.h>
#include <warpfx/fader.h>

#include "effects/eq/cascade.h"

enum { FLOPS_PER_BAND = 150 };

/* A higher frequency takes a new chain, since the band may become something else there. */
#define HIGHEST_CYCLES_PER_FRAME 0.499

/* Two channels at once. A recursion waits on latency, so wider vectors would only serve more. */
typedef double pair __attribute__((vector_size(2 * sizeof(double))));

/* The filter solved for its output and its next state, so that neither waits for the other. */
typedef struct section {
    pair input_to_out, band_to_out, low_to_out;
    pair band_to_band, cross, error_to_low;
} section;

typedef struct integrators {
    pair band, low;
} integrators;

typedef struct cpu {
    const wfx_cascade *cascade;
    double gain;
    wfx_fader log_hz, gain_db, log_q;
    integrators *memory; /* by pair of channels, then by band */
    section sections[];
} cpu;

static pair both(double value)
{
    return (pair){value, value};
}

static section section_of(wfx_band band, uint32_t rate_hz)
{
    const wfx_svf f = wfx_svf_of(band, rate_hz);
    const double a1 = 1 / (1 + f.g * (f.g + f.k)), a2 = f.g * a1, a3 = f.g * a2;
    const double through = f.band * a2 + f.low * a3;
    return (section){.input_to_out = both(f.direct + through),
                     .band_to_out = both(f.band * a1 + f.low * a2),
                     .low_to_out = both(f.low - through),
                     .band_to_band = both(2 * a1 - 1),
                     .cross = both(2 * a2),
                     .error_to_low = both(2 * a3)};
}

static size_t memory_count(const wfx_cascade *cascade)
{
    return wfx_divide_up(cascade->stream.channels, 2) * cascade->count;
}

static void plan(const void *effect, const wfx_request *request, wfx_stage *stage)
{
    (void)request;
    stage->flops_per_frame = FLOPS_PER_BAND * (double)memory_count(effect);
    stage->fixed_bytes = memory_count(effect) * sizeof(integrators);
}

static wfx_status start(const void *effect, const wfx_setup *setup, void **state, wfx_error *err)
{
    const wfx_cascade *cascade = effect;
    cpu *self = *state = calloc(1, sizeof *self + cascade->count * sizeof(section) +
                                       memory_count(cascade) * sizeof(integrators));
    if (!self)
        return wfx_out_of_memory(err);
    self->cascade = cascade;
    self->gain = pow(10, cascade->gain_db / 20);
    self->memory = (integrators *)(self->sections + cascade->count);
    for (size_t i = 0; i < cascade->count; i++)
        self->sections[i] = section_of(cascade->bands[i], setup->rate_hz);

    if (cascade->glides && cascade->count) {
        const uint32_t glide_frames = setup->rate_hz * WFX_GLIDE_MS / 1000;
        wfx_fader_init(&self->log_hz, log(cascade->bands[0].hz), glide_frames);
        wfx_fader_init(&self->gain_db, cascade->bands[0].gain_db, glide_frames);
        wfx_fader_init(&self->log_q, log(cascade->bands[0].q), glide_frames);
    }
    return WFX_OK;
}

static pair step(const section *f, integrators *memory, pair x)
{
    const pair band = memory->band, low = memory->low, error = x - low;
    memory->band = f->band_to_band * band + f->cross * error;
    memory->low = low + f->cross * band + f->error_to_low * error;
    return f->band_to_out * band + f->low_to_out * low + f->input_to_out * x;
}

/* An odd last channel pairs up with itself. */
static void filter(cpu *self, wfx_bus in, wfx_bus out, size_t first_frame, size_t end_frame)
{
    const size_t count = self->cascade->count;
    for (size_t left = 0; left < in.channels; left += 2) {
        const size_t right = wfx_min(left + 1, in.channels - 1);
        integrators *memory = self->memory + left / 2 * count;
        for (size_t i = first_frame; i < end_frame; i++) {
            pair x = self->gain * (pair){wfx_bus_f32(in, left)[i], wfx_bus_f32(in, right)[i]};
            for (size_t band = 0; band < count; band++)
                x = step(&self->sections[band], &memory[band], x);
            wfx_bus_f32(out, left)[i] = (float)x[0];
            wfx_bus_f32(out, right)[i] = (float)x[1];
        }
    }
}

static size_t frames_moving(wfx_fader *ramp)
{
    return wfx_fader_moves(ramp) ? ramp->frames_left : 0;
}

static wfx_status process(void *state, wfx_bus in, wfx_bus out, uint32_t frames, wfx_error *err)
{
    (void)err;
    cpu *self = state;
    const size_t moving =
        wfx_max(frames_moving(&self->log_hz),
                wfx_max(frames_moving(&self->gain_db), frames_moving(&self->log_q)));
    uint32_t i = 0;
    for (; i < frames && i < moving; i++) {
        const wfx_band band = {self->cascade->bands[0].type, exp(wfx_fader_at(&self->log_hz, i)),
                               wfx_fader_at(&self->gain_db, i),
                               .q = exp(wfx_fader_at(&self->log_q, i))};
        self->sections[0] = section_of(band, self->cascade->stream.rate_hz);
        filter(self, in, out, i, i + 1);
    }
    filter(self, in, out, i, frames);
    wfx_fader_advance(&self->log_hz, frames);
    wfx_fader_advance(&self->gain_db, frames);
    wfx_fader_advance(&self->log_q, frames);
    return WFX_OK;
}

static bool set(void *state, size_t param, double number)
{
    cpu *self = state;
    const uint32_t rate_hz = self->cascade->stream.rate_hz;
    if (!self->cascade->glides)
        return false;
    if (self->cascade->count == 0)
        return param != WFX_EQ_FREQ || 2 * number >= rate_hz;
    if (param == WFX_EQ_FREQ && number > HIGHEST_CYCLES_PER_FRAME * rate_hz)
        return false;
    if (param == WFX_EQ_FREQ)
        wfx_fader_aim(&self->log_hz, log(number));
    else if (param == WFX_EQ_GAIN)
        wfx_fader_aim(&self->gain_db, number);
    else
        wfx_fader_aim(&self->log_q, log(number));
    return true;
}

const wfx_path wfx_cascade_cpu = {
    .plan = plan, .start = start, .process = process, .stop = free, .set = set};
