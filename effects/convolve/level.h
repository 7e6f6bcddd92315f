/* How loud an impulse response is, at the rates of its files. */
#ifndef WFX_CONVOLVE_LEVEL_H
#define WFX_CONVOLVE_LEVEL_H

#include "effects/common/impulse.h"

/* The sum of squared taps over the filter's routes, averaged over the outputs that have a path: the
 * power gain for white noise. Each file's share is weighted by its rate over reference_hz. */
wfx_status wfx_level_energy(const wfx_impulse *impulse, const wfx_filter *filter,
                            double reference_hz, double *energy, wfx_error *err);

/* The largest magnitude in any channel's frequency response. */
wfx_status wfx_level_peak(const wfx_impulse *impulse, double *peak, wfx_error *err);

#endif
