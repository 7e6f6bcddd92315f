/* Reads a head from a SOFA file. */
#ifndef WFX_BINAURAL_SOFA_H
#define WFX_BINAURAL_SOFA_H

#include "effects/binaural/head.h"

#define WFX_DEFAULT_SOFA "/usr/share/libmysofa/default.sofa"

/* Release the head with wfx_sofa_release(), even after a failure.
 * Errors: WFX_ERR_FILE, WFX_ERR_CONTENT, WFX_ERR_MEMORY. [set-up] */
wfx_status wfx_sofa_read(const char *path, wfx_head *out, wfx_error *err);
void wfx_sofa_release(wfx_head *head);

#endif
