/* Between the interleaved samples of a sound file and a planar bus in host memory. Every kernel
 * takes any count below 2^32, and its buffers must not overlap. */
#ifndef WFX_KERNELS_PCM_H
#define WFX_KERNELS_PCM_H

#include <warpfx/bus.h>

/* Interleaved float32 or float64 samples, with full scale at 1. */
typedef struct wfx_samples {
    wfx_domain domain;
    size_t count;
    union {
        double *f64;
        float *f32;
    };
} wfx_samples;

static inline void wfx_samples_scale(wfx_samples samples, double gain)
{
    if (samples.domain == WFX_DOMAIN_F64)
        for (size_t i = 0; i < samples.count; i++)
            samples.f64[i] *= gain;
    else
        for (size_t i = 0; i < samples.count; i++)
            samples.f32[i] = (float)(samples.f32[i] * gain);
}

typedef struct wfx_pcm_level {
    double peak;  /* the largest magnitude; not finite if any sample is not */
    size_t overs; /* magnitudes above 1 */
} wfx_pcm_level;

typedef struct wfx_pcm_kernels {
    /* The count is a whole number of frames. The two sides may differ in precision. */
    void (*deinterleave)(wfx_bus to, wfx_samples from);
    void (*interleave)(wfx_samples to, wfx_bus from);

    /* From little-endian integers of 2, 3 or 4 bytes, aligned as an int32_t is. */
    void (*unpack)(wfx_samples to, const void *from, unsigned sample_bytes);

    wfx_pcm_level (*measure)(wfx_samples samples);

    /* Adds triangular noise of up to one step of `bits` bits either way. The noise depends only on
     * a sample's position in its stream; `position` is that of the first. */
    void (*dither)(double *samples, size_t count, unsigned bits, uint64_t position);

    /* Rounds finite samples to the nearest of 2^bits steps, ties to even, into the top bits of
     * `to`. Returns how many had to be clamped. Float32 samples take at most 24 bits. */
    size_t (*quantize)(int32_t *to, wfx_samples from, unsigned bits);

    /* Keeps the top 2 or 3 bytes of each, little-endian. */
    void (*pack)(void *to, const int32_t *from, size_t count, unsigned sample_bytes);
} wfx_pcm_kernels;

extern const wfx_pcm_kernels wfx_pcm_baseline, wfx_pcm_avx2, wfx_pcm_avx512;

/* The table for the present SIMD level. */
const wfx_pcm_kernels *wfx_pcm(void);

#endif
