/* What MIDI does to a live chain, frame by frame. */
#include "tests/realtime/controller.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "effects/builtin.h"
#include "host/control/tap_tempo.h"
#include "host/graph/value_text.h"
#include "tests/realtime/onepole.h"

enum { CALLBACK = 256, FADE = 10 * TEST_MS, GLIDE = 20 * TEST_MS, WHILE = 4 * GLIDE };
enum { NOTE_OFF = 0x80, NOTE_ON = 0x90, CONTROLLER = 0xb0, PROGRAM = 0xc0, BEND = 0xe0 };

#define LIST(...) ((const char *[]){__VA_ARGS__, NULL})
#define NO_MAP ((const char *[]){NULL})

/* The effect `listener` is a onepole that writes down its MIDI. */
static struct {
    uint8_t messages[16][3];
    size_t count;
} heard;

static void listen_to_midi(void *state, const uint8_t message[3])
{
    (void)state;
    memcpy(heard.messages[heard.count++ % 16], message, 3);
}

static const wfx_descriptor *const *effects_with_listener(void)
{
    static wfx_path path;
    static wfx_descriptor listener;
    static const wfx_descriptor *effects[64] = {&listener};
    listener = **test_effects_with_onepole();
    path = *listener.cpu;
    path.midi = listen_to_midi;
    listener.name = "listener";
    listener.reference = listener.cpu = listener.gpu = &path;
    for (size_t i = 0; wfx_builtin_effects[i]; i++)
        effects[i + 1] = wfx_builtin_effects[i];
    return effects;
}

static test_card *open_card(const char *const *lines, const char *const *maps)
{
    test_card_options options = test_options(WFX_BACKEND_CPU, CALLBACK);
    options.fade_frames = FADE;
    options.steady = false;
    options.effects = effects_with_listener();
    test_card *card = test_controller_open(lines, maps, options, 2 * (size_t)TEST_RATE_HZ);
    test_card_feed_constant(card, 1);
    test_controller_play(card, CALLBACK);
    return card;
}

static void send_and_play(test_card *card, uint8_t status, uint8_t first, uint8_t second)
{
    test_controller_send(card->position + 7, status, first, second);
    test_controller_play(card, WHILE);
}

static void expect_level_db(const test_card *card, double want_db)
{
    const double got_db = 20 * log10((double)card->out.f32[card->position - 1]);
    if (!(fabs(got_db - want_db) < 0.001))
        fail_msg("the level is %.4f dB, not %.4f dB", got_db, want_db);
}

static const wfx_graph_spec *present_spec(void)
{
    return wfx_processor_spec(wfx_editor_state_of(test_editor).processor);
}

static void expect_key(const char *id, const char *name, const char *want)
{
    const wfx_entry *entry = wfx_entries_find(present_spec()->first, id);
    size_t key;
    wfx_error err;
    expect_ok(wfx_key_resolve(entry, name, &key, &err), &err);
    assert_string_equal(wfx_value_text(wfx_key_param(entry, key), wfx_key_value(entry, key)).text,
                        want);
}

static void a_controller_is_an_event_at_its_own_frame(void **state)
{
    (void)state;
    test_card *card = open_card(LIST("gain"), LIST("cc11=gain.level:-127dB:0dB"));
    const size_t frames[] = {1001, 1003, 1500, 4000};
    const uint8_t positions[] = {121, 100, 115, 107};
    for (size_t i = 0; i < 4; i++)
        test_controller_send(frames[i], CONTROLLER | 5, 11, positions[i]);
    test_controller_play(card, 6000);

    double *want = calloc(card->position, sizeof *want), level = 1, step = 0;
    for (size_t i = 0, next = 0, left = 0; i < card->position; i++) {
        if (next < 4 && i == frames[next]) {
            step = (pow(10, (positions[next++] - 127) / 20.0) - level) / GLIDE;
            left = GLIDE;
        }
        want[i] = level += left ? step : 0;
        left -= left > 0;
    }
    test_expect_output(card, 0, want, 0);
    free(want);
    expect_key("gain", "level", "-20dB");
    assert_true(wfx_editor_state_of(test_editor).edited);
    assert_string_equal(wfx_editor_state_of(test_editor).last_change, "set gain.level=-20dB");
    test_controller_close(card);
}

