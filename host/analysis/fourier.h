/* Buffers for the forward and inverse FFT of one real signal at a time. */
#ifndef WFX_ANALYSIS_FOURIER_H
#define WFX_ANALYSIS_FOURIER_H

#include <complex.h>
#include <stddef.h>

/* Bin k is at k / size of the rate. free() the bins, which are NULL if there is no memory. */
typedef struct wfx_fourier {
    size_t size;      /* a power of two */
    size_t bin_count; /* from 0 to half the rate */
    double complex *bins, *roots;
} wfx_fourier;

wfx_fourier wfx_fourier_create(size_t least_frames);

/* Transforms the samples, padded with zeros. */
void wfx_fourier_forward(const wfx_fourier *self, const double *samples, size_t frames);

/* Writes the first `frames` of the signal that has these bins, and overwrites the bins. */
void wfx_fourier_inverse(const wfx_fourier *self, double *samples, size_t frames);

/* A copy of the bins, to free(). NULL if there is no memory. */
double complex *wfx_fourier_keep(const wfx_fourier *self);

static inline double wfx_power_of(double complex x)
{
    return creal(x) * creal(x) + cimag(x) * cimag(x);
}

#endif
