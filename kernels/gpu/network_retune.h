/* Gives the lines of network.cl a new absorption, one line per thread. */
#ifndef WFX_KERNELS_GPU_NETWORK_RETUNE_H
#define WFX_KERNELS_GPU_NETWORK_RETUNE_H

#include "kernels/gpu/dialect.h"
#include "kernels/network_layout.h"

/* A gain near 1 is applied thousands of times in a decay, so it may be rounded only once. */
DEVFN float gain_between(float shortest_log, float longest_log, float place)
{
    const float exponent = shortest_log + place * (longest_log - shortest_log);
    return exponent > -0.5f ? 1 + expm1(exponent) : exp(exponent);
}

/* As effects/reverb/table.c does it, but with the leaps summed from their small steps. */
DEVFN void retune_shelf(GLOBAL network_table *table, u32 index, float corner, float gain)
{
    const u32 line = THREAD_ID;
    const float root = sqrt(gain), pole = corner * sqrt(root), root_two = 1.41421356f;
    const float rise = pole * (pole + root_two), scale = 1 / (1 + rise);
    const float out_band = scale * (root_two * (root - gain) + (1 - gain) * pole);
    const float coupling = 2 * scale * pole, drive = coupling * pole, damping = 2 * scale * rise;
    const float terms[SHELF_TERMS] = {gain + pole * out_band, out_band, coupling, drive, damping};
    UNROLL
    for (u32 term = 0; term < SHELF_FADED_TERMS; term++)
        table->shelf_gaps[index][term][line] = table->shelves[index][term][line] - terms[term];
    UNROLL
    for (u32 term = 0; term < SHELF_TERMS; term++)
        table->shelves[index][term][line] = terms[term];

    for (u32 from = 0; from < SHELF_STATES; from++) {
        float band_leap = 0, low_leap = 0;
        for (u32 frame = 0; frame < NETWORK_RUN; frame++) {
            const float band = band_leap + (from == SHELF_BAND ? 1.0f : 0.0f);
            const float low = low_leap + (from == SHELF_LOW ? 1.0f : 0.0f);
            band_leap -= coupling * low + damping * band;
            low_leap += coupling * band - drive * low;
        }
        table->leaps[index][SHELF_BAND][from][line] = band_leap;
        table->leaps[index][SHELF_LOW][from][line] = low_leap;
    }
}

/* One group per pair. Makes the lines fade to a wfx_absorption_range, if `lines` is not 0. */
KERNEL_OF(NETWORK_THREADS)
void retune_lines(GLOBAL network_table *tables, u32 lines, float short_gain, float short_low_corner,
                  float short_low_gain, float short_high_corner, float short_high_gain,
                  float long_gain, float long_low_corner, float long_low_gain,
                  float long_high_corner, float long_high_gain)
{
    const u32 line = THREAD_ID;
    if (line >= lines)
        return;
    GLOBAL network_table *table = tables + GROUP_Y;
    const float place = table->line_places[line], old = table->line_gains[line];

    /* 1 / sqrt(lines), for a power of two, in two parts: a bias here would change the decay. */
    float scale = 1;
    u32 rest = lines;
    for (; rest >= 4; rest /= 4)
        scale /= 2;
    const float level = copysign(scale, old) * gain_between(short_gain, long_gain, place);
    const float gain = rest == 1 ? level : fma(level, 0.707106769f, level * 1.21016171e-8f);
    table->line_gain_gaps[line] = old - gain;
    table->line_gains[line] = gain;
    retune_shelf(table, 0, short_low_corner + place * (long_low_corner - short_low_corner),
                 gain_between(short_low_gain, long_low_gain, place));
    retune_shelf(table, 1, short_high_corner + place * (long_high_corner - short_high_corner),
                 gain_between(short_high_gain, long_high_gain, place));
}

#endif
