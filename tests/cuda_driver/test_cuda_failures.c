/* Fails each driver call in the life of a CUDA wfx_device in turn. The stand-in aborts at a leak.
 */
#include <stdlib.h>
#include <string.h>

#include "host/device/device.h"
#include "tests/cuda_driver/rig.h"

extern const wfx_gpu_program wfx_gpu_probes;

typedef struct job {
    wfx_device *device;
    wfx_gpu_buffer *buffer;
    wfx_gpu_kernel *kernel;
    wfx_pinned pinned;
    wfx_gpu_event *event;
} job;

typedef struct outcome {
    wfx_status status;
    wfx_error err;
    float sample;
    size_t calls_before_release;
} outcome;

static wfx_status set_up(job *j, wfx_error *err)
{
    wfx_status status = wfx_device_open(WFX_BACKEND_CUDA, 0, &j->device, err);
    if (status != WFX_OK)
        return status;
    wfx_gpu *gpu = &j->device->gpu;
    status = gpu->allocate(gpu, 2 * sizeof(float), &j->buffer, err);
    if (status == WFX_OK)
        status = gpu->write(gpu, j->buffer, sizeof(float), &(float){1.0f}, sizeof(float), err);
    if (status == WFX_OK)
        status = gpu->read(gpu, &(float){0}, j->buffer, 0, sizeof(float), err);
    if (status == WFX_OK)
        status = gpu->find_kernel(gpu, &wfx_gpu_probes, "scale_and_add", &j->kernel, err);
    if (status == WFX_OK)
        status = j->device->pin(j->device, 2 * sizeof(float), &j->pinned, err);
    if (status == WFX_OK)
        status = j->device->create_event(j->device, &j->event, err);
    return status;
}

static void tear_down(const job *j)
{
    if (j->device) {
        j->device->destroy_event(j->device, j->event);
        j->device->unpin(j->device, j->pinned);
        j->device->gpu.release(&j->device->gpu, j->buffer);
    }
    wfx_device_close(j->device);
}

static wfx_status order(job *j, wfx_queue leader, wfx_queue follower, wfx_error *err)
{
    const wfx_status status = j->device->record(j->device, leader, j->event, err);
    return status == WFX_OK ? j->device->follow(j->device, follower, j->event, err) : status;
}

static wfx_status round_trip(job *j, float *sample, wfx_error *err)
{
    wfx_device *device = j->device;
    const wfx_gpu_arg args[] = {wfx_arg_buffer(j->buffer), wfx_arg_f32(2.0f), wfx_arg_u32(3)};
    const wfx_gpu_launch launch = {j->kernel, {1, 1}, 2, args, 3};
    float *samples = j->pinned.memory;
    samples[0] = 10.0f;

    wfx_status status =
        device->upload(device, WFX_QUEUE_UPLOAD, j->buffer, j->pinned.memory, sizeof(float), err);
    if (status == WFX_OK)
        status = order(j, WFX_QUEUE_UPLOAD, WFX_QUEUE_COMPUTE, err);
    if (status == WFX_OK)
        status = device->gpu.launch(&device->gpu, &launch, err);
    if (status == WFX_OK)
        status = order(j, WFX_QUEUE_COMPUTE, WFX_QUEUE_DOWNLOAD, err);
    if (status == WFX_OK)
        status = device->download(device, WFX_QUEUE_DOWNLOAD, j->pinned.memory, j->buffer,
                                  2 * sizeof(float), err);
    if (status == WFX_OK)
        status = device->record(device, WFX_QUEUE_DOWNLOAD, j->event, err);
    if (status == WFX_OK)
        status = device->wait(device, j->event, err);
    *sample = samples[0] + samples[1];
    return status;
}

static outcome run_with(const char *setting, size_t number)
{
    char text[24];
    snprintf(text, sizeof text, "%zu", number);
    setenv(setting, text, 1);
    standin_counts = (standin_tally){0};

    job j = {0};
    outcome o = {0};
    o.status = set_up(&j, &o.err);
    if (o.status == WFX_OK)
        o.status = round_trip(&j, &o.sample, &o.err);
    o.calls_before_release = standin_counts.calls;
    tear_down(&j);
    unsetenv(setting);
    return o;
}

