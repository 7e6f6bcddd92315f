/* Live output on a real back end, in both arrangements. */
#include "tests/realtime/scenes.h"

#include "tests/device/open.h"

enum { TAPS = 6000, SMALL_TAPS = 200 };

static wfx_backend backend;

static void expect_both_arrangements(test_scene scene, uint32_t callback_frames, bool steady)
{
    wfx_live_options options = test_options(backend, callback_frames);
    options.timing.steady = steady;
    test_expect_scene(scene, options, TAPS);
    test_expect_scene(scene, test_with_budget(options), TAPS);
}

static void a_tiny_response_is_exact(void **state)
{
    (void)state;
    test_expect_scene(TEST_MONO, test_with_budget(test_options(backend, 64)), SMALL_TAPS);
}

static void every_scene_is_exact_and_on_time(void **state)
{
    (void)state;
    expect_both_arrangements(TEST_MONO, 64, true);
    expect_both_arrangements(TEST_TRUE_STEREO, 1024, true);
    expect_both_arrangements(TEST_MATRIX, 1152, true);
    expect_both_arrangements(TEST_PREDELAY, 48, true);
    expect_both_arrangements(TEST_DRY, 441, true);
    expect_both_arrangements(TEST_GROUP, 441, false);
}

static void no_tap_is_lost_at_the_edge_of_a_tier(void **state)
{
    (void)state;
    test_expect_tier_edges(test_options(backend, 256), TAPS);
}

int main(int argc, char **argv)
{
    backend = test_gpu_backend(argc, argv);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_tiny_response_is_exact),
        cmocka_unit_test(every_scene_is_exact_and_on_time),
        cmocka_unit_test(no_tap_is_lost_at_the_edge_of_a_tier),
    };
    if (test_is_small(argc, argv))
        cmocka_set_test_filter("a_tiny_*");
    return cmocka_run_group_tests(tests, test_enter_scratch_folder, test_leave_scratch_folder);
}
