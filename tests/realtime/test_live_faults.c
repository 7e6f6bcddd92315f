/* A device that stalls or dies, with the head of the response on the CPU and without. */
#include "tests/realtime/scenes.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "effects/convolver/partition.h"
#include "tests/realtime/onepole.h"

enum {
    CALLBACK = 64,
    TAPS = 100 * TEST_TONE_PERIOD + 1,
    FADE_FRAMES = 5 * TEST_MS,
    SHORT_STALL = 50 * TEST_MS,
    LONG_STALL = 10000 * TEST_MS,
    LONGEST_BLOCK = 4096,
    CHECKED_FRAMES = 2048,
    PHASES = 8,
};
static const double tone_level = 0.5;

/* Taps that are whole periods of the tone apart and add up to 1, so the tone keeps its level. */
static double taps[TAPS];
static double worst_click_db = -INFINITY;

/* The worst case for a click is that all of the sound comes from the stage that is late first. */
static void write_response(bool spread)
{
    memset(taps, 0, sizeof taps);
    taps[9 * TEST_TONE_PERIOD] = spread ? 0.25 : 1;
    if (spread)
        taps[0] = taps[40 * TEST_TONE_PERIOD] = taps[TAPS - 1] = 0.25;
    test_write_ir("ir.wav", taps, 1, TAPS);
}

static test_card *open_card(bool wholly, size_t fault_frames)
{
    test_card_options options = test_gpu_options(wholly, CALLBACK);
    options.fade_frames = FADE_FRAMES;
    test_card *card =
        test_card_open("convolve ir=ir.wav", options, fault_frames + 3 * (size_t)TAPS);
    assert_int_equal(card->latency_frames, wholly ? CALLBACK : 0);
    return card;
}

/* Returns the frame by which the output must be exact again. */
typedef size_t fault(test_card *card);

static size_t stall(test_card *card, size_t frames)
{
    const uint64_t misses = card->status.misses;
    test_device_set(TEST_DEVICE_STALLED);
    test_card_play(card, frames);
    assert_true(test_device_holds_a_worker());
    assert_int_equal(card->status.misses, misses + 1);

    test_device_set(TEST_DEVICE_WELL);
    test_card_wait(card);
    return card->position;
}

static size_t stall_briefly(test_card *card)
{
    return stall(card, SHORT_STALL) + FADE_FRAMES;
}

/* One callback finds the stages cleared, and their input fades in from the next. */
static size_t stall_for_long(test_card *card)
{
    const size_t end = stall(card, LONG_STALL);
    assert_true(card->status.late_blocks > (LONG_STALL - SHORT_STALL) / CALLBACK);
    return end + CALLBACK + FADE_FRAMES + TAPS + card->latency_frames;
}

/* A stage learns of the death when its next block is due. */
static size_t die(test_card *card)
{
    test_device_set(TEST_DEVICE_DEAD);
    test_card_play(card, LONGEST_BLOCK + CALLBACK);
    assert_true(card->status.misses > 0);
    assert_int_equal(card->warnings, 1);
    assert_non_null(strstr(card->last_warning.message, "it fell off the bus"));
    assert_non_null(strstr(card->last_warning.message, "CPU has taken over"));
    return card->position + FADE_FRAMES + TAPS + card->latency_frames;
}

static void expect_no_click(const test_card *card, size_t first, size_t end)
{
    const double click_db = test_click_db(card->out.f32 + first, end - first, tone_level);
    worst_click_db = fmax(worst_click_db, click_db);
    if (click_db > TEST_CLICK_DB)
        fail_msg("a click of %.1f dB at a latency of %zu", click_db, (size_t)card->latency_frames);
}

static void expect_recovery(test_card *card, fault *strike)
{
    test_card_play(card, TAPS + CHECKED_FRAMES);
    assert_int_equal(card->status.late_blocks, 0);
    const size_t exact_frame = strike(card);
    test_card_play_to(card, exact_frame);
    const uint64_t late_blocks = card->status.late_blocks;
    test_card_play(card, CHECKED_FRAMES);
    assert_int_equal(card->status.late_blocks, late_blocks);
    test_expect_convolution(card, taps, TAPS, exact_frame);
}

