#include "kernels/cpu/polyphase.h"

#include <stdbool.h>

#include "kernels/cpu/vector.h"

/* Independent sums, to hide the latency of a multiply-add. */
enum { SUMS = WFX_POLYPHASE_TAP_MULTIPLE / LANES };

/* The caller sums the lanes of the result. */
WFX_INLINE vec dot(const float *in, const float *row, size_t taps)
{
    vec sums[SUMS] = {0};
    for (size_t k = 0; k < taps; k += WFX_POLYPHASE_TAP_MULTIPLE) {
        WFX_UNROLL
        for (size_t i = 0; i < SUMS; i++)
            sums[i] += vec_load(in + k + i * LANES) * vec_load(row + k + i * LANES);
    }
    WFX_UNROLL
    for (size_t i = 1; i < SUMS; i++)
        sums[0] += sums[i];
    return sums[0];
}

WFX_INLINE vec interpolated_dot(const wfx_polyphase *filter, const float *in, uint32_t phase)
{
    double weights[WFX_POLYPHASE_CUBIC_ROWS];
    const float *rows = filter->rows;
    rows += wfx_polyphase_interpolate(filter, phase, weights) * filter->taps;
    vec sum = {0};
    WFX_UNROLL
    for (size_t i = 0; i < WFX_POLYPHASE_CUBIC_ROWS; i++)
        sum += (float)weights[i] * dot(in, rows + i * filter->taps, filter->taps);
    return sum;
}

static void run(const wfx_polyphase *filter, float *out, const float *in, uint32_t phase,
                size_t frames)
{
    const wfx_polyphase own = *filter;
    const float *rows = own.rows;
    const uint32_t whole = own.out_ticks / own.in_ticks, rest = own.out_ticks % own.in_ticks;
    for (size_t i = 0; i < frames; i++) {
        out[i] = vec_sum(own.steps ? interpolated_dot(&own, in, phase)
                                   : dot(in, rows + phase * own.taps, own.taps));
        phase += rest;
        const bool carry = phase >= own.in_ticks;
        phase -= carry ? own.in_ticks : 0;
        in += whole + carry;
    }
}

const wfx_polyphase_kernels WFX_AT_LEVEL(wfx_polyphase) = {run};
