/* Changes while playing: other chains, levels, bypass, the start and the end. */
#include "tests/realtime/card.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { CALLBACK = 64, FADE = 480, TAPS = 20000, PAUSE = 3200, RUN = 4 * TAPS };

/* With no tail to ring, the new sound fades in unheard, and then the outputs are cross-faded. */
enum { SWITCH = 2 * FADE };

static const double rounding = 1e-6;
static double hall[TAPS];

static int write_responses(void **state)
{
    if (test_enter_scratch_folder(state))
        return -1;
    test_write_ir("one.wav", (double[]){1}, 1, 1);
    test_write_ir("same.wav", (double[]){1}, 1, 1);
    test_write_ir("minus.wav", (double[]){-1}, 1, 1);
    test_write_ir("pair.wav", (double[]){1, 1}, 2, 1);
    hall[0] = hall[3000] = hall[TAPS - 1] = 0.25;
    hall[100] = -0.25;
    test_write_ir("hall.wav", hall, 1, TAPS);
    return 0;
}

/* On the CPU, then on a device with the head on the CPU and without. */
enum { ARRANGEMENTS = 3 };

static test_card_options arrange(int arrangement)
{
    test_card_options options = arrangement ? test_gpu_options(arrangement == 2, CALLBACK)
                                            : test_options(WFX_BACKEND_CPU, CALLBACK);
    options.fade_frames = FADE;
    return options;
}

static test_card *open_card(const char *line, int arrangement)
{
    return test_card_open(line, arrange(arrangement), RUN);
}

static double largest_step(const test_card *card, size_t first)
{
    double largest = 0;
    for (size_t i = first; i < card->position; i++)
        largest = fmax(largest, fabs((double)card->out.f32[i] - (i ? card->out.f32[i - 1] : 0)));
    return largest;
}

static void expect_level(const test_card *card, size_t first, double level)
{
    assert_true(first < card->position);
    for (size_t i = first; i < card->position; i++)
        if (!(fabs(card->out.f32[i] - level) < rounding))
            fail_msg("frame %zu is %.7f, not %.7f", i, card->out.f32[i], level);
}

static void a_swap_for_the_same_response_is_not_heard(void **state)
{
    (void)state;
    for (int arrangement = 0; arrangement < ARRANGEMENTS; arrangement++) {
        test_card *card = open_card("convolve ir=one.wav", arrangement);
        test_card_feed_constant(card, 0.5f);
        test_card_play(card, PAUSE);
        test_card_load(card, "convolve ir=same.wav");
        test_card_play(card, TAPS);
        expect_level(card, PAUSE, 0.5);
        test_card_close(card);
    }
}

static void a_swap_for_the_opposite_takes_even_steps(void **state)
{
    (void)state;
    for (int arrangement = 0; arrangement < ARRANGEMENTS; arrangement++) {
        test_card *card = open_card("convolve ir=one.wav", arrangement);
        test_card_feed_constant(card, 0.5f);
        test_card_play(card, PAUSE);
        test_card_load(card, "convolve ir=minus.wav");
        test_card_play(card, PAUSE);
        assert_true(largest_step(card, PAUSE) < 1.0 / FADE + rounding);
        expect_level(card, PAUSE + SWITCH + card->latency_frames, -0.5);
        test_card_close(card);
    }
}

/* The new chain has no latency of its own, and must keep the old one's. */
static void the_old_tail_rings_to_its_end(void **state)
{
    (void)state;
    for (int arrangement = 0; arrangement < ARRANGEMENTS; arrangement++) {
        test_card *card = open_card("convolve ir=hall.wav", arrangement);
        test_card_feed_noise(card, 0.5);
        memset(card->in.f32 + PAUSE, 0, FADE * sizeof(float));
        test_card_play(card, PAUSE);
        test_card_load(card, "gain level=-20dB");
        test_card_play(card, TAPS - CALLBACK);
        assert_int_equal(card->status.ringing, 1);
        test_card_play(card, TAPS);
        assert_int_equal(card->status.ringing, 0);

        double *in = test_channel(card->in, 0);
        double *want = test_channel(card->in, 0);
        for (size_t i = 0; i < card->position; i++)
            want[i] *= i < PAUSE ? 0 : 0.1;
        test_add_convolution(want, card->position, in, PAUSE, hall, TAPS);
        test_expect_output(card, 0, want, 0);
        free(in);
        free(want);
        test_card_close(card);
    }
}

