/* What an effect asks of the reader of settings files. */
#ifndef WFX_EQ_SETTINGS_REQUEST_H
#define WFX_EQ_SETTINGS_REQUEST_H

#include <warpfx/plugin.h>

typedef struct wfx_settings_request {
    const wfx_host *host;
    wfx_stream stream;
    wfx_layout layout;
    uint32_t file_rate_hz; /* that any coefficients are for, or 0 for the stream's */
    const char *device;    /* the user's words for it, "" for none, or NULL for the only one */
    bool captures;         /* the stage; otherwise pre-mix, and then post-mix */
    bool only_filters;     /* Copy, Delay and Convolution are errors */
} wfx_settings_request;

#endif
