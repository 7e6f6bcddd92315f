/* The engine's gains and wet/dry sums. One frame per thread, on a grid of
 * (ceil(frames / GROUP_THREADS), channels). Offsets and strides count samples, as in wfx_bus. */
#include "kernels/gpu/dialect.h"
#include "kernels/gpu/mix_layout.h"

DEVFN size_t sample_at(u32 offset, u32 stride, u32 channel, u32 frame)
{
    return (size_t)channel * stride + offset + frame;
}

/* A gain that moves in a straight line over `length` frames, and reaches `end` at frame `last`. */
DEVFN float gain_at(float end, float step, u32 last, u32 length, u32 frame)
{
    /* Written with ?:, this becomes a saturating subtraction, which Oclgrind cannot run. */
    return fma(-step, (float)min(last - min(last, frame), length), end);
}

KERNEL_OF(GROUP_THREADS)
void scale(GLOBAL float *out, u32 out_offset, u32 out_stride, GLOBAL const float *in, u32 in_offset,
           u32 in_stride, u32 frames, float end, float step, u32 last)
{
    const u32 frame = GROUP_X * GROUP_THREADS + THREAD_ID;
    if (frame < frames)
        out[sample_at(out_offset, out_stride, GROUP_Y, frame)] =
            gain_at(end, step, last, last, frame) *
            in[sample_at(in_offset, in_stride, GROUP_Y, frame)];
}

/* The name `mix` is taken by a built-in function of OpenCL C. With no rows, channels
 * pair up in order. A term at a gain of 0 is not read, and `out` may be b. */
KERNEL_OF(GROUP_THREADS)
void mix_rows(GLOBAL float *out, u32 out_offset, u32 out_stride, GLOBAL const float *a,
              u32 a_offset, u32 a_stride, float a_end, float a_step, u32 a_last, u32 a_length,
              GLOBAL const float *b, u32 b_offset, u32 b_stride, float b_end, float b_step,
              u32 b_last, u32 b_length, GLOBAL const mix_row *rows, u32 has_rows, u32 frames)
{
    const u32 frame = GROUP_X * GROUP_THREADS + THREAD_ID;
    if (frame >= frames)
        return;

    const int a_channel = has_rows ? rows[GROUP_Y].a_channel : (int)GROUP_Y;
    const int b_channel = has_rows ? rows[GROUP_Y].b_channel : (int)GROUP_Y;
    const float a_gain = gain_at(a_end, a_step, a_last, a_length, frame);
    const float b_gain =
        a_channel == MIX_PASS ? 1 : gain_at(b_end, b_step, b_last, b_length, frame);
    float sum = 0;
    if (a_channel >= 0 && a_gain != 0)
        sum = a_gain * a[sample_at(a_offset, a_stride, (u32)a_channel, frame)];
    if (b_channel >= 0 && b_gain != 0)
        sum = fma(b_gain, b[sample_at(b_offset, b_stride, (u32)b_channel, frame)], sum);
    out[sample_at(out_offset, out_stride, GROUP_Y, frame)] = sum;
}

DEVFN int is_finite(float sample)
{
    return fabs(sample) <= 3.40282347e38f;
}

/* What is not finite is taken for silence, as on the host. */
DEVFN float span_at(GLOBAL const float *samples, mix_span span, u32 frame)
{
    if (frame < span.first || frame >= span.end)
        return 0;
    const float sample = span.gain * samples[span.start + (long)frame * span.step];
    return is_finite(sample) ? sample : 0;
}

/* For a batch, whose rows all differ in place, length and gain. The grid has `row_groups` groups
 * for each row along its first axis, since the second is too short. */
KERNEL_OF(GROUP_THREADS)
void mix_spans(GLOBAL float *RESTRICT out, GLOBAL const float *a, GLOBAL const float *b,
               GLOBAL const mix_span_row *RESTRICT rows, u32 row_groups)
{
    const mix_span_row row = rows[GROUP_X / row_groups];
    const u32 first = GROUP_X % row_groups * SPAN_THREAD_FRAMES * GROUP_THREADS + THREAD_ID;
    UNROLL
    for (u32 i = 0; i < SPAN_THREAD_FRAMES; i++) {
        const u32 frame = first + i * GROUP_THREADS;
        if (frame < row.out.end)
            out[row.out.start + (long)frame * row.out.step] =
                span_at(a, row.a, frame) + span_at(b, row.b, frame);
    }
}

/* Each group counts the NaNs and infinities in its share of a span, on the grid of mix_spans.
 * `counts` arrives zeroed. */
KERNEL_OF(GROUP_THREADS)
void count_non_finite(GLOBAL u32 *RESTRICT counts, GLOBAL const float *RESTRICT samples,
                      GLOBAL const mix_span *RESTRICT spans, u32 row_groups)
{
    SHARED u32 found[GROUP_THREADS];
    const mix_span span = spans[GROUP_X / row_groups];
    const u32 first = GROUP_X % row_groups * SPAN_THREAD_FRAMES * GROUP_THREADS + THREAD_ID;
    u32 own = 0;
    UNROLL
    for (u32 i = 0; i < SPAN_THREAD_FRAMES; i++) {
        const u32 frame = first + i * GROUP_THREADS;
        if (frame < span.end && !is_finite(samples[span.start + (long)frame * span.step]))
            own++;
    }
    found[THREAD_ID] = own;
    BARRIER();

    /* They are rare, so only a thread that found some adds up. The first such thread writes. */
    if (own == 0)
        return;
    u32 before = 0, total = 0;
    for (u32 thread = 0; thread < GROUP_THREADS; thread++) {
        before += thread < THREAD_ID ? found[thread] : 0;
        total += found[thread];
    }
    if (before == 0)
        counts[GROUP_X] = total;
}
