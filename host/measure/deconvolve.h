/* Divides a recording by the sweep that was played. The harmonics of a rising sweep come sooner
 * than it does, so they land before the response. */
#ifndef WFX_MEASURE_DECONVOLVE_H
#define WFX_MEASURE_DECONVOLVE_H

#include <warpfx/host.h>

#include "host/analysis/fourier.h"

typedef struct wfx_deconvolver {
    wfx_fourier fourier;
    double complex *inverse;
} wfx_deconvolver;

/* For recordings of up to `recorded_frames`, which must hold the whole sweep. Release it even after
 * a failure. Errors: WFX_ERR_MEMORY. */
wfx_status wfx_deconvolver_init(wfx_deconvolver *self, const double *sweep, size_t sweep_frames,
                                size_t recorded_frames, wfx_error *err);

/* Frame 0 of the response means no delay. */
void wfx_deconvolve(const wfx_deconvolver *self, const double *recorded, size_t recorded_frames,
                    double *response, size_t response_frames);

void wfx_deconvolver_release(wfx_deconvolver *self);

#endif
