#include "tests/graph/fixture.h"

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

static void expect_distinct(const wfx_descriptor *const *effects, const char *const *lines)
{
    for (; *lines; lines++)
        for (const char *const *other = lines + 1; *other; other++)
            assert_string_not_equal(print_of(effects, *lines).text, print_of(effects, *other).text);
}

static void effects_and_their_keys_count_however_they_are_written(void **state)
{
    (void)state;
    expect_distinct(wfx_builtin_effects,
                    (const char *[]){"gain", "gain invert=on", "gain level=3", "gain level=3 on=1",
                                     "group gain level=3 end", "eq", "eq order=4", "delay", NULL});
    assert_string_equal(print_of(wfx_builtin_effects, "delay time=0.5s").text,
                        print_of(wfx_builtin_effects, "delay time=500ms").text);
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
        cmocka_unit_test(effects_and_their_keys_count_however_they_are_written),
        cmocka_unit_test(automation_side_chains_and_rows_count),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
