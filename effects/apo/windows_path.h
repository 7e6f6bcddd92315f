/* Finds a file by the name that a configuration from Windows gives it. */
#ifndef WFX_APO_WINDOWS_PATH_H
#define WFX_APO_WINDOWS_PATH_H

#include <warpfx/status.h>

typedef enum wfx_path_origin {
    WFX_PATH_AS_WRITTEN,
    WFX_PATH_IN_CONFIG, /* it was in Equalizer APO's config folder on a Windows drive */
    WFX_PATH_GUESSED,   /* it was elsewhere on one, and only the end of the path is the same */
} wfx_path_origin;

/* `written` is the rest of a line of the file `parent`, and `root` is the configuration's first
 * file. A relative path is returned even if it does not exist, so that reading it reports the
 * error. free() *out. Errors: WFX_ERR_CONTENT, WFX_ERR_FILE, WFX_ERR_MEMORY. */
wfx_status wfx_windows_path_find(const char *written, const char *parent, const char *root,
                                 char **out, wfx_path_origin *origin, wfx_error *err);

#endif
