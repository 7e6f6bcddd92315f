/* The effects that are linked in. */
#ifndef WFX_EFFECTS_BUILTIN_H
#define WFX_EFFECTS_BUILTIN_H

#include <warpfx/plugin.h>

/* Ends in NULL. */
extern const wfx_descriptor *const wfx_builtin_effects[];

#endif
