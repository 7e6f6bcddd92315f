/* Levels and sums of float32 samples. Any length or alignment. An output may be the very buffer of
 * an input, and otherwise overlaps none. */
#ifndef WFX_KERNELS_MIX_H
#define WFX_KERNELS_MIX_H

#include <stddef.h>

typedef struct wfx_mix_kernels {
    void (*scale)(float *out, const float *in, float gain, size_t frames);
    void (*mix)(float *out, const float *a, float a_gain, const float *b, float b_gain,
                size_t frames);
    void (*add)(float *out, const float *in, size_t frames);

    /* The largest magnitude, or NaN if there is one. */
    float (*peak)(const float *in, size_t frames);
} wfx_mix_kernels;

extern const wfx_mix_kernels wfx_mix_baseline, wfx_mix_avx2, wfx_mix_avx512;

#endif
