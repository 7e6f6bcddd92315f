/* An LV2, LADSPA, CLAP or VST3 plugin as an effect, whose parameters are its controls and then
 * host.preset and host.state. */
#ifndef WFX_PLUGINS_HOSTED_H
#define WFX_PLUGINS_HOSTED_H

#include "host/plugins/format.h"
#include "host/plugins/own_threads.h"

typedef struct wfx_hosted {
    wfx_descriptor effect; /* first, so that open() can find the rest */
    wfx_plugin_info info;
    wfx_loaded plugin;
    const wfx_param *preset, *state; /* NULL if it takes none */
    wfx_own_threads threads;         /* those that outlive its instances; under the formats' lock */
} wfx_hosted;

/* Makes the effect's parameters from the plugin's controls. Call wfx_hosted_release() after a
 * failure. Errors: WFX_ERR_MEMORY. */
wfx_status wfx_hosted_declare(wfx_hosted *hosted, wfx_error *err);

/* Frees the parameters and the plugin's description. */
void wfx_hosted_release(wfx_hosted *hosted);

/* What the effect's values give as host.preset and as host.state; NULL if they give none. */
const char *wfx_hosted_preset(const wfx_hosted *hosted, const wfx_value *values);
const wfx_value *wfx_hosted_state(const wfx_hosted *hosted, const wfx_value *values);

#endif
