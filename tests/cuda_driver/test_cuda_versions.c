/* Which code a driver of each version is given, from programs of each kind. */
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "host/device/device.h"
#include "tests/cuda_driver/rig.h"

enum { NEW_DRIVER = CUDA_VERSION / 1000 * 1000, OLD_DRIVER = 12090 };

extern const wfx_gpu_program wfx_gpu_probes;

/* warpfx judges its own build by this program. The linker takes this one in place of the real. */
static wfx_cuda_code built_in_code;
const wfx_gpu_program wfx_gpu_gauge = {"gauge.cl", "", &built_in_code};

static wfx_cuda_code code; /* of the probes */
static wfx_error err;

static void set_driver(int version)
{
    char text[16];
    snprintf(text, sizeof text, "%d", version);
    setenv("WFX_STANDIN_VERSION", text, 1);
    standin_counts = (standin_tally){0};
}

static int reset(void **state)
{
    (void)state;
    unsetenv("CUDA_FORCE_PTX_JIT");
    built_in_code = code = *(const wfx_cuda_code *)wfx_gpu_probes.cuda_fatbin;
    return 0;
}

/* If the kernel loads, its result is checked too. */
static wfx_status run_on_driver(int version, const wfx_gpu_program *program)
{
    set_driver(version);
    wfx_device *device = NULL;
    wfx_status status = wfx_device_open(WFX_BACKEND_CUDA, 0, &device, &err);
    if (status != WFX_OK)
        return status;
    wfx_gpu *gpu = &device->gpu;
    wfx_gpu_buffer *buffer = NULL;
    assert_int_equal(gpu->allocate(gpu, sizeof(float), &buffer, &err), WFX_OK);
    const wfx_gpu_arg args[] = {wfx_arg_buffer(buffer), wfx_arg_f32(2.0f), wfx_arg_u32(3)};
    wfx_gpu_launch launch = {NULL, {1, 1}, 1, args, 3};
    status = gpu->find_kernel(gpu, program, "scale_and_add", &launch.kernel, &err);
    if (status == WFX_OK) {
        float sample = 10.0f;
        assert_int_equal(gpu->write(gpu, buffer, 0, &sample, sizeof sample, &err), WFX_OK);
        assert_int_equal(gpu->launch(gpu, &launch, &err), WFX_OK);
        assert_int_equal(gpu->read(gpu, &sample, buffer, 0, sizeof sample, &err), WFX_OK);
        assert_exactly(sample, 10 * 2 + 3);
    }
    gpu->release(gpu, buffer);
    wfx_device_close(device);
    return status;
}

static void expect_loads(int version, const wfx_gpu_program *program, size_t fatbins, size_t ptx)
{
    if (run_on_driver(version, program) != WFX_OK)
        fail_msg("%s", err.message);
    assert_int_equal(standin_counts.fatbin_loads, fatbins);
    assert_int_equal(standin_counts.ptx_loads, ptx);
}

static void expect_refusal(int version, const wfx_gpu_program *program, const char *mention)
{
    assert_int_equal(run_on_driver(version, program), WFX_ERR_DEVICE);
    if (!strstr(err.message, mention) || !strstr(err.message, "update the driver"))
        fail_msg("expected \"%s\", got \"%s\"", mention, err.message);
    assert_int_equal(strstr(err.message, "-DWFX_NVRTC") != NULL, version >= 12000);
}

static void the_standin_refuses_code_newer_than_itself(void **state)
{
    rig_open(state);
    CUmodule module = NULL;
    set_driver(OLD_DRIVER);
    assert_int_equal(cuModuleLoadData(&module, code.fatbin), CUDA_ERROR_INVALID_IMAGE);
    set_driver(11080);
    assert_int_equal(cuModuleLoadData(&module, code.ptx), CUDA_ERROR_UNSUPPORTED_PTX_VERSION);
    rig_close(state);
}

static void a_new_driver_gets_the_fatbin_and_an_old_one_the_ptx(void **state)
{
    (void)state;
    expect_loads(NEW_DRIVER, &wfx_gpu_probes, 1, 0);
    expect_loads(OLD_DRIVER, &wfx_gpu_probes, 0, 1);
    expect_loads(code.ptx_version, &wfx_gpu_probes, 0, 1);
}

static void nvidias_variable_forces_the_ptx_if_there_is_any(void **state)
{
    (void)state;
    setenv("CUDA_FORCE_PTX_JIT", "0", 1);
    expect_loads(NEW_DRIVER, &wfx_gpu_probes, 1, 0);
    setenv("CUDA_FORCE_PTX_JIT", "1", 1);
    expect_loads(NEW_DRIVER, &wfx_gpu_probes, 0, 1);
    code.ptx = NULL;
    expect_loads(NEW_DRIVER, &(wfx_gpu_program){"plugin.cl", "", &code}, 1, 0);
}

static void a_driver_older_than_the_ptx_is_refused(void **state)
{
    (void)state;
    expect_refusal(11080, &wfx_gpu_probes, "supports CUDA 11.8, and this warpfx was built for 12.");
    code.ptx_version = OLD_DRIVER + 10;
    expect_refusal(OLD_DRIVER, &(wfx_gpu_program){"plugin.cl", "", &code},
                   "plugin.cl was built for 12.10");
}

/* Whoever chooses a back end finds no GPU there. */
static void a_warpfx_with_no_ptx_refuses_an_old_driver(void **state)
{
    (void)state;
    wfx_device_info info;
    built_in_code.ptx = NULL;
    expect_refusal(OLD_DRIVER, &wfx_gpu_probes, "supports CUDA 12.9, and this warpfx was built");
    assert_false(wfx_device_find_gpu(WFX_BACKEND_CUDA, 0, &info));
    set_driver(NEW_DRIVER);
    assert_true(wfx_device_find_gpu(WFX_BACKEND_CUDA, 0, &info));
}

/* As version 1 of the ABI has it, and just before a page that faults. */
static void an_old_plugin_runs_on_a_new_driver_alone(void **state)
{
    (void)state;
    const void *const released[] = {"old.cl", "", code.fatbin};
    const size_t page_bytes = (size_t)sysconf(_SC_PAGESIZE);
    char *pages =
        mmap(NULL, 2 * page_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    assert_int_equal(mprotect(pages + page_bytes, page_bytes, PROT_NONE), 0);
    const void *program = memcpy(pages + page_bytes - sizeof released, released, sizeof released);

    expect_loads(NEW_DRIVER, program, 1, 0);
    expect_refusal(OLD_DRIVER, program, "supports CUDA 12.9, and old.cl was built for");
    munmap(pages, 2 * page_bytes);
}

#define TEST(name) cmocka_unit_test_setup(name, reset)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(the_standin_refuses_code_newer_than_itself),
        TEST(a_new_driver_gets_the_fatbin_and_an_old_one_the_ptx),
        TEST(nvidias_variable_forces_the_ptx_if_there_is_any),
        TEST(a_driver_older_than_the_ptx_is_refused),
        TEST(a_warpfx_with_no_ptx_refuses_an_old_driver),
        TEST(an_old_plugin_runs_on_a_new_driver_alone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