static void a_failed_change_keeps_the_old_sound(void **state)
{
    (void)state;
    static const struct {
        const char *text, *complaint;
    } loads[] = {{"convolve ir=absent.wav", "absent.wav"}, {"convolve ir=pair.wav", "2 outputs"}},
      sets[] = {{"convolve.ir=absent.wav", "absent.wav"}, {"convolve.wet=loud", "loud"}};

    test_card *card = open_card("convolve ir=hall.wav", 0);
    test_card_feed_noise(card, 0.5);
    for (size_t i = 0; i < COUNT_OF(loads); i++) {
        test_card_play(card, PAUSE);
        assert_int_not_equal(test_card_try_load(card, loads[i].text), WFX_OK);
        assert_non_null(strstr(wfx_last_error(), loads[i].complaint));
        test_card_play(card, PAUSE);
        assert_int_not_equal(test_card_try_set(card, sets[i].text), WFX_OK);
        assert_non_null(strstr(wfx_last_error(), sets[i].complaint));
    }
    test_card_play(card, TAPS);
    test_expect_convolution(card, hall, TAPS, 0);

    /* A new chain is made from the spec, which would fail if it had kept a bad edit. */
    test_card_set(card, "convolve.predelay=1ms");
    test_card_close(card);
}

/* Each change takes two fades, and the last may wait for four that came before it. */
static void rapid_loads_leave_no_mark_and_the_last_wins(void **state)
{
    (void)state;
    for (int arrangement = 0; arrangement < ARRANGEMENTS; arrangement++) {
        test_card *card = open_card("convolve ir=one.wav", arrangement);
        test_card_feed_constant(card, 0.5f);
        test_card_play(card, PAUSE);
        for (size_t i = 0; i < 100; i++) {
            test_card_load(card, i % 2 ? "convolve ir=one.wav" : "convolve ir=same.wav");
            test_card_play(card, i % 3 * CALLBACK);
        }
        expect_level(card, PAUSE, 0.5);

        test_card_load(card, "convolve ir=minus.wav");
        test_card_play(card, TAPS);
        assert_true(largest_step(card, PAUSE) < 1.0 / FADE + rounding);
        expect_level(card, card->position - TAPS + 12 * (size_t)FADE, -0.5);
        assert_int_equal(card->status.ringing, 0);
        test_card_close(card);
    }
}

static void set_predelay(test_card *card, size_t ms)
{
    char assignment[64];
    snprintf(assignment, sizeof assignment, "convolve.predelay=%zums", ms);
    test_card_set(card, assignment);
}

static void tails_that_pile_up_do_not_click(void **state)
{
    (void)state;
    test_card_options options = arrange(0);
    options.has_player = true;
    test_card *card = test_card_open("convolve ir=hall.wav", options, RUN);
    test_card_feed_tone(card, 0.5, 0);
    for (size_t i = 0; i < 60; i++) {
        test_card_play(card, 1100);
        assert_in_range(card->status.ringing, i > 0, 4);
        set_predelay(card, i + 1);
    }
    assert_true(test_click_db(card->out.f32, card->position, 0.5) < TEST_CLICK_DB);
    test_card_close(card);
}

/* Plays some noise between two silences, and adds what a response that is so late makes of it. */
static void play_burst(test_card *card, size_t predelay_ms, double *want)
{
    enum { BURST = 100 };
    test_card_play(card, 2 * (size_t)FADE);
    double burst[BURST];
    for (size_t i = 0; i < BURST; i++)
        card->in.f32[card->position + i] = (float)(burst[i] = test_random_sample(&card->random));
    test_add_convolution(want + card->position + predelay_ms * TEST_MS, BURST + TAPS, burst, BURST,
                         hall, TAPS);
    test_card_play(card, BURST);
}

/* The sixth takes its place meanwhile, and every tail is whole. */
static void a_fifth_change_waits_for_the_first_tail_and_then_happens(void **state)
{
    (void)state;
    for (int arrangement = 0; arrangement < ARRANGEMENTS; arrangement++) {
        test_card *card = open_card("convolve ir=hall.wav", arrangement);
        double *want = test_channel(card->in, 0);
        play_burst(card, 0, want);
        const size_t first_change = card->position;
        for (size_t change = 1; change <= 6; change++) {
            set_predelay(card, change);
            play_burst(card, change < 4 ? change : 4, want);
            assert_int_equal(card->status.ringing, change < 4 ? change : 4);
            assert_int_equal(card->status.waiting, change > 4);
        }
        while (card->status.waiting)
            test_card_play(card, CALLBACK);
        assert_in_range(card->position - first_change, TAPS - CALLBACK, TAPS + 2 * PAUSE);
        assert_int_equal(card->status.ringing, 4);
        play_burst(card, 6, want);
        test_card_play(card, TAPS + 2 * PAUSE);
        assert_int_equal(card->status.ringing, 0);
        assert_int_equal(card->warnings, 0);
        test_expect_output(card, 0, want, 0);
        free(want);
        test_card_close(card);
    }
}

