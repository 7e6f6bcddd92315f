/* The files that a recipe's effects are given, whatever the effects are. */
#ifndef WFX_PRESET_READS_H
#define WFX_PRESET_READS_H

#include "host/preset/recipe.h"

typedef bool wfx_path_visitor(void *context, const char *path);

/* Visits each in the recipe's order until one returns true, and says whether one did. */
bool wfx_recipe_find_file(const wfx_recipe *recipe, wfx_path_visitor *visit, void *context);

#endif
