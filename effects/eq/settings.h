/* The settings files of Equalizer APO, AutoEq, REW and miniDSP. */
#ifndef WFX_EQ_SETTINGS_H
#define WFX_EQ_SETTINGS_H

#include "effects/eq/cascade.h"

/* Adds all that the file asks for, or fails, naming the line. `file_rate_hz` is the rate that any
 * coefficients are for, or 0 for the stream's.
 * Errors: WFX_ERR_FILE, WFX_ERR_CONTENT, WFX_ERR_MEMORY. */
wfx_status wfx_settings_read(const wfx_host *host, const char *path, uint32_t file_rate_hz,
                             wfx_cascade *cascade, wfx_error *err);

#endif