static void each_kind_of_key_has_its_curve_and_a_safe_range(void **state)
{
    (void)state;
    const struct {
        const char *id, *key, *range, *want[3]; /* at 0, 64 and 127 */
    } cases[] = {
        {"gain", "level", "", {"-60dB", "-29.764dB", "0dB"}},
        {"delay", "wet", "", {"off", "-29.764dB", "0dB"}},
        {"eq", "gain", "", {"-12dB", "0.094488dB", "12dB"}},
        {"eq", "freq", "", {"20Hz", "649.89Hz", "20000Hz"}}, /* 20 * 1000^(64/127) */
        {"eq", "freq", ":4kHz:250Hz", {"4000Hz", "989.14Hz", "250Hz"}},
        {"eq", "type", ":lowpass:bandpass", {"lowpass", "highpass", "bandpass"}},
        {"delay", "time", ":1/4:1/6", {"1/4", "3/16", "1/6"}},
        {"delay", "bypass", ":on:off", {"on", "off", "off"}},
        {"reverb", "seed", ":0:10", {"0", "5", "10"}},
        {"reverb", "predelay", ":0ms:127ms", {"0ms", "64ms", "127ms"}},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        wfx_phrase map = {0};
        wfx_phrase_add(&map, "cc1=%s.%s%s", cases[i].id, cases[i].key, cases[i].range);
        test_card *card = open_card(LIST(cases[i].id), LIST(map.text));
        for (size_t at = 0; at < 3; at++) {
            send_and_play(card, CONTROLLER, 1, (uint8_t[]){0, 64, 127}[at]);
            expect_key(cases[i].id, cases[i].key, cases[i].want[at]);
        }
        assert_int_equal(card->warnings, 0);
        test_controller_close(card);
    }
}

static void switches_bypass_one_effect_or_all(void **state)
{
    (void)state;
    test_card *card = open_card(LIST("gain level=-6dB gain level=-20dB"),
                                LIST("ch2.cc80=gain2.bypass", "cc81=gain.bypass:toggle",
                                     "note36=bypass", "cc11=gain2.level:-127dB:0dB"));
    const struct {
        uint8_t message[3];
        double level_db;
    } steps[] = {
        {{CONTROLLER, 80, 127}, -26},  {{CONTROLLER | 1, 80, 127}, -6},
        {{CONTROLLER, 11, 117}, -6},   {{CONTROLLER | 1, 80, 0}, -16},
        {{CONTROLLER, 81, 127}, -10},  {{CONTROLLER, 81, 0}, -10},
        {{CONTROLLER, 81, 127}, -16},  {{NOTE_ON, 36, 1}, 0},
        {{NOTE_OFF, 36, 64}, 0},       {{NOTE_ON, 36, 0}, 0},
        {{NOTE_ON | 9, 36, 100}, -16},
    };
    for (size_t i = 0; i < sizeof steps / sizeof *steps; i++) {
        send_and_play(card, steps[i].message[0], steps[i].message[1], steps[i].message[2]);
        expect_level_db(card, steps[i].level_db);
    }
    test_controller_close(card);
}

static void a_pedal_holds_across_a_setlist(void **state)
{
    (void)state;
    test_card *card = open_card(LIST("gain", "gain gain level=-6dB", "gain id=other level=-1dB"),
                                LIST("cc7=gain.level:-127dB:0dB"));
    send_and_play(card, CONTROLLER, 7, 87);
    const size_t start = card->position;
    send_and_play(card, PROGRAM, 1, 0);
    expect_level_db(card, -46);
    for (size_t i = start; i < card->position; i++)
        assert_true(card->out.f32[i] < 0.010001);
    send_and_play(card, PROGRAM, 2, 0);
    send_and_play(card, CONTROLLER, 7, 107);
    expect_level_db(card, -1);

    wfx_error err;
    expect_ok(wfx_editor_select(test_editor, 0, &err), &err);
    test_controller_play(card, WHILE);
    expect_level_db(card, -20);
    send_and_play(card, PROGRAM, 3, 0);
    expect_level_db(card, -20);
    assert_non_null(strstr(card->last_warning.message, "program change 3"));
    test_controller_close(card);
}

static void select_within_the_callback(test_card *card, wfx_bus in, wfx_bus out, uint32_t frames)
{
    test_controller_deliver(card, frames);
    wfx_setlist_select(wfx_sides_setlist(card->sides), 1);
    test_card_process(card, in, out, frames);
}

static void an_entry_that_is_selected_during_a_callback_takes_the_pedal_first(void **state)
{
    (void)state;
    test_card *card = open_card(LIST("gain", "gain"), LIST("cc7=gain.level:-127dB:0dB"));
    send_and_play(card, CONTROLLER, 7, 87);
    const size_t start = card->position;
    card->callback = select_within_the_callback;
    test_controller_play(card, WHILE);
    assert_int_equal(wfx_editor_state_of(test_editor).entry, 1);
    for (size_t i = start; i < card->position; i++)
        assert_true(card->out.f32[i] < 0.010001);
    test_controller_close(card);
}

