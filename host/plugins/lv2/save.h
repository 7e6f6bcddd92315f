/* Writes an LV2 instance's ports and properties as one Turtle file. */
#ifndef WFX_PLUGINS_LV2_SAVE_H
#define WFX_PLUGINS_LV2_SAVE_H

#include "host/plugins/format.h"

/* As in wfx_format. Files that the plugin made go in a folder beside it, PATH.files. */
wfx_status wfx_lv2_save_state(void *handle, const char *path, wfx_error *err);

#endif
