/* Convolution with seeded noise, for measuring a size of job that no file holds. Users cannot name
 * it, so its keys are not public. */
#ifndef WFX_EFFECTS_NOISE_H
#define WFX_EFFECTS_NOISE_H

#include <warpfx/effect.h>

/* noise length=TIME matrix=on|off. It keeps the channel count and the level of a noise. */
extern const wfx_effect wfx_effect_noise;

/* The next sample, uniform from -1 to 1, of the noise that *seed stands for. */
static inline double wfx_noise_next(uint64_t *seed)
{
    *seed = *seed * UINT64_C(6364136223846793005) + 1;
    return (double)(*seed >> 11) * 0x1p-52 - 1;
}

#endif
