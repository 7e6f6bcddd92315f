/* Convolution with seeded noise, for measuring a size of job that no file holds. Users cannot name
 * it, so its keys are not public. */
#ifndef WFX_EFFECTS_NOISE_H
#define WFX_EFFECTS_NOISE_H

#include "effects/convolver/convolver.h"

/* noise length=TIME matrix=on|off. It keeps the channel count and the level of a noise. */
extern const wfx_descriptor wfx_effect_noise;

/* That effect's filter, for whoever checks its output or gives a peer the same job. */
typedef struct wfx_noise {
    wfx_filter filter; /* first, for the convolver's paths */
    double *taps;
} wfx_noise;

/* Call wfx_noise_release() even after a failure. Errors: WFX_ERR_MEMORY. */
wfx_status wfx_noise_init(wfx_noise *self, uint32_t channels, bool matrix, size_t frames,
                          wfx_error *err);
void wfx_noise_release(wfx_noise *self);

/* The next sample, uniform from -1 to 1, of the noise that *seed stands for. */
static inline double wfx_noise_next(uint64_t *seed)
{
    *seed = *seed * UINT64_C(6364136223846793005) + 1;
    return (double)(*seed >> 11) * 0x1p-52 - 1;
}

#endif
