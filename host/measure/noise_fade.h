/* Fades a measured response where it sinks into the noise. Each octave fades at its own time, so a
 * long bass decay is kept without the hiss above it. */
#ifndef WFX_MEASURE_NOISE_FADE_H
#define WFX_MEASURE_NOISE_FADE_H

#include <stdbool.h>
#include <stdint.h>

#include <warpfx/status.h>

/* In place. What comes before `onset` is only a sample of the noise, and is left meaningless.
 * *cut_short is whether the response was still ringing at its end. Errors: WFX_ERR_MEMORY. */
wfx_status wfx_noise_fade(double *response, size_t frames, size_t onset, uint32_t rate_hz,
                          bool *cut_short, wfx_error *err);

#endif
