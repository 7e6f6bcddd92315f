/* Finds out whether a plugin took the files that its keys name. No plugin format reports that.
 * [set-up] */
#ifndef WFX_PLUGINS_FILE_CHECK_H
#define WFX_PLUGINS_FILE_CHECK_H

#include "host/plugins/format.h"

/* Starts to note which of the files are opened. Returns a descriptor for the caller to close, or
 * -1 if there is no file or no way to tell. */
int wfx_file_check_begin(const wfx_plugin_setup *setup);

/* For an instance that was made and has settled since. `silent` says that it turns sound into
 * zeros. Errors: WFX_ERR_CONTENT. */
wfx_status wfx_file_check(int opens, const wfx_plugin_info *info, const wfx_plugin_setup *setup,
                          void *instance, bool silent, wfx_error *err);

#endif
