/* Plugins that start slowly, through the C library. */
#include <math.h>

#include <warpfx/warpfx.h>

#include "host/plugins/plugins.h"
#include "tests/support/signals.h"

enum { BLOCK_FRAMES = 64, FRAMES = 16 * BLOCK_FRAMES };

static wfx_processor *create(const char *label, const char *setting, bool realtime)
{
    wfx_config *config;
    wfx_processor *processor;
    assert_int_equal(wfx_config_create(&config), WFX_OK);
    const char *words[] = {"ladspa", ("file=" SLOW_START), label, setting, NULL};
    assert_int_equal(wfx_config_add_words(config, words), WFX_OK);
    assert_int_equal(wfx_config_set(config, "backend", "cpu"), WFX_OK);
    assert_int_equal(realtime
                         ? wfx_processor_create_realtime(config, 48000, 1, BLOCK_FRAMES, &processor)
                         : wfx_processor_create_offline(config, 48000, 1, 0, &processor),
                     WFX_OK);
    wfx_config_destroy(config);
    return processor;
}

static void expect_half_a_click(wfx_processor *processor)
{
    uint64_t latency;
    assert_int_equal(wfx_processor_get(processor, WFX_FIGURE_LATENCY_FRAMES, &latency), WFX_OK);
    assert_true(latency < FRAMES);
    float samples[FRAMES] = {1};
    assert_int_equal(
        wfx_processor_process(processor, (const float *[]){samples}, (float *[]){samples}, FRAMES),
        WFX_OK);
    for (size_t i = 0; i < FRAMES; i++)
        assert_true(fabsf(samples[i] - (i == latency ? 0.5f : 0)) < 1e-6f);
    wfx_processor_destroy(processor);
}

static void the_first_frame_is_right_offline_and_in_real_time(void **state)
{
    (void)state;
    for (int realtime = 0; realtime <= 1; realtime++) {
        expect_half_a_click(create("label=fade", "silent=40000", realtime));
        expect_half_a_click(create("label=loader", "manner=0", realtime));
    }
}

/* With the wait cut short, as for `info`, which cannot be undone. */
static void a_thread_that_never_rests_is_given_up_on(void **state)
{
    (void)state;
    wfx_plugins_describe_only(0.05);
    wfx_processor_destroy(create("label=loader", "manner=3", false));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_first_frame_is_right_offline_and_in_real_time),
        cmocka_unit_test(a_thread_that_never_rests_is_given_up_on),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
