/* The limiter's ceiling and release, which glide, and the reduction that they act on.
 * [audio-thread] */
#ifndef WFX_LIMITER_ENVELOPE_H
#define WFX_LIMITER_ENVELOPE_H

#include <math.h>
#include <string.h>

#include "effects/limiter/design.h"

typedef struct wfx_limiter_envelope {
    uint32_t rate_hz;
    wfx_ramp ceiling_db;
    wfx_ramp release; /* the share of the reduction that is left after one frame */
    double ceiling, reduction;
    /* A ring of the ceilings that came with the frames whose peaks are still to be measured; 0 for
     * those before the first. */
    double ceilings[WFX_PEAK_DELAY];
    uint32_t oldest;
} wfx_limiter_envelope;

static inline void wfx_limiter_envelope_glide(wfx_limiter_envelope *self, size_t param,
                                              double number, uint32_t frames)
{
    if (param == LIMITER_RELEASE) {
        wfx_ramp_aim(&self->release, exp(-1000 / (number * self->rate_hz)), frames);
        return;
    }
    wfx_ramp_aim(&self->ceiling_db, number, frames);
    self->ceiling = pow(10, number / 20);
}

static inline void wfx_limiter_envelope_init(wfx_limiter_envelope *self, const wfx_limiter *design)
{
    *self = (wfx_limiter_envelope){.rate_hz = design->rate_hz};
    for (size_t i = 0; i < LIMITER_PARAM_COUNT; i++)
        wfx_limiter_envelope_glide(self, i, design->settings[i], 0);
}

static inline void wfx_limiter_envelope_reset(wfx_limiter_envelope *self)
{
    self->reduction = 0;
    memset(self->ceilings, 0, sizeof self->ceilings);
}

/* Begins a frame. Returns the amplitude that the peak now being measured must stay under, which is
 * the ceiling that was in force when that sound came in. */
static inline double wfx_limiter_next_ceiling(wfx_limiter_envelope *self)
{
    if (self->ceiling_db.frames_left) {
        self->ceiling = pow(10, wfx_ramp_at(&self->ceiling_db, 0) / 20);
        wfx_ramp_advance(&self->ceiling_db, 1);
    }
    const double then = self->ceilings[self->oldest];
    self->ceilings[self->oldest] = self->ceiling;
    self->oldest = self->oldest + 1 < WFX_PEAK_DELAY ? self->oldest + 1 : 0;
    return then > 0 ? then : self->ceiling;
}

/* Ends the frame, given the greatest required reduction within the hold time. Returns the
 * reduction. */
static inline double wfx_limiter_next_reduction(wfx_limiter_envelope *self, double held)
{
    const double release = wfx_ramp_at(&self->release, 0);
    wfx_ramp_advance(&self->release, 1);
    /* A peak 200 dB over the ceiling is a fault, not sound. Its release would mute what follows. */
    if (held > 10 * M_LN10)
        return held;
    self->reduction = held + release * (self->reduction > held ? self->reduction - held : 0);
    return self->reduction;
}

#endif
