/* A filter as text, one coefficient to a line, as REW, rePhase, sox and scripts write it. */
#ifndef WFX_IO_TAPS_TEXT_H
#define WFX_IO_TAPS_TEXT_H

#include <warpfx/host.h>

/* Reads a seekable file into an empty clip, whose memory is the caller's even on failure.
 * Errors: WFX_ERR_CONTENT, WFX_ERR_MEMORY. */
wfx_status wfx_taps_text_read(const char *path, FILE *file, wfx_clip *clip, wfx_error *err);

#endif
