/* Plugins and presets in a list of folders. */
#ifndef WFX_PLUGINS_FOLDER_WALK_H
#define WFX_PLUGINS_FOLDER_WALK_H

#include "host/plugins/format.h"

typedef enum wfx_walk_depth { WFX_WALK_TOP, WFX_WALK_SUBFOLDERS } wfx_walk_depth;

/* Calls `found`, in alphabetical order, for each file or bundle whose name matches the pattern.
 * Colons separate the folders, which may begin with ~/; the list may be NULL. */
void wfx_walk_folders(const char *folders, wfx_walk_depth depth, const char *pattern,
                      wfx_plugin_found *found, void *context);

/* The same for one folder, whose name is taken literally. */
void wfx_walk_folder(const char *folder, wfx_walk_depth depth, const char *pattern,
                     wfx_plugin_found *found, void *context);

#endif
