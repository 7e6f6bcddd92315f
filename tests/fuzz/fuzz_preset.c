/* A preset, which must survive being written out. A refusal names the file. The source has no
 * loaders, so no plugin can be loaded. */
#include <string.h>

#include "effects/builtin.h"
#include "tests/fuzz/fuzz.h"
#include "tests/graph/round_trip.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const wfx_spec_source source = {.effects = wfx_builtin_effects,
                                    .preset = fuzz_file(data, size)};
    wfx_graph_spec *spec, *copy = NULL;
    wfx_error err = {""};
    if (wfx_spec_create(&source, &spec, &err) == WFX_OK) {
        fuzz_require(wfx_spec_copy(spec, &copy, &err) == WFX_OK);
        fuzz_require(test_round_trip(copy, source, &err) == WFX_OK || strstr(err.message, "1 MiB"));
    } else {
        fuzz_require(!spec && strstr(err.message, source.preset));
    }
    wfx_spec_destroy(copy);
    wfx_spec_destroy(spec);
    return 0;
}
