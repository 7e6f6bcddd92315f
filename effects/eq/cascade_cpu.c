/* State-variable filters in float64. Unlike a direct form's, their state keeps its meaning when
 * the coefficients change, so a sweep neither clicks nor blows up. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include <warpfx/counts.h>

#include "effects/eq/sweep.h"

enum { FLOPS_PER_BAND = 150 };

/* Two channels at once. A recursive filter is limited by instruction latency, so wider vectors
 * would help only with more channels. */
typedef double pair __attribute__((vector_size(2 * sizeof(double))));

/* Coefficients that give the output and the next state directly, which keeps the dependency chain
 * short. */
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
    wfx_sweep sweep;
    integrators *memory; /* by pair of channels, then by section */
    section sections[];
} cpu;

static pair both(double value)
{
    return (pair){value, value};
}

static section section_of(wfx_svf f)
{
    const double a1 = 1 / (1 + f.g * (f.g + f.k)), a2 = f.g * a1, a3 = f.g * a2;
    const double through = f.band * a2 + f.low * a3;
    return (section){.input_to_out = both(f.direct + through),
                     .band_to_out = both(f.band * a1 + f.low * a2),
                     .low_to_out = both(f.low - through),
                     .band_to_band = both(2 * a1 - 1),
                     .cross = both(2 * a2),
                     .error_to_low = both(2 * a3)};
}

/* How many filters the sound goes through in series. */
static size_t series_count(const wfx_cascade *cascade)
{
    return cascade->glides ? wfx_series_count(&cascade->keys) : cascade->count;
}

static size_t section_count(const wfx_cascade *cascade)
{
    return (cascade->glides ? WFX_SWEEP_FORMS : 1) * series_count(cascade);
}

static size_t pair_count(const wfx_cascade *cascade)
{
    return wfx_divide_up(cascade->stream.channels, 2);
}

static size_t memory_bytes(const wfx_cascade *cascade)
{
    return pair_count(cascade) * section_count(cascade) * sizeof(integrators);
}

static void plan(const void *effect, const wfx_request *request, wfx_stage *stage)
{
    (void)request;
    const wfx_cascade *cascade = effect;
    stage->flops_per_frame = FLOPS_PER_BAND * (double)(pair_count(cascade) * series_count(cascade));
    stage->fixed_bytes = memory_bytes(cascade);
}

static void follow_sweep(cpu *self)
{
    const wfx_sweep *sweep = &self->sweep;
    for (size_t i = 0; i < sweep->count; i++)
        self->sections[sweep->current * sweep->count + i] =
            section_of(sweep->filters[sweep->current][i]);
}

static wfx_status start(const void *effect, const wfx_setup *setup, void **state, wfx_error *err)
{
    const wfx_cascade *cascade = effect;
    const size_t count = section_count(cascade);
    cpu *self = *state = calloc(1, sizeof *self + count * sizeof(section) + memory_bytes(cascade));
    if (!self)
        return wfx_out_of_memory(err);
    self->cascade = cascade;
    self->gain = cascade->glides ? 1 : pow(10, cascade->gain_db / 20);
    self->memory = (integrators *)(self->sections + count);
    if (cascade->glides) {
        wfx_sweep_init(&self->sweep, cascade->keys, setup->rate_hz);
        follow_sweep(self);
    } else {
        for (size_t i = 0; i < count; i++)
            self->sections[i] = section_of(wfx_svf_of(cascade->bands[i], setup->rate_hz));
    }
    return WFX_OK;
}

static wfx_status reset(void *state, wfx_error *err)
{
    (void)err;
    cpu *self = state;
    memset(self->memory, 0, memory_bytes(self->cascade));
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
static pair load(wfx_bus in, size_t left, size_t frame)
{
    return (pair){wfx_bus_f32(in, left)[frame],
                  wfx_bus_f32(in, wfx_min(left + 1, in.channels - 1))[frame]};
}

static void store(wfx_bus out, size_t left, size_t frame, pair y)
{
    wfx_bus_f32(out, left)[frame] = (float)y[0];
    wfx_bus_f32(out, wfx_min(left + 1, out.channels - 1))[frame] = (float)y[1];
}

static void run_in_series(cpu *self, size_t first, size_t count, wfx_bus in, wfx_bus out,
                          size_t frames)
{
    const section *sections = self->sections + first;
    for (size_t left = 0; left < in.channels; left += 2) {
        integrators *memory = self->memory + left / 2 * section_count(self->cascade) + first;
        for (size_t i = 0; i < frames; i++) {
            pair x = self->gain * load(in, left, i);
            for (size_t band = 0; band < count; band++)
                x = step(&sections[band], &memory[band], x);
            store(out, left, i, x);
        }
    }
}

static pair run_form(cpu *self, size_t form, integrators *memory, pair x)
{
    const wfx_sweep *sweep = &self->sweep;
    for (size_t i = 0, index = form * sweep->count; i < sweep->count; i++, index++) {
        if (sweep->shares[form] != 0) {
            x = step(&self->sections[index], &memory[index], x);
        } else {
            memory[index] = (integrators){.low = x};
            x *= wfx_svf_steady_gain(&sweep->filters[form][i]);
        }
    }
    return sweep->shares[form] * x;
}

static void run_sweep(cpu *self, wfx_bus in, wfx_bus out, size_t frame)
{
    for (size_t left = 0; left < in.channels; left += 2) {
        integrators *memory = self->memory + left / 2 * section_count(self->cascade);
        const pair x = load(in, left, frame);
        store(out, left, frame,
              run_form(self, WFX_SWEEP_BELOW, memory, x) +
                  run_form(self, WFX_SWEEP_ABOVE, memory, x));
    }
}

static wfx_status process(void *state, wfx_bus in, wfx_bus out, uint32_t frames, wfx_error *err)
{
    (void)err;
    cpu *self = state;
    uint32_t i = 0;
    for (; i < frames && wfx_sweep_step(&self->sweep); i++) {
        follow_sweep(self);
        run_sweep(self, in, out, i);
    }
    run_in_series(self, self->sweep.current * self->sweep.count, series_count(self->cascade),
                  wfx_bus_skip(in, i), wfx_bus_skip(out, i), frames - i);
    return WFX_OK;
}

static void glide(void *state, size_t param, const wfx_value *value, uint32_t frames)
{
    cpu *self = state;
    if (!self->cascade->glides)
        return;
    wfx_sweep_glide(&self->sweep, param, value->number, frames);
    follow_sweep(self);
}

const wfx_path wfx_cascade_cpu = {plan, start, process, free, reset, .glide = glide};
