/* Native plugins: shared objects that were built against the effect ABI. */
#ifndef WFX_PLUGINS_NATIVE_H
#define WFX_PLUGINS_NATIVE_H

#include <warpfx/plugin.h>

/* Loads a plugin, for as long as the process lasts, and checks its version and its declarations.
 * Errors: WFX_ERR_FILE, WFX_ERR_CONTENT, WFX_ERR_MEMORY. */
wfx_status wfx_native_load(const char *path, const wfx_descriptor **out, wfx_error *err);

/* Whether wfx_native_load() made the effect. Accepts NULL. */
bool wfx_effect_is_native(const wfx_descriptor *effect);

#endif
