/* The direct sound at both ears from every whole degree around the head, on one ring for each
 * height of speaker. Only the direct sound turns with the head; what follows it is the room's. */
#ifndef WFX_BINAURAL_RINGS_H
#define WFX_BINAURAL_RINGS_H

#include "effects/binaural/head.h"
#include "effects/convolver/convolver.h"

enum { WFX_DEGREES = 360 };

typedef struct wfx_rings {
    uint32_t count, rate_hz;
    size_t first_frame, frames; /* the stretch of a response that they hold */
    size_t end_frame;           /* where their taper ends, which may be beyond that */
    double *taps;               /* by ring, degree and ear */
} wfx_rings;

/* By degree and ear. Where nothing was measured, the taps are NULL. */
typedef struct wfx_measured_ring {
    wfx_response at[WFX_DEGREES][WFX_EARS];
} wfx_measured_ring;

/* An azimuth as an index, from 0 to 359. */
static inline size_t wfx_degree(long azimuth)
{
    return (size_t)((azimuth % WFX_DEGREES + WFX_DEGREES) % WFX_DEGREES);
}

static inline double *wfx_ring_taps(const wfx_rings *rings, size_t ring, long azimuth, size_t ear)
{
    return rings->taps +
           ((ring * WFX_DEGREES + wfx_degree(azimuth)) * WFX_EARS + ear) * rings->frames;
}

static inline size_t wfx_rings_tap_count(const wfx_rings *rings)
{
    return (size_t)rings->count * WFX_DEGREES * WFX_EARS * rings->frames;
}

/* Silent rings that span the filter's direct sound. free() their taps. Errors: WFX_ERR_MEMORY. */
wfx_status wfx_rings_create(const wfx_filter *filter, uint32_t rate_hz, uint32_t count,
                            wfx_rings *out, wfx_error *err);

/* Fills a ring from at least one measurement, and interpolates between them.
 * Errors: WFX_ERR_MEMORY. */
wfx_status wfx_rings_fill(const wfx_rings *rings, size_t ring, const wfx_measured_ring *measured,
                          wfx_error *err);

#endif
