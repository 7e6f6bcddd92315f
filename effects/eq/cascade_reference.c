/* The cookbook's own coefficients, in direct form I. That form cannot be swept, so a band that
 * may glide is a state-variable filter, by its defining equations. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "effects/eq/sweep.h"

typedef struct polynomial {
    double now, last, before_last;
} polynomial;

typedef struct biquad {
    polynomial b, a;
} biquad;

typedef union memory {
    struct {
        double x1, x2, y1, y2;
    };
    struct {
        double band, low;
    };
} memory;

typedef struct reference {
    const wfx_cascade *cascade;
    wfx_sweep sweep;
    size_t count;     /* of filters in a channel */
    memory *memories; /* by channel, then by filter */
    biquad biquads[];
} reference;

/* With a `side` of 1, a low shelf's zeros and a high shelf's poles; with -1, the other two. */
static polynomial shelf(double a, double side, double cosine, double alpha)
{
    const double sum = (a + 1) - side * (a - 1) * cosine;
    const double root = 2 * sqrt(a) * alpha;
    return (polynomial){sum + root, 2 * (side * (a - 1) - (a + 1) * cosine), sum - root};
}

static polynomial scaled(polynomial p, double factor)
{
    return (polynomial){factor * p.now, factor * p.last, factor * p.before_last};
}

/* The bilinear transform, which takes s = j to w. */
static polynomial bilinear(wfx_quadratic p, double w)
{
    const double high = p.high * pow(cos(w / 2), 2), low = p.low * pow(sin(w / 2), 2);
    const double band = p.band * sin(w) / 2;
    return (polynomial){high + band + low, 2 * (low - high), high - band + low};
}

static biquad design(wfx_band band, uint32_t rate_hz)
{
    const double w = 2 * M_PI * band.hz / rate_hz;
    const double cosine = cos(w), alpha = sin(w) / (2 * band.q);
    const double a = pow(10, band.gain_db / 40);
    const double side = band.type == WFX_BAND_LOWSHELF ? 1 : -1;
    const polynomial poles = {1 + alpha, -2 * cosine, 1 - alpha};
    const polynomial one_pole = {sin(w) + 1 + cosine, sin(w) - 1 - cosine, 0};
    switch (band.type) {
    case WFX_BAND_PEAK:
        return (biquad){.b = {1 + alpha * a, -2 * cosine, 1 - alpha * a},
                        .a = {1 + alpha / a, -2 * cosine, 1 - alpha / a}};
    case WFX_BAND_LOWSHELF:
    case WFX_BAND_HIGHSHELF:
        return (biquad){.b = scaled(shelf(a, side, cosine, alpha), a),
                        .a = shelf(a, -side, cosine, alpha)};
    case WFX_BAND_LOWPASS:
        return (biquad){.b = scaled((polynomial){1, 2, 1}, (1 - cosine) / 2), .a = poles};
    case WFX_BAND_HIGHPASS:
        return (biquad){.b = scaled((polynomial){1, -2, 1}, (1 + cosine) / 2), .a = poles};
    case WFX_BAND_BANDPASS:
        return (biquad){.b = {alpha, 0, -alpha}, .a = poles};
    case WFX_BAND_NOTCH:
        return (biquad){.b = {1, -2 * cosine, 1}, .a = poles};
    case WFX_BAND_LOWPASS_1:
        return (biquad){.b = {sin(w), sin(w), 0}, .a = one_pole};
    case WFX_BAND_HIGHPASS_1:
        return (biquad){.b = {1 + cosine, -1 - cosine, 0}, .a = one_pole};
    case WFX_BAND_ALLPASS_1:
        return (biquad){.b = {one_pole.last, one_pole.now, 0}, .a = one_pole};
    case WFX_BAND_GENERAL:
        return (biquad){.b = bilinear(band.zeros, w), .a = poles};
    case WFX_BAND_ALLPASS:
        break;
    }
    return (biquad){.b = {1 - alpha, -2 * cosine, 1 + alpha}, .a = poles};
}

