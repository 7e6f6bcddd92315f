/* A drawn curve as a cascade, which is minimum-phase and so needs no latency. */
#ifndef WFX_EQ_GRAPHIC_H
#define WFX_EQ_GRAPHIC_H

#include "effects/eq/cascade.h"

typedef struct wfx_curve_point {
    double hz, db;
} wfx_curve_point;

/* Straight lines between the points, in dB over octaves, and level beyond the ends. */
typedef struct wfx_curve {
    wfx_curve_point *points; /* at least one, in order of frequency */
    size_t count;
} wfx_curve;

/* Adds bands that follow the curve. *miss is where they are furthest from it, of what
 * can be heard, and how far.
 * Errors: WFX_ERR_CONTENT, WFX_ERR_MEMORY. */
wfx_status wfx_graphic_fit(wfx_curve curve, wfx_cascade *cascade, wfx_curve_point *miss,
                           wfx_error *err);

#endif
