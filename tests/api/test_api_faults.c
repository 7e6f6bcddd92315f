/* What a program learns when its GPU stalls or dies. */
#include <stdlib.h>

#include "tests/api/rig.h"
#include "tests/realtime/mock_device.h"

enum { TAPS = 6000 };

static wfx_processor *convolve_on_a_gpu(uint32_t block_frames)
{
    static double taps[TAPS] = {[TAPS - 1] = 0.5};
    test_write_ir("ir.wav", taps, 1, TAPS);
    test_device_set(TEST_DEVICE_WELL);
    wfx_processor *processor = test_processor("--backend=cuda convolve ir=ir.wav", block_frames);
    const char *backend;
    expect_done(wfx_processor_backend(processor, &backend));
    assert_string_equal(backend, "cuda");
    return processor;
}

static void offline_a_failure_is_returned_and_stays(void **state)
{
    (void)state;
    wfx_processor *processor = convolve_on_a_gpu(0);
    const size_t frames = test_figure(processor, WFX_FIGURE_LATENCY_FRAMES) + 1;
    float *samples = calloc(frames, sizeof *samples);
    const float *in[] = {samples};
    test_device_set(TEST_DEVICE_DEAD);
    assert_int_equal(wfx_processor_process(processor, in, &samples, frames), WFX_ERR_DEVICE);
    test_device_set(TEST_DEVICE_WELL);
    assert_int_equal(wfx_processor_process(processor, in, &samples, 1), WFX_ERR_DEVICE);
    wfx_processor_destroy(processor);
    free(samples);
}

static void in_real_time_a_stall_is_counted_and_not_waited_for(void **state)
{
    (void)state;
    wfx_processor *processor = convolve_on_a_gpu(64);
    test_device_set(TEST_DEVICE_STALLED);
    assert_true(test_settle(processor, 1, TAPS + 1000) == 0);
    assert_true(test_figure(processor, WFX_FIGURE_LATE_BLOCKS) > 0);
    test_device_set(TEST_DEVICE_WELL);
    wfx_processor_destroy(processor);
}

/* The end of a fade would otherwise have it start a schedule there. */
static void a_poll_leaves_a_stalled_gpu_alone(void **state)
{
    (void)state;
    test_write_ir("ir.wav", (double[TAPS]){0.5}, 1, TAPS);
    wfx_processor *processor = test_processor(
        "--backend=cuda --latency-budget=1s convolve ir=ir.wav convolve ir=ir.wav", 64);
    test_settle(processor, 1, 64);
    test_device_set(TEST_DEVICE_STALLED);
    expect_done(wfx_processor_set_option(processor, "bypass", "on"));
    test_settle(processor, 1, TEST_RATE_HZ / 10);
    const uint64_t calls = test_device_calls();
    expect_done(wfx_processor_poll(processor));
    const uint64_t polls_calls = test_device_calls() - calls;
    test_device_set(TEST_DEVICE_WELL);
    assert_int_equal(polls_calls, 0);
    wfx_processor_destroy(processor);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(offline_a_failure_is_returned_and_stays),
        cmocka_unit_test(in_real_time_a_stall_is_counted_and_not_waited_for),
        cmocka_unit_test(a_poll_leaves_a_stalled_gpu_alone),
    };
    return cmocka_run_group_tests(tests, test_enter_scratch_folder, test_leave_scratch_folder);
}
