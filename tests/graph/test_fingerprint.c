#include "tests/graph/fixture.h"

#include <string.h>

#include "effects/builtin.h"
#include "host/batch/fingerprint.h"

static wfx_digest_text print_of(const wfx_descriptor *const *effects, const char *line)
{
    wfx_spec_source source = test_typed(line);
    wfx_hashed_files hashed = {.lock = PTHREAD_MUTEX_INITIALIZER};
    wfx_graph_spec *spec;
    wfx_fingerprint print;
    wfx_error err;
    source.effects = effects;
    expect_ok(wfx_spec_create(&source, &spec, &err), &err);
    expect_ok(wfx_fingerprint_spec(spec, "salt", &hashed, &print, &err), &err);
    wfx_hashed_files_release(&hashed);
    wfx_spec_destroy(spec);
    return wfx_digest_hex(print.whole);
}

/* Stored records hold digests like these. If one changes, a batch does its finished work again. */
static void chains_keep_the_fingerprints_of_the_release(void **state)
{
    static const char *const cases[][2] = {
        {"gain", "484ba3272dca47cddd16565d6ef0b25d"},
        {"group wet=-6dB gain level=3 on=1,2 end", "ee7d06402643ff9c641388770c01a839"},
        {"binaural sofa=/absent", "df833705db0ef3681a64f3d518ae7fca"},
        {"channels mix=mono pan=0", "914631fab5bc9e770a37c0b4ee1cfa5f"},
        {"compressor", "490536090f1928a194858eae106262d5"},
        {"convolve ir=/absent", "ed9518e441cc54065baced4959044822"},
        {"delay", "0f3fd99623a6e788770b51cd4708d9ef"},
        {"eq", "7f6be5382c1c122fba0224325c4d3ecd"},
        {"limiter", "3895df098901f36177100f88ba888fbf"},
        {"plate", "2051f521c2280d387cf1addb72ce4148"},
        {"reverb", "5c7086f0a15ab5116daab2b92bb15bc1"},
        {"room", "99b6ecc084d76a66ef7e248c1059b71b"},
    };
    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        if (strcmp(print_of(wfx_builtin_effects, cases[i][0]).text, cases[i][1]) != 0)
            fail_msg("the fingerprint of '%s' has changed", cases[i][0]);
}

static void expect_distinct(const wfx_descriptor *const *effects, const char *const *lines)
{
    for (; *lines; lines++)
        for (const char *const *other = lines + 1; *other; other++)
            assert_string_not_equal(print_of(effects, *lines).text, print_of(effects, *other).text);
}

static void automation_side_chains_and_rows_count(void **state)
{
    (void)state;
    expect_distinct(test_effects,
                    (const char *[]){"gain", "gain @gain.level=0s:0,1s:1",
                                     "gain @gain.level=0s:0,2s:1", "gain @gain.level=0s:0,1s:2",
                                     "gain @gain.wet=0s:0dB,1s:1dB", "hall ir=/absent",
                                     "hall ir=/absent sidechain=a", "hall ir=/absent sidechain=b",
                                     NULL});
    expect_distinct(wfx_builtin_effects, (const char *[]){"matrix row=1,0", "matrix row=0,1",
                                                          "matrix row=1 row=0", NULL});
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(chains_keep_the_fingerprints_of_the_release),
        cmocka_unit_test(automation_side_chains_and_rows_count),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
