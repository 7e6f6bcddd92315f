/* Convolution by the definition, for a few taps. */
#ifndef WFX_KERNELS_FIR_H
#define WFX_KERNELS_FIR_H

#include <stddef.h>

typedef struct wfx_fir_kernels {
    /* out[i] += the sum over k of taps[k] * in[i - k], so `in` has tap_count - 1 frames before it.
     * Any length or alignment; buffers must not overlap. */
    void (*add)(float *out, const float *in, const float *taps, size_t tap_count, size_t frames);
} wfx_fir_kernels;

extern const wfx_fir_kernels wfx_fir_baseline, wfx_fir_avx2, wfx_fir_avx512;

#endif
