/* What the limiter's paths have in common. Both work out, for each frame, the reduction that its
 * true peak needs; hold the greatest; let it decay; and smooth the gain with a window. Reductions
 * are in nepers, so the gain is exp(-reduction).
 *
 * A true peak is found in two steps. A long filter gives the midpoints between samples. The wave is
 * then oversampled twice, so short filters are enough for the points between those. */
#ifndef WFX_LIMITER_DESIGN_H
#define WFX_LIMITER_DESIGN_H

#include <warpfx/plugin.h>

enum { LIMITER_CEILING, LIMITER_RELEASE, LIMITER_PARAM_COUNT };

enum {
    LIMITER_LONG_TAPS = 48,
    LIMITER_MIDPOINT_TAPS = 3,
    /* The peak that is being measured follows the frame of this long ago. */
    LIMITER_PEAK_DELAY = LIMITER_LONG_TAPS / 2 + LIMITER_MIDPOINT_TAPS / 2,
    LIMITER_MAX_POINTS = 9,
    LIMITER_MAX_POINT_TAPS = 24,
};

/* A point between two frames, as a filter on the samples around it plus one on the midpoints. In
 * every filter here, tap k is for k frames before the newest that it reads. */
typedef struct wfx_limiter_point {
    uint32_t sample_taps, midpoint_taps;
    double samples[LIMITER_MAX_POINT_TAPS], midpoints[LIMITER_MIDPOINT_TAPS];
    double margin_share;
} wfx_limiter_point;

typedef struct wfx_limiter {
    uint32_t rate_hz, channels;
    double settings[LIMITER_PARAM_COUNT]; /* as they were given */
    uint32_t latency_frames, hold_frames, attack_frames;
    /* No short filter can interpolate sound above 0.45 of the rate. `margin` passes only that, and
     * the size of its output is added to the size of a midpoint. Other points get a share of it. */
    double midpoint[LIMITER_LONG_TAPS], margin[LIMITER_LONG_TAPS];
    uint32_t point_count;
    wfx_limiter_point points[LIMITER_MAX_POINTS];
    double attack[]; /* sums to exactly 1, in float32 too */
} wfx_limiter;

extern const wfx_path wfx_limiter_reference, wfx_limiter_cpu;

#endif
