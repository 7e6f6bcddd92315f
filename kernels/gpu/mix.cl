/* The engine's gains and wet/dry sums. One frame per thread, on a grid of
 * (ceil(frames / GROUP_THREADS), channels). Offsets and strides count samples, as in wfx_bus. */
#include "kernels/gpu/dialect.h"
#include "kernels/gpu/mix_layout.h"

DEVFN size_t sample_at(u32 offset, u32 stride, u32 channel, u32 frame)
{
    return (size_t)channel * stride + offset + frame;
}

KERNEL_OF(GROUP_THREADS)
void scale(GLOBAL float *out, u32 out_offset, u32 out_stride, GLOBAL const float *in, u32 in_offset,
           u32 in_stride, u32 frames, float gain)
{
    const u32 frame = GROUP_X * GROUP_THREADS + THREAD_ID;
    if (frame < frames)
        out[sample_at(out_offset, out_stride, GROUP_Y, frame)] =
            gain * in[sample_at(in_offset, in_stride, GROUP_Y, frame)];
}

/* OpenCL C has a built-in function called mix, so this kernel cannot be. */
KERNEL_OF(GROUP_THREADS)
void mix_rows(GLOBAL float *out, u32 out_offset, u32 out_stride, GLOBAL const float *a,
              u32 a_offset, u32 a_stride, GLOBAL const float *b, u32 b_offset, u32 b_stride,
              GLOBAL const mix_row *RESTRICT rows, u32 frames)
{
    const u32 frame = GROUP_X * GROUP_THREADS + THREAD_ID;
    if (frame >= frames)
        return;

    const mix_row row = rows[GROUP_Y];
    float sum = 0;
    if (row.a_channel >= 0)
        sum = row.a_gain * a[sample_at(a_offset, a_stride, (u32)row.a_channel, frame)];
    if (row.b_channel >= 0)
        sum = fma(row.b_gain, b[sample_at(b_offset, b_stride, (u32)row.b_channel, frame)], sum);
    out[sample_at(out_offset, out_stride, GROUP_Y, frame)] = sum;
}
