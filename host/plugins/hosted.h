/* An LV2, LADSPA, CLAP or VST3 plugin as an effect, whose parameters are its controls and then
 * host.preset, host.state and host.sandbox. */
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
    struct wfx_remote *remote;       /* its children */
} wfx_hosted;

static inline const wfx_hosted *wfx_hosted_of(const wfx_plugin_info *info)
{
    return (const wfx_hosted *)((const char *)info - offsetof(wfx_hosted, info));
}

/* Makes the effect's parameters from the plugin's controls. Call wfx_hosted_release() after a
 * failure. Errors: WFX_ERR_MEMORY. */
wfx_status wfx_hosted_declare(wfx_hosted *hosted, wfx_error *err);

/* Frees the parameters and the plugin's description. */
void wfx_hosted_release(wfx_hosted *hosted);

/* What the effect's values give as host.preset and as host.state; NULL if they give none. */
const char *wfx_hosted_preset(const wfx_hosted *hosted, const wfx_value *values);
const wfx_value *wfx_hosted_state(const wfx_hosted *hosted, const wfx_value *values);

/* What they give as host.sandbox, or else the default. */
bool wfx_hosted_is_sandboxed(const wfx_hosted *hosted, const wfx_value *values);

#endif
