/* A number that moves to its target in a straight line, as a path's glide() asks. Its value at a
 * frame does not depend on how the sound is cut into calls. [audio-thread] */
#ifndef WARPFX_RAMP_H
#define WARPFX_RAMP_H

#include <stdint.h>

/* Short enough to follow a fader, and long enough not to be heard as a click. */
enum { WFX_GLIDE_MS = 20 };

/* Start it as {value}. While `frames_left` is 0, it rests at `end`. */
typedef struct wfx_ramp {
    double end, step;
    uint32_t frames_left;
} wfx_ramp;

/* The last of the coming `frames` has the new value. With 0 frames it jumps there. */
static inline void wfx_ramp_aim(wfx_ramp *ramp, double value, uint32_t frames)
{
    const double now = ramp->end - ramp->step * ramp->frames_left;
    ramp->frames_left = value == now ? 0 : frames;
    ramp->step = frames ? (value - now) / frames : 0;
    ramp->end = value;
}

/* The value at one of the coming frames, from 0. */
static inline double wfx_ramp_at(const wfx_ramp *ramp, uint32_t frame)
{
    return frame < ramp->frames_left ? ramp->end - ramp->step * (ramp->frames_left - 1 - frame)
                                     : ramp->end;
}

/* Ends a call. */
static inline void wfx_ramp_advance(wfx_ramp *ramp, uint32_t frames)
{
    ramp->frames_left -= frames < ramp->frames_left ? frames : ramp->frames_left;
}

#endif
