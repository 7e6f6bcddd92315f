/* The file that a plugin's state is saved in. An existing file is replaced only once the new one is
 * complete. [set-up] */
#ifndef WFX_PLUGINS_STATE_FILE_H
#define WFX_PLUGINS_STATE_FILE_H

#include <stdio.h>

#include <warpfx/status.h>

#include "host/io/staged.h"

typedef struct wfx_state_file {
    FILE *stream; /* it can seek */
    int error;    /* the errno of a write that went around the stream, or 0 */
    const char *path;
    wfx_staged staged;
} wfx_state_file;

/* Close it only after a success. Errors: WFX_ERR_FILE. */
wfx_status wfx_state_file_open(wfx_state_file *file, const char *path, wfx_error *err);

/* `given` is whether the plugin gave its state. Errors: WFX_ERR_FILE, WFX_ERR_CONTENT. */
wfx_status wfx_state_file_close(wfx_state_file *file, bool given, wfx_error *err);

#endif
