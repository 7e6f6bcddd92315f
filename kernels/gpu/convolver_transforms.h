/* The convolver's forward and inverse transforms. A block has 1 << bits frames, and its
 * spectrum as many complex bins. A launch numbers its `count` transforms by channel, then block,
 * and has a group for every FFT_POINTS frames, unless it says otherwise. */
#ifndef WFX_KERNELS_GPU_CONVOLVER_TRANSFORMS_H
#define WFX_KERNELS_GPU_CONVOLVER_TRANSFORMS_H

#include "kernels/gpu/convolver_segments.h"

/* The number of blocks in the call, as a gpu_divisor. A kernel cannot take a struct. */
#define BLOCKS_PARAMETERS u32 block_count, u32 block_multiplier, u32 block_shift
#define BLOCKS                                     \
    {                                              \
        block_count, block_multiplier, block_shift \
    }

typedef struct block_place {
    u32 channel, block;
} block_place;

DEVFN block_place place_of(u32 transform, gpu_divisor blocks)
{
    block_place place;
    place.channel = (u32)((unsigned long)transform * blocks.multiplier >> blocks.shift);
    place.block = transform - place.channel * blocks.value;
    return place;
}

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

/* A thread's bins, into a whole spectrum or its group's segment of one. */
DEVFN void store_spectrum(GLOBAL float4 *spectra, size_t spectrum, const float2 *points, u32 bits)
{
    store_bins(spectra, (spectrum << segment_bits(bits)) + own_segment(bits), points,
               min(bits, (u32)FFT_BITS));
}

/* The transform whose bins this thread holds. */
DEVFN u32 own_transform(u32 bits)
{
    return bits > FFT_BITS ? GROUP_X >> segment_bits(bits) : transform_of(BIN_PASS, 0, bits);
}

/* Partitions of taps, one after another, into spectra from `first_spectrum` on. */
KERNEL_OF(FFT_THREADS)
void transform_taps(GLOBAL float4 *RESTRICT responses, u32 first_spectrum,
                    GLOBAL const float *RESTRICT taps, GLOBAL const float2 *RESTRICT twiddles,
                    u32 bits, u32 count)
{
    SHARED float2 exchange[FFT_POINTS];
    float2 points[FFT_RADIX];
    const u32 transform = own_transform(bits);

    if (bits > FFT_BITS) {
        load_remainder(points, taps + (transform << bits), taps, 0, twiddles, bits);
    } else {
        UNROLL
        for (u32 held = 0; held < FFT_RADIX; held++) {
            const u32 tap = GROUP_X * FFT_POINTS + point_index(SAMPLE_PASS, held);
            points[held] = F2(tap >> bits < count ? taps[tap] : 0.0f, 0.0f);
        }
    }
    fft_forward(points, exchange, twiddles + own_segment(bits) * FFT_POINTS, bits);
    if (transform < count)
        store_spectrum(responses, first_spectrum + transform, points, bits);
}

/* A call's input. `last_block` is what the previous call left in its `next_last_block`. */
typedef struct input_blocks {
    GLOBAL const float *samples;
    GLOBAL const float *last_block;
    GLOBAL float *next_last_block;
    u32 stride, bits;
    gpu_divisor blocks;
} input_blocks;

DEVFN GLOBAL const float *newer_block(const input_blocks *in, block_place at)
{
    return in->samples + (size_t)at.channel * in->stride + (at.block << in->bits);
}

DEVFN GLOBAL const float *older_block(const input_blocks *in, block_place at)
{
    return at.block ? newer_block(in, at) - (1u << in->bits)
                    : in->last_block + (at.channel << in->bits);
}

DEVFN void load_short_blocks(float2 *points, const input_blocks *in, u32 count)
{
    const u32 bits = in->bits;
    /* Transforms past the end repeat the last one, so that no branch keeps the loads apart. */
    UNROLL
    for (u32 held = 0; held < FFT_RADIX; held++) {
        const u32 transform = min(transform_of(SAMPLE_PASS, held, bits), count - 1);
        const block_place at = place_of(transform, in->blocks);
        const u32 frame = frame_of(held, bits);
        points[held] = F2(older_block(in, at)[frame], newer_block(in, at)[frame]);
    }
    UNROLL
    for (u32 held = 0; held < FFT_RADIX; held++) {
        const u32 transform = transform_of(SAMPLE_PASS, held, bits);
        const block_place at = place_of(transform, in->blocks);
        if (transform < count && at.block == in->blocks.value - 1)
            in->next_last_block[(at.channel << bits) + frame_of(held, bits)] = points[held].y;
    }
}

DEVFN void load_long_block(float2 *points, const input_blocks *in, block_place at,
                           GLOBAL const float2 *twiddles)
{
    GLOBAL const float *newer = newer_block(in, at);
    load_remainder(points, older_block(in, at), newer, 1, twiddles, in->bits);
    if (at.block != in->blocks.value - 1)
        return;
    UNROLL
    for (u32 held = 0; held < FFT_RADIX; held++) {
        const u32 frame = own_segment(in->bits) * FFT_POINTS + point_index(SAMPLE_PASS, held);
        in->next_last_block[(at.channel << in->bits) + frame] = newer[frame];
    }
}

