/* Two streaming resamplers, for running an effect at an inner rate in a stream at an outer rate.
 * "Down" is the way to the inner rate and "up" the way back, whichever rate is higher. The result
 * does not depend on the lengths of the calls. If both rates are 44.1 kHz or more, the pair adds
 * under 1.5 ms. resampling_filter.h gives the pass band and the rejection. */
#ifndef WFX_KERNELS_RESAMPLER_PAIR_H
#define WFX_KERNELS_RESAMPLER_PAIR_H

#include <warpfx/bus.h>
#include <warpfx/status.h>

typedef struct wfx_resampler_pair wfx_resampler_pair;

typedef struct wfx_resampler_pair_setup {
    uint32_t outer_hz, inner_hz;   /* from WFX_MIN_RATE_HZ to WFX_MAX_RATE_HZ */
    uint32_t inputs, outputs;      /* channels */
    size_t max_frames;             /* of a call, at the outer rate */
    uint64_t inner_latency_frames; /* the effect's, at the inner rate */
    wfx_domain domain;             /* of every bus: float32 or float64 */
} wfx_resampler_pair_setup;

/* The exact delay from input to output in outer frames, with the effect's. [any thread] */
uint64_t wfx_resampler_pair_latency_frames(const wfx_resampler_pair_setup *setup);

/* The outer frames for which the filters ring after that; the effect's tail is not included.
 * [any thread] */
uint64_t wfx_resampler_pair_tail_frames(const wfx_resampler_pair_setup *setup);

/* The most that wfx_resampler_pair_down() returns. [any thread] */
size_t wfx_resampler_pair_max_inner_frames(const wfx_resampler_pair_setup *setup);

/* Takes and touches all the memory that it will use. Release it with wfx_resampler_pair_destroy().
 * On failure *out is NULL. Errors: WFX_ERR_MEMORY. [main-thread] */
wfx_status wfx_resampler_pair_create(const wfx_resampler_pair_setup *setup,
                                     wfx_resampler_pair **out, wfx_error *err);

/* Takes up to max_frames outer frames, and returns how many inner frames *inner holds, which may be
 * 0. That bus is the pair's; the caller may read and write it until the next call of this function.
 * [audio-thread] */
size_t wfx_resampler_pair_down(wfx_resampler_pair *pair, wfx_bus in, size_t frames, wfx_bus *inner);

/* Call it once after each wfx_resampler_pair_down(), even one that returned 0. It reads as many
 * inner frames as that returned, and writes as many outer frames as that took. `out` may overlap
 * that call's `in`. [audio-thread] */
void wfx_resampler_pair_up(wfx_resampler_pair *pair, wfx_bus inner, wfx_bus out);

/* Makes it as it was when created. [audio-thread] */
void wfx_resampler_pair_reset(wfx_resampler_pair *pair);

/* Accepts NULL. [main-thread, processing stopped] */
void wfx_resampler_pair_destroy(wfx_resampler_pair *pair);

#endif