static void a_program_change_during_an_edit_leaves_the_new_entry_alone(void **state)
{
    (void)state;
    test_card *card = open_card(LIST("gain level=-3dB", "gain level=-40dB"), NO_MAP);
    wfx_graph_spec *edited;
    wfx_error err;
    expect_ok(wfx_spec_copy(present_spec(), &edited, &err), &err);
    test_controller_send(card->position, PROGRAM, 1, 0);
    test_card_play(card, 1);
    expect_ok(wfx_editor_edit(test_editor, WFX_EDITED_CHAIN, edited, "edited", &err), &err);
    wfx_spec_destroy(edited);
    test_controller_play(card, WHILE);
    expect_level_db(card, -40);
    test_controller_close(card);
}

static void taps_set_the_tempo_of_every_entry(void **state)
{
    (void)state;
    enum { BEAT = TEST_RATE_HZ * 60 / 150 };
    test_card *card =
        open_card(LIST("gain", "delay time=1/8 feedback=0 wet=0dB dry=off"), LIST("cc64=tap"));
    test_card_feed_constant(card, 0);
    for (size_t beat = 0; beat < 3; beat++) {
        test_controller_send(1000 + beat * BEAT, CONTROLLER, 64, 127);
        test_controller_send(9000 + beat * BEAT, CONTROLLER, 64, 0);
    }
    test_controller_play(card, 3 * (size_t)BEAT);
    assert_true(wfx_editor_state_of(test_editor).tempo_bpm == 150);
    send_and_play(card, PROGRAM, 1, 0);
    const size_t start = card->position;
    card->in.f32[start] = 1;
    test_controller_play(card, BEAT);
    assert_true(fabsf(card->out.f32[start + BEAT / 2] - 1) < 1e-6);
    test_controller_close(card);
}

static void taps_are_averaged_until_a_pause_or_a_new_tempo(void **state)
{
    (void)state;
    const double taps[][2] = {{1, 0},       {1.48, 125}, {1.49, 0},   {2, 120},
                              {2.5, 120},   {3, 120},    {3.48, 120}, {4.48, 60},
                              {5.68, 54.5}, {9, 0},      {9.25, 240}};
    wfx_tap_tempo tempo = {0};
    for (size_t i = 0; i < sizeof taps / sizeof *taps; i++)
        assert_true(wfx_tap_tempo_tap(&tempo, taps[i][0]) == taps[i][1]);
}

static void effects_hear_what_is_not_mapped_and_no_note_hangs(void **state)
{
    (void)state;
    test_card *card =
        open_card(LIST("listener gain", "gain"), LIST("cc7=gain.level", "note36=tap"));
    const uint8_t sent[][3] = {{NOTE_ON | 3, 60, 100}, {CONTROLLER, 7, 1},    {NOTE_ON, 36, 1},
                               {BEND, 5, 70},          {CONTROLLER, 64, 127}, {PROGRAM, 1},
                               {NOTE_ON, 62, 100}};
    const uint8_t want[][3] = {{NOTE_ON | 3, 60, 100},
                               {BEND, 5, 70},
                               {CONTROLLER, 64, 127},
                               {CONTROLLER, 64, 0},
                               {NOTE_OFF | 3, 60, 0}};
    heard.count = 0;
    for (size_t i = 0; i < sizeof sent / sizeof *sent; i++)
        send_and_play(card, sent[i][0], sent[i][1], sent[i][2]);
    assert_int_equal(heard.count, sizeof want / sizeof *want);
    assert_memory_equal(heard.messages, want, sizeof want);
    test_controller_close(card);
}

static void save(const char *path)
{
    char *text;
    assert_int_equal(wfx_processor_save(wfx_editor_state_of(test_editor).processor, &text), WFX_OK);
    FILE *file = fopen(path, "w");
    assert_true(file && fputs(text, file) >= 0 && fclose(file) == 0);
    free(text);
}

static void what_is_learnt_is_saved_with_its_value_and_can_be_forgotten(void **state)
{
    (void)state;
    wfx_error err;
    test_card *card = open_card(LIST("gain"), LIST("cc7=gain.level"));
    assert_int_equal(wfx_editor_learn(test_editor, "gain.id", &err), WFX_ERR_ARGUMENT);
    expect_ok(wfx_editor_learn(test_editor, "gain.level", &err), &err);
    send_and_play(card, CONTROLLER, 0, 1); /* a bank */
    send_and_play(card, CONTROLLER | 2, 20, 5);
    assert_null(wfx_editor_state_of(test_editor).learning);
    send_and_play(card, CONTROLLER, 20, 0);
    send_and_play(card, CONTROLLER, 7, 127);
    expect_level_db(card, -60);
    save("learnt.yaml");
    test_controller_close(card);

    card = open_card(LIST("delay"), NO_MAP);
    expect_ok(wfx_editor_load(test_editor, WFX_EDITED_CHAIN, "learnt.yaml", &err), &err);
    expect_key("gain", "level", "-60dB");
    assert_string_equal(wfx_editor_state_of(test_editor).preset, "learnt");
    send_and_play(card, CONTROLLER, 20, 127);
    expect_key("gain", "level", "0dB");
    expect_ok(wfx_editor_forget(test_editor, "GAIN.level", &err), &err);
    send_and_play(card, CONTROLLER, 20, 0);
    expect_key("gain", "level", "0dB");
    test_controller_close(card);
}

