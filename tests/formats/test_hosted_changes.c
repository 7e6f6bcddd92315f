/* Hosted plugins through the public API: changes, automation and side chains. */
#include "tests/unit/processors.h"

#include <math.h>
#include <stdlib.h>
#include <unistd.h>

enum { BLOCK = 512, FIXED_BLOCK = 256, FRAMES = 24 * BLOCK, STEP_FRAME = 5 * BLOCK };

/* Each gives scale * control * input + key_gain * side chain. */
static const struct hosted {
    const char *words, *control;
    double scale, key_gain;
    bool fixed_blocks; /* so that a change waits for the next */
} plugins[] = {
    {"ladspa file=" LADSPA " label=faulty", "ladspa.port.dry", 1, 0, false},
    {"clap file=" FIXTURES "/clap/strict.clap plugin=strict host.sidechain=key", "clap.gain", 1, -1,
     false},
    {"vst3 file=" FIXTURES "/vst3/strict.vst3 host.latency=0 host.sidechain=key", "vst3.gain", 1, 1,
     false},
    {"lv2 uri=urn:warpfx:test:strict host.sidechain=key", "lv2.voltage", 0.5, 1, true},
};

static float in[2][FRAMES], out[FRAMES];

/* The input is a constant, so that the output tells the control's value. */
static void play(wfx_processor *processor, size_t first, size_t end)
{
    test_random random = {first};
    for (size_t i = first; i < end; i++) {
        in[0][i] = 0.25f;
        in[1][i] = (float)test_random_sample(&random);
    }
    for (size_t i = first; i < end; i += BLOCK)
        expect_success(wfx_processor_process(processor, (const float *[]){in[0] + i, in[1] + i},
                                             (float *[]){out + i}, BLOCK));
}

static void expect_control(const struct hosted *plugin, size_t frame, double low, double high)
{
    const double value =
        (out[frame] - plugin->key_gain * in[1][frame]) / (plugin->scale * in[0][frame]);
    if (!(value > low - 1e-5 && value < high + 1e-5))
        fail_msg("%s is %g at frame %zu, and not from %g to %g", plugin->control, value, frame, low,
                 high);
}

static test_processor_request request_for(const struct hosted *plugin, bool live)
{
    return (test_processor_request){.words = plugin->words,
                                    .input = {TEST_RATE_HZ, 1},
                                    .key_channels = 1,
                                    .callback_frames = live ? BLOCK : 0};
}

static void a_change_reaches_the_running_plugin_at_once(void **state)
{
    (void)state;
    for (size_t i = 0; i < 2 * COUNT_OF(plugins); i++) {
        const struct hosted *plugin = &plugins[i / 2];
        wfx_processor *processor;
        expect_success(
            test_processor_create(&processor, request_for(plugin, i % 2), "steady=on block=512"));
        const size_t latency = wfx_processor_plan(processor)->latency_frames;
        play(processor, 0, STEP_FRAME);
        expect_success(wfx_processor_set(processor, plugin->control, "3"));
        play(processor, STEP_FRAME, FRAMES);
        wfx_processor_destroy(processor);
        assert_int_equal(latency, 0);
        for (size_t frame = 0; frame < FRAMES; frame++)
            expect_control(plugin, frame, frame < STEP_FRAME ? 1 : 3, frame < STEP_FRAME ? 1 : 3);
    }
}

/* The frame whose value the plugin has. */
static size_t heard_at(const struct hosted *plugin, size_t frame)
{
    return plugin->fixed_blocks ? frame / FIXED_BLOCK * FIXED_BLOCK : frame;
}

static double line_at(double frame)
{
    return 1 + 2 * fmin(fmax((frame - 2400) / 7200, 0), 1);
}

/* The line is made of steps of 7 or 8 frames, and a plugin takes each at once. */
static void automation_reaches_it_within_a_step(void **state)
{
    (void)state;
    for (size_t i = 0; i < 2 * COUNT_OF(plugins); i++) {
        const struct hosted *plugin = &plugins[i / 2];
        wfx_processor *processor;
        expect_success(test_processor_create(
            &processor, request_for(plugin, i % 2),
            "steady=on block=512 edits=off automate=%s=50ms:1,200ms:3", plugin->control));
        play(processor, 0, FRAMES);
        wfx_processor_destroy(processor);
        for (size_t frame = 0; frame < FRAMES; frame++)
            expect_control(plugin, frame, line_at((double)heard_at(plugin, frame)),
                           line_at((double)frame + 8));
    }
}

