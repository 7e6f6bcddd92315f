#include "tests/realtime/mock_device.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "effects/common/convolver.h"
#include "host/device/device.h"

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

static wfx_status answer(wfx_error *err)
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
    *out = (wfx_pinned){.memory = malloc(bytes)};
    return out->memory ? WFX_OK : wfx_out_of_memory(err);
}

static void unpin(wfx_device *device, wfx_pinned pinned)
{
    (void)device;
    free(pinned.memory);
}

static wfx_status upload(wfx_device *device, wfx_gpu_buffer *to, wfx_pinned from, size_t bytes,
                         wfx_error *err)
{
    (void)device;
    memcpy(to, from.memory, bytes);
    return answer(err);
}

static wfx_status download(wfx_device *device, wfx_pinned to, wfx_gpu_buffer *from, size_t bytes,
                           wfx_error *err)
{
    (void)device;
    memcpy(to.memory, from, bytes);
    return answer(err);
}

/* Work is done as it is queued, so events and graphs have nothing to hold. */
static wfx_status create_event(wfx_device *device, wfx_event **out, wfx_error *err)
{
    (void)device;
    *out = NULL;
    return answer(err);
}

static void destroy_event(wfx_device *device, wfx_event *event)
{
    (void)device, (void)event;
}

static wfx_status create_graph(wfx_device *device, wfx_graph **out, wfx_error *err)
{
    (void)device;
    *out = NULL;
    return answer(err);
}

static wfx_status order(wfx_device *device, wfx_queue queue, wfx_event *event, wfx_error *err)
{
    (void)device, (void)queue, (void)event;
    return answer(err);
}

static wfx_status wait_for(wfx_device *device, wfx_event *event, wfx_error *err)
{
    (void)device, (void)event;
    if (is(TEST_DEVICE_STALLED)) {
        atomic_fetch_add_explicit(&waiting, 1, memory_order_relaxed);
        while (is(TEST_DEVICE_STALLED))
            test_nap();
        atomic_fetch_sub_explicit(&waiting, 1, memory_order_relaxed);
    }
    return answer(err);
}

static void close_device(wfx_device *device)
{
    free(device);
}

wfx_status __wrap_wfx_device_open(wfx_backend backend, unsigned index, wfx_device **out,
                                  wfx_error *err);
wfx_status __wrap_wfx_device_open(wfx_backend backend, unsigned index, wfx_device **out,
                                  wfx_error *err)
{
    (void)backend, (void)index;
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

typedef struct kernel {
    wfx_host host;
    void *convolver;
} kernel;

/* As on a GPU, nothing interrupts a block that has begun. */
static void run_to_the_end(const wfx_host *host, size_t count, wfx_task *task, void *context)
{
    (void)host;
    for (size_t index = 0; index < count; index++)
        task(context, index, 0);
}

static void plan(const void *effect, const wfx_request *request, wfx_stage *stage)
{
    wfx_convolver_cpu.plan(effect, request, stage);
}

static wfx_status start(const void *effect, const wfx_setup *setup, void **state, wfx_error *err)
{
    kernel *self = *state = calloc(1, sizeof *self);
    if (!self)
        return wfx_out_of_memory(err);
    self->host = *setup->host;
    self->host.parallel = run_to_the_end;
    wfx_setup own = *setup;
    own.host = &self->host;
    return wfx_convolver_cpu.start(effect, &own, &self->convolver, err);
}

static wfx_bus in_memory(wfx_bus bus)
{
    bus.domain = WFX_DOMAIN_F32;
    bus.f32 = (float *)bus.gpu;
    return bus;
}

static wfx_status process(void *state, wfx_bus in, wfx_bus out, uint32_t frames, wfx_error *err)
{
    const kernel *self = state;
    return wfx_convolver_cpu.process(self->convolver, in_memory(in), in_memory(out), frames, err);
}

static wfx_status reset(void *state, wfx_error *err)
{
    const wfx_status status = wfx_convolver_cpu.reset(((kernel *)state)->convolver, err);
    return status == WFX_OK ? answer(err) : status;
}

static void stop(void *state)
{
    kernel *self = state;
    if (self->convolver)
        wfx_convolver_cpu.stop(self->convolver);
    free(self);
}

const wfx_path __wrap_wfx_convolver_gpu = {plan, start, process, stop, .reset = reset};
const wfx_path __wrap_wfx_stagger_gpu = {plan, start, process, stop, .reset = reset};
