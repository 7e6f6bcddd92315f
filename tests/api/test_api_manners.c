/* The shared library as a guest in someone's program: wrong arguments, messages and the locale. */
#include <locale.h>
#include <math.h>
#include <pthread.h>
#include <string.h>

#include "tests/api/rig.h"

#define expect_refused(call, mention) test_expect_failure((call), WFX_ERR_ARGUMENT, (mention))

static void null_is_refused(void **state)
{
    (void)state;
    wfx_config *config = test_config("gain");
    wfx_processor *processor = test_processor("gain", 0), *made = processor;
    float sample = 0, *buffers[] = {&sample}, *missing[] = {NULL};
    const float *const *in = (const float *const *)buffers;
    uint64_t value = 1;
    const char *name = "";
    const wfx_status answers[] = {
        wfx_config_create(NULL),
        wfx_config_add_words(NULL, (const char *[]){NULL}),
        wfx_config_add_words(config, NULL),
        wfx_config_set(NULL, "gpu", "0"),
        wfx_config_set(config, NULL, "0"),
        wfx_config_set(config, "gpu", NULL),
        wfx_config_listen(NULL, NULL, NULL),
        wfx_processor_create_offline(NULL, 48000, 1, 0, &made),
        wfx_processor_create_realtime(config, 48000, 1, 64, NULL),
        wfx_processor_process(NULL, in, buffers, 1),
        wfx_processor_process(processor, NULL, buffers, 1),
        wfx_processor_process(processor, in, NULL, 1),
        wfx_processor_process(processor, in, missing, 1),
        wfx_processor_set(NULL, "gain.wet", "0dB"),
        wfx_processor_set(processor, NULL, "0dB"),
        wfx_processor_set(processor, "gain.wet", NULL),
        wfx_processor_set_number(processor, "gain.wet", 0, NULL),
        wfx_processor_poll(NULL),
        wfx_processor_get(NULL, WFX_FIGURE_FRAMES, &value),
        wfx_processor_get(processor, WFX_FIGURE_FRAMES, NULL),
        wfx_processor_backend(NULL, &name),
        wfx_processor_backend(processor, NULL),
    };
    for (size_t i = 0; i < COUNT_OF(answers); i++)
        expect_refused(answers[i], "was given NULL");
    assert_true(!made && !value && !name);
    wfx_processor_destroy(NULL);
    wfx_config_destroy(NULL);
    wfx_processor_destroy(processor);
    wfx_config_destroy(config);
}

static void values_out_of_range_are_refused(void **state)
{
    (void)state;
    wfx_config *config = test_config("gain");
    wfx_processor *made;
    expect_refused(wfx_config_set(config, "bakend", "cpu"), "did you mean 'backend'");
    expect_refused(wfx_config_set(config, "backend", "tape"), "opencl");
    expect_refused(wfx_config_set(config, "threads", "0"), "1 to 256");
    expect_refused(wfx_config_add_words(config, (const char *[]){"wet=-6dB", "", NULL}), "word");
    expect_refused(wfx_processor_create_offline(config, 999, 1, 0, &made), "rate_hz is 999");
    expect_refused(wfx_processor_create_offline(config, 48000, 0, 0, &made), "channels is 0");
    expect_refused(wfx_processor_create_offline(config, 48000, 16385, 0, &made), "1 to 16384");
    expect_refused(wfx_processor_create_offline(config, 48000, 1, UINT64_MAX, &made), "expected");
    expect_refused(wfx_processor_create_realtime(config, 48000, 1, 0, &made), "block_frames");

    /* None of that has changed the config. */
    expect_done(wfx_processor_create_offline(config, 48000, 1, INT64_MAX, &made));
    uint64_t value;
    expect_refused(wfx_processor_get(made, (wfx_figure)1000, &value), "figure is 1000");
    expect_refused(wfx_processor_set_number(made, "gain.wet", NAN, "dB"), "gain.wet=nan");
    expect_refused(wfx_processor_set(made, "eq.freq", "1kHz"), "eq");
    assert_true(test_settle(made, 0.5f, 1) == 0.5f);
    wfx_processor_destroy(made);
    wfx_config_destroy(config);
}

static void a_chain_that_cannot_be_is_explained(void **state)
{
    (void)state;
    const struct {
        const char *line;
        wfx_status status;
        const char *mention;
    } cases[] = {
        {"gian", WFX_ERR_ARGUMENT, "did you mean 'gain'"},
        {"--preset=hall gain", WFX_ERR_ARGUMENT, "preset"},
        {"convolve ir=absent.wav", WFX_ERR_FILE, "absent.wav"},
        {"plugin file=./absent.so", WFX_ERR_FILE, "absent.so"},
        {"--latency-budget=1ms limiter", WFX_ERR_CONTENT, "budget is 48 "},
        {"--backend=cuda --gpu=255 gain", WFX_ERR_DEVICE, ""},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        wfx_config *config = test_config(cases[i].line);
        wfx_processor *made;
        test_expect_failure(wfx_processor_create_realtime(config, 48000, 1, 64, &made),
                            cases[i].status, cases[i].mention);
        assert_null(made);
        wfx_config_destroy(config);
    }
}

static void *fail_elsewhere(void *context)
{
    wfx_processor_poll(NULL);
    return context;
}

static void each_thread_has_its_own_error(void **state)
{
    (void)state;
    const wfx_status status = wfx_config_create(NULL);
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, fail_elsewhere, NULL), 0);
    pthread_join(thread, NULL);
    expect_refused(status, "wfx_config_create");
}

typedef struct heard {
    char lines[2][TEST_LINE_BYTES]; /* the last of each kind */
    char half[8];                   /* as the handler itself prints it */
} heard;

static void hear(void *context, wfx_message_kind kind, const char *line)
{
    heard *so_far = context;
    snprintf(so_far->lines[kind], sizeof so_far->lines[kind], "%s", line);
    snprintf(so_far->half, sizeof so_far->half, "%.1f", 0.5);
}

static void a_comma_locale_stays_outside(void **state)
{
    (void)state;
    assert_non_null(setlocale(LC_NUMERIC, "comma"));
    const double loud = 10;
    test_write_ir("loud.wav", &loud, 1, 1);
    wfx_config *config = test_config("--fade=0.5ms convolve ir=loud.wav start=onset");
    heard so_far = {0};
    wfx_processor *processor;
    expect_done(wfx_config_listen(config, hear, &so_far));
    expect_done(wfx_processor_create_realtime(config, TEST_RATE_HZ, 1, 64, &processor));
    assert_non_null(strstr(so_far.lines[WFX_MESSAGE_WARNING], "20.0 dB"));
    assert_non_null(strstr(so_far.lines[WFX_MESSAGE_NOTE], "convolve"));
    assert_string_equal(so_far.half, "0,5");

    expect_done(wfx_processor_set_number(processor, "convolve.wet", -22.5, "dB"));
    assert_float_equal(test_settle(processor, 1, 2000), (float)pow(10, -2.5 / 20), 1e-6f);
    assert_string_equal(localeconv()->decimal_point, ",");
    wfx_processor_destroy(processor);
    wfx_config_destroy(config);
    setlocale(LC_NUMERIC, "C");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(null_is_refused),
        cmocka_unit_test(values_out_of_range_are_refused),
        cmocka_unit_test(a_chain_that_cannot_be_is_explained),
        cmocka_unit_test(each_thread_has_its_own_error),
        cmocka_unit_test(a_comma_locale_stays_outside),
    };
    return cmocka_run_group_tests(tests, test_enter_scratch_folder, test_leave_scratch_folder);
}
