/* The part of a key's range that a pedal or a knob covers. It leaves out levels that could hurt,
 * and levels and frequencies that cannot be heard. Any other value can still be typed. */
#ifndef WFX_GRAPH_USEFUL_RANGE_H
#define WFX_GRAPH_USEFUL_RANGE_H

#include <math.h>

#include <warpfx/param.h>

/* A level that goes lower than this is a fader. Any other level is a trim. */
enum { WFX_FADER_FLOOR_DB = -60 };

typedef enum wfx_controller { WFX_PEDAL, WFX_KNOB } wfx_controller;

typedef struct wfx_range {
    double low, high;
} wfx_range;

/* A pedal takes a fader up to 0 dB, and a trim 12 dB each way. A knob is set more carefully, so it
 * reaches 12 dB further at each end, and has all of an amount such as a gate's range. */
static inline wfx_range wfx_useful_range(const wfx_param *param, wfx_controller controller)
{
    enum { TRIM_DB = 12, KNOB_EXTRA_DB = 12, LOWEST_HZ = 20, HIGHEST_HZ = 20000 };
    const double extra_db = controller == WFX_KNOB ? KNOB_EXTRA_DB : 0;
    wfx_range limit = {-INFINITY, INFINITY};
    if (param->unit == WFX_UNIT_HZ && param->max > HIGHEST_HZ)
        limit = (wfx_range){LOWEST_HZ, HIGHEST_HZ};
    else if (param->unit == WFX_UNIT_DB && param->min < WFX_FADER_FLOOR_DB)
        limit = (wfx_range){WFX_FADER_FLOOR_DB - extra_db, extra_db};
    else if (param->unit == WFX_UNIT_DB && param->max > TRIM_DB + extra_db &&
             (controller == WFX_PEDAL || param->min < 0))
        limit = (wfx_range){-TRIM_DB - extra_db, TRIM_DB + extra_db};

    const wfx_range range = {fmax(param->min, limit.low), fmin(param->max, limit.high)};
    return range.low < range.high ? range : (wfx_range){param->min, param->max};
}

#endif
