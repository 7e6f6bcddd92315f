/* Conceals a dropout. When a stage misses a callback, its last sample decays over 5 ms. When the
 * stage is back, it fades in over 5 ms. [audio-thread] */
#ifndef WFX_RUN_CONCEALER_H
#define WFX_RUN_CONCEALER_H

#include <stdbool.h>

#include <warpfx/bus.h>

#include "kernels/cpu/bus.h"

typedef struct wfx_concealer {
    const wfx_bus_kernels *kernels;
    bool adds; /* to what the output holds; otherwise it overwrites that */
    struct wfx_concealed_channel {
        float last; /* the latest sample given out */
        float held; /* the one that is decaying */
    } * channels;
    uint32_t fade_frames;
    uint32_t decayed_frames, risen_frames; /* each stops at fade_frames */
    bool absent;
} wfx_concealer;

/* False without memory. free() the channels. [set-up] */
bool wfx_concealer_init(wfx_concealer *self, uint32_t channels, uint32_t rate_hz, bool adds);

/* The fade-in's gain after some of its frames, from 0 to 1. */
float wfx_concealer_rise(const wfx_concealer *self, uint64_t frames);

/* Puts out the stage's sound. True only if it has seen that `out` is now finite. */
bool wfx_concealer_play(wfx_concealer *self, wfx_bus out, wfx_bus sound, size_t frames);

/* Puts out what takes its place. */
void wfx_concealer_miss(wfx_concealer *self, wfx_bus out, size_t frames);

#endif
