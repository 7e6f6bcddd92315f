/* Hosted plugins through the public API: changes, automation and side chains. */
#include "tests/unit/processors.h"

#include <math.h>
#include <stdlib.h>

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

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_change_reaches_the_running_plugin_at_once),
        cmocka_unit_test(automation_reaches_it_within_a_step),
        cmocka_unit_test(a_change_falls_on_its_frame),
    };
    setenv("LV2_PATH", FIXTURES "/lv2", 1);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
