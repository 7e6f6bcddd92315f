/* The taps that read a delay line at a time between two frames. */
#ifndef WFX_DELAY_INTERPOLATOR_H
#define WFX_DELAY_INTERPOLATOR_H

#include <stdint.h>

/* The most frames that are read on each side of the time. */
enum { WFX_INTERPOLATOR_REACH = 32, WFX_INTERPOLATOR_TAPS = 2 * WFX_INTERPOLATOR_REACH };

typedef struct wfx_interpolator {
    uint32_t newest, count; /* it reads `count` frames, up to that of `newest` frames ago */
    double weights[WFX_INTERPOLATOR_TAPS]; /* oldest first; they sum to 1 */
    float weights_f32[WFX_INTERPOLATOR_TAPS];
} wfx_interpolator;

/* A whole delay gets one tap. No tap is newer than `min_age` frames, which is at most the delay, so
 * a short delay gets few. The gain is nowhere above 1.001, so a loop through it is stable.
 * [audio-thread] */
void wfx_interpolator_design(wfx_interpolator *self, double delay_frames, uint32_t min_age);

#endif
