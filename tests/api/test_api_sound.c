/* What comes out of the shared library, against mathematics. */
#include <math.h>
#include <stdlib.h>

#include <warpfx/counts.h>

#include "tests/api/rig.h"

enum { TAPS = 3000, FRAMES = 4000, OUTPUTS = 2, LENGTH = FRAMES + TAPS - 1 };

/* Mono in and stereo out, with the left output on top of the input, in calls of random length. */
static void expect_convolution(const char *options, uint32_t block_frames, uint32_t longest_call)
{
    test_random random = {longest_call};
    double *taps = test_noise(&random, OUTPUTS * TAPS);
    double *signal = test_noise(&random, FRAMES);
    test_write_ir("ir.wav", taps, OUTPUTS, TAPS);
    char line[TEST_LINE_BYTES];
    snprintf(line, sizeof line, "%s convolve ir=ir.wav", options);
    wfx_processor *processor = test_processor(line, block_frames);
    assert_int_equal(test_figure(processor, WFX_FIGURE_OUTPUTS), OUTPUTS);
    assert_int_equal(test_figure(processor, WFX_FIGURE_TAIL_FRAMES), TAPS - 1);

    const size_t latency = test_figure(processor, WFX_FIGURE_LATENCY_FRAMES);
    const size_t total = latency + LENGTH;
    float *samples = calloc(OUTPUTS * total, sizeof *samples);
    for (size_t i = 0; i < FRAMES; i++)
        samples[i] = (float)signal[i];
    for (size_t done = 0, count; done < total; done += count) {
        count = wfx_min(total - done, test_random_between(&random, 0, longest_call));
        float *out[] = {samples + done, samples + total + done};
        expect_done(wfx_processor_process(processor, (const float *[]){out[0]}, out, count));
    }

    for (size_t channel = 0; channel < OUTPUTS; channel++) {
        double got[LENGTH], want[LENGTH] = {0};
        for (size_t i = 0; i < LENGTH; i++)
            got[i] = samples[channel * total + latency + i];
        test_add_convolution(want, LENGTH, signal, FRAMES, taps + channel * TAPS, TAPS);
        assert_true(test_residual_db(got, want, LENGTH) < -120);
    }
    assert_int_equal(test_figure(processor, WFX_FIGURE_FRAMES), total);
    assert_int_equal(test_figure(processor, WFX_FIGURE_LATE_BLOCKS), 0);
    wfx_processor_destroy(processor);
    free(samples);
    free(signal);
    free(taps);
}

static void offline_calls_of_any_length_give_the_convolution(void **state)
{
    (void)state;
    expect_convolution("--backend=cpu", 0, 2);
    expect_convolution("--threads=1", 0, 5000);
    expect_convolution("--backend=reference", 0, 700);
}

static void real_time_calls_of_any_length_give_the_convolution(void **state)
{
    (void)state;
    expect_convolution("--sync=on", 64, 64);
    expect_convolution("--sync=on", 100, 1000);
}

static void a_call_may_be_longer_than_any_block(void **state)
{
    (void)state;
    enum { LONG_FRAMES = 300001 };
    const double tap[] = {0, 0.5};
    test_write_ir("ir.wav", tap, 1, COUNT_OF(tap));
    wfx_processor *processor = test_processor("convolve ir=ir.wav", 0);
    const size_t late = test_figure(processor, WFX_FIGURE_LATENCY_FRAMES) + 1;
    static float in[LONG_FRAMES], out[LONG_FRAMES];
    test_random random = {1};
    for (size_t i = 0; i < LONG_FRAMES; i++)
        in[i] = (float)test_random_sample(&random);
    expect_done(
        wfx_processor_process(processor, (const float *[]){in}, (float *[]){out}, LONG_FRAMES));
    for (size_t i = 0; i < LONG_FRAMES; i++)
        assert_true(fabsf(out[i] - (i < late ? 0 : in[i - late] / 2)) < 1e-6f);
    wfx_processor_destroy(processor);
}

static void samples_that_are_not_finite_are_replaced_and_counted(void **state)
{
    (void)state;
    const char *const lines[] = {"", "gain", "gain"};
    for (size_t i = 0; i < COUNT_OF(lines); i++) {
        wfx_processor *processor = test_processor(lines[i], i == 2 ? 64 : 0);
        assert_true(test_settle(processor, NAN, 600) == 0);
        assert_true(test_settle(processor, -INFINITY, 3) == 0);
        assert_true(test_settle(processor, 0.25f, 1) == 0.25f);
        assert_int_equal(test_figure(processor, WFX_FIGURE_NOT_FINITE), 603);
        wfx_processor_destroy(processor);
    }
}

