/* A preset. A refusal names the file. The source has no loaders, so no plugin can be loaded. */
#include <string.h>

#include "effects/builtin.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const wfx_recipe_source source = {.effects = wfx_builtin_effects,
                                      .preset = fuzz_file(data, size)};
    wfx_recipe *recipe, *copy = NULL;
    wfx_error err = {""};
    if (wfx_recipe_create(&source, &recipe, &err) == WFX_OK)
        fuzz_require(wfx_recipe_copy(recipe, &copy, &err) == WFX_OK);
    else
        fuzz_require(!recipe && strstr(err.message, source.preset));
    wfx_recipe_destroy(copy);
    wfx_recipe_destroy(recipe);
    return 0;
}
