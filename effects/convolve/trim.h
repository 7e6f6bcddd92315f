/* Keeping a part of an impulse response. */
#ifndef WFX_CONVOLVE_TRIM_H
#define WFX_CONVOLVE_TRIM_H

#include "effects/convolver/impulse.h"

typedef struct wfx_trim {
    bool from_onset; /* in place of start_ms */
    double start_ms, length_seconds, fade_ms;
} wfx_trim;

/* Trims and fades every file. Warns if that changes the frequency response, or if the sound still
 * comes late. Errors: WFX_ERR_CONTENT, WFX_ERR_MEMORY. */
wfx_status wfx_trim_apply(wfx_impulse *impulse, wfx_trim trim, wfx_error *err);

#endif
