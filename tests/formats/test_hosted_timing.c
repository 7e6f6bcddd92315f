/* The transport, MIDI and changes of latency, through the public API. DPF, an independent
 * framework, reads them in each format for dpf/echo.cpp. */
#include "tests/unit/processors.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { BLOCK = 512, FRAMES = 48 * BLOCK, CHANGE_FRAME = 16 * BLOCK, SETTLED_FRAME = 24 * BLOCK };

#define ECHO " id=echo"
static const char *const echoes[] = {"lv2 uri=urn:warpfx:test:echo" ECHO,
                                     "clap file=" FIXTURES "/clap/nested/echo.clap" ECHO,
                                     "vst3 file=" FIXTURES "/vst3/nested/echo.vst3" ECHO};

static float in[2][FRAMES], out[2][FRAMES];

static wfx_processor *open_chain(const char *plugin, const char *keys, bool live,
                                 const char *options)
{
    char words[1024];
    snprintf(words, sizeof words, "%s %s", plugin, keys);
    const test_processor_request request = {
        .words = words, .input = {TEST_RATE_HZ, 2}, .callback_frames = live ? BLOCK : 0};
    wfx_processor *processor;
    expect_success(test_processor_create(&processor, request, "steady=on block=512 %s", options));
    return processor;
}

static void play(wfx_processor *processor, size_t first, size_t end)
{
    for (size_t i = first; i < end; i += BLOCK) {
        expect_success(wfx_processor_process(processor, (const float *[]){in[0] + i, in[1] + i},
                                             (float *[]){out[0] + i, out[1] + i}, BLOCK));
        expect_success(wfx_processor_poll(processor));
    }
}

static void expect_sample(const char *plugin, size_t channel, size_t frame, double want,
                          double tolerance)
{
    if (!(fabs(out[channel][frame] - want) <= tolerance))
        fail_msg("%s: %g at frame %zu of channel %zu, and not %g", plugin, out[channel][frame],
                 frame, channel, want);
}

/* DPF counts a beat in 1,920 ticks. */
static void expect_transport(const char *plugin, size_t first, size_t end, double bpm,
                             double beats_at_change)
{
    for (size_t frame = first; frame < end; frame++) {
        const double seconds = ((double)frame - CHANGE_FRAME) / TEST_RATE_HZ;
        expect_sample(plugin, 0, frame, bpm, 1e-3);
        expect_sample(plugin, 1, frame, beats_at_change + seconds * bpm / 60, 1e-3);
    }
}

/* The tempo is high, so that the first bar ends. */
static void the_transport_rolls_through_a_new_tempo_and_a_new_instance(void **state)
{
    (void)state;
    const double beats = 900.0 / 60 * CHANGE_FRAME / TEST_RATE_HZ;
    for (size_t i = 0; i < 2 * COUNT_OF(echoes); i++) {
        const char *plugin = echoes[i / 2];
        wfx_processor *processor =
            open_chain(plugin, "lag=0 report=1 host.tail=0s", i % 2, "tempo=900");
        play(processor, 0, CHANGE_FRAME);
        expect_success(wfx_processor_set_option(processor, "tempo", "600"));
        play(processor, CHANGE_FRAME, SETTLED_FRAME);
        expect_success(wfx_processor_set(processor, "echo.host.latency", "0"));
        play(processor, SETTLED_FRAME, FRAMES);
        wfx_processor_destroy(processor);
        expect_transport(plugin, 0, CHANGE_FRAME, 900, beats);
        expect_transport(plugin, CHANGE_FRAME, SETTLED_FRAME, 600, beats);
        expect_transport(plugin, SETTLED_FRAME + 8 * BLOCK, FRAMES, 600, beats);
    }
}