static void a_change_falls_on_its_frame(void **state)
{
    (void)state;
    enum { UP_FRAME = 1200, DOWN_FRAME = UP_FRAME + 3 };
    for (size_t i = 0; i < 2 * COUNT_OF(plugins); i++) {
        const struct hosted *plugin = &plugins[i / 2];
        wfx_processor *processor;
        expect_success(test_processor_create(
            &processor, request_for(plugin, i % 2),
            "steady=on block=512 automate=%s=25ms:1,25ms:3,25.0625ms:3,25.0625ms:2",
            plugin->control));
        play(processor, 0, FRAMES);
        wfx_processor_destroy(processor);
        for (size_t frame = 0; frame < FRAMES; frame++) {
            const size_t heard = heard_at(plugin, frame);
            const double value = heard < UP_FRAME ? 1 : heard < DOWN_FRAME ? 3 : 2;
            expect_control(plugin, frame, value, value);
        }
    }
}

/* Sends a message, and expects the last frame of the next two blocks. */
static void expect_after_midi(wfx_processor *processor, const uint8_t message[3], double want)
{
    expect_success(wfx_processor_send_midi(processor, message, 0));
    for (int block = 0; block < 2; block++) {
        play(processor, 0, BLOCK);
        expect_success(wfx_processor_poll(processor));
    }
    if (!(fabs(out[BLOCK - 1] - want) < 1e-6))
        fail_msg("%g after status %x, and not %g", out[BLOCK - 1], message[0], want);
}

static void vst3_takes_programs_bend_and_pressure(void **state)
{
    (void)state;
    const struct hosted plugin = {.words = "vst3 file=" FIXTURES "/vst3/strict.vst3"};
    const double bend = (5 + 128 * 96) / 16383.0, pressure = 100 / 127.0;
    for (int live = 0; live < 2; live++) {
        test_processor_request request = request_for(&plugin, live);
        request.key_channels = 0;
        wfx_processor *processor;
        expect_success(test_processor_create(&processor, request, "steady=on block=512"));
        expect_after_midi(processor, (uint8_t[]){0xc2, 3, 0}, 4 * 0.25);
        expect_after_midi(processor, (uint8_t[]){0xc2, 5, 0}, 1);  /* it has no such program */
        expect_after_midi(processor, (uint8_t[]){0xe0, 5, 96}, 1); /* nor that channel */
        expect_after_midi(processor, (uint8_t[]){0xe2, 5, 96}, 1 + bend);
        expect_after_midi(processor, (uint8_t[]){0xd2, 100, 0}, 1 + bend + 2 * pressure);
        expect_success(wfx_processor_send_midi(processor, (uint8_t[]){0xa2, 60, 100}, 7));
        play(processor, 0, BLOCK);
        wfx_processor_destroy(processor);
        assert_true(fabs(out[7] - out[6] - pressure) < 1e-6 && out[8] == out[6]);
    }
}

static void a_sandboxed_state_is_saved_in_the_present_folder(void **state)
{
    (void)state;
    const test_processor_request request = {.words = "vst3 host.sandbox=on file=" FIXTURES
                                                     "/vst3/strict.vst3",
                                            .input = {TEST_RATE_HZ, 1}};
    wfx_processor *processor;
    expect_success(test_processor_create(&processor, request, "steady=on block=512"));
    char folder[] = "state-XXXXXX";
    assert_true(mkdtemp(folder) && chdir(folder) == 0);
    expect_success(wfx_processor_save_state(processor, "vst3", "mine.vstpreset"));
    wfx_processor_destroy(processor);
    assert_true(unlink("mine.vstpreset") == 0 && chdir("..") == 0 && rmdir(folder) == 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_change_reaches_the_running_plugin_at_once),
        cmocka_unit_test(automation_reaches_it_within_a_step),
        cmocka_unit_test(a_change_falls_on_its_frame),
        cmocka_unit_test(vst3_takes_programs_bend_and_pressure),
        cmocka_unit_test(a_sandboxed_state_is_saved_in_the_present_folder),
    };
    setenv("WARPFX_PROGRAM", PROGRAM, 1);
    setenv("LV2_PATH", FIXTURES "/lv2", 1);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
