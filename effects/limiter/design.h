/* What the limiter's paths have in common. Both work out, for each frame, the reduction that its
 * true peak needs; hold the greatest; let it decay; and smooth it with a window. Reductions are in
 * nepers, so the gain is exp(-reduction). */
#ifndef WFX_LIMITER_DESIGN_H
#define WFX_LIMITER_DESIGN_H

#include <warpfx/effect.h>

enum { LIMITER_CEILING, LIMITER_RELEASE, LIMITER_PARAM_COUNT };

enum { LIMITER_MAX_FILTERS = 3, LIMITER_MAX_TAPS = 24 };

typedef struct wfx_limiter {
    uint32_t rate_hz, channels;
    double settings[LIMITER_PARAM_COUNT]; /* see wfx_limiter_setting() */
    uint32_t latency_frames, hold_frames, attack_frames;
    /* Interpolators for the points that follow the frame taps / 2 ago. Tap k is for k ago. */
    uint32_t filter_count, taps;
    double filters[LIMITER_MAX_FILTERS][LIMITER_MAX_TAPS];
    double attack[]; /* sums to 1 */
} wfx_limiter;

/* The ceiling as an amplitude, or the release as the share that is left after one frame. */
double wfx_limiter_setting(size_t param, double number, uint32_t rate_hz);

extern const wfx_path wfx_limiter_reference, wfx_limiter_cpu;

#endif
