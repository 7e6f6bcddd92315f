/* The filter of the keys, as they glide. Its response jumps at half the rate, so it has one form
 * for below that and one for above, and cross-fades between them. [audio-thread] */
#ifndef WFX_EQ_SWEEP_H
#define WFX_EQ_SWEEP_H

#include "effects/eq/series.h"

enum { WFX_SWEEP_BELOW, WFX_SWEEP_ABOVE, WFX_SWEEP_FORMS };

typedef struct wfx_sweep {
    wfx_series series;
    uint32_t rate_hz;
    wfx_ramp log_hz, gain_db, log_q, log_target_hz, log_target_q, fade;

    /* For the current frame. After a step, a path gives a form whose share is 0 the state that a
     * steady input would leave, so that it does not ring when it fades in. */
    wfx_svf filters[WFX_SWEEP_FORMS][WFX_SERIES_MAX_BANDS];
    size_t count; /* of filters in each form */
    double shares[WFX_SWEEP_FORMS];
    size_t current; /* the form that follows the keys; the other stays as it was */
} wfx_sweep;

void wfx_sweep_init(wfx_sweep *sweep, wfx_series series, uint32_t rate_hz);

/* A filter's gain at DC, which is 0 if it has never been designed. */
static inline double wfx_svf_steady_gain(const wfx_svf *filter)
{
    return filter->direct + filter->low;
}

/* As a path's glide(). */
void wfx_sweep_glide(wfx_sweep *sweep, size_t param, double number, uint32_t frames);

/* Moves on by one frame. Returns false if it is at rest, with `current` alone sounding. */
bool wfx_sweep_step(wfx_sweep *sweep);

#endif
