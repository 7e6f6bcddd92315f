/* Where an impulse response begins, after any silence or noise. */
#ifndef WFX_CONVOLVE_ONSET_H
#define WFX_CONVOLVE_ONSET_H

#include "effects/convolver/impulse.h"

/* When any channel first comes within 40 dB of the loudest tap. */
double wfx_arrival_seconds(const wfx_impulse *impulse);

typedef struct wfx_onset {
    double seconds;
    bool linear_phase; /* in some channel, whose lead-in is then as needed as its end */
} wfx_onset;

/* The arrival, or earlier if the taps before it are no silence or noise. */
wfx_onset wfx_onset_of(const wfx_impulse *impulse, double arrival_seconds);

#endif
