/* Two sides at once: aligned, matched in loudness, and switched with no click. */
#include "tests/realtime/card.h"

#include <math.h>
#include <string.h>

#include "tests/realtime/onepole.h"

enum { CALLBACK = 256, FADE = 10 * TEST_MS, SECOND = TEST_RATE_HZ, TAPS = 6000 };
enum { MATCHED_FRAMES = 200 * TEST_MS };

static test_card *open_pair(const char *a, const char *b, size_t frames)
{
    test_card_options options = test_options(WFX_BACKEND_CPU, CALLBACK);
    options.fade_frames = FADE;
    return test_card_open_pair(a, b, options, frames);
}

static double difference_db(const test_card *card)
{
    const wfx_sides_status status = wfx_sides_status_of(card->sides);
    assert_true(fmax(status.gains_db[0], status.gains_db[1]) == 0);
    return status.gains_db[0] - status.gains_db[1];
}

static void expect_gain(const test_card *card, double gain, size_t first)
{
    test_expect_convolution(card, &gain, 1, first);
}

static void set_b(const test_card *card, const char *key, const char *value)
{
    assert_int_equal(wfx_processor_set(wfx_sides_processor(card->sides, 1), key, value), WFX_OK);
}

/* Under its ceiling, a limiter is its look-ahead and nothing else. */
static void sides_of_different_latency_agree_to_the_frame(void **state)
{
    (void)state;
    test_card *alone = test_card_open("limiter", test_options(WFX_BACKEND_CPU, CALLBACK), 0);
    const char *const lines[] = {"gain", "limiter"};
    for (size_t slower = 0; slower < 2; slower++) {
        test_card *card = open_pair(lines[!slower], lines[slower], SECOND);
        assert_true(card->latency_frames > 0 && card->latency_frames == alone->latency_frames);
        test_card_feed_noise(card, 0.1);
        for (size_t turn = 1; turn <= 4; turn++) {
            test_card_play(card, SECOND / 8);
            wfx_sides_select(card->sides, turn % 2);
        }
        test_card_load(card, "gain");
        test_card_play(card, SECOND / 8);
        expect_gain(card, 1, 0);
        test_card_close(card);
    }
    test_card_close(alone);
}

static void a_constant_stays_constant_through_switches_that_overtake_each_other(void **state)
{
    (void)state;
    test_card *card = open_pair("gain", "gain", SECOND);
    test_card_feed_constant(card, 0.3f);
    for (size_t turn = 1; card->position < SECOND / 2; turn++) {
        test_card_play(card, turn % 5 * CALLBACK);
        wfx_sides_select(card->sides, turn % 2);
    }
    for (size_t i = 0; i < card->position; i++)
        assert_true(card->out.f32[i] == 0.3f);
    test_card_close(card);
}

static void opposite_sides_switch_with_no_click(void **state)
{
    (void)state;
    test_write_ir("ir.wav", (double[]){-2}, 1, 1);
    test_card *card = open_pair("gain", "convolve ir=ir.wav", SECOND);
    test_card_feed_tone(card, 0.25, 0.1);
    wfx_sides_select(card->sides, 1);
    for (size_t turn = 0; turn < 15; turn++) {
        test_card_play(card, 7 * (size_t)CALLBACK);
        wfx_sides_select(card->sides, turn % 2);
    }
    test_card_play(card, 4 * (size_t)FADE);
    expect_gain(card, 1, card->position - FADE);
    assert_true(test_click_db(card->out.f32, card->position, 0.25) < TEST_CLICK_DB);
    test_card_close(card);
}

static void the_louder_side_is_turned_down_before_it_is_clamped(void **state)
{
    (void)state;
    test_write_ir("ir.wav", (double[]){2}, 1, 1);
    const char *const lines[] = {"gain", "convolve ir=ir.wav"};
    for (size_t louder = 0; louder < 2; louder++) {
        test_card_options options = test_options(WFX_BACKEND_CPU, CALLBACK);
        options.fade_frames = FADE;
        options.has_player = true;
        test_card *card = test_card_open_pair(lines[!louder], lines[louder], options, SECOND);
        test_card_feed_noise(card, 0.9);
        wfx_sides_select(card->sides, louder);
        test_card_play(card, SECOND / 2);
        assert_float_equal(difference_db(card), (louder ? 6.0206 : -6.0206), 0.001);
        expect_gain(card, 1, MATCHED_FRAMES);

        for (int bypass = 1; bypass >= 0; bypass--) {
            test_card_bypass(card, bypass);
            test_card_play(card, SECOND / 8);
            assert_int_equal(wfx_sides_status_of(card->sides).bypassed, bypass);
            assert_int_equal(wfx_sides_status_of(card->sides).heard, louder);
            expect_gain(card, 1, MATCHED_FRAMES);
        }
        test_card_close(card);
    }
}

