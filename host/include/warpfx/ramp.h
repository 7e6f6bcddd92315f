/* A gain that any thread can aim, and that the audio thread moves there in a straight line. */
#ifndef WARPFX_RAMP_H
#define WARPFX_RAMP_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

/* Short enough to follow a fader, and long enough not to be heard as a click. */
enum { WFX_GLIDE_MS = 20 };

typedef struct wfx_ramp {
    _Atomic double aim;
    /* The audio thread's own. */
    double end, step;
    uint32_t frames, frames_left;
} wfx_ramp;

/* Every move takes `frames`, at least 1. [set-up] */
static inline void wfx_ramp_init(wfx_ramp *ramp, double value, uint32_t frames)
{
    *ramp = (wfx_ramp){.end = value, .frames = frames};
    ramp->aim = value;
}

static inline void wfx_ramp_aim(wfx_ramp *ramp, double value)
{
    atomic_store_explicit(&ramp->aim, value, memory_order_relaxed);
}

/* The value at one of the coming frames, from 0. [audio-thread] */
static inline double wfx_ramp_at(const wfx_ramp *ramp, uint32_t frame)
{
    return frame < ramp->frames_left ? ramp->end - ramp->step * (ramp->frames_left - 1 - frame)
                                     : ramp->end;
}

/* Starts a block by heeding the aim. If it returns false, the value is `end`. [audio-thread] */
static inline bool wfx_ramp_moves(wfx_ramp *ramp)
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
static inline void wfx_ramp_advance(wfx_ramp *ramp, uint32_t frames)
{
    ramp->frames_left -= frames < ramp->frames_left ? frames : ramp->frames_left;
}

#endif