/* Noise shows that the latency is unchanged, which a tone would not. */
static void expect_survival(fault *strike, size_t fault_frames, int phases)
{
    for (int wholly = 0; wholly <= 1; wholly++) {
        for (int phase = -1; phase < phases; phase++) {
            write_response(phase % 2 != 0);
            test_card *card = open_card(wholly, fault_frames);
            if (phase < 0)
                test_card_feed_noise(card, 0.5);
            else
                test_card_feed_tone(card, tone_level, 0.5 * phase / phases);
            expect_recovery(card, strike);
            if (phase >= 0) {
                /* The middle of a long stall is steady, and slow to search. */
                const size_t span = card->position - TAPS;
                expect_no_click(card, TAPS + CALLBACK, TAPS + MIN(span, 2 * (size_t)TAPS));
                expect_no_click(card, card->position - MIN(span - CALLBACK, 2 * (size_t)TAPS),
                                card->position);
            }
            assert_int_equal(card->warnings, strike == die);
            test_card_close(card);
        }
    }
}

static void a_short_stall_is_caught_up(void **state)
{
    (void)state;
    expect_survival(stall_briefly, SHORT_STALL, 2 * PHASES);
}

static void a_long_stall_restarts_from_silence(void **state)
{
    (void)state;
    expect_survival(stall_for_long, LONG_STALL, PHASES / 2);
}

static void the_cpu_takes_over_from_a_dead_device(void **state)
{
    (void)state;
    expect_survival(die, 0, PHASES);
}

/* With so many channels the device has one staggered part, which the CPU takes over as it is. */
static void the_cpu_takes_over_a_wide_chain_at_uneven_callbacks(void **state)
{
    (void)state;
    write_response(true);
    test_card_options options = test_options(WFX_BACKEND_OPENCL, 441);
    options.input.channels = 64;
    options.steady = false;
    test_card *card = test_card_open("convolve ir=ir.wav", options, 3 * (size_t)TAPS);
    test_card_feed_noise(card, 0.5);
    expect_recovery(card, die);
    test_card_close(card);
}

static size_t stall_and_die(test_card *card)
{
    test_device_set(TEST_DEVICE_STALLED);
    test_card_play(card, TAPS);
    return die(card);
}

static void a_device_may_hang_before_it_dies(void **state)
{
    (void)state;
    write_response(true);
    for (int wholly = 0; wholly <= 1; wholly++) {
        test_card *card = open_card(wholly, TAPS);
        test_card_feed_noise(card, 0.5);
        expect_recovery(card, stall_and_die);
        test_card_close(card);
    }
}

/* Around the end of the queue, some stages start again while others catch up. */
static void stalls_of_any_length_are_survived_at_any_callback_size(void **state)
{
    (void)state;
    write_response(true);
    for (size_t i = 0; i < 24; i++) {
        test_card_options options = test_options(WFX_BACKEND_OPENCL, i % 3 ? 441 : 48);
        options.steady = i % 3 < 2;
        test_card *card = test_card_open(
            "convolve ir=ir.wav", i % 2 ? test_with_budget(options) : options, 4 * (size_t)TAPS);
        test_card_feed_tone(card, tone_level, 0);
        test_card_play(card, TAPS + CHECKED_FRAMES);
        const size_t end = stall(card, (220 + 11 * i) * TEST_MS);
        const size_t exact_frame =
            end + card->callback_frames + FADE_FRAMES + TAPS + card->latency_frames;
        test_card_play_to(card, exact_frame + CHECKED_FRAMES);
        test_expect_convolution(card, taps, TAPS, exact_frame);
        expect_no_click(card, TAPS + card->latency_frames, card->position);
        test_card_close(card);
    }
}

/* The linker sends the planner here, so that a small chain can be too much for the workers. Blocks
 * that the callback keeps for itself cost what they did. */
