/* How much each channel counts towards loudness, by table 4 of ITU-R BS.1770-4. */
#ifndef WFX_BASE_LOUDNESS_WEIGHTS_H
#define WFX_BASE_LOUDNESS_WEIGHTS_H

#include <string.h>

#include <warpfx/layout.h>

/* A factor of power: 0, 1, or 1.41 for a speaker at ear height that is 60 to 120 degrees from the
 * front. An unnamed layout is the usual one for the count. B-format counts by W alone. */
static inline double wfx_loudness_weight(const wfx_layout *named, uint32_t channels,
                                         uint32_t channel)
{
    const wfx_layout layout = wfx_layout_or_usual(named, channels);
    if (channels == 1 || layout.b_format)
        return channel == 0;
    switch (wfx_layout_speaker(&layout, channel)) {
    case WFX_SPEAKER_LFE:
        return 0;
    case WFX_SPEAKER_SIDE_LEFT:
    case WFX_SPEAKER_SIDE_RIGHT:
        return 1.41;
    case WFX_SPEAKER_BACK_LEFT:
    case WFX_SPEAKER_BACK_RIGHT:
        /* Rear speakers stand at 135 degrees if there are side speakers, and otherwise at 110. */
        return memchr(layout.speakers, WFX_SPEAKER_SIDE_LEFT, sizeof layout.speakers) ? 1 : 1.41;
    default:
        return 1;
    }
}

#endif
