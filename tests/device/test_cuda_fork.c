/* A process that forks before it has started CUDA, and after. The tests depend on their order. */
#include "tests/api/rig.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "host/device/rates.h"
#include "tests/device/open.h"

enum { TAPS = 8192 };
enum { CHILD_SECONDS = 60, REFUSAL_SECONDS = 5 };

static wfx_processor *parents_processor;
static wfx_device *parents_device;

static wfx_status create(const char *backend, wfx_processor **out)
{
    wfx_config *config = test_config("convolve ir=ir.wav");
    expect_done(wfx_config_set(config, "backend", backend));
    /* Auto wants a GPU only for a long job. */
    const uint64_t frames = strcmp(backend, "auto") == 0 ? (uint64_t)1 << 34 : TAPS;
    const wfx_status status = wfx_processor_create_offline(config, TEST_RATE_HZ, 1, frames, out);
    wfx_config_destroy(config);
    return status;
}

/* The taps add up to a half. */
static void expect_sound(wfx_processor *processor, const char *backend, float level)
{
    const char *chosen = NULL;
    expect_done(wfx_processor_backend(processor, &chosen));
    assert_string_equal(chosen, backend);
    const size_t frames = test_figure(processor, WFX_FIGURE_LATENCY_FRAMES) + TAPS;
    assert_true(fabsf(test_settle(processor, level, frames) - level / 2) < 1e-5f);
}

static void expect_new_processor(const char *asked, const char *chosen)
{
    wfx_processor *processor = NULL;
    expect_done(create(asked, &processor));
    expect_sound(processor, chosen, 0.25f);
    wfx_processor_destroy(processor);
}

/* Returns the child's exit status. A failed assertion, a crash or a hang ends it by a signal. */
static int run_child(void (*body)(void))
{
    fflush(NULL);
    const pid_t child = fork();
    if (child == 0) {
        setenv("CMOCKA_TEST_ABORT", "1", 1);
        alarm(CHILD_SECONDS);
        body();
        exit(EXIT_SUCCESS);
    }
    int status = 0;
    assert_int_equal(waitpid(child, &status, 0), child);
    if (WIFSIGNALED(status))
        fail_msg("the child ended with: %s", strsignal(WTERMSIG(status)));
    return WEXITSTATUS(status);
}

static void find_gpu(void)
{
    test_gpu_backend(2, (char *[]){"", "cuda"});
}

static void use_cuda(void)
{
    /* With these rates, auto takes the GPU whenever it can. */
    wfx_device_info info;
    assert_true(wfx_device_find_gpu(WFX_BACKEND_CUDA, 0, &info));
    wfx_rates_remember(WFX_BACKEND_CUDA, &info, &(wfx_rates){{1e-3, 1e-9, 1e-9, 1e17, 1e17, 1e17}});
    expect_new_processor("auto", "cuda");
}

static void a_child_forked_before_cuda_started_can_use_it(void **state)
{
    (void)state;
    assert_int_equal(run_child(use_cuda), EXIT_SUCCESS);
}

static void do_without_cuda(void)
{
    wfx_processor *processor = NULL;
    wfx_gpu_buffer *buffer = NULL;
    wfx_error err;
    alarm(REFUSAL_SECONDS);
    test_expect_failure(create("cuda", &processor), WFX_ERR_DEVICE, "forked");
    assert_int_equal(parents_device->gpu.allocate(&parents_device->gpu, 4, &buffer, &err),
                     WFX_ERR_DEVICE);
    assert_non_null(strstr(err.message, "forked"));
    wfx_device_close(parents_device);

    alarm(CHILD_SECONDS);
    expect_new_processor("auto", "cpu");
}

static void a_child_forked_later_is_refused_and_the_parent_goes_on(void **state)
{
    (void)state;
    wfx_error err;
    expect_ok(wfx_device_open(WFX_BACKEND_CUDA, 0, &parents_device, &err), &err);
    expect_done(create("cuda", &parents_processor));
    expect_sound(parents_processor, "cuda", 0.5f);

    assert_int_equal(run_child(do_without_cuda), EXIT_SUCCESS);

    expect_sound(parents_processor, "cuda", -0.75f);
    wfx_processor_destroy(parents_processor);
    wfx_device_close(parents_device);
}

static int set_up(void **state)
{
    static double taps[TAPS];
    char folder[TEST_LINE_BYTES];
    if (test_enter_scratch_folder(state) != 0 || !getcwd(folder, sizeof folder))
        return -1;
    taps[0] = taps[TAPS - 1] = 0.25;
    test_write_ir("ir.wav", taps, 1, TAPS);
    /* The rates are kept here, and OpenCL offers auto no other GPU. */
    return setenv("XDG_CACHE_HOME", folder, 1) || setenv("OCL_ICD_VENDORS", folder, 1) ||
           unsetenv("OCL_ICD_FILENAMES");
}

int main(void)
{
    /* Even looking for a GPU starts CUDA. */
    const int status = run_child(find_gpu);
    if (status != EXIT_SUCCESS)
        return status;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_child_forked_before_cuda_started_can_use_it),
        cmocka_unit_test(a_child_forked_later_is_refused_and_the_parent_goes_on),
    };
    return cmocka_run_group_tests(tests, set_up, test_leave_scratch_folder);
}
