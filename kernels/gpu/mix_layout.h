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

enum { SPAN_THREAD_FRAMES = 4 };

/* A channel that lies anywhere: frame f is sample `start + f * step`, if it is from `first` to
 * before `end`, and is otherwise silent. A long has 64 bits in all three languages. */
typedef struct mix_span {
    long start, step;
    unsigned first, end;
    float gain;
} mix_span;

/* Of `out`, `first` and the gain are not used. */
typedef struct mix_span_row {
    mix_span out, a, b;
} mix_span_row;

#endif
