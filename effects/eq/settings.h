/* The settings files of Equalizer APO, AutoEq, REW and miniDSP. */
#ifndef WFX_EQ_SETTINGS_H
#define WFX_EQ_SETTINGS_H

#include "effects/apo/members.h"
#include "effects/eq/settings_request.h"

/* Adds all that the file and those it includes ask for, or fails, naming the line. The members need
 * room for WFX_MAX_VIRTUAL_CHANNELS more than the stream has. A Copy sets *routes.
 * Errors: WFX_ERR_FILE, WFX_ERR_CONTENT, WFX_ERR_MEMORY. */
wfx_status wfx_settings_read(const wfx_settings_request *request, const char *path,
                             wfx_members *members, bool *routes, wfx_error *err);

#endif
