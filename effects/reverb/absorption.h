/* The loss of one trip along a delay line: a gain and two shelves, fitted to the decay times. */
#ifndef WFX_EFFECTS_REVERB_ABSORPTION_H
#define WFX_EFFECTS_REVERB_ABSORPTION_H

#include "effects/common/reverberation.h"
#include "kernels/network_layout.h"

/* The bilinear transform of (1 + √2 k s + k² s²) / (1 + √2 s / k + s² / k²), where k⁴ is `gain`.
 * It goes from 1 to `gain` without overshoot, and is halfway in decibels at its corner. */
typedef struct wfx_shelf_filter {
    double corner; /* tan(pi * hz / rate) */
    double gain;
} wfx_shelf_filter;

typedef struct wfx_absorption {
    double gain;
    wfx_shelf_filter shelves[NETWORK_SHELVES];
} wfx_absorption;

/* An outer band's decay time can be met if it is within this factor of the middle band's. */
enum { WFX_MAX_DECAY_RATIO = 40 };

/* The fitted gain is below 1 at every frequency, as long as no band loses more than 60 dB in the
 * trip. */
wfx_absorption wfx_absorption_fit(wfx_decay decay, double delay_frames, uint32_t rate_hz);

/* The share of the power that is left, at a frequency below half the rate. */
double wfx_absorption_power_at(const wfx_absorption *absorption, double hz, uint32_t rate_hz);

/* The power gain for pink noise of a loop through these lines, which shares its power evenly. */
double wfx_absorption_loop_power(const wfx_absorption *lines, size_t count, uint32_t rate_hz);

/* A fit takes too long to repeat for every line during a glide. So the shortest and the longest
 * are fitted, and the rest interpolated. All gains here are natural logarithms. */
typedef struct wfx_absorption_range {
    wfx_absorption shortest, longest;
} wfx_absorption_range;

wfx_absorption_range wfx_absorption_fit_range(wfx_decay decay, double shortest_frames,
                                              double longest_frames, uint32_t rate_hz);

/* `place` goes with the length, from 0 for the shortest to 1. */
wfx_absorption wfx_absorption_within(const wfx_absorption_range *range, double place);

#endif
