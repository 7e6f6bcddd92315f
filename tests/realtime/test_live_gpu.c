/* Live output on a real back end, in both arrangements. */
#include "tests/realtime/scenes.h"

#include <stdlib.h>

#include "tests/device/open.h"

enum { TAPS = 6000, SMALL_TAPS = 200, REVERB_FRAMES = 6144 };

static wfx_backend backend;

static void expect_both_arrangements(test_scene scene, uint32_t callback_frames, bool steady)
{
    test_card_options options = test_options(backend, callback_frames);
    options.steady = steady;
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

static double *hear(const char *line, wfx_backend on, uint64_t *latency_frames)
{
    test_card_options options = test_options(on, 128);
    test_card *card = test_card_open(line, options, REVERB_FRAMES + 256);
    test_card_feed_noise(card, 0.1);
    test_card_play_to(card, REVERB_FRAMES + 128);
    assert_int_equal(test_card_plan(card)->placements[0].backend, on);
    assert_int_equal(card->status.late_blocks, 0);
    *latency_frames = card->latency_frames;
    double *right = test_channel(card->out, 1);
    test_card_close(card);
    return right;
}

/* A room can keep its head on the CPU; the others buy one block. */
static void the_reverbs_sound_as_on_the_cpu(void **state)
{
    (void)state;
    const struct {
        const char *line;
        uint64_t latency_frames;
    } cases[] = {
        {"reverb dry=-20dB", 128}, {"plate modes=300 dry=off", 128}, {"room decay=0.3 dry=off", 0}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        uint64_t latency_frames;
        double *want = hear(cases[i].line, WFX_BACKEND_CPU, &latency_frames);
        assert_int_equal(latency_frames, 0);
        double *got = hear(cases[i].line, backend, &latency_frames);
        assert_int_equal(latency_frames, cases[i].latency_frames);
        assert_true(test_residual_db(got + latency_frames, want, REVERB_FRAMES) < -100);
        free(got);
        free(want);
    }
}

int main(int argc, char **argv)
{
    backend = test_gpu_backend(argc, argv);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_tiny_response_is_exact),
        cmocka_unit_test(every_scene_is_exact_and_on_time),
        cmocka_unit_test(no_tap_is_lost_at_the_edge_of_a_tier),
        cmocka_unit_test(the_reverbs_sound_as_on_the_cpu),
    };
    if (test_is_small(argc, argv))
        cmocka_set_test_filter("a_tiny_*");
    return cmocka_run_group_tests(tests, test_enter_scratch_folder, test_leave_scratch_folder);
}