/* Through [-1], of a constant 0.25. No step may be larger than a fade's. */
static void levels_glide_in_the_chain_that_is_playing(void **state)
{
    (void)state;
    static const struct {
        const char *assignment;
        double gain;
    } steps[] = {{"convolve.wet=-20dB", -0.1}, {"convolve.dry=0dB", 0.9},
                 {"gain.level=-20dB", 0.09},   {"convolve.wet=off", 0.1},
                 {"convolve.dry=off", 0},      {"convolve.wet=20dB", -1}};
    for (int arrangement = 0; arrangement < ARRANGEMENTS; arrangement++) {
        test_card *card = open_card("convolve ir=minus.wav gain", arrangement);
        test_card_feed_constant(card, 0.25f);
        test_card_play(card, PAUSE);
        for (size_t i = 0; i < COUNT_OF(steps); i++) {
            test_card_set(card, steps[i].assignment);
            test_card_play(card, PAUSE);
            assert_int_equal(card->status.ringing, 0);
            expect_level(card, card->position - PAUSE / 2, 0.25 * steps[i].gain);
        }
        assert_true(largest_step(card, PAUSE) < 0.25 / FADE + rounding);

        /* The levels outlive a change that takes a new chain. */
        test_card_set(card, "convolve.ir=one.wav");
        test_card_play(card, PAUSE);
        expect_level(card, card->position - PAUSE / 2, 0.25);
        test_card_close(card);
    }
}

static void changes_of_mind_in_mid_glide_do_not_click(void **state)
{
    (void)state;
    static const char *const assignments[] = {
        "convolve.wet=off",    "convolve.dry=0dB", "gain.level=-60dB", "convolve.bypass=on",
        "convolve.wet=0dB",    "convolve.dry=off", "gain.level=0dB",   "gain.bypass=on",
        "convolve.bypass=off", "gain.bypass=off"};
    for (int arrangement = 0; arrangement < ARRANGEMENTS; arrangement++) {
        test_card *card = open_card("convolve ir=minus.wav gain", arrangement);
        test_card_feed_tone(card, 0.5, 0.25);
        for (size_t i = 0; i < 120; i++) {
            test_card_play(card, test_random_between(&card->random, 1, FADE));
            test_card_set(card, assignments[i % COUNT_OF(assignments)]);
            test_card_bypass(card, i % 7 == 0);
        }
        assert_true(test_click_db(card->out.f32 + CALLBACK, card->position - CALLBACK, 0.5) <
                    TEST_CLICK_DB);
        test_card_close(card);
    }
}

static void bypass_is_the_input_as_late_and_keeps_the_chain_fed(void **state)
{
    (void)state;
    for (int arrangement = 0; arrangement < ARRANGEMENTS; arrangement++) {
        test_card *card = open_card("convolve ir=hall.wav", arrangement);
        test_card_feed_noise(card, 0.5);
        test_card_play(card, PAUSE);
        test_card_bypass(card, true);
        test_card_play(card, PAUSE);
        assert_memory_equal(card->out.f32 + PAUSE + SWITCH + card->latency_frames,
                            card->in.f32 + PAUSE + SWITCH,
                            (PAUSE - SWITCH - card->latency_frames) * sizeof(float));
        test_card_bypass(card, false);
        test_card_play(card, TAPS);
        test_expect_convolution(card, hall, TAPS, 2 * PAUSE + SWITCH + card->latency_frames);
        test_card_close(card);
    }
}

/* While only the wet sound is heard, nothing reads the delays of the dry one. Through [-1], the
 * gain then rises in a straight line, from the input's next frame: by 1 as `dry` opens, and by 2 in
 * a bypass, which first waits for a fade. An earlier bypass has left old sound in its delay. */
