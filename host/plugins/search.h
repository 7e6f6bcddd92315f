/* Plugin files in a list of folders. */
#ifndef WFX_PLUGINS_SEARCH_H
#define WFX_PLUGINS_SEARCH_H

#include "host/plugins/format.h"

/* Names each file with the extension, folder by folder and in alphabetical order. Colons separate
 * the folders, which may begin with ~/; the list may be NULL. */
void wfx_search_plugin_files(const char *folders, const char *extension, wfx_plugin_found *found,
                             void *context);

#endif
