/* Finds the sweep in a recording, and brings the recording to the sweep's clock. */
#ifndef WFX_MEASURE_TIMING_H
#define WFX_MEASURE_TIMING_H

#include <stdbool.h>

#include "host/measure/sweep.h"

typedef struct wfx_timing {
    /* The frame of the recording at which the strongest path brings the sweep's frame 0. */
    int64_t start_frame;
    bool has_clock;   /* there are two marks, and their recordings match */
    double clock_ppm; /* by which the recorder ran fast; 0 if too little to tell */
} wfx_timing;

/* These two take a recording at the sweep's rate. */

/* Whether a mark stands out of the noise. Errors: WFX_ERR_MEMORY. */
wfx_status wfx_timing_hears_mark(const wfx_sweep *sweep, const wfx_clip *recording, bool *out,
                                 wfx_error *err);

/* Errors: WFX_ERR_CONTENT, whose message lacks the file's name; WFX_ERR_MEMORY. */
wfx_status wfx_timing_find(const wfx_sweep *sweep, const wfx_clip *recording, wfx_timing *out,
                           wfx_error *err);

/* A clip with a frame for every `step` of this one's, which starts at the same moment. Its rate is
 * the caller's to set, and its memory to release, even after a failure. Errors: WFX_ERR_MEMORY. */
wfx_status wfx_timing_resample(const wfx_clip *clip, double step, wfx_clip *out, wfx_error *err);

/* Copies a stretch of one channel, with silence where the clip has none. */
void wfx_copy_stretch(const wfx_clip *clip, uint32_t channel, int64_t first, size_t frames,
                      double *to);

#endif
