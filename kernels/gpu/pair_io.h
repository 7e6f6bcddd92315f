/* The input of a pair of channels with its pre-delay, and the outputs that it leaves silent. Both
 * reverbs use them. */
#ifndef WFX_KERNELS_GPU_PAIR_IO_H
#define WFX_KERNELS_GPU_PAIR_IO_H

#include "kernels/channel_pair.h"
#include "kernels/gpu/fade.h"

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

/* Zeroes a frame of each channel that has a bit in `channels`. `first` is that of channel 0. */
DEVFN void silence_channels(GLOBAL float *first, u32 stride, u32 channels)
{
    for (; channels; channels >>= 1, first += stride)
        if (channels & 1)
            *first = 0;
}

#endif
