/* VST3 bundles: finding them, and the plugins in each. [set-up] */
#ifndef WFX_PLUGINS_VST3_MODULE_H
#define WFX_PLUGINS_VST3_MODULE_H

#include <limits.h>

#include "host/plugins/format.h"
#include "host/plugins/vst3/api.h"
#include "host/plugins/vst3/text.h"

/* One plugin of a module that stays loaded. */
typedef struct wfx_vst3_class {
    struct v3_plugin_factory **factory;
    const char *bundle;
    struct v3_class_info_2 info;
    wfx_vst3_text selector; /* its name or, if another has that too, its class id */
} wfx_vst3_class;

/* As in wfx_format. */
void wfx_vst3_search(wfx_plugin_found *found, void *context);
wfx_status wfx_vst3_expand(const char *bundle, wfx_plugin_found *found, void *context,
                           wfx_error *err);

/* The name may be NULL if the bundle holds one plugin.
 * Errors: WFX_ERR_FILE, WFX_ERR_CONTENT, WFX_ERR_MEMORY. */
wfx_status wfx_vst3_find(const char *bundle, const char *name, wfx_vst3_class *out, wfx_error *err);

#endif
