/* The band of the keys, as they glide. Its response jumps at half the rate, so it has one filter
 * for below that and one for above, and cross-fades between them. [audio-thread] */
#ifndef WFX_EQ_SWEEP_H
#define WFX_EQ_SWEEP_H

#include "effects/eq/cascade.h"

enum { WFX_SWEEP_BELOW, WFX_SWEEP_ABOVE, WFX_SWEEP_FILTERS };

typedef struct wfx_sweep {
    wfx_band_type type;
    uint32_t rate_hz;
    wfx_ramp log_hz, gain_db, log_q, fade;

    /* For the current frame. After a step, a path gives a filter whose share is 0 the state that a
     * steady input would leave, so that it does not ring when it fades in. */
    wfx_svf filters[WFX_SWEEP_FILTERS];
    double shares[WFX_SWEEP_FILTERS];
    size_t current; /* the filter that follows the keys; the other stays as it was */
} wfx_sweep;

void wfx_sweep_init(wfx_sweep *sweep, wfx_band band, uint32_t rate_hz);

/* As a path's glide(). */
void wfx_sweep_glide(wfx_sweep *sweep, size_t param, double number, uint32_t frames);

/* Moves on by one frame. Returns false if it is at rest, with `current` alone sounding. */
bool wfx_sweep_step(wfx_sweep *sweep);

#endif