static outcome run_clean(const char *setting)
{
    const outcome clean = run_with(setting, SIZE_MAX);
    assert_int_equal(clean.status, WFX_OK);
    assert_true(clean.sample == (10 * 2 + 3) + (1 * 2 + 3));
    return clean;
}

/* Releasing reports nothing, so there it is enough that nothing crashes or leaks. */
static void sweep_calls(const char *setting)
{
    const outcome clean = run_clean(setting);
    const size_t calls = standin_counts.calls;
    assert_in_range(clean.calls_before_release, 1, calls - 1);
    for (size_t call = 1; call <= calls; call++) {
        const outcome o = run_with(setting, call);
        if (call > clean.calls_before_release)
            assert_int_equal(o.status, WFX_OK);
        else if (o.status != WFX_ERR_DEVICE || !strstr(o.err.message, "a stand-in's error"))
            fail_msg("the failure of call %zu was not reported", call);
    }
}

static void a_lasting_error_at_any_call_is_reported(void **state)
{
    (void)state;
    sweep_calls("WFX_STANDIN_FAIL_AT");
}

/* A lasting error would hide a result that was ignored, since the next call fails too. */
static void a_single_error_at_any_call_is_reported(void **state)
{
    (void)state;
    sweep_calls("WFX_STANDIN_FAIL_ONCE_AT");
}

static void any_allocation_may_run_out_of_memory(void **state)
{
    (void)state;
    run_clean("WFX_STANDIN_NO_MEMORY_AT");
    assert_int_equal(standin_counts.allocations, 3);
    const char *const kinds[] = {"device memory", "pinned memory", "pinned memory"};
    for (size_t i = 0; i < 3; i++) {
        const outcome o = run_with("WFX_STANDIN_NO_MEMORY_AT", i + 1);
        assert_int_equal(o.status, WFX_ERR_MEMORY);
        assert_non_null(strstr(o.err.message, kinds[i]));
    }
}

/* After a failure too, and the stand-in aborts if a call is made in the caller's context. */
static void the_callers_context_stays_current(void **state)
{
    (void)state;
    run_clean("WFX_STANDIN_FAIL_ONCE_AT");
    const size_t calls = standin_counts.calls;
    OK(cuCtxSetCurrent(STANDIN_FOREIGN_CONTEXT));
    for (size_t call = 1; call <= calls + 1; call++) {
        CUcontext current = NULL;
        run_with("WFX_STANDIN_FAIL_ONCE_AT", call);
        OK(cuCtxGetCurrent(&current));
        assert_ptr_equal(current, STANDIN_FOREIGN_CONTEXT);
    }
    OK(cuCtxSetCurrent(NULL));
}

/* As when one render ends while another goes on. It is last, as the GPU stays hung. */
static void freeing_does_not_wait_for_ever_on_another_devices_work(void **state)
{
    (void)state;
    job idle = {0}, busy = {0};
    wfx_error err;
    assert_int_equal(set_up(&idle, &err), WFX_OK);
    assert_int_equal(set_up(&busy, &err), WFX_OK);
    const wfx_gpu_arg args[] = {wfx_arg_buffer(busy.buffer), wfx_arg_f32(2.0f), wfx_arg_u32(3)};
    const wfx_gpu_launch launch = {busy.kernel, {1, 1}, 2, args, 3};
    for (int i = 0; i < 2000; i++) /* more than a queue holds */
        assert_int_equal(busy.device->gpu.launch(&busy.device->gpu, &launch, &err), WFX_OK);

    setenv("WFX_STANDIN_HANG_AT", "1", 1);
    *busy.device->timeout_ms = 1;
    tear_down(&idle);
    assert_true(*busy.device->hung);
    tear_down(&busy);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_lasting_error_at_any_call_is_reported),
        cmocka_unit_test(a_single_error_at_any_call_is_reported),
        cmocka_unit_test(any_allocation_may_run_out_of_memory),
        cmocka_unit_test(the_callers_context_stays_current),
        cmocka_unit_test(freeing_does_not_wait_for_ever_on_another_devices_work),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
