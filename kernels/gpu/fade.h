/* The value of a fade at a frame of a launch. */
#ifndef WFX_KERNELS_GPU_FADE_H
#define WFX_KERNELS_GPU_FADE_H

#include "kernels/fade_layout.h"
#include "kernels/gpu/dialect.h"

DEVFN float share_at(fade_share share, u32 frame)
{
    return share.first - (float)frame * share.step;
}

DEVFN float gain_at(fade_gain gain, u32 frame)
{
    return gain.end + gain.gap * share_at(gain.share, frame);
}

/* A straight line for `moving` frames, and then `end`. */
DEVFN float ramp_at(float first, float step, u32 moving, float end, u32 frame)
{
    return frame < moving ? fma(step, (float)frame, first) : end;
}

#endif
