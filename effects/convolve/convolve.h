/* What a batch on a GPU must know of `convolve`. */
#ifndef WFX_CONVOLVE_CONVOLVE_H
#define WFX_CONVOLVE_CONVOLVE_H

#include <warpfx/plugin.h>

/* Whether the effect, which may be NULL, is `convolve`, and these values leave its IR as it is. Its
 * filter then depends only on the IR's shape, and response r is the IR's channel r. */
bool wfx_convolve_keeps_taps(const wfx_descriptor *effect, const wfx_value *values);

#endif
