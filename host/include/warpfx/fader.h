/* A gain that any thread can aim, and that the audio thread moves there in a straight line. */
#ifndef WARPFX_FADER_H
#define WARPFX_FADER_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#include <warpfx/ramp.h>

typedef struct wfx_fader {
    _Atomic double aim;
    /* The audio thread's own. */
    double end, step;
    uint32_t frames, frames_left;
} wfx_fader;

/* Every move takes `frames`, at least 1. [set-up] */
static inline void wfx_fader_init(wfx_fader *ramp, double value, uint32_t frames)
{
    *ramp = (wfx_fader){.end = value, .frames = frames};
    ramp->aim = value;
}

static inline void wfx_fader_aim(wfx_fader *ramp, double value)
{
    atomic_store_explicit(&ramp->aim, value, memory_order_relaxed);
}

/* The value at one of the coming frames, from 0. [audio-thread] */
static inline double wfx_fader_at(const wfx_fader *ramp, uint32_t frame)
{
    return frame < ramp->frames_left ? ramp->end - ramp->step * (ramp->frames_left - 1 - frame)
                                     : ramp->end;
}

/* Starts a block by heeding the aim. If it returns false, the value is `end`. [audio-thread] */
static inline bool wfx_fader_moves(wfx_fader *ramp)
{
    const double aim = atomic_load_explicit(&ramp->aim, memory_order_relaxed);
    if (aim != ramp->end) {
        ramp->step = (aim - (ramp->end - ramp->step * ramp->frames_left)) / ramp->frames;
        ramp->end = aim;
        ramp->frames_left = ramp->frames;
    }
    return ramp->frames_left > 0;
}

/* Ends a block. [audio-thread] */
static inline void wfx_fader_advance(wfx_fader *ramp, uint32_t frames)
{
    ramp->frames_left -= frames < ramp->frames_left ? frames : ramp->frames_left;
}

#endif
