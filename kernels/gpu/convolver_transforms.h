/* The convolver's way into and out of the frequency domain. A block has 1 << bits frames, and its
 * spectrum as many complex bins. Each launch has FFT_THREADS threads for every FFT_POINTS frames,
 * and numbers its `count` transforms by channel, then block. */
#ifndef WFX_KERNELS_GPU_CONVOLVER_TRANSFORMS_H
#define WFX_KERNELS_GPU_CONVOLVER_TRANSFORMS_H

#include "kernels/gpu/fft.h"

DEVFN u32 transform_of(u32 pass, u32 held, u32 bits)
{
    return (GROUP_X << (FFT_BITS - bits)) + (point_index(pass, held) >> bits);
}

DEVFN u32 frame_of(u32 held, u32 bits)
{
    return point_index(SAMPLE_PASS, held) & ((1u << bits) - 1);
}

/* Where registers `held` and held + 1 go, in pairs of bins. Any order serves a product of spectra,
 * so this is the one in which neighbouring threads make neighbouring 16-byte accesses. */
DEVFN size_t pair_place(size_t spectrum, u32 held, u32 bits)
{
    const u32 threads = 1u << (bits - FFT_PASS_BITS);
    return (spectrum << (bits - 1)) + held / 2 * threads + (THREAD_ID & (threads - 1));
}

DEVFN void store_bins(GLOBAL float4 *spectra, size_t spectrum, const float2 *points, u32 bits)
{
    UNROLL
    for (u32 held = 0; held < FFT_RADIX; held += 2)
        spectra[pair_place(spectrum, held, bits)] =
            F4(points[held].x, points[held].y, points[held + 1].x, points[held + 1].y);
}

DEVFN void load_bins(float2 *points, GLOBAL const float4 *spectra, size_t spectrum, u32 bits)
{
    UNROLL
    for (u32 held = 0; held < FFT_RADIX; held += 2) {
        const float4 pair = spectra[pair_place(spectrum, held, bits)];
        points[held] = F2(pair.x, pair.y);
        points[held + 1] = F2(pair.z, pair.w);
    }
}

/* Partitions of taps, one after another, into spectra from `first_spectrum` on. */
KERNEL_OF(FFT_THREADS)
void transform_taps(GLOBAL float4 *RESTRICT responses, u32 first_spectrum,
                    GLOBAL const float *RESTRICT taps, GLOBAL const float2 *RESTRICT twiddles,
                    u32 bits, u32 count)
{
    SHARED float2 exchange[FFT_POINTS];
    float2 points[FFT_RADIX];

    UNROLL
    for (u32 held = 0; held < FFT_RADIX; held++) {
        const u32 tap = GROUP_X * FFT_POINTS + point_index(SAMPLE_PASS, held);
        points[held] = F2(tap >> bits < count ? taps[tap] : 0.0f, 0.0f);
    }
    fft_forward(points, exchange, twiddles, bits);

    const u32 transform = transform_of(BIN_PASS, 0, bits);
    if (transform < count)
        store_bins(responses, first_spectrum + transform, points, bits);
}

/* Each block, as the imaginary part beside the block before it, into its channel's ring from slot
 * `head` on. `last_block` is what the previous call left in its `next_last_block`. */
KERNEL_OF(FFT_THREADS)
void transform_input(GLOBAL float4 *RESTRICT rings, u32 ring_slots, u32 head,
                     GLOBAL const float *RESTRICT in, u32 offset, u32 stride,
                     GLOBAL const float *RESTRICT last_block,
                     GLOBAL float *RESTRICT next_last_block, GLOBAL const float2 *RESTRICT twiddles,
                     u32 bits, u32 blocks, u32 count)
{
    SHARED float2 exchange[FFT_POINTS];
    float2 points[FFT_RADIX];

    /* Transforms past the end repeat the last one, so that no branch keeps the loads apart. */
    UNROLL
    for (u32 held = 0; held < FFT_RADIX; held++) {
        const u32 transform = min(transform_of(SAMPLE_PASS, held, bits), count - 1);
        const u32 channel = transform / blocks;
        const u32 block = transform - channel * blocks;
        const u32 frame = (block << bits) + frame_of(held, bits);
        GLOBAL const float *newer = in + offset + (size_t)channel * stride + frame;
        GLOBAL const float *older =
            block ? newer - (1u << bits) : last_block + ((channel << bits) + frame);
        points[held] = F2(*older, *newer);
    }
    UNROLL
    for (u32 held = 0; held < FFT_RADIX; held++) {
        const u32 transform = transform_of(SAMPLE_PASS, held, bits);
        if (transform < count && transform % blocks == blocks - 1)
            next_last_block[(transform / blocks << bits) + frame_of(held, bits)] = points[held].y;
    }
    fft_forward(points, exchange, twiddles, bits);

    const u32 transform = transform_of(BIN_PASS, 0, bits);
    if (transform >= count)
        return;
    const u32 channel = transform / blocks;
    const u32 block = transform % blocks;
    store_bins(rings, (size_t)channel * ring_slots + (head + block) % ring_slots, points, bits);
}

/* Summed spectra into samples. The real part is the half that wrapped around, and is dropped. */
KERNEL_OF(FFT_THREADS)
void transform_output(GLOBAL float *RESTRICT out, u32 offset, u32 stride,
                      GLOBAL const float4 *RESTRICT sums, GLOBAL const float2 *RESTRICT twiddles,
                      u32 bits, u32 blocks, u32 count)
{
    SHARED float2 exchange[FFT_POINTS];
    float2 points[FFT_RADIX];

    load_bins(points, sums, min(transform_of(BIN_PASS, 0, bits), count - 1), bits);
    fft_inverse(points, exchange, twiddles, bits);

    UNROLL
    for (u32 held = 0; held < FFT_RADIX; held++) {
        const u32 transform = transform_of(SAMPLE_PASS, held, bits);
        const u32 frame = (transform % blocks << bits) + frame_of(held, bits);
        if (transform < count)
            out[offset + (size_t)(transform / blocks) * stride + frame] = points[held].y;
    }
}

#endif
