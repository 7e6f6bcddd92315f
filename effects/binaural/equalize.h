/* Takes the colour of the ear canal and of the measuring speaker out of a head's responses. */
#ifndef WFX_BINAURAL_EQUALIZE_H
#define WFX_BINAURAL_EQUALIZE_H

#include "effects/binaural/head.h"

/* Replaces a clip from wfx_head_responses(), which may have been resampled, with a longer one that
 * starts at the same time. Its first two speakers are the front pair.
 * Errors: WFX_ERR_MEMORY, which leaves the clip as it was. */
wfx_status wfx_equalize(const wfx_host *host, const wfx_head *head, wfx_clip *clip, wfx_error *err);

#endif
