/* The frequency response of each channel in third octaves, to tell whether a trim changes it. */
#ifndef WFX_CONVOLVE_BANDS_H
#define WFX_CONVOLVE_BANDS_H

#include "effects/convolver/impulse.h"

/* Measures from `from_seconds` on. `dropped_seconds` are those that the files have already lost.
 * NULL if memory runs out; free() it. */
double *wfx_bands_measure(const wfx_impulse *impulse, double from_seconds, double dropped_seconds);

typedef struct wfx_band_change {
    uint32_t channel;
    double hz, db;
} wfx_band_change;

/* The largest change. Bands that are 30 dB under the strongest count for little. */
wfx_band_change wfx_bands_compare(const double *before, const double *after, uint32_t channels);

#endif