static void keys_change_in_real_time(void **state)
{
    (void)state;
    wfx_processor *processor = test_processor("--set=gain.wet=-20dB gain", 64);
    assert_float_equal(test_settle(processor, 0.5f, 1000), 0.05f, 1e-7f);

    /* Half way through a glide of 20 ms, and then at its end. */
    expect_done(wfx_processor_set_number(processor, "gain.wet", 0, "dB"));
    assert_float_equal(test_settle(processor, 0.5f, 480), 0.275f, 1e-6f);
    assert_float_equal(test_settle(processor, 0.5f, 480), 0.5f, 1e-7f);

    test_expect_failure(wfx_processor_set(processor, "gain.wet", "loud"), WFX_ERR_ARGUMENT, "loud");
    expect_done(wfx_processor_set(processor, "gain.wet", "off"));
    assert_true(test_settle(processor, 0.5f, 1000) == 0);

    /* These take a new chain each, and more of them than there is room for at once. */
    for (int i = 1; i <= 21; i++) {
        expect_done(wfx_processor_set(processor, "gain.bypass", i % 2 ? "on" : "off"));
        assert_true(test_settle(processor, 0.5f, 1000) == (i % 2 ? 0.5f : 0));
        expect_done(wfx_processor_poll(processor));
    }
    wfx_processor_destroy(processor);
}

static void a_crossover_cannot_be_bypassed_in_real_time(void **state)
{
    (void)state;
    wfx_processor *processor =
        test_processor("gain channels pick=1,1,1 eq type=highpass freq=2kHz on=3", 64);
    test_expect_failure(wfx_processor_set(processor, "eq.bypass", "on"), WFX_ERR_CONTENT,
                        "tweeters");
    test_expect_failure(wfx_processor_set(processor, "eq.dry", "0dB"), WFX_ERR_CONTENT, "tweeters");
    expect_done(wfx_processor_set(processor, "gain.bypass", "on"));
    wfx_processor_destroy(processor);
}

static void keys_change_offline_at_once_and_then_by_gliding(void **state)
{
    (void)state;
    wfx_processor *processor = test_processor("gain", 0);
    expect_done(wfx_processor_set(processor, "gain.wet", "20dB"));
    test_expect_failure(wfx_processor_set(processor, "gain.on", "2"), WFX_ERR_CONTENT, "channel");
    assert_float_equal(test_settle(processor, 0.5f, 1), 5, 1e-6f);
    expect_done(wfx_processor_set(processor, "gain.wet", "0dB"));
    assert_float_equal(test_settle(processor, 0.5f, TEST_RATE_HZ / 100), 2.75, 1e-6f);
    assert_float_equal(test_settle(processor, 0.5f, TEST_RATE_HZ / 100), 0.5, 1e-6f);
    wfx_processor_destroy(processor);

    processor = test_processor("--edits=off gain", 0);
    expect_done(wfx_processor_set(processor, "gain.wet", "20dB"));
    assert_float_equal(test_settle(processor, 0.5f, 1), 5, 1e-6f);
    test_expect_failure(wfx_processor_set(processor, "gain.wet", "0dB"), WFX_ERR_ARGUMENT, "edits");
    wfx_processor_destroy(processor);
}

static void a_preset_plays_and_names_its_back_end(void **state)
{
    (void)state;
    /* Its one repeat comes 110 ms late, and not a frame sooner. */
    wfx_processor *processor = test_processor("--preset=slap-back --set=send.dry=off", 0);
    const char *backend;
    expect_done(wfx_processor_backend(processor, &backend));
    assert_string_equal(backend, "cpu");
    const size_t latency = test_figure(processor, WFX_FIGURE_LATENCY_FRAMES);
    assert_true(test_settle(processor, 1, latency + 110 * TEST_RATE_HZ / 1000) == 0);
    assert_true(test_settle(processor, 1, 1) > 0);
    wfx_processor_destroy(processor);
}

static void a_plugin_plays(void **state)
{
    (void)state;
    wfx_processor *processor = test_processor("ladspa file=amp.so label=amp_mono gain=0.25", 64);
    assert_true(test_settle(processor, 0.5f, 2000) == 0.125f);
    expect_done(wfx_processor_set_number(processor, "ladspa.gain", 1.5, ""));
    assert_float_equal(test_settle(processor, 0.5f, 2000), 0.75f, 1e-6f);
    wfx_processor_destroy(processor);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(offline_calls_of_any_length_give_the_convolution),
        cmocka_unit_test(real_time_calls_of_any_length_give_the_convolution),
        cmocka_unit_test(a_call_may_be_longer_than_any_block),
        cmocka_unit_test(samples_that_are_not_finite_are_replaced_and_counted),
        cmocka_unit_test(keys_change_in_real_time),
        cmocka_unit_test(a_crossover_cannot_be_bypassed_in_real_time),
        cmocka_unit_test(keys_change_offline_at_once_and_then_by_gliding),
        cmocka_unit_test(a_preset_plays_and_names_its_back_end),
        cmocka_unit_test(a_plugin_plays),
    };
    return cmocka_run_group_tests(tests, test_enter_scratch_folder, test_leave_scratch_folder);
}
