/* Even samples are the real parts, and odd ones the imaginary parts, of a DFT of half the size. */
#include "host/analysis/fourier.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "kernels/cpu/dft.h"

wfx_fourier wfx_fourier_create(size_t least_frames)
{
    wfx_fourier self = {.size = 4};
    while (self.size < least_frames)
        self.size *= 2;
    self.bin_count = self.size / 2 + 1;
    self.bins = malloc((self.bin_count + self.size / 4) * sizeof *self.bins);
    if (self.bins) {
        self.roots = self.bins + self.bin_count;
        wfx_dft_roots(self.roots, self.size / 2);
    }
    return self;
}

/* Turns the half-size spectrum into the real signal's for a sign of -1, and back for 1. */
static void untangle(const wfx_fourier *self, double sign)
{
    const size_t half = self->size / 2;
    const double complex half_step = cexp(-M_PI * I / (double)half);
    for (size_t k = 0; k <= half / 2; k++) {
        const double complex root = self->roots[k / 2] * (k % 2 ? half_step : 1);
        const double complex low = self->bins[k], high = conj(self->bins[half - k]);
        const double complex even = (low + high) / 2;
        const double complex odd = (low - high) / 2 * (sign < 0 ? -I * root : I * conj(root));
        self->bins[k] = even + odd;
        self->bins[half - k] = conj(even - odd);
    }
}

void wfx_fourier_forward(const wfx_fourier *self, const double *samples, size_t frames)
{
    memcpy(self->bins, samples, frames * sizeof *samples);
    memset((double *)self->bins + frames, 0, (self->size - frames) * sizeof *samples);
    wfx_dft(self->bins, self->size / 2, self->roots);
    self->bins[self->size / 2] = self->bins[0];
    untangle(self, -1);
}

void wfx_fourier_inverse(const wfx_fourier *self, double *samples, size_t frames)
{
    const size_t half = self->size / 2;
    untangle(self, 1);
    for (size_t k = 0; k < half; k++)
        self->bins[k] = conj(self->bins[k]);
    wfx_dft(self->bins, half, self->roots);
    for (size_t i = 0; i < frames; i++)
        samples[i] = (i % 2 ? -cimag(self->bins[i / 2]) : creal(self->bins[i / 2])) / (double)half;
}

double complex *wfx_fourier_keep(const wfx_fourier *self)
{
    double complex *copy = malloc(self->bin_count * sizeof *copy);
    return copy ? memcpy(copy, self->bins, self->bin_count * sizeof *copy) : NULL;
}
