/* Live output against the definition of convolution, on the CPU and on the mock device. */
#include "tests/realtime/scenes.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

enum { TAPS = 20000, LONG_TAPS = 70000 };

/* On one worker and on three; then on a device, with the head on the CPU and without. */
enum { ARRANGEMENTS = 4 };

static test_card_options arrange(int arrangement, uint32_t callback_frames, bool steady)
{
    test_card_options options =
        test_options(arrangement < 2 ? WFX_BACKEND_CPU : WFX_BACKEND_OPENCL, callback_frames);
    options.steady = steady;
    options.threads = arrangement == 1 ? 4 : 2;
    return arrangement == 3 ? test_with_budget(options) : options;
}

static void any_callback_size_is_exact_and_on_time(void **state)
{
    (void)state;
    static const uint32_t sizes[] = {1, 32, 48, 64, 441, 1024, 1152};
    for (int arrangement = 0; arrangement < ARRANGEMENTS; arrangement++)
        for (size_t i = 0; i < COUNT_OF(sizes); i++)
            for (int steady = 0; steady <= 1; steady++)
                test_expect_scene(TEST_MONO, arrange(arrangement, sizes[i], steady), TAPS);
}

static void every_layout_and_mix_is_exact(void **state)
{
    (void)state;
    for (int arrangement = 0; arrangement < ARRANGEMENTS; arrangement++) {
        for (test_scene scene = 0; scene < TEST_SCENE_COUNT; scene++) {
            test_expect_scene(scene, arrange(arrangement, 64, true), TAPS);
            test_expect_scene(scene, arrange(arrangement, 441, false), TAPS);
        }
    }
}

static void no_tap_is_lost_at_the_edge_of_a_tier(void **state)
{
    (void)state;
    for (int arrangement = 0; arrangement < ARRANGEMENTS; arrangement++) {
        test_expect_tier_edges(arrange(arrangement, 64, true), LONG_TAPS);
        test_expect_tier_edges(arrange(arrangement, 441, true), LONG_TAPS);
    }
}

static void a_callback_that_may_wait_needs_no_pause(void **state)
{
    (void)state;
    static double taps[TAPS];
    taps[0] = taps[2000] = taps[TAPS - 1] = 0.25;
    test_write_ir("ir.wav", taps, 1, TAPS);
    for (int arrangement = 0; arrangement < ARRANGEMENTS; arrangement++) {
        test_card_options options = arrange(arrangement, 48, true);
        options.sync = true;
        test_card *card = test_card_open("convolve ir=ir.wav", options, 3 * (size_t)TAPS);
        card->allowed_backlog = UINT64_MAX;
        test_card_feed_noise(card, 1);
        test_card_play(card, 3 * (size_t)TAPS);
        assert_int_equal(card->status.late_blocks, 0);
        test_expect_convolution(card, taps, TAPS, 0);
        test_card_close(card);
    }
}

static void a_sample_that_is_not_finite_is_zero_and_counted(void **state)
{
    (void)state;
    static const float flaws[] = {NAN, INFINITY, -INFINITY};
    test_write_ir("ir.wav", (double[]){1, 0.5}, 1, 2);
    for (size_t i = 0; i < COUNT_OF(flaws); i++) {
        test_card *card = test_card_open("convolve ir=ir.wav", arrange(0, 64, true), 64);
        card->in.f32[0] = card->in.f32[2] = 1;
        card->in.f32[1] = flaws[i];
        test_card_play(card, 64);
        static const float want[64] = {1, 0.5f, 1, 0.5f};
        assert_memory_equal(card->out.f32, want, sizeof want);
        assert_int_equal(card->status.not_finite, 1);
        test_card_close(card);
    }
}

static void only_the_player_clamps_overs_and_counts_them(void **state)
{
    (void)state;
    test_write_ir("ir.wav", (double[]){2, 1, -3}, 1, 3);
    static const float want[2][64] = {{2, 1, -3}, {1, 1, -1}};
    for (int has_player = 0; has_player <= 1; has_player++) {
        test_card_options options = arrange(0, 64, true);
        options.has_player = has_player;
        test_card *card = test_card_open("convolve ir=ir.wav", options, 64);
        card->in.f32[0] = 1;
        test_card_play(card, 64);
        assert_memory_equal(card->out.f32, want[has_player], sizeof *want);
        assert_int_equal(card->status.clipped, has_player ? 2 : 0);
        test_card_close(card);
    }
}

static float last_output(int arrangement, float input)
{
    test_card *card = test_card_open("convolve ir=ir.wav", arrange(arrangement, 64, true), TAPS);
    test_card_feed_constant(card, input);
    test_card_play(card, TAPS + 1024);
    const float last = card->out.f32[card->position - 1];
    test_card_close(card);
    return last;
}

/* The gain is such that a thread which took denormals at their value would make them normal. */
static void denormals_are_zero_on_every_thread(void **state)
{
    (void)state;
    static const size_t places[] = {0, 100, TAPS - 1};
    static double taps[TAPS];
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        taps[places[i]] = 0x1p20;
        test_write_ir("ir.wav", taps, 1, TAPS);
        taps[places[i]] = 0;
        for (int arrangement = 0; arrangement < ARRANGEMENTS; arrangement++) {
            assert_true(last_output(arrangement, FLT_MIN / 2) == 0);
            assert_true(last_output(arrangement, FLT_MIN * 1024) > 0x1p29 * FLT_MIN);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_callback_size_is_exact_and_on_time),
        cmocka_unit_test(every_layout_and_mix_is_exact),
        cmocka_unit_test(no_tap_is_lost_at_the_edge_of_a_tier),
        cmocka_unit_test(a_callback_that_may_wait_needs_no_pause),
        cmocka_unit_test(a_sample_that_is_not_finite_is_zero_and_counted),
        cmocka_unit_test(only_the_player_clamps_overs_and_counts_them),
        cmocka_unit_test(denormals_are_zero_on_every_thread),
    };
    return cmocka_run_group_tests(tests, test_enter_scratch_folder, test_leave_scratch_folder);
}
