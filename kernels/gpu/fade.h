/* Fades, and the pre-delay that the reverbs' kernels share. */
#ifndef WFX_KERNELS_GPU_FADE_H
#define WFX_KERNELS_GPU_FADE_H

#include "kernels/channel_pair.h"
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

/* The input of pair GROUP_Y. Its past is in a ring, where `next` is the place for the call's first
 * frame. */
typedef struct pair_input {
    GLOBAL const float *left;
    GLOBAL const float *right;
    GLOBAL float2 *past;
    u32 past_frames, next;
} pair_input;

DEVFN pair_input input_of(GLOBAL const float *in, u32 offset, u32 stride,
                          GLOBAL const channel_pair *pair, GLOBAL float2 *past, u32 past_frames,
                          u32 next)
{
    pair_input input;
    input.left = in + offset + (size_t)pair->inputs[0] * stride;
    input.right = in + offset + (size_t)pair->inputs[1] * stride;
    input.past = past + (size_t)GROUP_Y * past_frames;
    input.past_frames = past_frames;
    input.next = next;
    return input;
}

DEVFN void keep_frame(pair_input input, u32 frame)
{
    input.past[(input.next + frame) % input.past_frames] =
        F2(input.left[frame], input.right[frame]);
}

DEVFN float2 delayed_frame(pair_input input, u32 frame, u32 delay)
{
    if (frame >= delay)
        return F2(input.left[frame - delay], input.right[frame - delay]);
    return input.past[(input.next + input.past_frames + frame - delay) % input.past_frames];
}

DEVFN float2 predelayed_frame(pair_input input, u32 frame, u32 delay, u32 old_delay,
                              fade_share share)
{
    const float2 now = delayed_frame(input, frame, delay);
    if (share.step == 0)
        return now;
    const float2 old = delayed_frame(input, frame, old_delay);
    const float part = share_at(share, frame);
    return F2(now.x + part * (old.x - now.x), now.y + part * (old.y - now.y));
}

#endif
