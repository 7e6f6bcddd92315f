/* What mix.cl and its host code must agree on. */
#ifndef WFX_KERNELS_GPU_MIX_LAYOUT_H
#define WFX_KERNELS_GPU_MIX_LAYOUT_H

/* One output channel. A term whose channel is negative is left out, and is never read. */
typedef struct mix_row {
    int a_channel, b_channel;
    float a_gain, b_gain;
} mix_row;

#endif
