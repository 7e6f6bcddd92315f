/* How a response's energy is spread over frequency, in little memory however long it is. */
#ifndef WFX_CONVOLVE_SPECTRUM_H
#define WFX_CONVOLVE_SPECTRUM_H

#include <warpfx/plugin.h>

/* Bin k is the power gain around k * step_hz, from 0 to half the rate. Bins are at most 4 Hz apart.
 */
typedef struct wfx_power_spectrum {
    double *powers;
    size_t count;
    double step_hz;
} wfx_power_spectrum;

/* Of the taps, after `delay_frames`: the smoothing depends a little on where they lie. `powers` is
 * NULL if memory runs out; release it with the host. Any task may call this. */
wfx_power_spectrum wfx_power_spectrum_of(const wfx_host *host, const double *taps, size_t frames,
                                         size_t delay_frames, uint32_t rate_hz);

#endif
