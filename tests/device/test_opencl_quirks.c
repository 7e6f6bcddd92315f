/* The OpenCL back end against what GPU drivers do and PoCL does not. The program is linked with
 * --wrap=dlsym, so a few calls pass through here, and PoCL's two devices pose as GPUs. */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "host/device/device.h"
#include "tests/support/signals.h"

/* clang-format off */
#define QUIRKS(X) \
    X(clGetDeviceIDs) X(clGetDeviceInfo) X(clCreateContext) X(clCreateBuffer) \
    X(clEnqueueFillBuffer) X(clGetEventInfo) X(clWaitForEvents)
/* clang-format on */

static struct {
#define POINTER(function) __typeof__(function) *(function);
    QUIRKS(POINTER)
} real;

static struct {
    atomic_int listing;             /* threads that are asking for devices */
    _Atomic(cl_device_id) outdated; /* the first that the driver lists */
    bool is_taken;                  /* by another process */
    bool commands_fail;             /* after they were accepted */
    int polls_until_over;
    int waits;
    size_t filled_bytes;
} driver;

static const cl_ulong memory_bytes = 16ull << 30;
static wfx_device *device;
static wfx_error err;

#define ok(call) expect_ok(call, &err)

static cl_int quirky_clGetDeviceIDs(cl_platform_id platform, cl_device_type type, cl_uint room,
                                    cl_device_id *devices, cl_uint *count)
{
    const bool is_alone = driver.listing++ == 0;
    usleep(1000);
    const cl_int result =
        is_alone ? real.clGetDeviceIDs(platform, type, room, devices, count) : CL_DEVICE_NOT_FOUND;
    if (result == CL_SUCCESS)
        driver.outdated = devices[0];
    driver.listing--;
    return result;
}

static cl_int quirky_clGetDeviceInfo(cl_device_id id, cl_device_info name, size_t room, void *value,
                                     size_t *bytes)
{
    if (name == CL_DEVICE_TYPE)
        *(cl_device_type *)value = CL_DEVICE_TYPE_GPU;
    else if (name == CL_DEVICE_GLOBAL_MEM_SIZE || name == CL_DEVICE_MAX_MEM_ALLOC_SIZE)
        *(cl_ulong *)value = memory_bytes;
    else if (name == CL_DEVICE_VERSION && id == driver.outdated)
        snprintf(value, room, "OpenCL 1.1 Mesa");
    else
        return real.clGetDeviceInfo(id, name, room, value, bytes);
    return CL_SUCCESS;
}

static cl_context quirky_clCreateContext(const cl_context_properties *properties, cl_uint count,
                                         const cl_device_id *devices,
                                         void (*notify)(const char *, const void *, size_t, void *),
                                         void *context, cl_int *result)
{
    *result = CL_DEVICE_NOT_AVAILABLE;
    return driver.is_taken
               ? NULL
               : real.clCreateContext(properties, count, devices, notify, context, result);
}

/* A buffer is really one word, and fills are only counted. */
static cl_mem quirky_clCreateBuffer(cl_context context, cl_mem_flags flags, size_t bytes,
                                    void *memory, cl_int *result)
{
    (void)bytes;
    return real.clCreateBuffer(context, flags, sizeof(cl_uint), memory, result);
}

static cl_int quirky_clEnqueueFillBuffer(cl_command_queue queue, cl_mem buffer, const void *pattern,
                                         size_t pattern_bytes, size_t offset_bytes, size_t bytes,
                                         cl_uint count, const cl_event *after, cl_event *event)
{
    assert_in_range(bytes, 1, INT32_MAX);
    assert_int_equal(bytes % pattern_bytes, 0);
    assert_int_equal(offset_bytes, driver.filled_bytes);
    driver.filled_bytes += bytes;
    return real.clEnqueueFillBuffer(queue, buffer, pattern, pattern_bytes, 0, pattern_bytes, count,
                                    after, event);
}

static cl_int quirky_clGetEventInfo(cl_event event, cl_event_info name, size_t room, void *value,
                                    size_t *bytes)
{
    const cl_int result = real.clGetEventInfo(event, name, room, value, bytes);
    if (driver.polls_until_over > 0)
        *(cl_int *)value = driver.polls_until_over-- % 2 ? CL_RUNNING : CL_QUEUED;
    else if (driver.commands_fail)
        *(cl_int *)value = CL_OUT_OF_RESOURCES;
    return result;
}

static cl_int quirky_clWaitForEvents(cl_uint count, const cl_event *events)
{
    if (driver.polls_until_over > 0)
        fail_msg("this wait would spin");
    driver.waits++;
    return driver.commands_fail ? CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST
                                : real.clWaitForEvents(count, events);
}

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker chooses these names. */
void *__real_dlsym(void *library, const char *name);
void *__wrap_dlsym(void *library, const char *name);

