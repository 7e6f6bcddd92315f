/* Linear fades from old values to new ones, as the reverbs' kernels take them. Valid in C, CUDA and
 * OpenCL C. */
#ifndef WFX_KERNELS_FADE_LAYOUT_H
#define WFX_KERNELS_FADE_LAYOUT_H

/* The old value's share in frame i of a call is first - i * step, and both are 0 at rest. Fades
 * last a power of two of frames, so this is exact however the calls are cut. */
typedef struct fade_share {
    float first, step;
} fade_share;

/* Its value is end + gap * the old value's share. */
typedef struct fade_gain {
    float end, gap;
    fade_share share;
} fade_gain;

#endif
