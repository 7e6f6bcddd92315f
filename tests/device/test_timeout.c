/* Work that outlasts the time-out. The device is then hung for the rest of the process, which ends
 * with that work still running. */
#include <string.h>
#include <unistd.h>

#include "tests/device/open.h"
#include "tests/support/signals.h"

/* A third of a second on the largest GPUs. */
enum { GROUPS = 4096, ROUNDS = 60000, LAUNCHES = 20 };

extern const wfx_gpu_program wfx_gpu_gauge;

static wfx_backend backend;
static wfx_device *device;
static wfx_error err;

#define ok(call) expect_ok(call, &err)

static void expect_hung(wfx_status status)
{
    assert_int_equal(status, WFX_ERR_DEVICE);
    assert_non_null(strstr(err.message, "stopped answering"));
}

static void a_hung_device_is_given_up_and_can_be_closed(void **state)
{
    (void)state;
    wfx_gpu *gpu = &device->gpu;
    wfx_gpu_buffer *sums, *more;
    wfx_pinned pinned;
    wfx_gpu_event *event;
    ok(gpu->allocate(gpu, sizeof(float) * GROUPS * WFX_GPU_GROUP_THREADS, &sums, &err));
    ok(device->pin(device, sizeof(float), &pinned, &err));
    ok(device->create_event(device, &event, &err));

    const wfx_gpu_arg args[] = {wfx_arg_buffer(sums), wfx_arg_f32(0.5f), wfx_arg_u32(ROUNDS)};
    wfx_gpu_launch launch = {NULL, {GROUPS, 1}, WFX_GPU_GROUP_THREADS, args, COUNT_OF(args)};
    ok(gpu->find_kernel(gpu, &wfx_gpu_gauge, "multiply_add", &launch.kernel, &err));
    for (int i = 0; i < LAUNCHES; i++)
        ok(gpu->launch(gpu, &launch, &err));
    ok(device->record(device, WFX_QUEUE_COMPUTE, event, &err));
    wfx_device *beside;
    ok(device->open_beside(device, &beside, &err));
    *beside->timeout_ms = 0;
    expect_hung(device->wait(device, event, &err));

    *device->timeout_ms = UINT64_MAX;
    expect_hung(beside->finish(beside, &err));
    wfx_device_close(beside);
    expect_hung(device->wait(device, event, &err));
    expect_hung(gpu->read(gpu, pinned.memory, sums, 0, sizeof(float), &err));
    expect_hung(gpu->write(gpu, sums, 0, pinned.memory, sizeof(float), &err));
    expect_hung(gpu->allocate(gpu, sizeof(float), &more, &err));
    device->destroy_event(device, event);
    device->unpin(device, pinned);
    gpu->release(gpu, sums);
    wfx_device_close(device);
    expect_hung(wfx_device_open(backend, 0, &device, &err));
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_hung_device_is_given_up_and_can_be_closed)};
    backend = test_gpu_backend(argc, argv);
    device = test_open_device(argc, argv);
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    fflush(NULL);
    _exit(failures); /* a hung device's memory is not freed, and leak checkers would say so */
}
