/* The DC filter and the output gain that follow wavenet.cl. The filter's mean is kept as two
 * floats, since a frame may move it by less than one float can resolve. The scan works on the
 * distance from the larger of the two, which each frame multiplies by e^decay. */
#ifndef WFX_KERNELS_GPU_WAVENET_DC_FILTER_H
#define WFX_KERNELS_GPU_WAVENET_DC_FILTER_H

#include "kernels/gpu/fade.h"
#include "kernels/gpu/wavenet_layout.h"

/* Leaves in sums[t] the total of the values of threads 0 to t, each decayed by its distance. */
DEVFN void scan(SHARED_PTR float *sums, float value, float decay)
{
    BARRIER();
    sums[THREAD_ID] = value;
    for (u32 span = 1; span < WAVENET_SCAN_FRAMES; span *= 2) {
        BARRIER();
        if (THREAD_ID >= span)
            value = fma(exp(decay * (float)span), sums[THREAD_ID - span], value);
        BARRIER();
        sums[THREAD_ID] = value;
    }
    BARRIER();
}

DEVFN float result_at(GLOBAL const float4 *rings, u32 ring_quads, u32 start, u32 mask, u32 frame)
{
    return rings[(size_t)GROUP_Y * ring_quads + start + (frame & mask)].x;
}

/* What each group's frames add to the mean. The last group of a slice is left out. `means` has two
 * for each channel, which slices read and write by turns. */
KERNEL_OF(WAVENET_SCAN_FRAMES)
void sum_means(GLOBAL const float4 *RESTRICT rings, u32 ring_quads, u32 position, u32 result_start,
               u32 result_mask, GLOBAL const float2 *RESTRICT means, u32 turn,
               GLOBAL float *RESTRICT totals, u32 total_stride, float rate, float decay)
{
    SHARED float sums[WAVENET_SCAN_FRAMES];
    const u32 frame = GROUP_X * WAVENET_SCAN_FRAMES + THREAD_ID;
    const float result = result_at(rings, ring_quads, result_start, result_mask, position + frame);
    scan(sums, rate * (result - means[2 * GROUP_Y + turn].x), decay);
    if (THREAD_ID == WAVENET_SCAN_FRAMES - 1)
        totals[GROUP_Y * total_stride + GROUP_X] = sums[THREAD_ID];
}

KERNEL_OF(WAVENET_SCAN_FRAMES)
void remove_means(GLOBAL const float4 *RESTRICT rings, u32 ring_quads, u32 position,
                  u32 result_start, u32 result_mask, GLOBAL float2 *RESTRICT means, u32 turn,
                  GLOBAL const float *RESTRICT totals, u32 total_stride, float rate, float decay,
                  float offset, u32 frames, GLOBAL float *RESTRICT out, u32 out_offset,
                  u32 out_stride, float gain_first, float gain_step, u32 gain_moving,
                  float gain_end)
{
    SHARED float sums[WAVENET_SCAN_FRAMES];
    const float2 mean = means[2 * GROUP_Y + turn];
    const float group_decay = decay * WAVENET_SCAN_FRAMES;
    float earlier = 0;
    for (u32 group = THREAD_ID; group < GROUP_X; group += WAVENET_SCAN_FRAMES)
        earlier = fma(exp(group_decay * (float)(GROUP_X - 1 - group)),
                      totals[GROUP_Y * total_stride + group], earlier);
    scan(sums, earlier, 0);
    earlier = fma(exp(group_decay * (float)GROUP_X), mean.y, sums[WAVENET_SCAN_FRAMES - 1]);

    const u32 frame = GROUP_X * WAVENET_SCAN_FRAMES + THREAD_ID;
    float value = 0;
    if (frame < frames)
        value = result_at(rings, ring_quads, result_start, result_mask, position + frame) - mean.x;
    scan(sums, rate * value, decay);
    if (frame >= frames)
        return;

    const float moved =
        fma(exp(decay * (float)THREAD_ID), earlier, THREAD_ID > 0 ? sums[THREAD_ID - 1] : 0);
    value -= moved;
    out[(size_t)GROUP_Y * out_stride + out_offset + frame] =
        ramp_at(gain_first, gain_step, gain_moving, gain_end, frame) * (value + offset);
    if (frame == frames - 1) {
        const float change = fma(rate, value, moved), sum = mean.x + change;
        means[2 * GROUP_Y + 1 - turn] = F2(sum, change - (sum - mean.x));
    }
}

#endif
