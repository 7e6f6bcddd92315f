/* The .vstpreset files that are installed for a plugin. Each goes by its path within the plugin's
 * folder, less the extension. [set-up] */
#ifndef WFX_PLUGINS_VST3_PRESETS_H
#define WFX_PLUGINS_VST3_PRESETS_H

#include "host/plugins/vst3/module.h"

/* Errors: WFX_ERR_MEMORY. */
wfx_status wfx_vst3_list_presets(const wfx_vst3_class *class, wfx_plugin_info *info,
                                 wfx_error *err);

/* The user's own comes before the system's. If none exists, it is the last place that was tried. */
void wfx_vst3_preset_path(const wfx_vst3_class *class, const char *name,
                          char path[static PATH_MAX]);

#endif
