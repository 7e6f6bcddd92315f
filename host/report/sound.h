/* What the page of one sound, or of an impulse response, draws. */
#ifndef WFX_REPORT_SOUND_H
#define WFX_REPORT_SOUND_H

#include <jansson.h>

#include <warpfx/host.h>

#include "host/analysis/acoustics.h"

/* The sound is not silent. `acoustics` is NULL, or has those of each channel of an IR.
 * NULL if there is no memory. */
json_t *wfx_sound_plots(const wfx_clip *sound, const wfx_acoustics *acoustics);

#endif
