/* A chain as words, one to a line. Those after a line of --set are overrides. The source has no
 * loaders, so no word can load a plugin. */
#include <stdlib.h>
#include <string.h>

#include "effects/builtin.h"
#include "tests/fuzz/fuzz.h"
#include "tests/graph/round_trip.h"

enum { MAX_WORDS = 600 };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = fuzz_text(data, size), *rest = text;
    const char *words[MAX_WORDS];
    wfx_spec_source source = {.effects = wfx_builtin_effects, .words = words};
    for (size_t count = 0; rest && *rest && count < MAX_WORDS; count++) {
        words[count] = strsep(&rest, "\n");
        if (source.overrides)
            source.override_count++;
        else if (!strcmp(words[count], "--set"))
            source.overrides = words + count + 1;
        else
            source.word_count++;
    }

    wfx_graph_spec *spec, *copy = NULL;
    wfx_error err = {""};
    if (wfx_spec_create(&source, &spec, &err) == WFX_OK) {
        fuzz_require(wfx_spec_copy(spec, &copy, &err) == WFX_OK);
        fuzz_require(test_round_trip(copy, source, &err) == WFX_OK ||
                     strstr(err.message, "UTF-8") || strstr(err.message, "1 MiB"));
    } else {
        fuzz_require(!spec && err.message[0]);
    }
    wfx_spec_destroy(copy);
    wfx_spec_destroy(spec);
    free(text);
    return 0;
}