static void the_dry_sound_is_in_time_from_the_first_frame_of_a_glide(void **state)
{
    (void)state;
    for (int bypass = 0; bypass <= 1; bypass++) {
        test_card *card = open_card("convolve ir=minus.wav", 2);
        test_card_feed_noise(card, 0.5);
        test_card_bypass(card, true);
        test_card_play(card, PAUSE);
        test_card_bypass(card, false);
        test_card_play(card, PAUSE);
        const size_t asked = card->position;
        if (bypass)
            test_card_bypass(card, true);
        else
            test_card_set(card, "convolve.dry=0dB");
        test_card_play(card, PAUSE);

        const double glide_frames = bypass ? FADE : WFX_GLIDE_MS * TEST_MS;
        for (size_t i = asked; i < card->position; i++) {
            const double glided_frames =
                fmax(0, (double)(i + 1 - asked) - CALLBACK - bypass * FADE);
            const double gain = (1 + bypass) * fmin(1, glided_frames / glide_frames) - 1;
            if (!(fabs(card->out.f32[i] - gain * card->in.f32[i - CALLBACK]) < rounding))
                fail_msg("the gain is %f, not %f, after %zu frames",
                         card->out.f32[i] / card->in.f32[i - CALLBACK], gain, i - asked);
        }
        test_card_close(card);
    }
}

static void a_mono_chain_overwrites_both_outputs_of_a_stereo_one(void **state)
{
    (void)state;
    test_card *card = open_card("convolve ir=pair.wav", 0);
    assert_int_equal(card->out.channels, 2);
    for (size_t i = 0; i < 2 * card->out.stride; i++)
        card->out.f32[i] = 1;
    test_card_feed_noise(card, 0.5);
    test_card_play(card, PAUSE);
    test_card_load(card, "convolve ir=one.wav");
    test_card_play(card, TAPS);
    assert_int_equal(card->status.ringing, 0);

    double *want = test_channel(card->in, 0);
    for (size_t channel = 0; channel < 2; channel++)
        test_expect_output(card, channel, want, 0);
    free(want);
    test_card_close(card);
}

static void a_bypass_to_fewer_outputs_keeps_every_input(void **state)
{
    (void)state;
    static const struct {
        const char *chain;
        uint32_t inputs;
        double level; /* of the first output, when only the last input sounds */
    } cases[] = {{"channels mix=mono", 2, 0.5 / 2}, {"channels mix=stereo", 3, 0.5 / 3}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        test_card_options options = test_options(WFX_BACKEND_CPU, CALLBACK);
        options.input.channels = cases[i].inputs;
        test_card *card = test_card_open(cases[i].chain, options, RUN);
        test_card_feed_constant(card, 0.5f);
        memset(card->in.f32, 0, (cases[i].inputs - 1) * card->in.stride * sizeof(float));
        test_card_set(card, "channels.wet=off");
        test_card_bypass(card, true);
        test_card_play(card, PAUSE);
        expect_level(card, CALLBACK, cases[i].level);
        test_card_close(card);
    }
}

static void only_a_chain_that_spreads_its_sound_refuses_a_bypass(void **state)
{
    (void)state;
    static const struct {
        const char *chain;
        uint32_t inputs;
        wfx_status status;
    } cases[] = {{"channels pick=1,1", 1, WFX_OK},
                 {"gain on=3-4", 4, WFX_OK},
                 {"channels pick=1,2,1,2 channels mix=stereo", 2, WFX_OK},
                 {"channels pick=1,1,1", 1, WFX_ERR_CONTENT},
                 {"channels pick=1,2,1,2", 2, WFX_ERR_CONTENT},
                 {"channels pick=1,2 channels pick=1,2,1,2", 4, WFX_ERR_CONTENT}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        test_card_options options = test_options(WFX_BACKEND_CPU, CALLBACK);
        options.input.channels = cases[i].inputs;
        test_card *card = test_card_open(cases[i].chain, options, 0);
        wfx_error err;
        assert_int_equal(wfx_sides_bypass(card->sides, true, &err), cases[i].status);
        assert_int_equal(wfx_sides_status_of(card->sides).bypassed, cases[i].status == WFX_OK);
        test_card_close(card);
    }
}

static void it_fades_in_and_out(void **state)
{
    (void)state;
    for (int bypassed = 0; bypassed <= 1; bypassed++) {
        test_card_options options = arrange(2);
        options.has_player = true;
        test_card *card = test_card_open("convolve ir=one.wav", options, RUN);
        test_card_bypass(card, bypassed);
        test_card_feed_constant(card, 0.5f);
        test_card_play(card, PAUSE);
        expect_level(card, FADE + card->latency_frames, 0.5);

        wfx_player_fade_out(card->player);
        test_card_play(card, FADE - CALLBACK);
        assert_false(card->status.ended);
        test_card_play(card, PAUSE);
        assert_true(card->status.ended);
        expect_level(card, PAUSE + FADE, 0);
        assert_true(test_click_db(card->out.f32, card->position, 0.5) < TEST_CLICK_DB);
        assert_true(largest_step(card, 0) < 0.5 / FADE + rounding);
        test_card_close(card);
    }
}

