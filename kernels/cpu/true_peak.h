/* The peaks of a wave between its samples, found in two steps. A long filter gives the midpoints.
 * The wave is then oversampled twice, so short filters are enough for the points between those. */
#ifndef WFX_KERNELS_TRUE_PEAK_H
#define WFX_KERNELS_TRUE_PEAK_H

#include <stdbool.h>
#include <stdint.h>

#include "kernels/cpu/fir.h"
#include "kernels/cpu/mix.h"

enum {
    WFX_PEAK_LONG_TAPS = 48,
    WFX_PEAK_MIDPOINT_TAPS = 3,
    /* The peak that is being measured follows the frame of this long ago. */
    WFX_PEAK_DELAY = WFX_PEAK_LONG_TAPS / 2 + WFX_PEAK_MIDPOINT_TAPS / 2,
    WFX_PEAK_HISTORY = WFX_PEAK_LONG_TAPS + WFX_PEAK_MIDPOINT_TAPS - 2,
    WFX_PEAK_MAX_POINTS = 9,
    WFX_PEAK_MAX_POINT_TAPS = 24,
    WFX_PEAK_MAX_FRAMES = 256,
};

/* A point between two frames, as a filter on the samples around it plus one on the midpoints. In
 * every filter here, tap k is for k frames before the newest that it reads. */
typedef struct wfx_peak_point {
    uint32_t sample_taps, midpoint_taps;
    double samples[WFX_PEAK_MAX_POINT_TAPS], midpoints[WFX_PEAK_MIDPOINT_TAPS];
    double margin_share;
} wfx_peak_point;

typedef struct wfx_peak_filters {
    /* No short filter can interpolate sound above 0.45 of the rate. `margin` passes only that, and
     * the size of its output is added to the size of a midpoint. Other points get a share of it. */
    double midpoint[WFX_PEAK_LONG_TAPS], margin[WFX_PEAK_LONG_TAPS];
    uint32_t point_count;
    wfx_peak_point points[WFX_PEAK_MAX_POINTS];
} wfx_peak_filters;

void wfx_peak_filters_design(wfx_peak_filters *filters, uint32_t rate_hz);

/* The filters in float32. It has no state, and borrows them. */
typedef struct wfx_peak_detector {
    const wfx_peak_filters *filters;
    const wfx_fir_kernels *fir;
    const wfx_mix_kernels *mix;
    float midpoint[WFX_PEAK_LONG_TAPS], margin[WFX_PEAK_LONG_TAPS];
    float sample_taps[WFX_PEAK_MAX_POINTS][WFX_PEAK_MAX_POINT_TAPS];
    float midpoint_taps[WFX_PEAK_MAX_POINTS][WFX_PEAK_MIDPOINT_TAPS];
} wfx_peak_detector;

void wfx_peak_detector_init(wfx_peak_detector *detector, const wfx_peak_filters *filters);

/* These two take up to WFX_PEAK_MAX_FRAMES, with WFX_PEAK_HISTORY before them. [audio-thread] */

/* Raises each of `peaks` to the true peak of its frame, late by WFX_PEAK_DELAY. */
void wfx_peak_detector_raise(const wfx_peak_detector *detector, const float *input, size_t frames,
                             bool with_margin, float *peaks);

/* A level that none of those peaks can pass, at a thirtieth of the cost. NaN if a sample is. */
float wfx_peak_detector_bound(const wfx_peak_detector *detector, const float *input, size_t frames);

#endif
