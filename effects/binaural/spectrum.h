/* Spectra in float64, for designing filters. */
#ifndef WFX_BINAURAL_SPECTRUM_H
#define WFX_BINAURAL_SPECTRUM_H

#include <math.h>
#include <stdlib.h>

#include "kernels/cpu/dft.h"

typedef struct wfx_spectrum {
    size_t size;
    double complex *bins, *roots;
} wfx_spectrum;

/* Of the first power of two that holds `frames`. free() its bins, which are NULL on failure. */
static inline wfx_spectrum wfx_spectrum_create(size_t frames)
{
    wfx_spectrum self = {.size = 2};
    while (self.size < frames)
        self.size *= 2;
    self.bins = calloc(self.size + self.size / 2, sizeof *self.bins);
    if (self.bins) {
        self.roots = self.bins + self.size;
        wfx_dft_roots(self.roots, self.size);
    }
    return self;
}

static inline void wfx_spectrum_transform(const wfx_spectrum *self)
{
    wfx_dft(self->bins, self->size, self->roots);
}

/* To a real signal, from only the bins up to half the rate. */
static inline void wfx_spectrum_invert(const wfx_spectrum *self)
{
    for (size_t k = 0; k <= self->size / 2; k++) {
        const double complex bin = self->bins[k] / (double)self->size;
        self->bins[k ? self->size - k : 0] = bin;
        self->bins[k] = conj(bin);
    }
    wfx_spectrum_transform(self);
}

static inline double complex wfx_phasor(double cycles)
{
    return cexp(2 * M_PI * I * cycles);
}

/* At one frequency, in cycles per frame. */
static inline double complex wfx_response_at(const double *taps, size_t count, double cycles)
{
    const double complex step = wfx_phasor(-cycles);
    double complex response = 0;
    for (size_t i = count; i-- > 0;)
        response = response * step + taps[i];
    return response;
}

/* The first tap that has a third of the peak's height. */
static inline size_t wfx_onset(const double *taps, size_t frames)
{
    double peak = 0;
    for (size_t i = 0; i < frames; i++)
        peak = fmax(peak, fabs(taps[i]));
    size_t onset = 0;
    while (fabs(taps[onset]) < peak / 3)
        onset++;
    return onset;
}

static inline double wfx_power(double complex bin)
{
    return creal(bin) * creal(bin) + cimag(bin) * cimag(bin);
}

#endif
