/* What `list plugins` has learned, kept in $XDG_CACHE_HOME/warpfx/plugins.json. A file that is
 * missing, damaged or cannot be written only means a new scan. */
#ifndef WFX_CLI_LIST_PLUGIN_CACHE_H
#define WFX_CLI_LIST_PLUGIN_CACHE_H

#include <jansson.h>

#include "host/graph/loader.h"
#include "host/graph/phrase.h"

/* Changes with any file of the plugins behind a first selector, and with the program. `stamps` is
 * an object that remembers the folders that have been looked through. */
wfx_phrase cli_plugin_cache_key(const wfx_loader *loader, const char *selector, json_t *stamps);

/* A new object, with an array for each key: {"member": a second selector or null, "facts"}. */
json_t *cli_plugin_cache_read(void);

void cli_plugin_cache_write(const json_t *cache);

#endif
