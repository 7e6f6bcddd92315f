/* Carries sound from one card's capture callback to another card's playback callback, at a steady
 * delay although their clocks differ. It resamples at a ratio that follows the callbacks' times.
 * Callbacks may be of any length, late, or in bursts, and neither waits for the other. */
#ifndef WFX_DRIVERS_DRIFT_H
#define WFX_DRIVERS_DRIFT_H

#include <stdbool.h>
#include <stdint.h>

#include <warpfx/status.h>

typedef struct wfx_drift wfx_drift;

typedef struct wfx_drift_card {
    uint32_t rate_hz;       /* nominal */
    uint32_t buffer_frames; /* all its periods; a second at most */
} wfx_drift_card;

typedef struct wfx_drift_setup {
    uint32_t channels;
    wfx_drift_card capture, playback;
    bool fixed_ratio; /* the nominal one; the delay is then longer, and drifts with the clocks */
} wfx_drift_setup;

/* Release it with wfx_drift_destroy(). On failure *out is NULL.
 * Errors: WFX_ERR_MEMORY. [main-thread] */
wfx_status wfx_drift_create(const wfx_drift_setup *setup, wfx_drift **out, wfx_error *err);

/* From the capture card's input to the playback card's buffer, whose length adds to it.
 * [any thread] */
double wfx_drift_delay_seconds(const wfx_drift *drift);

/* `now_seconds` is when the callback began, on a steady clock that both callbacks share.
 * [the capture's audio-thread] */
void wfx_drift_write(wfx_drift *drift, const float *const *in, uint32_t frames, double now_seconds);

/* Fills `out`, and returns whether sound is flowing. It fades in once both cards have run for a
 * moment. If either stalls it fades out, and comes back at the same delay.
 * [the playback's audio-thread] */
bool wfx_drift_read(wfx_drift *drift, float *const *out, uint32_t frames, double now_seconds);

/* Accepts NULL. [main-thread, both callbacks stopped] */
void wfx_drift_destroy(wfx_drift *drift);

#endif
