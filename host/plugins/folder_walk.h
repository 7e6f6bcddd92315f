/* Plugins and presets at any depth of a list of folders. */
#ifndef WFX_PLUGINS_FOLDER_WALK_H
#define WFX_PLUGINS_FOLDER_WALK_H

#include "host/plugins/format.h"

/* Names, in alphabetical order, each file or bundle whose name fits the pattern. Colons separate
 * the folders, which may begin with ~/; the list may be NULL. */
void wfx_walk_folders(const char *folders, const char *pattern, wfx_plugin_found *found,
                      void *context);

/* The same for one folder, taken as it is written. */
void wfx_walk_folder(const char *folder, const char *pattern, wfx_plugin_found *found,
                     void *context);

#endif
