/* A setlist switches at a frame, lets tails ring, and spends nothing on entries that are silent. */
#include "tests/realtime/card.h"

#include <math.h>
#include <stdlib.h>

#include "tests/realtime/onepole.h"

enum { CALLBACK = 256, FADE = 10 * TEST_MS, ECHO = 100 * TEST_MS, RUN = TEST_RATE_HZ };

#define ONE_ECHO "delay time=100ms feedback=0 wet=-6dB dry=0dB"

static test_card *open_card(const char *const *lines, bool steady)
{
    test_card_options options = test_options(WFX_BACKEND_CPU, CALLBACK);
    options.fade_frames = FADE;
    options.steady = steady;
    options.latency_grows = true;
    options.effects = test_effects_with_onepole();
    return test_card_open_setlist(lines, options, RUN);
}

static void select_entry(const test_card *card, size_t index)
{
    wfx_setlist_select(wfx_sides_setlist(card->sides), index);
}

static uint64_t frames_run(const test_card *card, size_t index)
{
    return wfx_figure_of(wfx_sides_chain(card->sides, index), WFX_FIGURE_FRAMES);
}

/* The share of the input that a fade which begins at `start` has handed over. */
static double share(size_t frame, size_t start)
{
    return frame < start ? 0 : fmin(1, (double)(frame - start + 1) / FADE);
}

static void expect_level(const test_card *card, size_t first, double want)
{
    for (size_t i = first; i < card->position; i++)
        if (fabs(card->out.f32[i] - want) > 1e-6)
            fail_msg("frame %zu is %.7f, not %.7f", i, card->out.f32[i], want);
}

static void a_switch_begins_at_its_frame_and_the_tail_spills_over(void **state)
{
    (void)state;
    for (int steady = 0; steady < 2; steady++) {
        test_card *card = open_card((const char *[]){ONE_ECHO, "gain invert=on", NULL}, steady);
        test_card_feed_noise(card, 0.5);
        test_card_play(card, 2 * (size_t)ECHO);
        const size_t start = card->position + 200;
        wfx_setlist_select_at(wfx_sides_setlist(card->sides), 1, 200);
        test_card_play_to(card, RUN / 2);

        double *want = calloc(card->position, sizeof *want);
        for (size_t i = 0; i < card->position; i++) {
            want[i] = (1 - 2 * share(i, start)) * card->in.f32[i];
            if (i >= ECHO)
                want[i] +=
                    pow(10, -6.0 / 20) * (1 - share(i - ECHO, start)) * card->in.f32[i - ECHO];
        }
        test_expect_output(card, 0, want, 0);
        free(want);
        test_card_close(card);
    }
}

static void only_entries_that_sound_are_run(void **state)
{
    (void)state;
    test_card *card = open_card((const char *[]){ONE_ECHO, "gain", "reverb", NULL}, true);
    test_card_feed_noise(card, 0.5);
    test_card_play(card, ECHO);
    assert_int_equal(frames_run(card, 1), 0);
    const size_t start = card->position;
    select_entry(card, 1);
    test_card_play_to(card, RUN);
    assert_in_range(frames_run(card, 0) - start, ECHO + FADE, ECHO + 2 * FADE + 4 * CALLBACK);
    assert_int_equal(frames_run(card, 1), card->position - start);
    assert_int_equal(frames_run(card, 2), 0);
    test_card_close(card);
}

/* Two that are in step hand a constant over with no dip or bump, however often. */
static void all_entries_are_as_late_as_the_slowest(void **state)
{
    (void)state;
    test_card *card = open_card((const char *[]){"gain", "limiter", "onepole pole=0", NULL}, false);
    const uint64_t latency = wfx_processor_plan(wfx_sides_chain(card->sides, 1))->latency_frames;
    assert_true(latency > 0);
    assert_int_equal(card->latency_frames, latency);
    test_card_feed_constant(card, 0.25f);
    test_card_play(card, 1000);
    while (card->position < RUN - 2000) {
        select_entry(card, test_random_between(&card->random, 0, 2));
        test_card_play(card, test_random_between(&card->random, 1, 1500));
    }
    expect_level(card, latency, 0.25);
    test_card_close(card);
}

static void two_limiters_stay_within_their_ceiling(void **state)
{
    (void)state;
    test_card *card = open_card((const char *[]){"gain level=30dB limiter ceiling=-6dB",
                                                 "gain level=24dB limiter ceiling=-6dB", NULL},
                                false);
    test_card_feed_tone(card, 0.5, 0);
    for (size_t turn = 1; card->position < RUN - 4000; turn++) {
        test_card_play(card, test_random_between(&card->random, 1, 3000));
        select_entry(card, turn % 2);
    }
    double peak = 0;
    for (size_t i = 0; i < card->position; i++)
        peak = fmax(peak, fabs((double)card->out.f32[i]));
    assert_true(fabs(20 * log10(peak) + 6) < 0.1);
    test_card_close(card);
}

