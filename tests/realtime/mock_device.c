#include "tests/realtime/mock_device.h"

#include <malloc.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "host/context/self_tests.h"

#define WFX_C_BUILD
#include "kernels/gpu/mix.cl" /* NOLINT(bugprone-suspicious-include) */

/* Relaxed throughout, so that the mock orders nothing that the engine fails to. */
static _Atomic test_device_state condition;
static atomic_uint waiting;
static _Thread_local uint64_t calls;
static _Thread_local bool is_the_tests_thread;

void test_device_set(test_device_state state)
{
    is_the_tests_thread = true;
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

uint64_t test_device_calls(void)
{
    return calls;
}

wfx_status test_device_answer(wfx_error *err)
{
    calls++;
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

static wfx_status write_buffer(wfx_gpu *gpu, wfx_gpu_buffer *to, size_t offset_bytes,
                               const void *from, size_t bytes, wfx_error *err)
{
    (void)gpu;
    memcpy((char *)to + offset_bytes, from, bytes);
    return test_device_answer(err);
}

static wfx_status clear(wfx_gpu *gpu, wfx_gpu_buffer *buffer, wfx_error *err)
{
    (void)gpu;
    memset(buffer, 0, malloc_usable_size(buffer));
    return test_device_answer(err);
}

#define BUS(i) (void *)wfx_args[i].buffer, wfx_args[(i) + 1].u32, wfx_args[(i) + 2].u32
#define GAIN(i) wfx_args[i].f32, wfx_args[(i) + 1].f32, wfx_args[(i) + 2].u32
#undef WFX_CLONED /* an ifunc would run before a sanitizer has started */
#define WFX_CLONED
WFX_RUN_GROUP(run_scale, wfx_threads, scale(BUS(0), BUS(3), wfx_args[6].u32, GAIN(7)))
WFX_RUN_GROUP(run_mix_rows, wfx_threads,
              mix_rows(BUS(0), BUS(3), GAIN(6), wfx_args[9].u32, BUS(10), GAIN(13),
                       wfx_args[16].u32, BUS(17)))

static wfx_status find_kernel(wfx_gpu *gpu, const wfx_gpu_program *program, const char *name,
                              wfx_gpu_kernel **out, wfx_error *err)
{
    static wfx_c_kernel kernels[] = {{"scale", .run_group = run_scale},
                                     {"mix_rows", .run_group = run_mix_rows}};
    (void)gpu, (void)program;
    for (size_t i = 0; i < sizeof kernels / sizeof *kernels; i++) {
        *out = (wfx_gpu_kernel *)&kernels[i];
        if (!strcmp(kernels[i].name, name))
            return test_device_answer(err);
    }
    return wfx_fail(err, WFX_ERR_DEVICE, "the mock has no kernel %s", name);
}

static wfx_status launch(wfx_gpu *gpu, const wfx_gpu_launch *asked, wfx_error *err)
{
    (void)gpu;
    for (uint32_t y = 0; y < asked->groups[1]; y++)
        for (uint32_t x = 0; x < asked->groups[0]; x++)
            ((wfx_c_kernel *)asked->kernel)->run_group(asked->args, x, y, asked->threads);
    return test_device_answer(err);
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
    if (is(TEST_DEVICE_STALLED) && !is_the_tests_thread) {
        atomic_fetch_add_explicit(&waiting, 1, memory_order_relaxed);
        while (is(TEST_DEVICE_STALLED))
            test_nap();
        atomic_fetch_sub_explicit(&waiting, 1, memory_order_relaxed);
    }
    return test_device_answer(err);
}

static wfx_status wait_for_block(wfx_device *device, wfx_error *err)
{
    return wait_for(device, NULL, err);
}

static void close_device(wfx_device *device)
{
    free(device);
}

/* A stall holds only those who wait for a block. */
static wfx_status finish(wfx_device *device, wfx_error *err)
{
    (void)device;
    return test_device_answer(err);
}

static wfx_status open_beside(wfx_device *device, wfx_device **out, wfx_error *err)
{
    *out = malloc(sizeof **out);
    if (!*out)
        return wfx_out_of_memory(err);
    **out = *device;
    return WFX_OK;
}

wfx_status test_device_open(wfx_device **out, wfx_error *err)
{
    static _Atomic uint64_t timeout_ms;
    static atomic_bool hung;
    wfx_device device = {.gpu = {allocate, release, write_buffer, NULL, clear, find_kernel, launch},
                         .info = {.name = "mock", .memory_bytes = UINT64_MAX},
                         .timeout_ms = &timeout_ms,
                         .hung = &hung,
                         .open_beside = open_beside,
                         .finish = finish,
                         .pin = pin,
                         .unpin = unpin,
                         .upload = upload,
                         .download = download,
                         .create_event = create_event,
                         .destroy_event = destroy_event,
                         .record = order,
                         .follow = order,
                         .wait = wait_for,
                         .send_block = finish,
                         .wait_for_block = wait_for_block,
                         .create_graph = create_graph,
                         .close = close_device};
    return open_beside(&device, out, err);
}

/* It has none of the effects' kernels. */
__typeof__(wfx_run_self_test) __wrap_wfx_run_self_test;
wfx_status __wrap_wfx_run_self_test(wfx_context *context, wfx_gpu_handle gpu,
                                    const wfx_self_test *test, wfx_error *err)
{
    (void)context, (void)gpu, (void)test, (void)err;
    return WFX_OK;
}
