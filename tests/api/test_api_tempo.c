/* Note values, and a tempo that changes. */
#include "tests/api/rig.h"

enum { BLOCK = 64, SECOND = TEST_RATE_HZ };

#define ONE_ECHO "delay feedback=0 wet=0dB dry=off time="

/* Plays an impulse after a pause, and returns how much later it comes out. */
static size_t echo_frames(test_take *take)
{
    const size_t first = take->position + SECOND / 10, end = first + SECOND;
    take->in[0][first] = 1;
    test_take_play_to(take, end);
    for (size_t i = first; i < end; i++)
        if (take->out[0][i] == 1)
            return i - first;
    return 0;
}

static void a_note_value_is_a_fraction_of_four_beats(void **state)
{
    (void)state;
    static const struct {
        const char *line;
        size_t frames;
    } cases[] = {{ONE_ECHO "1/4", SECOND / 2},
                 {"--tempo=100 " ONE_ECHO "3/16", SECOND * 45 / 100},
                 {"--tempo=80 --backend=reference " ONE_ECHO "1/12", SECOND / 4}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        test_take *take = test_take_open(cases[i].line, 0, 2 * (size_t)SECOND);
        assert_int_equal(echo_frames(take), cases[i].frames);
        test_take_close(take);
    }
}

static void only_a_note_value_follows_the_tempo(void **state)
{
    (void)state;
    test_take *take = test_take_open(ONE_ECHO "1/8", BLOCK, 6 * (size_t)SECOND);
    assert_int_equal(echo_frames(take), SECOND / 4);
    expect_done(wfx_processor_set_option(take->processor, "tempo", "150"));
    assert_int_equal(test_figure(take->processor, WFX_FIGURE_RINGING), 0);
    assert_int_equal(echo_frames(take), SECOND / 5);
    expect_done(wfx_processor_set(take->processor, "delay.time", "1/4"));
    assert_int_equal(echo_frames(take), SECOND * 2 / 5);
    expect_done(wfx_processor_set(take->processor, "delay.time", "100ms"));
    expect_done(wfx_processor_set_option(take->processor, "tempo", "60"));
    assert_int_equal(echo_frames(take), SECOND / 10);
    test_take_close(take);
}

static void a_tempo_that_is_too_slow_changes_nothing(void **state)
{
    (void)state;
    test_take *take = test_take_open("--tempo=300 " ONE_ECHO "1/1", BLOCK, 2 * (size_t)SECOND);
    test_take_play_to(take, BLOCK);
    test_expect_failure(wfx_processor_set_option(take->processor, "tempo", "40"), WFX_ERR_CONTENT,
                        "time=1/1 is 6 s at 40 BPM");
    expect_done(wfx_processor_set(take->processor, "delay.pingpong", "off"));
    assert_int_equal(echo_frames(take), SECOND * 4 / 5);
    test_take_close(take);
}

static void only_channel_messages_are_midi_for_effects(void **state)
{
    (void)state;
    wfx_processor *processor = test_processor("delay", BLOCK);
    expect_done(wfx_processor_send_midi(processor, (uint8_t[]){0x90, 60, 100}, 0));
    test_expect_failure(wfx_processor_send_midi(processor, (uint8_t[]){0xf0, 0, 0}, 0),
                        WFX_ERR_ARGUMENT, "channel message");
    wfx_processor_destroy(processor);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_note_value_is_a_fraction_of_four_beats),
        cmocka_unit_test(only_a_note_value_follows_the_tempo),
        cmocka_unit_test(a_tempo_that_is_too_slow_changes_nothing),
        cmocka_unit_test(only_channel_messages_are_midi_for_effects),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