static uint32_t unaffordable_block_frames = UINT32_MAX;

__typeof__(wfx_partition_plan) __real_wfx_partition_plan, __wrap_wfx_partition_plan;
void __wrap_wfx_partition_plan(const wfx_filter *filter, const wfx_request *request,
                               uint32_t min_frames, uint32_t max_frames, wfx_stage *stage)
{
    __real_wfx_partition_plan(filter, request, min_frames, max_frames, stage);
    if (stage->block_frames >= unaffordable_block_frames)
        stage->flops_per_frame *= 1e9;
}

static void work_that_the_cpu_cannot_sustain_is_muted(void **state)
{
    (void)state;
    write_response(true);
    for (int wholly = 0; wholly <= 1; wholly++) {
        unaffordable_block_frames = 2 * CALLBACK;
        test_card *card = open_card(wholly, 0);
        test_card_feed_tone(card, tone_level, 0);
        test_card_play(card, TAPS + CHECKED_FRAMES);
        test_device_set(TEST_DEVICE_DEAD);
        test_card_play(card, TAPS);

        assert_int_equal(card->warnings, 1);
        assert_non_null(strstr(card->last_warning.message, "muted"));
        expect_no_click(card, TAPS + CALLBACK, card->position);
        const double head = wholly ? 0 : taps[0];
        test_expect_convolution(card, &head, 1, card->position - TAPS / 2);
        assert_true(card->status.muted);
        unaffordable_block_frames = UINT32_MAX;
        test_card_close(card);
    }
}

/* Two taps that cancel the tone, as a high-pass filter does, but only together. The first is in the
 * callback's part and the second in a worker's. */
static void write_crossover(void)
{
    static double ways[3][TAPS];
    ways[0][0] = ways[1][0] = ways[2][0] = 1;
    ways[2][TAPS - 1] = -1;
    test_write_ir("ways.wav", ways[0], 3, TAPS);
}

static size_t stall_past_the_slack(test_card *card)
{
    return stall(card, 190 * TEST_MS);
}

static size_t stall_past_the_queue(test_card *card)
{
    return stall(card, 1000 * TEST_MS);
}

static size_t die_for_good(test_card *card)
{
    test_device_set(TEST_DEVICE_DEAD);
    return card->position;
}

static void a_crossover_never_plays_part_of_a_filter(void **state)
{
    (void)state;
    write_crossover();
    fault *const strikes[] = {stall_past_the_slack, stall_past_the_queue, die, die_for_good};
    for (size_t i = 0; i < COUNT_OF(strikes); i++) {
        const bool recovers = strikes[i] != die_for_good;
        unaffordable_block_frames = recovers ? UINT32_MAX : 2 * CALLBACK;
        test_card *card = test_card_open("convolve ir=ways.wav", test_gpu_options(false, CALLBACK),
                                         8 * (size_t)TAPS);
        test_card_feed_tone(card, tone_level, 0);
        test_card_play(card, TAPS + CHECKED_FRAMES);
        const size_t struck_frame = card->position;
        const size_t exact_frame = strikes[i](card) + TAPS + CHECKED_FRAMES;
        test_card_play_to(card, exact_frame + CHECKED_FRAMES);

        const float *tweeter = wfx_bus_f32(card->out, 2);
        for (size_t frame = struck_frame; frame < card->position; frame++)
            if (!(fabsf(tweeter[frame]) < 1e-5f))
                fail_msg("fault %zu puts %g on the tweeter", i, tweeter[frame]);
        expect_no_click(card, struck_frame - CHECKED_FRAMES / 2, card->position);
        if (recovers)
            test_expect_convolution(card, (double[]){1}, 1, exact_frame);
        unaffordable_block_frames = UINT32_MAX;
        test_card_close(card);
    }
}