static void a_bypass_is_the_input_whichever_side_is_chosen(void **state)
{
    (void)state;
    test_card *card = open_pair("gain level=-6dB", "gain level=12dB invert=on", SECOND);
    test_card_feed_noise(card, 0.1);
    test_card_play(card, SECOND / 4);
    test_card_bypass(card, true);
    for (size_t turn = 1; turn <= 4; turn++) {
        test_card_play(card, SECOND / 8);
        wfx_sides_select(card->sides, turn % 2);
    }
    expect_gain(card, 1, SECOND / 4 + 3 * FADE);
    test_card_close(card);
}

/* The two taps add up at 200 Hz, and have twice the power of one on white noise. */
static void the_match_is_for_what_is_played(void **state)
{
    (void)state;
    static double taps[TEST_TONE_PERIOD + 1] = {1, [TEST_TONE_PERIOD] = 1};
    test_write_ir("ir.wav", taps, 1, COUNT_OF(taps));
    for (int tone = 0; tone < 2; tone++) {
        test_card *card = open_pair("gain", "convolve ir=ir.wav", SECOND);
        if (tone)
            test_card_feed_tone(card, 0.1, 0);
        else
            test_card_feed_noise(card, 0.1);
        test_card_play(card, SECOND);
        assert_float_equal(difference_db(card), (tone ? 6.02 : 3.01), 0.2);
        test_card_close(card);
    }
}

/* An echo of half the level adds a quarter to the energy, and sounds while the other side rests. */
static void the_match_neither_pumps_with_the_notes_nor_wanders_in_a_pause(void **state)
{
    (void)state;
    enum { BEAT = SECOND / 2, NOTES_END = 12 * SECOND, END = 16 * SECOND };
    static double taps[BEAT / 2 + 1] = {1, [BEAT / 2] = 0.5};
    test_write_ir("ir.wav", taps, 1, COUNT_OF(taps));
    test_card *card = open_pair("gain", "convolve ir=ir.wav gain", END);
    test_card_feed_noise(card, 0.5);
    for (size_t i = 0; i < END; i++)
        if (i >= NOTES_END || i % BEAT >= BEAT / 4)
            card->in.f32[i] *= 0.01f;

    test_card_play(card, 4 * (size_t)SECOND);
    const double settled_db = difference_db(card);
    assert_float_equal(settled_db, (10 * log10(1.25)), 0.2);
    size_t moves = 0;
    for (double last_db = settled_db; card->position < NOTES_END + SECOND;) {
        test_card_play(card, CALLBACK);
        moves += difference_db(card) != last_db;
        last_db = difference_db(card);
        assert_float_equal(last_db, settled_db, 0.15);
    }
    assert_true(moves <= 1);

    const double paused_db = difference_db(card);
    set_b(card, "gain.level", "12dB");
    test_card_play_to(card, END);
    assert_true(difference_db(card) == paused_db && !wfx_sides_status_of(card->sides).matched);
    test_card_close(card);
}

static void the_match_follows_a_change_unless_that_mutes_a_side(void **state)
{
    (void)state;
    test_card *card = open_pair("gain", "gain level=6dB", 2 * (size_t)SECOND);
    test_card_feed_noise(card, 0.25);
    test_card_play(card, SECOND / 2);
    set_b(card, "gain.level", "-20dB");
    test_card_play(card, SECOND / 2);
    assert_true(wfx_sides_status_of(card->sides).matched);
    set_b(card, "gain.wet", "off");
    test_card_play(card, SECOND / 2);
    assert_false(wfx_sides_status_of(card->sides).matched);
    expect_gain(card, 0.1, 3 * (size_t)SECOND / 4);
    test_card_close(card);
}

static void a_switch_lands_in_the_tail_and_a_mono_side_feeds_both_outputs(void **state)
{
    (void)state;
    static double taps[2 * TAPS] = {1, [TAPS - 1] = 0.001, 1, [2 * TAPS - 1] = 0.001};
    test_write_ir("ir.wav", taps, 2, TAPS);
    test_card *card = open_pair("gain", "convolve ir=ir.wav", SECOND);
    assert_int_equal(card->out.channels, 2);
    assert_true(wfx_processor_plan(wfx_sides_processor(card->sides, 1))->tail_frames >= TAPS - 1);
    card->in.f32[FADE] = 0.5f;
    test_card_play(card, TAPS / 2);
    wfx_sides_select(card->sides, 1);
    test_card_play(card, TAPS);
    for (size_t channel = 0; channel < 2; channel++) {
        assert_float_equal(wfx_bus_f32(card->out, channel)[FADE], 0.5, 1e-6);
        assert_float_equal(wfx_bus_f32(card->out, channel)[FADE + TAPS - 1], 0.0005, 1e-6);
    }
    test_card_close(card);
}