/* Each block, as the imaginary part beside the block before it, into its channel's ring from slot
 * `head` on. */
KERNEL_OF(FFT_THREADS)
void transform_input(GLOBAL float4 *RESTRICT rings, u32 ring_slots, u32 head,
                     GLOBAL const float *RESTRICT in, u32 offset, u32 stride,
                     GLOBAL const float *RESTRICT last_block,
                     GLOBAL float *RESTRICT next_last_block, GLOBAL const float2 *RESTRICT twiddles,
                     u32 bits, BLOCKS_PARAMETERS, u32 count)
{
    SHARED float2 exchange[FFT_POINTS];
    float2 points[FFT_RADIX];
    const input_blocks input = {in + offset, last_block, next_last_block, stride, bits, BLOCKS};
    const u32 transform = own_transform(bits);
    const block_place at = place_of(transform, input.blocks);

    if (bits > FFT_BITS)
        load_long_block(points, &input, at, twiddles);
    else
        load_short_blocks(points, &input, count);
    fft_forward(points, exchange, twiddles + own_segment(bits) * FFT_POINTS, bits);

    const u32 slot = head + at.block - (head + at.block < ring_slots ? 0 : ring_slots);
    if (transform < count)
        store_spectrum(rings, (size_t)at.channel * ring_slots + slot, points, bits);
}

/* Summed spectra into samples. The real part is the half that wrapped around, and is dropped. */
KERNEL_OF(FFT_THREADS)
void transform_output(GLOBAL float *RESTRICT out, u32 offset, u32 stride,
                      GLOBAL const float4 *RESTRICT sums, GLOBAL const float2 *RESTRICT twiddles,
                      u32 bits, BLOCKS_PARAMETERS, u32 count)
{
    SHARED float2 exchange[FFT_POINTS];
    float2 points[FFT_RADIX];
    const gpu_divisor blocks = BLOCKS;

    load_bins(points, sums, min(transform_of(BIN_PASS, 0, bits), count - 1), bits);
    fft_inverse(points, exchange, twiddles, bits);

    UNROLL
    for (u32 held = 0; held < FFT_RADIX; held++) {
        const u32 transform = transform_of(SAMPLE_PASS, held, bits);
        const block_place at = place_of(transform, blocks);
        const u32 frame = (at.block << bits) + frame_of(held, bits);
        if (transform < count)
            out[offset + (size_t)at.channel * stride + frame] = points[held].y;
    }
}

/* The same for partitions of several segments. Every sample needs all of them, so a group takes a
 * whole block, one segment after another. The registers have room for the sums of two segments.
 * The first two are summed in `out`, and stay in the cache meanwhile. */
KERNEL_OF(FFT_THREADS)
void transform_long_output(GLOBAL float *RESTRICT out, u32 offset, u32 stride,
                           GLOBAL const float4 *RESTRICT sums,
                           GLOBAL const float2 *RESTRICT twiddles, u32 bits, BLOCKS_PARAMETERS)
{
    enum { IN_PLACE = 2 };
    SHARED float2 exchange[FFT_POINTS];
    float2 points[FFT_RADIX];
    float rest[MAX_SEGMENTS - IN_PLACE][FFT_RADIX] = {{0.0f}};
    const u32 segments = 1u << segment_bits(bits);
    const gpu_divisor blocks = BLOCKS;
    const block_place at = place_of(GROUP_X, blocks);
    GLOBAL float *to = out + offset + (size_t)at.channel * stride + (at.block << bits) + THREAD_ID;

    for (u32 k = 0; k < segments; k++) {
        load_bins(points, sums, GROUP_X * segments + k, FFT_BITS);
        fft_inverse(points, exchange, twiddles + k * FFT_POINTS, FFT_BITS);
        UNROLL
        for (u32 j = 0; j < MAX_SEGMENTS; j++) {
            const float2 factor = segment_factor(twiddles, bits, k, j);
            UNROLL
            for (u32 held = 0; held < FFT_RADIX; held++) {
                GLOBAL float *sample = to + j * FFT_POINTS + held * FFT_THREADS;
                if (j < IN_PLACE)
                    *sample = add_share(k ? *sample : 0.0f, factor, points[held]);
                else
                    rest[j - IN_PLACE][held] =
                        add_share(rest[j - IN_PLACE][held], factor, points[held]);
            }
        }
        BARRIER();
    }
    UNROLL
    for (u32 j = IN_PLACE; j < MAX_SEGMENTS; j++) {
        UNROLL
        for (u32 held = 0; held < FFT_RADIX; held++)
            if (j < segments)
                to[j * FFT_POINTS + held * FFT_THREADS] = rest[j - IN_PLACE][held];
    }
}

#endif
