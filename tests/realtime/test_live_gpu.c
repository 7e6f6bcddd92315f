/* Live output on a real back end, in both arrangements. */
#include "tests/realtime/scenes.h"

#include <float.h>
#include <stdlib.h>
#include <string.h>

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

enum { CALLBACK = 128, BURST = 2 * CALLBACK, STAGE_FRAMES = 20 * CALLBACK };

#define REVERB "reverb lines=16 size=5 wet=0dB "
#define PLATE "plate modes=100 wet=0dB"

static test_card *open_stage(const char *line, wfx_backend on)
{
    static double taps[600] = {0.5, [200] = -0.25, [599] = 0.25};
    test_write_ir("ir.wav", taps, 1, COUNT_OF(taps));
    test_card_options options = test_options(on, CALLBACK);
    options.input.channels = 2;
    options.fade_frames = 200;
    return test_card_open(line, options, STAGE_FRAMES + CALLBACK);
}

static void expect_one_visit(test_card *card, const double *want, size_t first)
{
    assert_int_equal(test_card_plan(card)->gpu_visits, 1);
    assert_int_equal(card->latency_frames, CALLBACK);
    double *got = test_channel(card->out, 0);
    const double residual_db =
        test_residual_db(got + first + CALLBACK, want + first, STAGE_FRAMES - first);
    if (residual_db > -100)
        fail_msg("off by %.1f dB", residual_db);
    free(got);
    test_card_close(card);
}

/* The input has ended, so the change cannot be heard unless an effect loses its state. */
static void a_change_of_the_first_effect_in_a_stage_leaves_every_tail(void **state)
{
    (void)state;
    const char *line = "convolve ir=ir.wav " REVERB PLATE;
    test_card *card = open_stage(line, backend);
    for (size_t i = 0; i < BURST; i++)
        card->in.f32[i] = (float)test_random_sample(&card->random);
    test_card_play(card, BURST);
    test_card_set(card, "convolve.predelay=1ms");
    test_card_play_to(card, STAGE_FRAMES + CALLBACK);
    assert_int_equal(card->status.ringing, 1);
    double *want = test_card_reference(card, line, STAGE_FRAMES);
    expect_one_visit(card, want, 0);
    free(want);
}

static test_card *play_changes(wfx_backend on)
{
    test_card *card = open_stage("convolve ir=ir.wav " REVERB PLATE, on);
    test_card_feed_noise(card, 0.1);
    test_card_play(card, 4 * (size_t)CALLBACK);
    test_card_set(card, "reverb.seed=1");
    test_card_play(card, 4 * (size_t)CALLBACK);
    test_card_set(card, "plate.seed=1");
    test_card_play(card, 4 * (size_t)CALLBACK);
    test_card_load(card, "convolve ir=ir.wav gain level=-6dB " PLATE " seed=1");
    test_card_play_to(card, STAGE_FRAMES + CALLBACK);
    assert_int_equal(card->status.ringing, 3);
    assert_int_equal(card->status.late_blocks, 0);
    return card;
}

/* On the CPU each effect is a node of its own, which no change of another touches. */
static void changes_within_a_stage_sound_as_on_the_cpu(void **state)
{
    (void)state;
    test_card *on_cpu = play_changes(WFX_BACKEND_CPU);
    double *want = test_channel(on_cpu->out, 0);
    test_card_close(on_cpu);
    expect_one_visit(play_changes(backend), want, 0);
    free(want);
}

static void an_effect_whose_state_overflows_restarts(void **state)
{
    (void)state;
    enum { LATER = STAGE_FRAMES - 6 * CALLBACK };
    const char *const lines[] = {"gain level=96dB backend=cpu " PLATE,
                                 "convolve ir=ir.wav wet=60dB " PLATE};
    for (size_t i = 0; i < COUNT_OF(lines); i++) {
        test_card *card = open_stage(lines[i], backend);
        for (size_t frame = LATER; frame < LATER + BURST; frame++)
            card->in.f32[frame] = (float)test_random_sample(&card->random);
        double *want = test_card_reference(card, lines[i], STAGE_FRAMES);
        card->in.f32[0] = FLT_MAX;
        test_card_play(card, 2 * (size_t)CALLBACK);
        assert_int_equal(card->warnings, 1);
        assert_non_null(strstr(card->last_warning.message, "has restarted"));
        test_card_play_to(card, STAGE_FRAMES + CALLBACK);
        assert_int_equal(card->warnings, 1);
        expect_one_visit(card, want, LATER);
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
        cmocka_unit_test(a_change_of_the_first_effect_in_a_stage_leaves_every_tail),
        cmocka_unit_test(changes_within_a_stage_sound_as_on_the_cpu),
        cmocka_unit_test(an_effect_whose_state_overflows_restarts),
    };
    if (test_is_small(argc, argv))
        cmocka_set_test_filter("a_tiny_*");
    return cmocka_run_group_tests(tests, test_enter_scratch_folder, test_leave_scratch_folder);
}