/* Several effects in one visit to the device. */
static test_card *open_stage(const char *line, size_t frames)
{
    write_response(true);
    test_card_options options = test_options(WFX_BACKEND_OPENCL, CALLBACK);
    options.effects = test_effects_with_onepole();
    options.fade_frames = 2 * FADE_FRAMES;
    test_card *card = test_card_open(line, options, frames);
    assert_int_equal(test_card_plan(card)->gpu_visits, 1);
    assert_int_equal(card->latency_frames, CALLBACK);
    return card;
}

static void expect_chain(const test_card *card, const char *line, size_t first)
{
    double *want = test_card_reference(card, line, card->position);
    test_expect_output(card, 0, want, first);
    free(want);
}

static void a_stage_of_several_effects_survives_every_fault(void **state)
{
    (void)state;
    const char *line = "convolve ir=ir.wav gain level=-6dB onepole wet=-6dB dry=0dB";
    fault *const strikes[] = {stall_briefly, stall_past_the_queue, die, stall_and_die};
    for (size_t i = 0; i < 2 * COUNT_OF(strikes); i++) {
        test_card *card = open_stage(line, 7 * (size_t)TAPS);
        if (i % 2)
            test_card_feed_tone(card, tone_level, 0.2);
        else
            test_card_feed_noise(card, 0.5);
        test_card_play(card, TAPS + CHECKED_FRAMES);
        const size_t exact_frame = strikes[i / 2](card) + TAPS + CHECKED_FRAMES;
        test_card_play_to(card, exact_frame + CHECKED_FRAMES);
        expect_chain(card, line, exact_frame);
        if (i % 2)
            expect_no_click(card, TAPS + CHECKED_FRAMES / 2, card->position);
        assert_int_equal(test_card_plan(card)->gpu_visits, i / 2 < 2);
        assert_int_equal(card->warnings, i / 2 >= 2);
        assert_int_equal(card->status.ringing + card->status.muted, 0);
        test_card_close(card);
    }
}

/* It can still be edited. */
static void a_lost_stage_that_the_cpu_cannot_sustain_leaves_its_dry_sound(void **state)
{
    (void)state;
    const char *const lines[] = {
        "onepole dry=0dB onepole load=100 dry=-20dB",
        "convolve ir=ir.wav wet=-200dB dry=0dB onepole load=100 dry=-20dB"};
    for (size_t i = 0; i < 2 * COUNT_OF(lines); i++) {
        test_card *card = open_stage(lines[i / 2], 5 * (size_t)TAPS);
        test_card_feed_tone(card, tone_level / 8, 0);
        test_card_play(card, CHECKED_FRAMES);
        test_device_set(i % 2 ? TEST_DEVICE_STALLED : TEST_DEVICE_WELL);
        test_card_play(card, TAPS);
        test_device_set(TEST_DEVICE_DEAD);
        test_card_play(card, 3 * (size_t)CHECKED_FRAMES);
        assert_int_equal(card->warnings, 1);
        assert_non_null(strstr(card->last_warning.message, "muted"));
        assert_true(card->status.muted);
        test_expect_convolution(card, (double[]){0.1}, 1, card->position - CHECKED_FRAMES);
        expect_no_click(card, TAPS, card->position);

        test_card_load(card, "convolve ir=ir.wav predelay=50ms dry=-6.0206dB onepole dry=0dB");
        test_card_play(card, TAPS + 2 * CHECKED_FRAMES);
        assert_true(card->status.muted);
        test_expect_convolution(card, (double[]){pow(10, -6.0206 / 20)}, 1,
                                card->position - CHECKED_FRAMES);
        test_card_close(card);
    }
}

/* Its worker holds the first schedule throughout, and then goes on to the last that it was given.
 */
