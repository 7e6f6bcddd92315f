/* Partitions of N > FFT_POINTS frames, which do not fit in the 32 KiB of shared memory that OpenCL
 * guarantees. With M = FFT_POINTS, X^N - i is the product of N / M factors X^M - c[k]. Cut the
 * samples into segments x[j] of M points; their remainder by factor k is
 *
 *     r[k] = the sum over j of c[k]^j x[j],   and   x[j] N / M = the sum over k of c[k]^-j r[k]
 *
 * The transform of r[k] is segment k of the spectrum, and is one that fft.h can make. The twiddles
 * are a table for each k, followed by the powers of c. A shorter partition is its own r[0]. */
#ifndef WFX_KERNELS_GPU_CONVOLVER_SEGMENTS_H
#define WFX_KERNELS_GPU_CONVOLVER_SEGMENTS_H

#include "kernels/gpu/fft.h"

/* There are 1 << segment_bits(bits) segments. */
DEVFN u32 segment_bits(u32 bits)
{
    return max(bits, (u32)FFT_BITS) - FFT_BITS;
}

/* The forward transforms have a group for each segment of a spectrum. */
DEVFN u32 own_segment(u32 bits)
{
    return GROUP_X & ((1u << segment_bits(bits)) - 1);
}

/* c[k]^j */
DEVFN float2 segment_factor(GLOBAL const float2 *twiddles, u32 bits, u32 k, u32 j)
{
    return twiddles[(1u << bits) + k * MAX_SEGMENTS + j];
}

/* This group's r[k], of the samples re + i im; `im` is read only if `is_complex`. The groups of one
 * partition are neighbours, so all but the first find the samples in the cache. */
DEVFN void load_remainder(float2 *points, GLOBAL const float *re, GLOBAL const float *im,
                          int is_complex, GLOBAL const float2 *twiddles, u32 bits)
{
    UNROLL
    for (u32 held = 0; held < FFT_RADIX; held++)
        points[held] = F2(0.0f, 0.0f);
    for (u32 j = 0; j < 1u << segment_bits(bits); j++, re += FFT_POINTS, im += FFT_POINTS) {
        const float2 factor = segment_factor(twiddles, bits, own_segment(bits), j);
        UNROLL
        for (u32 held = 0; held < FFT_RADIX; held++) {
            const size_t at = (size_t)THREAD_ID + held * FFT_THREADS;
            const float2 sample = F2(re[at], is_complex ? im[at] : 0.0f);
            points[held] = multiply_add(factor, sample, points[held]);
        }
    }
}

/* Adds what a point of r[k] gives to the imaginary part of x[j]. */
DEVFN float add_share(float sample, float2 factor, float2 point)
{
    return fma(factor.x, point.y, fma(-factor.y, point.x, sample));
}

#endif