/* The old effect rings on in callbacks that it was not planned for, and may be late until it ends.
 */
static void callbacks_may_outgrow_the_plan(void **state)
{
    (void)state;
    for (int arrangement = 0; arrangement < ARRANGEMENTS; arrangement++) {
        test_card *card = open_card("convolve ir=hall.wav", arrangement);
        test_card_feed_noise(card, 0.5);
        test_card_play(card, PAUSE);
        card->callback_frames = 2000;
        test_card_play(card, 2 * (size_t)TAPS);
        assert_int_equal(card->status.ringing, 0);

        const size_t settled = card->position;
        const uint64_t late_blocks = card->status.late_blocks;
        test_card_play(card, TAPS);
        assert_int_equal(card->status.late_blocks, late_blocks);
        assert_int_equal(card->warnings, 0);
        test_expect_convolution(card, hall, TAPS, settled);
        test_card_close(card);
    }
}

static void callbacks_may_shrink(void **state)
{
    (void)state;
    for (int wholly = 0; wholly <= 1; wholly++) {
        test_card *card =
            test_card_open("convolve ir=hall.wav", test_gpu_options(wholly, 1024), RUN);
        test_card_feed_noise(card, 0.5);
        test_card_play(card, PAUSE);
        card->callback_frames = 32;
        test_card_play(card, TAPS);
        assert_int_equal(card->status.late_blocks, 0);
        test_expect_convolution(card, hall, TAPS, 0);
        test_card_close(card);
    }
}

static void callbacks_that_turn_uneven_are_planned_for(void **state)
{
    (void)state;
    test_card *card = test_card_open("convolve ir=hall.wav", test_gpu_options(true, 128), RUN);
    test_card_feed_noise(card, 0.5);
    test_card_play(card, PAUSE);
    card->callback_frames = 100;
    test_card_play(card, TAPS + 5000);
    const uint64_t late_blocks = card->status.late_blocks;
    test_card_play(card, PAUSE);
    assert_int_equal(card->status.late_blocks, late_blocks);
    assert_int_equal(test_card_plan(card)->latency_frames, 128);
    test_card_close(card);
}

/* Freeing the old chain waits for its worker, which would hang the main thread. */
static void a_chain_on_a_hung_device_can_be_replaced(void **state)
{
    (void)state;
    test_card *card = open_card("convolve ir=one.wav", 2);
    test_card_feed_constant(card, 0.5f);
    test_device_set(TEST_DEVICE_STALLED);
    test_card_play(card, PAUSE);
    test_card_load(card, "convolve ir=minus.wav backend=cpu");
    test_card_play(card, TAPS);
    assert_int_equal(card->status.ringing, 0);
    test_card_load(card, "convolve ir=minus.wav backend=cpu");
    test_card_play(card, PAUSE);
    expect_level(card, 2 * (size_t)PAUSE, -0.5);
    test_device_set(TEST_DEVICE_WELL);
    test_card_close(card);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_swap_for_the_same_response_is_not_heard),
        cmocka_unit_test(a_swap_for_the_opposite_takes_even_steps),
        cmocka_unit_test(the_old_tail_rings_to_its_end),
        cmocka_unit_test(a_failed_change_keeps_the_old_sound),
        cmocka_unit_test(rapid_loads_leave_no_mark_and_the_last_wins),
        cmocka_unit_test(tails_that_pile_up_do_not_click),
        cmocka_unit_test(a_fifth_change_waits_for_the_first_tail_and_then_happens),
        cmocka_unit_test(levels_glide_in_the_chain_that_is_playing),
        cmocka_unit_test(changes_of_mind_in_mid_glide_do_not_click),
        cmocka_unit_test(bypass_is_the_input_as_late_and_keeps_the_chain_fed),
        cmocka_unit_test(the_dry_sound_is_in_time_from_the_first_frame_of_a_glide),
        cmocka_unit_test(a_mono_chain_overwrites_both_outputs_of_a_stereo_one),
        cmocka_unit_test(a_bypass_to_fewer_outputs_keeps_every_input),
        cmocka_unit_test(only_a_chain_that_spreads_its_sound_refuses_a_bypass),
        cmocka_unit_test(it_fades_in_and_out),
        cmocka_unit_test(callbacks_may_outgrow_the_plan),
        cmocka_unit_test(callbacks_may_shrink),
        cmocka_unit_test(callbacks_that_turn_uneven_are_planned_for),
        cmocka_unit_test(a_chain_on_a_hung_device_can_be_replaced),
    };
    return cmocka_run_group_tests(tests, write_responses, test_leave_scratch_folder);
}
