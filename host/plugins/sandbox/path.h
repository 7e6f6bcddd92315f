/* The adapter's path, run in a child process. */
#ifndef WFX_PLUGINS_SANDBOX_PATH_H
#define WFX_PLUGINS_SANDBOX_PATH_H

#include "host/graph/sandbox_path.h"

/* Its effect is a wfx_adapted whose plugin has a `remote`. */
extern const wfx_sandbox_path wfx_remote_path;

#endif