static wfx_status start(const void *effect, const wfx_setup *setup, void **state, wfx_error *err)
{
    const wfx_cascade *cascade = effect;
    const size_t count =
        cascade->glides ? WFX_SWEEP_FORMS * wfx_series_count(&cascade->keys) : cascade->count;
    reference *self = *state = calloc(1, sizeof *self + cascade->count * sizeof(biquad) +
                                             cascade->stream.channels * count * sizeof(memory));
    if (!self)
        return wfx_out_of_memory(err);
    self->cascade = cascade;
    self->count = count;
    self->memories = (memory *)(self->biquads + cascade->count);
    for (size_t i = 0; i < cascade->count; i++)
        self->biquads[i] = design(cascade->bands[i], setup->rate_hz);
    if (cascade->glides)
        wfx_sweep_init(&self->sweep, cascade->keys, setup->rate_hz);
    return WFX_OK;
}

static wfx_status reset(void *state, wfx_error *err)
{
    (void)err;
    reference *self = state;
    memset(self->memories, 0, self->cascade->stream.channels * self->count * sizeof(memory));
    return WFX_OK;
}

static double step_biquad(const biquad *f, memory *m, double x)
{
    const double y = (f->b.now * x + f->b.last * m->x1 + f->b.before_last * m->x2 -
                      f->a.last * m->y1 - f->a.before_last * m->y2) /
                     f->a.now;
    *m = (memory){.x1 = x, .x2 = m->x1, .y1 = y, .y2 = m->y1};
    return y;
}

static double step_svf(wfx_svf f, memory *m, double x)
{
    const double band = (m->band + f.g * (x - m->low)) / (1 + f.g * (f.g + f.k));
    const double low = m->low + f.g * band;
    *m = (memory){.band = 2 * band - m->band, .low = 2 * low - m->low};
    return f.direct * x + f.band * band + f.low * low;
}

static double step_sweep(const wfx_sweep *sweep, bool stepped, memory *memories, double x)
{
    double y = 0;
    for (size_t form = 0; form < WFX_SWEEP_FORMS; form++) {
        double through = x;
        for (size_t i = 0; i < sweep->count; i++, memories++) {
            if (sweep->shares[form] != 0) {
                through = step_svf(sweep->filters[form][i], memories, through);
            } else if (stepped) {
                *memories = (memory){.band = 0, .low = through};
                through *= wfx_svf_steady_gain(&sweep->filters[form][i]);
            }
        }
        y += sweep->shares[form] * through;
    }
    return y;
}

static double step_series(const reference *self, memory *memories, double x)
{
    for (size_t band = 0; band < self->count; band++)
        x = step_biquad(&self->biquads[band], &memories[band], x);
    return x;
}

static wfx_status process(void *state, wfx_bus in, wfx_bus out, uint32_t frames, wfx_error *err)
{
    (void)err;
    reference *self = state;
    const double gain = pow(10, self->cascade->gain_db / 20);
    for (size_t i = 0; i < frames; i++) {
        const bool stepped = wfx_sweep_step(&self->sweep);
        for (size_t channel = 0; channel < in.channels; channel++) {
            memory *memories = self->memories + channel * self->count;
            const double x = wfx_bus_f64(in, channel)[i];
            wfx_bus_f64(out, channel)[i] = self->cascade->glides
                                               ? step_sweep(&self->sweep, stepped, memories, x)
                                               : step_series(self, memories, gain * x);
        }
    }
    return WFX_OK;
}

static void glide(void *state, size_t param, const wfx_value *value, uint32_t frames)
{
    reference *self = state;
    if (self->cascade->glides)
        wfx_sweep_glide(&self->sweep, param, value->number, frames);
}

const wfx_path wfx_cascade_reference = {NULL, start, process, free, reset, .glide = glide};