static void a_hung_stage_can_be_edited_and_dropped(void **state)
{
    (void)state;
    for (int drops = 0; drops <= 1; drops++) {
        const char *last = drops ? "onepole backend=cpu" : "onepole onepole gain level=-6dB";
        test_card *card = open_stage("onepole onepole", TAPS);
        test_card_feed_noise(card, 0.5);
        test_card_play(card, CHECKED_FRAMES);
        test_device_set(TEST_DEVICE_STALLED);
        test_card_play(card, 2 * (size_t)CALLBACK);
        test_card_load(card, "onepole gain onepole");
        test_card_play(card, 2 * (size_t)CALLBACK);
        test_card_load(card, last);
        test_card_play(card, 4 * (size_t)CHECKED_FRAMES);
        test_device_set(TEST_DEVICE_WELL);
        /* The card does not count the backlog of a stage that has been dropped. */
        for (int naps = 0; naps < 500; naps++)
            test_nap();
        test_card_play(card, 4 * (size_t)CHECKED_FRAMES);
        expect_chain(card, last, card->position - CHECKED_FRAMES);
        assert_int_equal(card->status.ringing, 0);
        test_card_close(card);
    }
}

static void ten_dropouts_count_ten_and_add_no_delay(void **state)
{
    (void)state;
    write_response(true);
    for (int wholly = 0; wholly <= 1; wholly++) {
        test_card *card = open_card(wholly, 0);
        test_card_feed_noise(card, 0.5);
        for (int i = 0; i < 10; i++) {
            test_card_play(card, CHECKED_FRAMES);
            const size_t exact_frame = stall_briefly(card);
            test_card_play_to(card, exact_frame + CHECKED_FRAMES);
            test_expect_convolution(card, taps, TAPS, exact_frame);
        }
        assert_int_equal(card->status.misses, 10);
        test_card_close(card);
    }
}

/* Each miss comes while the last is still fading, at a different point of the fade. */
static void a_device_that_falters_does_not_click(void **state)
{
    (void)state;
    write_response(false);
    test_card *card = open_card(true, 0);
    test_card_feed_tone(card, tone_level, 0);
    test_card_play(card, TAPS / 4);
    for (size_t i = 0; i < 100; i++) {
        stall(card, CALLBACK * (2 + i % 5));
        test_card_play(card, CALLBACK * (1 + i % 7));
    }
    expect_no_click(card, TAPS / 8, card->position);
    test_card_close(card);
}

static void the_detector_hears_a_hard_cut_and_not_the_tone(void **state)
{
    (void)state;
    float samples[4 * TEST_TONE_PERIOD];
    for (size_t i = 0; i < COUNT_OF(samples); i++)
        samples[i] = (float)cos(2 * M_PI * (double)i / TEST_TONE_PERIOD);
    assert_true(test_click_db(samples, COUNT_OF(samples), 1) < -70);
    memset(samples + COUNT_OF(samples) / 2, 0, sizeof samples / 2);
    assert_true(test_click_db(samples, COUNT_OF(samples), 1) > -10);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_detector_hears_a_hard_cut_and_not_the_tone),
        cmocka_unit_test(a_short_stall_is_caught_up),
        cmocka_unit_test(a_long_stall_restarts_from_silence),
        cmocka_unit_test(the_cpu_takes_over_from_a_dead_device),
        cmocka_unit_test(the_cpu_takes_over_a_wide_chain_at_uneven_callbacks),
        cmocka_unit_test(a_device_may_hang_before_it_dies),
        cmocka_unit_test(stalls_of_any_length_are_survived_at_any_callback_size),
        cmocka_unit_test(work_that_the_cpu_cannot_sustain_is_muted),
        cmocka_unit_test(a_crossover_never_plays_part_of_a_filter),
        cmocka_unit_test(a_stage_of_several_effects_survives_every_fault),
        cmocka_unit_test(a_lost_stage_that_the_cpu_cannot_sustain_leaves_its_dry_sound),
        cmocka_unit_test(a_hung_stage_can_be_edited_and_dropped),
        cmocka_unit_test(ten_dropouts_count_ten_and_add_no_delay),
        cmocka_unit_test(a_device_that_falters_does_not_click),
    };
    const int failures =
        cmocka_run_group_tests(tests, test_enter_scratch_folder, test_leave_scratch_folder);
    print_message("the worst click: %.1f dB\n", worst_click_db);
    return failures;
}
