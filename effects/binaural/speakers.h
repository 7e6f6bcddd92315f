/* Where the speaker of each channel stands. */
#ifndef WFX_BINAURAL_SPEAKERS_H
#define WFX_BINAURAL_SPEAKERS_H

#include "effects/binaural/head.h"

/* The directions always begin with the front left and the front right, which set the level. */
enum { WFX_FRONT_RESPONSES = 2 * WFX_EARS };

typedef struct wfx_speakers {
    wfx_layout layout;
    uint32_t direction_count;
    wfx_head_direction directions[WFX_MASK_BITS];
    uint32_t direction_of[WFX_MAX_LAYOUT_CHANNELS]; /* by channel */
    char names[WFX_MAX_LAYOUT_CHANNELS * sizeof ", LFE"];
} wfx_speakers;

/* Where a speaker stands if there are both side and back ones. */
wfx_head_direction wfx_speaker_direction(wfx_speaker speaker);

/* Errors: WFX_ERR_CONTENT, if a channel has no speaker. */
wfx_status wfx_speakers_place(const wfx_layout *layout, uint32_t channels, wfx_speakers *out,
                              wfx_error *err);

#endif
