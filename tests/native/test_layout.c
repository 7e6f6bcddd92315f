/* The channel layout that comes out of a chain, for each that goes in. */
#include "tests/unit/processors.h"

#include <string.h>

#include "effects/builtin.h"

/* A letter for each speaker, in the order of wfx_speaker. E is the LFE, l and r are the backs, and
 * s and t the sides. A dash is none, and W stands for B-format. */
static wfx_layout layout_of(const char *letters)
{
    static const char speakers[] = "-LRCElr...st";
    wfx_layout layout = {.b_format = *letters == 'W'};
    for (size_t i = 0; letters[i] && !layout.b_format; i++)
        layout.speakers[i] = (uint8_t)(strchr(speakers, letters[i]) - speakers);
    return layout;
}

static void each_chain_gives_its_layout(void **state)
{
    (void)state;
    static const char *const cases[][3] = {
        {"LRCEst", "gain", "LRCEst"},
        {"------", "gain", "------"},
        {"C", "reverb", "--"},
        {"LRCEst", "group channels pick=1-4 gain end gain", "LRCE"},
        {"LRCEst", "channels pick=1-4 bypass=on", "LRCEst"},
        {"LRCEst", "channels pick=3,2,1 on=1-3", "LRCEst"},
        {"LRCEst", "channels mix=stereo", "--"},
        {"LRCEst", "channels mix=stereo channels pick=1,2,1,2,1,2", "------"},
        {"LRCEst", "channels mix=average", "-"},
        {"LR", "channels mix=stereo pan=0.3", "LR"},
        {"CE", "channels mix=stereo", "--"},
        {"C", "channels pan=0", "--"},
        /* Subsets. */
        {"LRCEst", "channels pick=1,2,5,6", "LRst"},
        {"LRCEst", "channels pick=4", "-"},
        {"LRCEst", "channels pick=5,6", "--"},
        {"LRCEst--", "channels pick=1-6", "LRCEst"},
        {"LCRstELR", "channels pick=1-6", "LCRstE"},
        {"------", "channels pick=1-4", "----"},
        {"WXYZRSTUV", "channels pick=1-4", "WXYZ"},
        {"WXYZ", "channels pick=2-4", "---"},
        /* New orders. */
        {"LR", "channels pick=2,1", "LR"},
        {"LRCElr", "channels pick=1,3,2,6,4,5", "LRCElr"},
        {"LCRstE", "channels pick=1,3,2,6,4,5", "LRCEst"},
        {"LCRstE", "channels pick=3,2,1,4-6", "LCRstE"},
        {"LRCElr", "channels pick=1,3,2,4,5", "-----"},
        {"LRCE", "channels pick=1,2,3,3,4", "-----"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        wfx_graph_spec *spec = test_spec(wfx_builtin_effects, cases[i][1]);
        const test_processor_request request = {
            spec, {TEST_RATE_HZ, (uint32_t)strlen(cases[i][0])}, .layout = layout_of(cases[i][0])};
        wfx_processor *chain;
        expect_success(test_processor_create(&chain, request, "backend=cpu start=off"));
        const wfx_plan *plan = wfx_processor_plan(chain);
        const wfx_layout want = layout_of(cases[i][2]);
        if (plan->outputs != strlen(cases[i][2]) || memcmp(&plan->layout, &want, sizeof want) != 0)
            fail_msg("%s through '%s' is not %s", cases[i][0], cases[i][1], cases[i][2]);
        wfx_processor_destroy(chain);
        wfx_spec_destroy(spec);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(each_chain_gives_its_layout)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
