/* Handing a state's properties to an LV2 instance, and learning whether it took them. */
#ifndef WFX_PLUGINS_LV2_STATE_H
#define WFX_PLUGINS_LV2_STATE_H

#include "host/plugins/lv2/world.h"

/* Sets no port. Errors: WFX_ERR_FILE if the state names a file that cannot be read,
 * WFX_ERR_CONTENT if the plugin refuses it. The message gives only the cause. [set-up] */
wfx_status wfx_lv2_restore(const LilvState *state, LilvInstance *instance,
                           const LV2_Feature *const *features, wfx_error *err);

/* Restores a state of just one path. False unless the plugin fetched and accepted it. [set-up] */
bool wfx_lv2_restore_path(LV2_URID key, const char *path, LilvInstance *instance,
                          const LV2_Feature *const *features);

/* Has the plugin save its state, and looks there for a file's name. False if it saves none.
 * [set-up] */
bool wfx_lv2_find_in_state(const char *path, LilvInstance *instance,
                           const LV2_Feature *const *features, bool *found);

#endif
