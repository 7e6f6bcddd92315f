/* Tap tempo, from presses of a foot switch. */
#ifndef WFX_CONTROL_TAP_TEMPO_H
#define WFX_CONTROL_TAP_TEMPO_H

#include <stddef.h>

enum { WFX_AVERAGED_BEATS = 4 };

/* Start it zeroed. */
typedef struct wfx_tap_tempo {
    double seconds[WFX_AVERAGED_BEATS + 1]; /* of the latest taps, oldest first */
    size_t count;
} wfx_tap_tempo;

/* The mean of the latest beats in BPM, to a tenth; or 0 if this tap does not complete a beat. */
double wfx_tap_tempo_tap(wfx_tap_tempo *taps, double seconds);

#endif
