/* The transform under convolution: a polynomial modulo X^N - i, evaluated at that modulus's roots.
 *
 * A stage splits X^2n - w^2 into X^n - w and X^n + w with the butterfly (a + wb, a - wb), so there
 * is no twisting pass, and the bins stay in whatever order they fall. A group's FFT_POINTS points
 * have a 12-bit index, and each of three passes holds four of its bits in a thread's registers.
 * For N = 1 << bits, the index's higher bits number the transforms, and their stages are skipped.
 */
#ifndef WFX_KERNELS_GPU_FFT_H
#define WFX_KERNELS_GPU_FFT_H

#include "kernels/gpu/convolver_layout.h"
#include "kernels/gpu/dialect.h"

/* A pass is named by the lowest index bit that it holds. Samples belong to the first, where a
 * warp's points are consecutive, and bins to the last. */
enum { SAMPLE_PASS = 2 * FFT_PASS_BITS, MIDDLE_PASS = FFT_PASS_BITS, BIN_PASS = 0 };

/* The index of the point that this thread holds in register `held` during a pass. */
DEVFN u32 point_index(u32 pass, u32 held)
{
    return (THREAD_ID >> pass) << (pass + FFT_PASS_BITS) | held << pass |
           (THREAD_ID & ((1u << pass) - 1));
}

/* Sixteen threads in a row differ either in bits 0-3 of the index or in bits 4-7. XORing the two
 * gives each its own pair of banks. Padding would too, but the points already fill 32 KiB. */
DEVFN u32 shared_place(u32 index)
{
    return index ^ (index >> FFT_PASS_BITS & (FFT_RADIX - 1));
}

/* A thread writes just the places that it last read, so one barrier is enough. */
DEVFN void change_pass(float2 *points, SHARED_PTR float2 *exchange, u32 from, u32 to)
{
    UNROLL
    for (u32 held = 0; held < FFT_RADIX; held++)
        exchange[shared_place(point_index(from, held))] = points[held];
    BARRIER();
    UNROLL
    for (u32 held = 0; held < FFT_RADIX; held++)
        points[held] = exchange[shared_place(point_index(to, held))];
}

/* sum + ab */
DEVFN float2 multiply_add(float2 a, float2 b, float2 sum)
{
#if defined(WFX_NO_FMA)
    /* This order then rounds less, and a butterfly's halves share a product. */
    return F2(sum.x + (a.x * b.x - a.y * b.y), sum.y + (a.x * b.y + a.y * b.x));
#else
    return F2(fma(a.x, b.x, fma(-a.y, b.y, sum.x)), fma(a.x, b.y, fma(a.y, b.x, sum.y)));
#endif
}

/* The factor between registers `held` and held + (1 << stage). The table is ordered so that
 * neighbouring threads read the same or neighbouring entries. */
DEVFN float2 twiddle(GLOBAL const float2 *twiddles, u32 pass, u32 stage, u32 held)
{
    const u32 column = (FFT_RADIX | held) >> (stage + 1);
    return twiddles[column * (FFT_THREADS >> pass) + (THREAD_ID >> pass)];
}

/* The first test is there for the compiler, which can then fetch those twiddles early. */
DEVFN int has_stage(u32 bit, u32 bits)
{
    return bit < FFT_MIN_BITS || bit < bits;
}

DEVFN void split_pass(float2 *points, GLOBAL const float2 *twiddles, u32 pass, u32 bits)
{
    UNROLL
    for (u32 done = 0; done < FFT_PASS_BITS; done++) {
        const u32 stage = FFT_PASS_BITS - 1 - done;
        if (!has_stage(pass + stage, bits))
            continue;
        UNROLL
        for (u32 low = 0; low < FFT_RADIX; low++) {
            const u32 high = low | 1u << stage;
            if (high == low)
                continue;
            const float2 w = twiddle(twiddles, pass, stage, low);
            const float2 a = points[low];
            const float2 b = points[high];
            points[low] = multiply_add(w, b, a);
            points[high] = multiply_add(F2(-w.x, -w.y), b, a);
        }
    }
}

/* Undoes split_pass(), but for a factor of two per stage. */
DEVFN void merge_pass(float2 *points, GLOBAL const float2 *twiddles, u32 pass, u32 bits)
{
    UNROLL
    for (u32 stage = 0; stage < FFT_PASS_BITS; stage++) {
        if (!has_stage(pass + stage, bits))
            continue;
        UNROLL
        for (u32 low = 0; low < FFT_RADIX; low++) {
            const u32 high = low | 1u << stage;
            if (high == low)
                continue;
            const float2 w = twiddle(twiddles, pass, stage, low);
            const float2 a = points[low];
            const float2 b = points[high];
            const float2 gap = F2(a.x - b.x, a.y - b.y);
            points[low] = F2(a.x + b.x, a.y + b.y);
            points[high] = F2(fma(w.x, gap.x, w.y * gap.y), fma(w.x, gap.y, -w.y * gap.x));
        }
    }
}

/* From the points of SAMPLE_PASS to those of BIN_PASS. The whole group calls it. */
DEVFN void fft_forward(float2 *points, SHARED_PTR float2 *exchange, GLOBAL const float2 *twiddles,
                       u32 bits)
{
    split_pass(points, twiddles, SAMPLE_PASS, bits);
    change_pass(points, exchange, SAMPLE_PASS, MIDDLE_PASS);
    split_pass(points, twiddles, MIDDLE_PASS, bits);
    change_pass(points, exchange, MIDDLE_PASS, BIN_PASS);
    split_pass(points, twiddles, BIN_PASS, bits);
}

/* The way back, times N. */
DEVFN void fft_inverse(float2 *points, SHARED_PTR float2 *exchange, GLOBAL const float2 *twiddles,
                       u32 bits)
{
    merge_pass(points, twiddles, BIN_PASS, bits);
    change_pass(points, exchange, BIN_PASS, MIDDLE_PASS);
    merge_pass(points, twiddles, MIDDLE_PASS, bits);
    change_pass(points, exchange, MIDDLE_PASS, SAMPLE_PASS);
    merge_pass(points, twiddles, SAMPLE_PASS, bits);
}

#endif