void *__wrap_dlsym(void *library, const char *name)
{
#define INTERPOSE(function)                                                                    \
    if (strcmp(name, #function) == 0) {                                                        \
        if (!real.function)                                                                    \
            real.function = __extension__(__typeof__(function) *) __real_dlsym(library, name); \
        return __extension__(void *) quirky_##function;                                        \
    }
    QUIRKS(INTERPOSE)
    return __real_dlsym(library, name);
}
/* NOLINTEND(bugprone-reserved-identifier) */

static int open_device(void **state)
{
    (void)state;
    memset(&driver, 0, sizeof driver);
    ok(wfx_device_open(WFX_BACKEND_OPENCL, 0, &device, &err));
    return 0;
}

static int close_device(void **state)
{
    (void)state;
    wfx_device_close(device);
    return 0;
}

static void an_outdated_gpu_comes_last_and_is_never_picked(void **state)
{
    (void)state;
    wfx_device_info info;
    wfx_device *outdated;
    assert_true(device->info.is_gpu);
    ok(wfx_device_describe(WFX_BACKEND_OPENCL, 1, &info, &err));
    assert_false(info.is_gpu);
    assert_int_equal(wfx_device_open(WFX_BACKEND_OPENCL, 1, &outdated, &err), WFX_ERR_DEVICE);
    assert_non_null(strstr(err.message, "offers OpenCL 1.1"));
}

static void *find_gpu(void *info)
{
    return wfx_device_find_gpu(WFX_BACKEND_OPENCL, 0, info) ? info : NULL;
}

static void two_threads_both_find_the_gpu(void **state)
{
    (void)state;
    wfx_device_info mine, theirs;
    pthread_t thread;
    void *they_found = NULL;
    assert_int_equal(pthread_create(&thread, NULL, find_gpu, &theirs), 0);
    const void *found = find_gpu(&mine);
    assert_int_equal(pthread_join(thread, &they_found), 0);
    assert_true(found && they_found);
}

static void a_taken_gpu_is_explained(void **state)
{
    (void)state;
    wfx_device *taken;
    driver.is_taken = true;
    assert_int_equal(wfx_device_open(WFX_BACKEND_OPENCL, 0, &taken, &err), WFX_ERR_DEVICE);
    assert_non_null(strstr(err.message, "the program that holds the GPU"));
}

static void every_byte_is_zeroed_in_fills_below_2_gib(void **state)
{
    (void)state;
    static const size_t sizes[] = {0, 3, 1ull << 31, (5ull << 30) + 4, (5ull << 30) + 1};
    wfx_gpu *gpu = &device->gpu;
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        wfx_gpu_buffer *buffer;
        driver.filled_bytes = 0;
        ok(gpu->allocate(gpu, sizes[i], &buffer, &err));
        assert_int_equal(driver.filled_bytes, sizes[i]);
        driver.filled_bytes = 0;
        ok(gpu->clear(gpu, buffer, &err));
        assert_int_equal(driver.filled_bytes, sizes[i]);
        gpu->release(gpu, buffer);
    }
}

static void memory_found_wanting_by_the_fill_is_reported(void **state)
{
    (void)state;
    wfx_gpu_buffer *buffer;
    driver.commands_fail = true;
    assert_int_equal(device->gpu.allocate(&device->gpu, 4, &buffer, &err), WFX_ERR_MEMORY);
    assert_null(buffer);
}

static wfx_status wait_for_slow_work(void)
{
    wfx_gpu_event *event;
    ok(device->create_event(device, &event, &err));
    ok(device->record(device, WFX_QUEUE_COMPUTE, event, &err));
    driver.polls_until_over = 4;
    const wfx_status status = device->wait(device, event, &err);
    device->destroy_event(device, event);
    return status;
}

static void a_wait_sleeps_and_then_synchronises(void **state)
{
    (void)state;
    ok(wait_for_slow_work());
    assert_int_equal(driver.waits, 1);
}

static void a_wait_ends_when_the_work_fails(void **state)
{
    (void)state;
    driver.commands_fail = true;
    assert_int_equal(wait_for_slow_work(), WFX_ERR_DEVICE);
    assert_non_null(strstr(err.message, "lower option 'block'"));
}

#define TEST(function) cmocka_unit_test_setup_teardown(function, open_device, close_device)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(an_outdated_gpu_comes_last_and_is_never_picked),
        TEST(two_threads_both_find_the_gpu),
        TEST(a_taken_gpu_is_explained),
        TEST(every_byte_is_zeroed_in_fills_below_2_gib),
        TEST(memory_found_wanting_by_the_fill_is_reported),
        TEST(a_wait_sleeps_and_then_synchronises),
        TEST(a_wait_ends_when_the_work_fails),
    };
    /* PoCL alone, whatever else the machine has. */
    setenv("OCL_ICD_VENDORS", "pocl.icd", 1);
    setenv("POCL_DEVICES", "pthread pthread", 1);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
