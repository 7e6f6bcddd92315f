/* The room acoustic parameters of ISO 3382-1, from one channel of an impulse response. */
#ifndef WFX_ANALYSIS_ACOUSTICS_H
#define WFX_ANALYSIS_ACOUSTICS_H

#include <stdbool.h>

#include <warpfx/status.h>

#include "host/analysis/octave.h"

/* Three decay times in seconds, and two clarities in dB. */
enum { WFX_T30, WFX_T20, WFX_EDT, WFX_C50, WFX_C80, WFX_ACOUSTIC_FIGURES };
enum { WFX_DECAY_POINTS = 400 };

typedef struct wfx_acoustic_figure {
    double value;  /* NaN if there is none */
    bool reliable; /* far enough from the noise, and from the filter's own ringing */
} wfx_acoustic_figure;

typedef struct wfx_band_acoustics {
    uint32_t hz;     /* nominal; 0 for the whole band */
    double gain_db;  /* for white noise */
    double range_db; /* how far the decay curve falls before it meets the noise */
    wfx_acoustic_figure figures[WFX_ACOUSTIC_FIGURES];

    float curve_db[WFX_DECAY_POINTS]; /* evenly spaced, from the onset to there */
    size_t curve_frames;
} wfx_band_acoustics;

typedef struct wfx_acoustics {
    size_t onset_frame; /* the first within 20 dB of the peak */
    double peak_to_noise_db;
    size_t band_count; /* the whole band and then the octaves; 0 for silence */
    wfx_band_acoustics bands[1 + WFX_MAX_OCTAVES];
} wfx_acoustics;

/* Errors: WFX_ERR_MEMORY. */
wfx_status wfx_acoustics_measure(const double *response, size_t frames, uint32_t rate_hz,
                                 wfx_acoustics *out, wfx_error *err);

#endif