static void what_was_changed_in_a_sleeping_entry_is_through_when_it_returns(void **state)
{
    (void)state;
    test_card *card = open_card((const char *[]){"gain level=12dB", "gain", NULL}, true);
    test_card_feed_constant(card, 0.125f);
    test_card_play(card, ECHO);
    for (int bypasses = 0; bypasses < 2; bypasses++) {
        select_entry(card, 1);
        test_card_play(card, ECHO);
        if (bypasses)
            test_card_bypass(card, true);
        else
            test_card_set(card, "gain.level=0dB");
        const size_t start = card->position;
        test_card_play(card, ECHO);
        select_entry(card, 0);
        test_card_play(card, ECHO);
        expect_level(card, start, 0.125);
        test_card_set(card, "gain.level=12dB");
    }
    test_card_close(card);
}

/* Each heavy entry claims 40% of the callback, so there is room for one tail. */
static void the_oldest_tail_makes_room_and_never_comes_back(void **state)
{
    (void)state;
#define HEAVY "onepole pole=0 load=0.4 delay time=100ms feedback=0 wet=0dB dry=off"
    test_card *card = open_card((const char *[]){HEAVY, HEAVY, HEAVY, "gain", NULL}, true);
    card->in.f32[0] = card->in.f32[1500] = 1;
    for (size_t entry = 1; entry <= 2; entry++) {
        test_card_play_to(card, 768 * entry);
        select_entry(card, entry);
    }
    test_card_play_to(card, 2 * (size_t)ECHO);
    select_entry(card, 3);
    test_card_play(card, 4 * (size_t)ECHO);
    select_entry(card, 0);
    test_card_play(card, 2 * (size_t)ECHO);
    assert_true(fabsf(card->out.f32[ECHO + 1500] - 1) < 1e-6);
    card->out.f32[ECHO + 1500] = 0;
    expect_level(card, 0, 0);
    test_card_close(card);
}

static void add_side(const test_card *card, const char *line, wfx_status want)
{
    wfx_processor *b;
    wfx_error err;
    assert_int_equal(test_live_processor(line, card->options, &b), WFX_OK);
    assert_int_equal(wfx_sides_add(card->sides, b, &err), want);
}

static void a_side_is_added_matched_and_removed_with_no_click(void **state)
{
    (void)state;
    test_card *card = open_card((const char *[]){"gain", NULL}, true);
    test_card_feed_tone(card, 0.5, 0.1);
    test_card_play(card, ECHO);
    add_side(card, "gain level=-12dB invert=on", WFX_OK);
    test_card_play(card, 4 * (size_t)ECHO);
    assert_true(fabs(wfx_sides_status_of(card->sides).gains_db[0] + 12) < 0.1);
    wfx_sides_select(card->sides, 1);
    test_card_play(card, ECHO);
    const size_t last = card->position - 1;
    assert_true(fabs(card->out.f32[last] + pow(10, -12.0 / 20) * card->in.f32[last]) < 1e-6);

    wfx_sides_remove(card->sides);
    assert_null(wfx_sides_processor(card->sides, 1));
    test_card_play(card, ECHO);
    const size_t start = card->position;
    test_card_play(card, ECHO);
    assert_memory_equal(card->out.f32 + start, card->in.f32 + start, ECHO * sizeof(float));
    assert_true(test_click_db(card->out.f32, card->position, 0.5) < TEST_CLICK_DB);
    test_card_close(card);
}

static void a_side_that_would_bypass_a_crossover_is_refused(void **state)
{
    (void)state;
    test_card *card = open_card((const char *[]){"crossover at=2kHz", NULL}, true);
    add_side(card, "channels pan=0", WFX_ERR_CONTENT);
    assert_null(wfx_sides_processor(card->sides, 1));
    test_card_close(card);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_switch_begins_at_its_frame_and_the_tail_spills_over),
        cmocka_unit_test(only_entries_that_sound_are_run),
        cmocka_unit_test(all_entries_are_as_late_as_the_slowest),
        cmocka_unit_test(two_limiters_stay_within_their_ceiling),
        cmocka_unit_test(what_was_changed_in_a_sleeping_entry_is_through_when_it_returns),
        cmocka_unit_test(the_oldest_tail_makes_room_and_never_comes_back),
        cmocka_unit_test(a_side_is_added_matched_and_removed_with_no_click),
        cmocka_unit_test(a_side_that_would_bypass_a_crossover_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
