/* Equalizer APO's settings files, which AutoEq and REW also write. */
#ifndef WFX_EQ_SETTINGS_H
#define WFX_EQ_SETTINGS_H

#include "effects/eq/cascade.h"

/* Adds all that the file asks for, or fails, naming the line.
 * Errors: WFX_ERR_FILE, WFX_ERR_CONTENT, WFX_ERR_MEMORY. */
wfx_status wfx_settings_read(const wfx_host *host, const char *path, wfx_cascade *cascade,
                             wfx_error *err);

#endif
