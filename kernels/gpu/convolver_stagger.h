/* A step of the staggered convolver: three launches, in each of which GROUP_Y is the tier. The last
 * tier is the head, whose block is one step. Each of the others spreads a block's work over the
 * steps that gather the next, and its result is played during the block after that.
 *
 * The head leaves its input in `history` for the others, and adds what they left in `pending`. No
 * launch reads a place in either that it also writes. This step's `shares` start at `first_share`.
 */
#ifndef WFX_KERNELS_GPU_CONVOLVER_STAGGER_H
#define WFX_KERNELS_GPU_CONVOLVER_STAGGER_H

#include "kernels/gpu/convolver_products.h"
#include "kernels/gpu/convolver_transforms.h"

/* A buffer for each tier, as parameters, and this group's own. */
#define PER_TIER(type, name) \
    GLOBAL type *RESTRICT name##0, GLOBAL type *RESTRICT name##1, GLOBAL type *RESTRICT name##2
#define OWN(name) (GROUP_Y == 0 ? name##0 : GROUP_Y == 1 ? name##1 : name##2)

/* The place, in channels `stride` apart, of the sample that a register holds. Channels past the end
 * repeat the last one, so that no branch keeps the loads apart. */
DEVFN size_t sample_place(u32 first_channel, u32 channels, u32 stride, u32 held, u32 bits)
{
    const u32 channel = first_channel + min(transform_of(SAMPLE_PASS, held, bits), channels - 1);
    return (size_t)channel * stride + frame_of(held, bits);
}

KERNEL_OF(FFT_THREADS)
void stagger_input(GLOBAL const gpu_share *RESTRICT shares, u32 first_share, u32 step,
                   PER_TIER(float4, rings), PER_TIER(const float2, twiddles),
                   GLOBAL float *RESTRICT history, GLOBAL const float *RESTRICT in, u32 offset,
                   u32 stride)
{
    SHARED float2 exchange[FFT_POINTS];
    float2 points[FFT_RADIX];
    const gpu_share share = shares[first_share + GROUP_Y];
    const u32 bits = share.bits, block = step >> share.step_bits;
    const int is_head = share.step_bits == 0;
    if (GROUP_X << (FFT_BITS - bits) >= share.inputs)
        return;

    const u32 newest = is_head ? block : block - 1;
    GLOBAL float *kept = history + (newest << bits) % HISTORY_FRAMES;
    GLOBAL const float *older = history + ((newest - 1) << bits) % HISTORY_FRAMES;
    GLOBAL const float *newer = is_head ? in + offset : kept;
    const u32 newer_stride = is_head ? stride : (u32)HISTORY_FRAMES;
    UNROLL
    for (u32 held = 0; held < FFT_RADIX; held++)
        points[held] =
            F2(older[sample_place(share.first_input, share.inputs, HISTORY_FRAMES, held, bits)],
               newer[sample_place(share.first_input, share.inputs, newer_stride, held, bits)]);
    UNROLL
    for (u32 held = 0; held < FFT_RADIX; held++)
        if (is_head && transform_of(SAMPLE_PASS, held, bits) < share.inputs)
            kept[sample_place(share.first_input, share.inputs, HISTORY_FRAMES, held, bits)] =
                points[held].y;
    fft_forward(points, exchange, OWN(twiddles), bits);

    const u32 transform = transform_of(BIN_PASS, 0, bits);
    const size_t ring = (size_t)(share.first_input + transform) * share.ring_slots;
    if (transform < share.inputs)
        store_bins(OWN(rings), ring + block % share.ring_slots, points, bits);
}

/* In a step, every tier computes as many bins as the head. */
KERNEL_OF(STREAM_THREADS)
void stagger_multiply(GLOBAL const gpu_share *RESTRICT shares, u32 first_share, u32 step,
                      PER_TIER(float4, sums), PER_TIER(const float4, rings),
                      PER_TIER(const float4, responses), PER_TIER(const gpu_route, routes),
                      GLOBAL const u32 *RESTRICT route_starts)
{
    SHARED float4 warp_sums[STREAM_THREADS];
    const gpu_share share = shares[first_share + GROUP_Y];
    const u32 run = share.first_run + GROUP_X;
    const u32 output_runs = (1u << share.bits) / STREAM_BINS;
    stream_output(OWN(sums), OWN(rings), share.ring_slots,
                  (step >> share.step_bits) % share.ring_slots, OWN(responses), OWN(routes),
                  route_starts, share.bits, run / output_runs, run % output_runs, warp_sums);
}

KERNEL_OF(FFT_THREADS)
void stagger_output(GLOBAL const gpu_share *RESTRICT shares, u32 first_share, u32 step,
                    PER_TIER(const float4, sums), PER_TIER(const float2, twiddles),
                    GLOBAL float *RESTRICT pending, GLOBAL float *RESTRICT out, u32 offset,
                    u32 stride)
{
    SHARED float2 exchange[FFT_POINTS];
    float2 points[FFT_RADIX];
    const gpu_share share = shares[first_share + GROUP_Y];
    const u32 bits = share.bits, block = step >> share.step_bits;
    const int is_head = share.step_bits == 0;
    if (GROUP_X << (FFT_BITS - bits) >= share.outputs)
        return;

    load_bins(points, OWN(sums),
              share.first_output + min(transform_of(BIN_PASS, 0, bits), share.outputs - 1), bits);
    fft_inverse(points, exchange, OWN(twiddles), bits);

    for (u32 tier = 0; is_head && tier < GROUP_Y; tier++) {
        GLOBAL const float *due =
            pending + tier * PENDING_FRAMES + (block << bits) % PENDING_FRAMES;
        UNROLL
        for (u32 held = 0; held < FFT_RADIX; held++)
            points[held].y += due[sample_place(0, share.outputs, PENDING_STRIDE, held, bits)];
    }
    GLOBAL float *to =
        is_head ? out + offset
                : pending + GROUP_Y * PENDING_FRAMES + ((block + 1) << bits) % PENDING_FRAMES;
    const u32 to_stride = is_head ? stride : (u32)PENDING_STRIDE;
    UNROLL
    for (u32 held = 0; held < FFT_RADIX; held++)
        if (transform_of(SAMPLE_PASS, held, bits) < share.outputs)
            to[sample_place(share.first_output, share.outputs, to_stride, held, bits)] =
                points[held].y;
}

#endif
