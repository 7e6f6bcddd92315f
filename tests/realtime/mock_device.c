#include "tests/realtime/mock_device.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "host/engine/self_tests.h"

/* Relaxed throughout, so that the mock orders nothing that the engine fails to. */
static _Atomic test_device_state condition;
static atomic_uint waiting;

void test_device_set(test_device_state state)
{
    atomic_store_explicit(&condition, state, memory_order_relaxed);
}

static bool is(test_device_state state)
{
    return atomic_load_explicit(&condition, memory_order_relaxed) == state;
}

bool test_device_holds_a_worker(void)
{
    return is(TEST_DEVICE_STALLED) && atomic_load_explicit(&waiting, memory_order_relaxed) > 0;
}

void test_nap(void)
{
    nanosleep(&(struct timespec){.tv_nsec = 10000}, NULL);
}

wfx_status test_device_answer(wfx_error *err)
{
    return is(TEST_DEVICE_DEAD) ? wfx_fail(err, WFX_ERR_DEVICE, "it fell off the bus") : WFX_OK;
}

static wfx_status allocate(wfx_gpu *gpu, size_t bytes, wfx_gpu_buffer **out, wfx_error *err)
{
    (void)gpu;
    *out = calloc(1, bytes);
    return *out ? WFX_OK : wfx_out_of_memory(err);
}

static void release(wfx_gpu *gpu, wfx_gpu_buffer *buffer)
{
    (void)gpu;
    free(buffer);
}

static wfx_status pin(wfx_device *device, size_t bytes, wfx_pinned *out, wfx_error *err)
{
    (void)device;
    *out = (wfx_pinned){.memory = calloc(1, bytes)};
    return out->memory ? WFX_OK : wfx_out_of_memory(err);
}

static void unpin(wfx_device *device, wfx_pinned pinned)
{
    (void)device;
    free(pinned.memory);
}

static wfx_status upload(wfx_device *device, wfx_queue queue, wfx_gpu_buffer *to, const void *from,
                         size_t bytes, wfx_error *err)
{
    (void)device, (void)queue;
    memcpy(to, from, bytes);
    return test_device_answer(err);
}

static wfx_status download(wfx_device *device, wfx_queue queue, void *to, wfx_gpu_buffer *from,
                           size_t bytes, wfx_error *err)
{
    (void)device, (void)queue;
    memcpy(to, from, bytes);
    return test_device_answer(err);
}

/* Work is done as it is queued, so events and graphs have nothing to hold. */
static wfx_status create_event(wfx_device *device, wfx_gpu_event **out, wfx_error *err)
{
    (void)device;
    *out = NULL;
    return test_device_answer(err);
}

static void destroy_event(wfx_device *device, wfx_gpu_event *event)
{
    (void)device, (void)event;
}

static wfx_status create_graph(wfx_device *device, wfx_gpu_graph **out, wfx_error *err)
{
    (void)device;
    *out = NULL;
    return test_device_answer(err);
}

static wfx_status order(wfx_device *device, wfx_queue queue, wfx_gpu_event *event, wfx_error *err)
{
    (void)device, (void)queue, (void)event;
    return test_device_answer(err);
}

static wfx_status wait_for(wfx_device *device, wfx_gpu_event *event, wfx_error *err)
{
    (void)device, (void)event;
    if (is(TEST_DEVICE_STALLED)) {
        atomic_fetch_add_explicit(&waiting, 1, memory_order_relaxed);
        while (is(TEST_DEVICE_STALLED))
            test_nap();
        atomic_fetch_sub_explicit(&waiting, 1, memory_order_relaxed);
    }
    return test_device_answer(err);
}

static void close_device(wfx_device *device)
{
    free(device);
}

wfx_status test_device_open(wfx_device **out, wfx_error *err)
{
    *out = malloc(sizeof **out);
    if (!*out)
        return wfx_out_of_memory(err);
    **out = (wfx_device){.gpu = {.allocate = allocate, .release = release},
                         .info = {.name = "mock", .memory_bytes = UINT64_MAX},
                         .pin = pin,
                         .unpin = unpin,
                         .upload = upload,
                         .download = download,
                         .create_event = create_event,
                         .destroy_event = destroy_event,
                         .record = order,
                         .follow = order,
                         .wait = wait_for,
                         .create_graph = create_graph,
                         .close = close_device};
    return WFX_OK;
}

/* It has no kernels to test. */
__typeof__(wfx_run_self_tests) __wrap_wfx_run_self_tests;
wfx_status __wrap_wfx_run_self_tests(const wfx_rack *rack, wfx_backend backend, wfx_device *device,
                                     wfx_error *err)
{
    (void)rack, (void)backend, (void)device, (void)err;
    return WFX_OK;
}
