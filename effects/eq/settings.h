/* The settings files of Equalizer APO, AutoEq, REW and miniDSP. */
#ifndef WFX_EQ_SETTINGS_H
#define WFX_EQ_SETTINGS_H

#include "effects/apo/members.h"

typedef struct wfx_settings_request {
    const wfx_host *host;
    wfx_stream stream;
    wfx_layout layout;
    uint32_t file_rate_hz; /* that any coefficients are for, or 0 for the stream's */
    const char *device;    /* the user's words for it, "" for none, or NULL for the only one */
    bool captures;         /* the stage; otherwise pre-mix, and then post-mix */
    bool only_filters;     /* Copy, Delay and Convolution are errors */
} wfx_settings_request;

/* Adds all that the file and those it includes ask for, or fails, naming the line. The members need
 * room for WFX_MAX_VIRTUAL_CHANNELS more than the stream has. A Copy sets *routes.
 * Errors: WFX_ERR_FILE, WFX_ERR_CONTENT, WFX_ERR_MEMORY. */
wfx_status wfx_settings_read(const wfx_settings_request *request, const char *path,
                             wfx_members *members, bool *routes, wfx_error *err);

#endif