static void a_late_or_dead_gpu_leaves_the_other_side_exact(void **state)
{
    (void)state;
    static double taps[TAPS] = {0.25, [TAPS - 1] = 0.5};
    test_write_ir("ir.wav", taps, 1, TAPS);
    const char *line = "convolve ir=ir.wav";
    test_card *card =
        test_card_open_pair(line, line, test_gpu_options(true, CALLBACK), 3 * (size_t)SECOND);
    assert_int_equal(card->latency_frames, CALLBACK);
    test_card_feed_noise(card, 0.5);
    const test_device_state states[] = {TEST_DEVICE_WELL, TEST_DEVICE_STALLED, TEST_DEVICE_WELL,
                                        TEST_DEVICE_DEAD};
    for (size_t i = 0; i < COUNT_OF(states); i++) {
        test_device_set(states[i]);
        test_card_play(card, SECOND / 2);
    }
    const wfx_sides_status status = wfx_sides_status_of(card->sides);
    assert_true(status.matched && status.late_blocks_of[0] == 0 && status.late_blocks_of[1] > 0);
    assert_int_equal(card->warnings, 1);
    test_expect_convolution(card, taps, TAPS, 0);
    test_card_close(card);
}

static void expect_refusal(const char *a, const char *b, const char *mention)
{
    test_card_options options = test_options(WFX_BACKEND_CPU, CALLBACK);
    options.effects = test_effects_with_onepole();
    options.budget_frames = 0;
    wfx_sides_options wanted = {.rate_hz = TEST_RATE_HZ, .fade_frames = FADE};
    assert_int_equal(test_live_processor(a, options, &wanted.processors[0]), WFX_OK);
    assert_int_equal(test_live_processor(b, options, &wanted.processors[1]), WFX_OK);
    wfx_sides *sides;
    wfx_error err;
    assert_int_equal(wfx_sides_create(&wanted, &sides, &err), WFX_ERR_CONTENT);
    assert_null(sides);
    assert_non_null(strstr(err.message, mention));
    wfx_processor_destroy(wanted.processors[0]);
    wfx_processor_destroy(wanted.processors[1]);
}

static void sides_that_do_not_fit_are_refused(void **state)
{
    (void)state;
    wfx_error err;
    assert_int_equal(wfx_sides_outputs(2, 3, &(uint32_t){0}, &err), WFX_ERR_CONTENT);
    assert_non_null(strstr(err.message, "2 outputs and side B has 3"));
    expect_refusal("channels pick=1,1,1", "gain", "side A splits the sound and side B does not");
    expect_refusal("gain", "channels pick=1,1,1", "side B splits the sound and side A does not");
    expect_refusal("onepole load=0.6", "onepole load=0.6", "about 1.2 cores");
}

/* The other side follows at the next poll. */
static void a_side_whose_latency_grows_takes_the_other_with_it(void **state)
{
    (void)state;
    test_card_options options = test_options(WFX_BACKEND_CPU, CALLBACK);
    options.fade_frames = FADE;
    options.latency_grows = true;
    test_card *card = test_card_open_pair("gain", "gain", options, SECOND);
    test_card_feed_noise(card, 0.1);
    test_card_play(card, SECOND / 8);
    test_card_load(card, "limiter");
    card->latency_frames = test_card_plan(card)->latency_frames;
    assert_true(card->latency_frames > 0);
    test_card_play(card, SECOND / 8);
    const size_t first = card->position;
    wfx_sides_select(card->sides, 1);
    test_card_play(card, SECOND / 8);
    expect_gain(card, 1, first);
    test_card_close(card);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sides_of_different_latency_agree_to_the_frame),
        cmocka_unit_test(a_constant_stays_constant_through_switches_that_overtake_each_other),
        cmocka_unit_test(opposite_sides_switch_with_no_click),
        cmocka_unit_test(the_louder_side_is_turned_down_before_it_is_clamped),
        cmocka_unit_test(a_bypass_is_the_input_whichever_side_is_chosen),
        cmocka_unit_test(the_match_is_for_what_is_played),
        cmocka_unit_test(the_match_neither_pumps_with_the_notes_nor_wanders_in_a_pause),
        cmocka_unit_test(the_match_follows_a_change_unless_that_mutes_a_side),
        cmocka_unit_test(a_switch_lands_in_the_tail_and_a_mono_side_feeds_both_outputs),
        cmocka_unit_test(a_late_or_dead_gpu_leaves_the_other_side_exact),
        cmocka_unit_test(sides_that_do_not_fit_are_refused),
        cmocka_unit_test(a_side_whose_latency_grows_takes_the_other_with_it),
    };
    return cmocka_run_group_tests(tests, test_enter_scratch_folder, test_leave_scratch_folder);
}
