/* The textbook radix-2 FFT in float64, for references and analysis. Plain rather than fast. */
#ifndef WFX_KERNELS_DFT_H
#define WFX_KERNELS_DFT_H

#include <complex.h>
#include <stddef.h>

/* Fills size / 2 roots of unity for transforms of that size, a power of two. */
void wfx_dft_roots(double complex *roots, size_t size);

/* In place: X[k] = the sum over n of x[n] exp(-2 pi i k n / size). */
void wfx_dft(double complex *x, size_t size, const double complex *roots);

#endif
