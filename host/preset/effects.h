/* Effects as a chain names them. Throughout, a NULL effect is a group. */
#ifndef WFX_PRESET_EFFECTS_H
#define WFX_PRESET_EFFECTS_H

#include "host/preset/recipe.h"

/* Looks a name up, in any letter case, in a list that ends in NULL. Errors: WFX_ERR_ARGUMENT. */
wfx_status wfx_effect_find(const wfx_effect *const *effects, const char *name,
                           const wfx_effect **out, wfx_error *err);

const char *wfx_effect_name(const wfx_effect *effect);

/* The default of one of the effect's parameters or of wfx_host_params; NULL if it is required. */
const char *wfx_effect_default(const wfx_effect *effect, const wfx_param *param);

#endif