static void a_presets_map_is_saved_less_the_effects_that_are_gone(void **state)
{
    (void)state;
    FILE *file = fopen("mapped.yaml", "w");
    fputs("chain: [{effect: gain}, {effect: eq}]\n"
          "midi: {CC1: gain.level, note2: tap, cc01: [eq.q:1:2, bypass], ch3.cc4: eq.gain}\n",
          file);
    fclose(file);
    wfx_graph_spec *spec, *shorter = test_spec(wfx_builtin_effects, "gain");
    wfx_error err;
    expect_ok(wfx_spec_create(&(wfx_spec_source){wfx_builtin_effects, .preset = "mapped.yaml"},
                              &spec, &err),
              &err);
    const wfx_graph_spec edited = {.first = shorter->first, .midi = spec->midi};
    const char *const want[] = {"midi:\n  cc1:\n  - gain.level\n  - eq.q:1:2\n  - bypass\n"
                                "  note2: tap\n  ch3.cc4: eq.gain\n",
                                "midi:\n  cc1:\n  - gain.level\n  - bypass\n  note2: tap\n"};
    for (size_t i = 0; i < 2; i++) {
        char *text;
        expect_ok(wfx_spec_write_yaml(i ? &edited : spec, &text, &err), &err);
        assert_non_null(strstr(text, "version: 1\n"));
        assert_string_equal(strstr(text, "midi:"), want[i]);
        free(text);
    }
    wfx_spec_destroy(spec);
    wfx_spec_destroy(shorter);
}

static void a_pedal_cannot_open_the_dry_path_of_a_crossover(void **state)
{
    (void)state;
    test_card *card = open_card(LIST("crossover at=2kHz eq on=2 type=highpass"),
                                LIST("cc1=eq.dry", "cc2=eq.bypass"));
    for (uint8_t number = 1; number <= 2; number++) {
        send_and_play(card, CONTROLLER, number, 127);
        assert_int_equal(card->warnings, number);
        assert_non_null(strstr(card->last_warning.message, "tweeters"));
    }
    expect_key("eq", "dry", "off");
    test_controller_close(card);
}

static void a_copy_on_another_back_end_follows_until_the_preset_changes(void **state)
{
    (void)state;
    wfx_error err;
    test_card *card =
        open_card(LIST("gain gain", "gain level=-3dB"), LIST("cc7=gain.level:-127dB:0dB"));
    expect_ok(wfx_editor_compare(test_editor, NULL, WFX_BACKEND_CPU, &err), &err);
    expect_ok(wfx_editor_hear(test_editor, 1, &err), &err);
    expect_ok(wfx_editor_set(test_editor, WFX_EDITED_CHAIN, "gain2.level", "-6dB", &err), &err);
    send_and_play(card, CONTROLLER, 7, 117);
    expect_level_db(card, -16);
    send_and_play(card, PROGRAM, 1, 0);
    expect_level_db(card, -10);
    assert_int_equal(wfx_editor_state_of(test_editor).comparison, WFX_COMPARES_NOTHING);
    test_controller_close(card);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_controller_is_an_event_at_its_own_frame),
        cmocka_unit_test(each_kind_of_key_has_its_curve_and_a_safe_range),
        cmocka_unit_test(switches_bypass_one_effect_or_all),
        cmocka_unit_test(a_pedal_holds_across_a_setlist),
        cmocka_unit_test(an_entry_that_is_selected_during_a_callback_takes_the_pedal_first),
        cmocka_unit_test(a_program_change_during_an_edit_leaves_the_new_entry_alone),
        cmocka_unit_test(taps_set_the_tempo_of_every_entry),
        cmocka_unit_test(taps_are_averaged_until_a_pause_or_a_new_tempo),
        cmocka_unit_test(effects_hear_what_is_not_mapped_and_no_note_hangs),
        cmocka_unit_test(what_is_learnt_is_saved_with_its_value_and_can_be_forgotten),
        cmocka_unit_test(a_presets_map_is_saved_less_the_effects_that_are_gone),
        cmocka_unit_test(a_pedal_cannot_open_the_dry_path_of_a_crossover),
        cmocka_unit_test(a_copy_on_another_back_end_follows_until_the_preset_changes),
    };
    return cmocka_run_group_tests(tests, test_enter_scratch_folder, test_leave_scratch_folder);
}
