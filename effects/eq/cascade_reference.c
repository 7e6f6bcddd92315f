/* The cookbook's own coefficients, in direct form I. */
#include <math.h>
#include <stdlib.h>

#include "effects/eq/cascade.h"

typedef struct polynomial {
    double now, last, before_last;
} polynomial;

typedef struct biquad {
    polynomial b, a;
    double x1, x2, y1, y2;
} biquad;

typedef struct reference {
    const wfx_cascade *cascade;
    biquad biquads[]; /* by channel, then by band */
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
    const size_t count = cascade->stream.channels * cascade->count;
    reference *self = *state = malloc(sizeof *self + count * sizeof(biquad));
    if (!self)
        return wfx_out_of_memory(err);
    self->cascade = cascade;
    for (size_t i = 0; i < count; i++)
        self->biquads[i] = design(cascade->bands[i % cascade->count], setup->rate_hz);
    return WFX_OK;
}

static double step(biquad *f, double x)
{
    const double y = (f->b.now * x + f->b.last * f->x1 + f->b.before_last * f->x2 -
                      f->a.last * f->y1 - f->a.before_last * f->y2) /
                     f->a.now;
    f->x2 = f->x1;
    f->x1 = x;
    f->y2 = f->y1;
    f->y1 = y;
    return y;
}

static wfx_status process(void *state, wfx_bus in, wfx_bus out, uint32_t frames, wfx_error *err)
{
    (void)err;
    reference *self = state;
    const size_t count = self->cascade->count;
    const double gain = pow(10, self->cascade->gain_db / 20);
    for (size_t channel = 0; channel < in.channels; channel++) {
        for (size_t i = 0; i < frames; i++) {
            double sample = gain * wfx_bus_f64(in, channel)[i];
            for (size_t band = 0; band < count; band++)
                sample = step(&self->biquads[channel * count + band], sample);
            wfx_bus_f64(out, channel)[i] = sample;
        }
    }
    return WFX_OK;
}

const wfx_path wfx_cascade_reference = {.start = start, .process = process, .stop = free};
