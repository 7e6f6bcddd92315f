/* warpfx list plugins. */
#ifndef WFX_CLI_LIST_PLUGINS_H
#define WFX_CLI_LIST_PLUGINS_H

#include <jansson.h>

#include "host/base/listener.h"

/* Appends a row for each installed plugin that has the word, which may be empty, in its name, maker
 * or words. Errors: WFX_ERR_MEMORY. */
wfx_status cli_plugins_collect(json_t *rows, const char *word, wfx_listener listener,
                               wfx_error *err);
void cli_plugins_print(const json_t *rows);

#endif
