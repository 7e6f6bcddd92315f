/* A real FFT that does only what overlap-save convolution needs.
 *
 * A spectrum of `frames` bins takes 2 * frames floats, aligned to 64 bytes, in an order that only
 * the same SIMD level understands. The product of the spectra of (older, newer) and (taps, zeros)
 * transforms back to `frames` times the filtered newer block. */
#ifndef WFX_KERNELS_FFT_H
#define WFX_KERNELS_FFT_H

#include <stddef.h>

/* Sizes are powers of two. */
enum { WFX_FFT_MIN_FRAMES = 64, WFX_FFT_MAX_FRAMES = 1 << 18 };

typedef struct wfx_fft_kernels {
    size_t (*twiddle_bytes)(size_t frames);

    /* `twiddles` is aligned to 64 bytes. Any number of threads may then share it. */
    void (*make_twiddles)(void *twiddles, size_t frames);

    /* The blocks have any alignment, and do not overlap the spectrum. */
    void (*forward)(const void *twiddles, size_t frames, float *spectrum, const float *older,
                    const float *newer);

    /* Destroys the spectrum. */
    void (*inverse)(const void *twiddles, size_t frames, float *newer, float *spectrum);
} wfx_fft_kernels;

extern const wfx_fft_kernels wfx_fft_baseline, wfx_fft_avx2, wfx_fft_avx512;

#endif
