/* Effects that exist only to be named, and checks shared by the recipe tests. */
#ifndef WFX_TESTS_PRESET_FIXTURE_H
#define WFX_TESTS_PRESET_FIXTURE_H

#include "tests/support/signals.h"

#include "host/preset/recipe.h"

/* gain level=DB, and hall ir=FILE... predelay=TIME, whose defaults are wet=-12dB dry=0dB. */
extern const wfx_effect *const test_effects[];
enum { GAIN_LEVEL };
enum { HALL_IR, HALL_PREDELAY };

void expect_text(const char *message, const char *part);

/* Fails the test unless the source makes a recipe. */
wfx_recipe *expect_recipe(wfx_recipe_source source);

/* Fails the test unless the source is refused with this status and these words. */
void expect_refusal(wfx_recipe_source source, wfx_status status, const char *part);

#endif