static void midi_falls_on_its_frame(void **state)
{
    (void)state;
    static const struct {
        size_t frame;
        uint8_t message[3];
    } sent[] = {
        {0, {0x92, 60, 127}}, {77, {0xb3, 11, 127}}, {300, {0x82, 60, 0}}, {511, {0x90, 1, 127}}};
    for (size_t i = 0; i < 2 * COUNT_OF(echoes); i++) {
        const char *plugin = echoes[i / 2];
        /* A change of a key cuts the block among the messages. */
        wfx_processor *processor = open_chain(plugin, "lag=0 report=2", i % 2, "");
        play(processor, 0, BLOCK);
        wfx_parameter_info gain = {0};
        for (size_t key = 0; !gain.param || strcmp(gain.param->name, "gain") != 0; key++)
            expect_success(wfx_processor_parameter(processor, key, &gain));
        for (size_t k = 0; k < COUNT_OF(sent); k++) {
            expect_success(wfx_processor_send_midi(processor, sent[k].message, sent[k].frame));
            if (sent[k].frame == 300)
                expect_success(wfx_processor_send(processor, gain.handle, 2, 300, 0));
        }
        play(processor, BLOCK, 2 * (size_t)BLOCK);
        wfx_processor_destroy(processor);
        for (size_t frame = 0, k = 0; frame < BLOCK; frame++) {
            const bool is_due = frame == sent[k].frame;
            expect_sample(plugin, 0, BLOCK + frame, is_due ? sent[k].message[0] : 0, 0);
            expect_sample(plugin, 1, BLOCK + frame, is_due ? sent[k].message[2] : 0, 0);
            k += is_due;
        }
    }
}

/* The dry sound less half of itself is left only if the two paths are aligned. */
static void a_new_latency_is_compensated_while_playing(void **state)
{
    (void)state;
    enum { FALLS, GROWS, AUTOMATED, WAYS };
    for (size_t i = 0; i < WAYS * COUNT_OF(echoes); i++) {
        const char *plugin = echoes[i / WAYS];
        const bool grows = i % WAYS != FALLS, is_automated = i % WAYS == AUTOMATED;
        wfx_processor *processor = open_chain(
            plugin, "lag=64 polarity=1 gain=0.5 dry=0dB", true,
            is_automated ? "latency=grow automate=echo.lag=175ms:64,175ms:200" : "latency=grow");
        play(processor, 0, CHANGE_FRAME);
        if (!is_automated)
            expect_success(wfx_processor_set(processor, "echo.lag", grows ? "200" : "10"));
        play(processor, CHANGE_FRAME, FRAMES);
        const size_t latency = wfx_processor_plan(processor)->latency_frames;
        wfx_processor_destroy(processor);
        assert_int_equal(latency, grows ? 200 : 64);
        for (size_t frame = 64; frame < CHANGE_FRAME; frame++)
            expect_sample(plugin, 0, frame, 0.5 * in[0][frame - 64], 1e-6);
        for (size_t frame = SETTLED_FRAME; frame < FRAMES; frame++)
            expect_sample(plugin, 0, frame, 0.5 * in[0][frame - latency], 1e-6);
    }
}

static void a_clap_plugin_gets_callbacks_and_notes_while_playing(void **state)
{
    (void)state;
    const char *plugin = "clap file=" FIXTURES "/clap/strict.clap plugin=caller";
    for (int live = 0; live < 2; live++) {
        wfx_processor *processor = open_chain(plugin, "", live, "");
        play(processor, 0, CHANGE_FRAME);
        expect_success(wfx_processor_set(processor, "clap.gain", "3"));
        play(processor, CHANGE_FRAME, SETTLED_FRAME);
        expect_success(wfx_processor_send_midi(processor, (uint8_t[]){0x90, 60, 127}, 5));
        expect_success(wfx_processor_send_midi(processor, (uint8_t[]){0xb0, 1, 127}, 6));
        play(processor, SETTLED_FRAME, FRAMES);
        wfx_processor_destroy(processor);
        for (size_t frame = 0; frame < FRAMES; frame++) {
            const double sound = in[1][frame] + (frame == SETTLED_FRAME + 5 ? 1.0 : 0.0);
            expect_sample(plugin, 1, frame, (frame < CHANGE_FRAME + BLOCK ? 1 : 3) * sound, 1e-6);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_transport_rolls_through_a_new_tempo_and_a_new_instance),
        cmocka_unit_test(midi_falls_on_its_frame),
        cmocka_unit_test(a_new_latency_is_compensated_while_playing),
        cmocka_unit_test(a_clap_plugin_gets_callbacks_and_notes_while_playing),
    };
    setenv("LV2_PATH", FIXTURES "/lv2", 1);
    test_random random = {1};
    for (size_t i = 0; i < FRAMES; i++)
        for (size_t channel = 0; channel < 2; channel++)
            in[channel][i] = (float)test_random_sample(&random);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
