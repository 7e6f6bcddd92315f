/* How loud an impulse response is, at the rates that its files have now. Routes that join the same
 * input and output are measured as their sum. Errors: WFX_ERR_MEMORY. */
#ifndef WFX_CONVOLVE_LEVEL_H
#define WFX_CONVOLVE_LEVEL_H

#include "effects/convolver/impulse.h"

/* The sum of squared taps over the filter's routes, averaged over the outputs that have a path: the
 * power gain for white noise. Each file's share is weighted by its rate over reference_hz. */
wfx_status wfx_level_energy(const wfx_impulse *impulse, const wfx_filter *filter,
                            double reference_hz, double *energy, wfx_error *err);

/* The largest power gain from any input to any output, at any frequency. */
wfx_status wfx_level_peak(const wfx_impulse *impulse, const wfx_filter *filter, double *power,
                          wfx_error *err);

/* The power gain in BS.1770's loudness, for unrelated pink noise from 20 Hz to 20 kHz at each input
 * that has a path. The files must be at the stream's rate. `layout` is the input's. */
wfx_status wfx_level_loudness(const wfx_impulse *impulse, const wfx_filter *filter,
                              const wfx_layout *layout, double *power, wfx_error *err);

#endif
