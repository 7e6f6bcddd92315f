#include "effects/convolver/gpu_twiddles.h"

#include <math.h>

#include <warpfx/counts.h>

#include "kernels/gpu/convolver_layout.h"

size_t wfx_gpu_twiddle_bytes(uint32_t block_frames)
{
    const size_t entries =
        block_frames > FFT_POINTS ? block_frames + MAX_SEGMENTS * MAX_SEGMENTS : FFT_POINTS;
    return entries * sizeof(float[2]);
}

/* After `depth` stages, the w with which the next one splits factor `factor`. X^N - i has w^2 = i,
 * and the two halves of a factor have w^2 equal to plus and minus their parent's w. */
static double twiddle_angle(uint32_t factor, uint32_t depth)
{
    double angle = M_PI / 4;
    while (depth--)
        angle = (angle + (factor >> depth & 1 ? M_PI : 0)) / 2;
    return angle;
}

static void set_angle(float entry[2], double angle)
{
    entry[0] = (float)cos(angle);
    entry[1] = (float)sin(angle);
}

/* The stage of each index bit has a run of the table, in the order that twiddle() in fft.h reads:
 * by the higher index bits that lie within the stage's pass, then by those above it. */
static void fill_segment(float (*table)[2], uint32_t bits, uint32_t segment)
{
    for (uint32_t bit = 0; bit < wfx_min(bits, FFT_BITS); bit++) {
        const uint32_t factors = FFT_POINTS >> (bit + 1);
        const uint32_t columns = FFT_RADIX >> (bit % FFT_PASS_BITS + 1);
        for (uint32_t i = 0; i < factors; i++)
            set_angle(table[factors + i % columns * (factors / columns) + i / columns],
                      twiddle_angle(segment * factors + i, bits - 1 - bit));
    }
}

void wfx_gpu_make_twiddles(float (*table)[2], uint32_t block_frames)
{
    const uint32_t bits = (uint32_t)ilogb(block_frames);
    const uint32_t segments = (uint32_t)wfx_divide_up(block_frames, FFT_POINTS);
    for (uint32_t k = 0; k < segments; k++) {
        fill_segment(table + (size_t)k * FFT_POINTS, bits, k);
        for (uint32_t j = 0; segments > 1 && j < segments; j++)
            set_angle(table[block_frames + k * MAX_SEGMENTS + j],
                      2 * j * twiddle_angle(k, bits - FFT_BITS));
    }
}
