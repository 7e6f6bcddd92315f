/* What mix.cl and its host code must agree on. */
#ifndef WFX_KERNELS_GPU_MIX_LAYOUT_H
#define WFX_KERNELS_GPU_MIX_LAYOUT_H

/* In place of a row's channel. MIX_PASS, for a, also has b pass at a gain of 1. */
#define MIX_NONE (-1)
#define MIX_PASS (-2)

/* One output channel: a channel of bus a and one of bus b. */
typedef struct mix_row {
    int a_channel, b_channel;
} mix_row;

#endif
