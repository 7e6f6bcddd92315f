/* Tells an impulse response from other sounds. */
#ifndef WFX_ANALYSIS_IS_IMPULSE_H
#define WFX_ANALYSIS_IS_IMPULSE_H

#include <stdbool.h>

#include <warpfx/host.h>

/* Whether the strongest channel starts suddenly, decays without rising again, and has no pitch.
 * Some drum hits do too. Errors: WFX_ERR_MEMORY. */
wfx_status wfx_is_impulse_response(const wfx_clip *sound, bool *out, wfx_error *err);

#endif
