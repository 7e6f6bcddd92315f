/* CLAP files: finding them, and the plugins in each. [set-up] */
#ifndef WFX_PLUGINS_CLAP_LIBRARY_H
#define WFX_PLUGINS_CLAP_LIBRARY_H

#include "host/plugins/clap/api.h"
#include "host/plugins/format.h"

/* One plugin of a file that stays loaded: the `own` of its wfx_plugin_info. */
typedef struct wfx_clap_class {
    const clap_plugin_factory_t *factory;
    const clap_plugin_descriptor_t *descriptor;
} wfx_clap_class;

/* As in wfx_format. */
void wfx_clap_search(wfx_plugin_found *found, void *context);
wfx_status wfx_clap_expand(const char *file, wfx_plugin_found *found, void *context,
                           wfx_error *err);

/* The id may be NULL if the file holds one plugin. Errors: WFX_ERR_FILE, WFX_ERR_CONTENT. */
wfx_status wfx_clap_find(const char *file, const char *id, wfx_clap_class *kind, wfx_error *err);

#endif
