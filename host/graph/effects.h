/* Effects as a chain names them. Throughout, a NULL effect is a group. */
#ifndef WFX_GRAPH_EFFECTS_H
#define WFX_GRAPH_EFFECTS_H

#include "host/graph/spec.h"

/* Looks a name up, in any letter case, in a list that ends in NULL. Errors: WFX_ERR_ARGUMENT. */
wfx_status wfx_effect_find(const wfx_descriptor *const *effects, const char *name,
                           const wfx_descriptor **out, wfx_error *err);

const char *wfx_effect_name(const wfx_descriptor *effect);

/* The default of one of the effect's parameters or of wfx_host_params; NULL if it is required. */
const char *wfx_effect_default(const wfx_descriptor *effect, const wfx_param *param);

#endif
