/* What the limiter's paths have in common. Both work out, for each frame, the reduction that its
 * true peak needs; hold the greatest; let it decay; and smooth the gain with a window. Reductions
 * are in nepers, so the gain is exp(-reduction). */
#ifndef WFX_LIMITER_DESIGN_H
#define WFX_LIMITER_DESIGN_H

#include <warpfx/plugin.h>

#include "kernels/cpu/true_peak.h"

enum { LIMITER_CEILING, LIMITER_RELEASE, LIMITER_PARAM_COUNT };

typedef struct wfx_limiter {
    uint32_t rate_hz, channels;
    double settings[LIMITER_PARAM_COUNT]; /* as they were given */
    uint32_t latency_frames, hold_frames, attack_frames;
    wfx_peak_filters filters;
    double attack[]; /* sums to exactly 1, in float32 too */
} wfx_limiter;

extern const wfx_path wfx_limiter_reference, wfx_limiter_cpu;

double wfx_limiter_cpu_reduction_db(const void *state);

#endif
