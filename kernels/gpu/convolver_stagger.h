/* A step of the staggered convolver: three launches, in each of which GROUP_Y is the tier. The last
 * tier is the head, whose block is one step. Each of the others spreads a block's work over the
 * steps that gather the next, and its result is played during the block after that.
 *
 * The head leaves its input in `history` for the others, and adds what they left in `pending`. No
 * launch reads a place in either that it also writes. */
#ifndef WFX_KERNELS_GPU_CONVOLVER_STAGGER_H
#define WFX_KERNELS_GPU_CONVOLVER_STAGGER_H

#include "kernels/gpu/convolver_products.h"
#include "kernels/gpu/convolver_transforms.h"

/* A buffer for each tier, as parameters, and this group's own. */
#define PER_TIER(type, name) \
    GLOBAL type *RESTRICT name##0, GLOBAL type *RESTRICT name##1, GLOBAL type *RESTRICT name##2
#define OWN(name) (GROUP_Y == 0 ? name##0 : GROUP_Y == 1 ? name##1 : name##2)

DEVFN size_t history_place(u32 input, u32 frame)
{
    return (size_t)input * HISTORY_FRAMES + frame % HISTORY_FRAMES;
}

DEVFN size_t pending_place(u32 tier, u32 output, u32 frame)
{
    return ((size_t)output * (STAGGER_TIERS - 1) + tier) * PENDING_FRAMES + frame % PENDING_FRAMES;
}

KERNEL void stagger_input(GLOBAL const gpu_share *RESTRICT shares, u32 turn, u32 step,
                          PER_TIER(float4, rings), PER_TIER(const float2, twiddles),
                          GLOBAL float *RESTRICT history, GLOBAL const float *RESTRICT in,
                          u32 offset, u32 stride)
{
    SHARED float2 exchange[FFT_POINTS];
    float2 points[FFT_RADIX];
    const gpu_share share = shares[turn + GROUP_Y];
    const u32 bits = share.bits, block = step >> share.step_bits;
    const int is_head = share.step_bits == 0;
    const u32 newer_frame = (is_head ? block : block - 1) << bits;
    if (GROUP_X << (FFT_BITS - bits) >= share.inputs)
        return;

    UNROLL
    for (u32 held = 0; held < FFT_RADIX; held++) {
        const u32 input =
            share.first_input + min(transform_of(SAMPLE_PASS, held, bits), share.inputs - 1);
        const u32 frame = frame_of(held, bits);
        GLOBAL const float *newer = is_head ? in + offset + (size_t)input * stride
                                            : history + history_place(input, newer_frame);
        points[held] =
            F2(history[history_place(input, newer_frame - (1u << bits)) + frame], newer[frame]);
    }
    UNROLL
    for (u32 held = 0; held < FFT_RADIX; held++) {
        const u32 input = transform_of(SAMPLE_PASS, held, bits);
        if (is_head && input < share.inputs)
            history[history_place(input, newer_frame) + frame_of(held, bits)] = points[held].y;
    }
    fft_forward(points, exchange, OWN(twiddles), bits);

    const u32 transform = transform_of(BIN_PASS, 0, bits);
    const size_t ring = (size_t)(share.first_input + transform) * share.ring_slots;
    if (transform < share.inputs)
        store_bins(OWN(rings), ring + block % share.ring_slots, points, bits);
}

/* Every tier has as many sums to make in a step as the head has. */
KERNEL void stagger_multiply(GLOBAL const gpu_share *RESTRICT shares, u32 turn, u32 step,
                             PER_TIER(float4, sums), PER_TIER(const float4, rings),
                             PER_TIER(const float4, responses), PER_TIER(const gpu_route, routes),
                             GLOBAL const u32 *RESTRICT route_starts)
{
    SHARED float4 warp_sums[STREAM_THREADS];
    const gpu_share share = shares[turn + GROUP_Y];
    const u32 run = share.first_run + GROUP_X;
    const u32 output_runs = (1u << share.bits) / STREAM_BINS;
    stream_output(OWN(sums), OWN(rings), share.ring_slots,
                  (step >> share.step_bits) % share.ring_slots, OWN(responses), OWN(routes),
                  route_starts, share.bits, run / output_runs, run % output_runs, warp_sums);
}

KERNEL void stagger_output(GLOBAL const gpu_share *RESTRICT shares, u32 turn, u32 step,
                           PER_TIER(const float4, sums), PER_TIER(const float2, twiddles),
                           GLOBAL float *RESTRICT pending, GLOBAL float *RESTRICT out, u32 offset,
                           u32 stride)
{
    SHARED float2 exchange[FFT_POINTS];
    float2 points[FFT_RADIX];
    const gpu_share share = shares[turn + GROUP_Y];
    const u32 bits = share.bits, block = step >> share.step_bits;
    const int is_head = share.step_bits == 0;
    if (GROUP_X << (FFT_BITS - bits) >= share.outputs)
        return;

    load_bins(points, OWN(sums),
              share.first_output + min(transform_of(BIN_PASS, 0, bits), share.outputs - 1), bits);
    fft_inverse(points, exchange, OWN(twiddles), bits);

    for (u32 tier = 0; is_head && tier < GROUP_Y; tier++) {
        UNROLL
        for (u32 held = 0; held < FFT_RADIX; held++) {
            const u32 output = min(transform_of(SAMPLE_PASS, held, bits), share.outputs - 1);
            points[held].y +=
                pending[pending_place(tier, output, block << bits) + frame_of(held, bits)];
        }
    }
    UNROLL
    for (u32 held = 0; held < FFT_RADIX; held++) {
        const u32 transform = transform_of(SAMPLE_PASS, held, bits);
        if (transform >= share.outputs)
            continue;
        const u32 output = share.first_output + transform;
        GLOBAL float *to = is_head ? out + offset + (size_t)output * stride
                                   : pending + pending_place(GROUP_Y, output, (block + 1) << bits);
        to[frame_of(held, bits)] = points[held].y;
    }
}

#endif
