/* Finding and reading an LV2 plugin's presets and saved states. [set-up] */
#ifndef WFX_PLUGINS_LV2_PRESETS_H
#define WFX_PLUGINS_LV2_PRESETS_H

#include "host/plugins/lv2/world.h"

/* Each is named by its label, or by its URI if that is missing or shared.
 * Errors: WFX_ERR_MEMORY. */
wfx_status wfx_lv2_list_presets(const LilvPlugin *lilv, wfx_plugin_info *info, wfx_error *err);

/* By a name from that list. Free *state with lilv_state_free(), even after a failure.
 * Errors: WFX_ERR_CONTENT. */
wfx_status wfx_lv2_read_preset(const LilvPlugin *lilv, const char *name, LilvState **state,
                               wfx_error *err);

/* From a Turtle file, or a bundle that holds one. Free *state likewise.
 * Errors: WFX_ERR_FILE, WFX_ERR_CONTENT. */
wfx_status wfx_lv2_read_state(const LilvPlugin *lilv, const char *path, LilvState **state,
                              wfx_error *err);

#endif
