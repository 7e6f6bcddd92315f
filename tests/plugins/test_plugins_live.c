/* A hosted plugin on the audio thread. */
#include "tests/realtime/card.h"

#include <float.h>
#include <string.h>

#include "host/graph/tail_length.h"
#include "tests/plugins/audited_card.h"

enum { CALLBACK = 250, RATE_HZ = 1000, GAP = WFX_TAIL_GAP_SECONDS * RATE_HZ, CAP = 60 * RATE_HZ };

/* It has played one callback, in which it changed to the plugin. */
static test_card *open_card(const char *label, const char *first, const char *second, size_t frames)
{
    test_card_options options = test_options(WFX_BACKEND_CPU, CALLBACK);
    options.input.rate_hz = RATE_HZ;
    options.steady = false;
    test_card *card = test_card_open("gain", options, frames);
    card->callback = test_audited_callback;

    char line[TEST_LINE_BYTES];
    snprintf(line, sizeof line, "ladspa file=%s %s %s %s", FIXTURES, label, first, second);
    test_card_load(card, line);
    test_card_play_to(card, CALLBACK);
    return card;
}

static void a_control_changes_with_no_restart_and_nan_is_named_once(void **state)
{
    (void)state;
    test_card *card = open_card("label=faulty", "port.dry=0.5", "fault=0", 20 * (size_t)CALLBACK);
    test_card_feed_constant(card, 0.25f);
    test_card_play(card, CALLBACK);
    assert_true(card->out.f32[card->position - 1] == 0.125f);

    test_card_set(card, "ladspa.port.dry=2");
    assert_int_equal(wfx_figure_of(card->processor, WFX_FIGURE_RINGING), 0);
    const size_t changed = card->position, late = changed + 4 * (size_t)CALLBACK;
    card->in.f32[changed + 1] = card->in.f32[late] = 1;
    test_card_play_to(card, late + 1);
    for (size_t i = changed; i < card->position; i++)
        assert_true(card->out.f32[i] == (i == changed + 1 || i == late ? 0 : 0.5f));
    assert_int_equal(card->status.not_finite, 2);
    assert_int_equal(card->warnings, 1);
    assert_non_null(strstr(card->last_warning.message, "Test faulty made NaN"));
    test_card_close(card);
}

/* A hosted plugin has no reset(), so a poll replaces it, once it has run for a second. */
static void a_plugin_whose_state_overflows_is_replaced(void **state)
{
    (void)state;
    test_card *card = open_card("label=hum", "pole=0.5", "floor=0", 20 * (size_t)CALLBACK);
    card->random_sizes = false;
    test_card_feed_constant(card, 0.25f);
    for (unsigned round = 0; round < 2; round++) {
        test_card_play(card, round ? CALLBACK : RATE_HZ);
        assert_true(card->out.f32[card->position - 1] == 0.5f);
        card->in.f32[card->position] = card->in.f32[card->position + 1] = FLT_MAX;
        test_card_play(card, CALLBACK);
        assert_true(card->out.f32[card->position - 1] == 0);
        assert_int_equal(card->warnings, 1);
        assert_non_null(strstr(card->last_warning.message, "Test hum made NaN"));
        test_card_play(card, round ? RATE_HZ : CALLBACK);
        assert_true(card->out.f32[card->position - 1] == 0.5f);
    }
    test_card_close(card);
}

static void a_latency_that_has_no_room_to_grow_is_warned_of_once(void **state)
{
    (void)state;
    test_card *card = open_card("label=delay", "frames=64", "reported=0", 20 * (size_t)CALLBACK);
    test_card_set(card, "ladspa.frames=100");
    test_card_play(card, 8 * (size_t)CALLBACK);
    assert_int_equal(card->warnings, 0);
    test_card_set(card, "ladspa.reported=1");
    test_card_play(card, 4 * (size_t)CALLBACK);
    assert_int_equal(card->warnings, 1);
    assert_non_null(strstr(card->last_warning.message, "Test delay has changed its latency"));
    test_card_close(card);
}

static void a_plugin_that_stays_silent_is_named_after_a_gap(void **state)
{
    (void)state;
    test_card *card = open_card("label=faulty", "port.dry=0", "fault=0", 2 * (size_t)GAP);
    test_card_feed_constant(card, 0.25f);
    test_card_play_to(card, GAP - CALLBACK);
    assert_int_equal(card->warnings, 0);
    test_card_play_to(card, GAP + 4 * CALLBACK);
    assert_int_equal(card->warnings, 1);
    assert_non_null(strstr(card->last_warning.message, "made only silence"));
    test_card_close(card);
}

/* How long a chain that heard one impulse lasts after the next has replaced it. */
static size_t frames_of_ringing(const char *feedback)
{
    test_card *card = open_card("label=delay", feedback, "reported=0", CAP + GAP);
    card->in.f32[card->position] = 0.5f;
    test_card_play(card, CALLBACK);
    test_card_load(card, "gain");
    const size_t replaced = card->position;
    card->random_sizes = false;
    do
        test_card_play(card, CALLBACK);
    while (card->status.ringing && card->position < CAP + GAP - CALLBACK);
    const size_t frames = card->position - replaced;
    test_card_close(card);
    return frames;
}

static void an_old_chain_ends_by_silence_or_at_its_cap(void **state)
{
    (void)state;
    enum { MARGIN = 4096 }; /* that the engine adds to any tail */
    assert_in_range(frames_of_ringing("feedback=0"), GAP, GAP + 3 * CALLBACK);
    assert_in_range(frames_of_ringing("feedback=1"), CAP, CAP + MARGIN + 3 * CALLBACK);
}

static void a_played_file_ends_once_an_unknown_tail_is_silent(void **state)
{
    (void)state;
    enum { ECHO = 9000 };
    test_card *card = open_card("label=delay", "frames=9000", "reported=0", CALLBACK);
    test_write_ir("click.wav", (const double[]){0.5}, 1, 1);
    wfx_player_options wiring = {.sides = card->sides,
                                 .inputs = {1, NULL},
                                 .outputs = {1, NULL},
                                 .callback_frames = CALLBACK,
                                 .duration_frames = WFX_ENDLESS,
                                 .fade_frames = 1,
                                 .sync = true};
    wfx_player *player;
    wfx_error err;
    expect_ok(wfx_playback_open("click.wav", TEST_RATE_HZ, &wiring.playback, &err), &err);
    expect_ok(wfx_player_create(&wiring, &player, &err), &err);
    while (!wfx_player_poll(player).ended)
        wfx_player_process(player, NULL, &card->out.f32, CALLBACK, false);
    assert_in_range(wfx_player_poll(player).frames, ECHO + GAP, ECHO + GAP + CALLBACK);
    wfx_player_destroy(player);
    wfx_playback_close(wiring.playback);
    test_card_close(card);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_control_changes_with_no_restart_and_nan_is_named_once),
        cmocka_unit_test(a_plugin_whose_state_overflows_is_replaced),
        cmocka_unit_test(a_latency_that_has_no_room_to_grow_is_warned_of_once),
        cmocka_unit_test(a_plugin_that_stays_silent_is_named_after_a_gap),
        cmocka_unit_test(an_old_chain_ends_by_silence_or_at_its_cap),
        cmocka_unit_test(a_played_file_ends_once_an_unknown_tail_is_silent),
    };
    return cmocka_run_group_tests(tests, test_enter_scratch_folder, test_leave_scratch_folder);
}
