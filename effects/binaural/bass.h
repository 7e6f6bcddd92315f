/* At low frequencies a head acts only as a gain and a delay. This finds them for each response. */
#ifndef WFX_BINAURAL_BASS_H
#define WFX_BINAURAL_BASS_H

#include <warpfx/host.h>

#include "effects/binaural/spectrum.h"

/* Few heads were measured well below this. */
enum { WFX_BASS_HZ = 200 };

typedef struct wfx_bass {
    double gain, delay_seconds;
} wfx_bass;

/* Fills one for each channel, from the octave above low_hz in the clip as `filter` would leave it.
 * The clip has both ears for each speaker, and the front pair first. A speaker's two gains have a
 * mean square of 1. */
void wfx_bass_fit(const wfx_clip *clip, const wfx_spectrum *filter, double low_hz, wfx_bass *out);

#endif
