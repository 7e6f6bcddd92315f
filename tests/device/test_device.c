/* The contract of device.h and gpu.h, on the back end that the command line names. */
#include <pthread.h>
#include <string.h>

#include "tests/device/open.h"
#include "tests/support/signals.h"

enum { ROW = 32, COUNT = 512, BYTES = 4 * COUNT * sizeof(float) };

extern const wfx_gpu_program wfx_gpu_contract;

static wfx_backend backend;
static wfx_device *device;
static wfx_gpu *gpu;
static wfx_gpu_buffer *in, *out;
static wfx_pinned pinned;
static wfx_gpu_event *event;
static wfx_error err;

#define ok(call) expect_ok(call, &err)

/* Each queue in turn waits for the one before, and the host for the last. */
static const float *fetch(wfx_gpu_buffer *buffer)
{
    ok(device->record(device, WFX_QUEUE_COMPUTE, event, &err));
    ok(device->follow(device, WFX_QUEUE_DOWNLOAD, event, &err));
    ok(device->download(device, WFX_QUEUE_DOWNLOAD, pinned.memory, buffer, BYTES, &err));
    ok(device->record(device, WFX_QUEUE_DOWNLOAD, event, &err));
    ok(device->wait(device, event, &err));
    return pinned.memory;
}

/* Queues the upload of 0, 1, 2, ... to `in`. */
static int set_up(void **state)
{
    (void)state;
    ok(gpu->allocate(gpu, BYTES, &in, &err));
    ok(gpu->allocate(gpu, BYTES, &out, &err));
    ok(device->pin(device, BYTES, &pinned, &err));
    ok(device->create_event(device, &event, &err));
    ok(device->wait(device, event, &err));
    ok(device->follow(device, WFX_QUEUE_UPLOAD, event, &err));
    for (int i = 0; i < COUNT; i++)
        ((float *)pinned.memory)[i] = (float)i;
    ok(device->upload(device, WFX_QUEUE_UPLOAD, in, pinned.memory, COUNT * sizeof(float), &err));
    ok(device->record(device, WFX_QUEUE_UPLOAD, event, &err));
    ok(device->follow(device, WFX_QUEUE_COMPUTE, event, &err));
    return 0;
}

static int tear_down(void **state)
{
    (void)state;
    device->destroy_event(device, event);
    device->unpin(device, pinned);
    gpu->release(gpu, in);
    gpu->release(gpu, out);
    return 0;
}

static wfx_status run(const char *name, wfx_gpu_launch launch)
{
    const wfx_status status = gpu->find_kernel(gpu, &wfx_gpu_contract, name, &launch.kernel, &err);
    return status == WFX_OK ? gpu->launch(gpu, &launch, &err) : status;
}

static wfx_status run_groups(const char *name, uint32_t threads)
{
    const wfx_gpu_arg args[] = {wfx_arg_buffer(out), wfx_arg_buffer(in)};
    return run(name, (wfx_gpu_launch){NULL, {COUNT / threads, 1}, threads, args, COUNT_OF(args)});
}

/* to = from * gain + offset, for the first ROW values per group. */
static wfx_status run_affine(wfx_gpu_buffer *to, wfx_gpu_buffer *from, float gain, uint32_t offset,
                             uint32_t groups)
{
    const wfx_gpu_arg args[] = {wfx_arg_buffer(to), wfx_arg_buffer(from), wfx_arg_u32(COUNT),
                                wfx_arg_f32(gain), wfx_arg_u32(offset)};
    return run("affine", (wfx_gpu_launch){NULL, {groups, 1}, ROW, args, COUNT_OF(args)});
}

static void every_argument_type_reaches_a_grid_of_two_axes(void **state)
{
    (void)state;
    const wfx_gpu_arg args[] = {wfx_arg_buffer(out), wfx_arg_buffer(in), wfx_arg_u32(100),
                                wfx_arg_f32(-2.0f), wfx_arg_u32(7)};
    ok(run("affine", (wfx_gpu_launch){NULL, {2, 5}, 64, args, COUNT_OF(args)}));
    const float *got = fetch(out);
    for (int i = 0; i < 4 * COUNT; i++) {
        const int want = i < 500 ? 7 + i / 100 - 2 * i : 0;
        assert_true(got[i] == (float)want);
    }
}

static void a_barrier_shares_memory_and_keeps_registers(void **state)
{
    (void)state;
    ok(run_groups("mirror", WFX_GPU_GROUP_THREADS));
    const float *got = fetch(out);
    for (int i = 0; i < COUNT; i++, got += 2)
        assert_true(got[0] == (float)i && got[1] == (float)(i ^ (WFX_GPU_GROUP_THREADS - 1)));
}

static void shuffles_stay_inside_a_warp(void **state)
{
    (void)state;
    ok(run_groups("exchange", 128));
    const float *got = fetch(out);
    for (int i = 0; i < COUNT; i++, got += 4) {
        assert_true(got[1] == (float)(i ^ 1));
        assert_true(got[2] == (float)(32 * (i - i % 32) + 31 * 16));
        assert_true(got[3] == (float)(i % 128 < 7 ? i % 128 : 7));
    }
}

static void a_write_lands_after_earlier_launches(void **state)
{
    (void)state;
    const float value = -1.0f;
    ok(run_groups("mirror", WFX_GPU_GROUP_THREADS));
    ok(gpu->write(gpu, out, 4 * sizeof value, &value, sizeof value, &err));
    const float *got = fetch(out);
    assert_true(got[2] == 1.0f && got[4] == value && got[6] == 3.0f);
}

static void a_read_waits_for_earlier_launches(void **state)
{
    (void)state;
    float got[3] = {0};
    ok(gpu->clear(gpu, out, &err));
    ok(run_groups("mirror", WFX_GPU_GROUP_THREADS));
    ok(gpu->read(gpu, got, out, 4 * sizeof *got, sizeof got, &err));
    assert_true(got[0] == 2.0f && got[2] == 3.0f);
}

static void clearing_keeps_its_place_among_launches(void **state)
{
    (void)state;
    ok(run_groups("mirror", WFX_GPU_GROUP_THREADS));
    ok(gpu->clear(gpu, in, &err));
    assert_true(fetch(out)[2 * COUNT - 2] == (float)(COUNT - 1));

    ok(gpu->write(gpu, out, BYTES - 1, "x", 1, &err));
    ok(gpu->clear(gpu, out, &err));
    ok(run_affine(in, out, 1.0f, 5, 1));
    static const char zeros[BYTES];
    assert_memory_equal(fetch(out), zeros, BYTES);
    assert_true(fetch(in)[1] == 5.0f);
}

/* `in` and `out` feed each other, so every launch shows, in its order, in the result. Nothing is
 * waited for until the end: a later round must not alter one that is still queued. */
static void a_graph_follows_changes_of_arguments_grid_and_length(void **state)
{
    (void)state;
    static const struct {
        uint32_t pairs, offset, groups;
        float gain;
    } rounds[] = {{1, 1, 2, 2}, {1, 1, 2, 2}, {1, 3, 2, 2}, {1, 3, 2, -1}, {1, 3, 1, -1},
                  {3, 7, 2, 2}, {0, 0, 0, 0}, {3, 4, 2, 2}, {2, 4, 2, 2},  {3, 4, 2, 2}};
    float want[2 * ROW];
    for (int i = 0; i < 2 * ROW; i++)
        want[i] = (float)i;

    wfx_gpu_graph *graph = NULL;
    ok(device->create_graph(device, &graph, &err));
    for (size_t r = 0; r < COUNT_OF(rounds); r++) {
        device->begin_graph(device, graph);
        for (uint32_t pair = 0; pair < rounds[r].pairs; pair++) {
            ok(run_affine(out, in, rounds[r].gain, pair, rounds[r].groups));
            ok(run_affine(in, out, 1.0f, rounds[r].offset, rounds[r].groups));
            for (uint32_t i = 0; i < rounds[r].groups * ROW; i++)
                want[i] = want[i] * rounds[r].gain + (float)(pair + rounds[r].offset);
        }
        ok(device->end_graph(device, graph, &err));
    }
    assert_memory_equal(fetch(in), want, sizeof want);
    device->destroy_graph(device, graph);
    device->destroy_graph(device, NULL);
}

static void graphs_take_turns_and_change_their_kernels(void **state)
{
    (void)state;
    wfx_gpu_graph *graphs[2];
    for (size_t g = 0; g < 2; g++)
        ok(device->create_graph(device, &graphs[g], &err));
    for (size_t turn = 0; turn < 6; turn++) {
        const bool mirrors = turn % 3 == 0;
        device->begin_graph(device, graphs[turn % 2]);
        ok(run_groups(mirrors ? "mirror" : "exchange", 128));
        ok(device->end_graph(device, graphs[turn % 2], &err));
        assert_true(fetch(out)[1] == (mirrors ? 127.0f : 1.0f));
    }
    for (size_t g = 0; g < 2; g++)
        device->destroy_graph(device, graphs[g]);
}

/* The last round has the first one's launches, with an argument that the second has changed. */
static void clearing_keeps_its_place_in_a_graph(void **state)
{
    (void)state;
    static const uint32_t offsets[] = {1, 2, 2};
    wfx_gpu_graph *graph = NULL;
    ok(device->create_graph(device, &graph, &err));
    for (size_t round = 0; round < COUNT_OF(offsets); round++) {
        const bool clears = round == 1;
        device->begin_graph(device, graph);
        ok(run_affine(in, out, 0.0f, offsets[round], 1));
        if (clears)
            ok(gpu->clear(gpu, in, &err));
        ok(run_affine(out, in, 1.0f, 10, 1));
        ok(device->end_graph(device, graph, &err));
        assert_true(fetch(out)[0] == (float)(clears ? 10 : 10 + offsets[round]));
    }
    device->destroy_graph(device, graph);
}

static void *fetch_mirrored(void *unused)
{
    (void)unused;
    ok(run_groups("mirror", 128));
    return (void *)fetch(out);
}

static void another_thread_may_take_over(void **state)
{
    (void)state;
    pthread_t thread;
    void *got = NULL;
    assert_int_equal(pthread_create(&thread, NULL, fetch_mirrored, NULL), 0);
    assert_int_equal(pthread_join(thread, &got), 0);
    assert_true(((const float *)got)[1] == 127.0f);
}

static wfx_device *open_beside(void)
{
    wfx_device *beside = NULL;
    ok(device->open_beside(device, &beside, &err));
    return beside;
}

static void what_one_handle_made_serves_on_another_and_outlives_it(void **state)
{
    (void)state;
    wfx_device *maker = open_beside();
    wfx_gpu_buffer *buffer;
    wfx_pinned block;
    wfx_gpu_launch launch = {NULL, {1, 1}, ROW, .arg_count = 5};
    ok(maker->gpu.allocate(&maker->gpu, BYTES, &buffer, &err));
    ok(maker->pin(maker, sizeof(float), &block, &err));
    ok(maker->gpu.find_kernel(&maker->gpu, &wfx_gpu_contract, "affine", &launch.kernel, &err));
    launch.args = (wfx_gpu_arg[]){wfx_arg_buffer(buffer), wfx_arg_buffer(out), wfx_arg_u32(COUNT),
                                  wfx_arg_f32(1.0f), wfx_arg_u32(3)};
    ok(maker->gpu.launch(&maker->gpu, &launch, &err));
    ok(maker->finish(maker, &err));

    ok(run_affine(out, buffer, 2.0f, 1, 1));
    ok(device->finish(device, &err));
    wfx_device_close(maker);
    ok(gpu->launch(gpu, &launch, &err));
    ok(device->download(device, WFX_QUEUE_COMPUTE, block.memory, buffer, sizeof(float), &err));
    ok(device->finish(device, &err));
    assert_true(*(float *)block.memory == 3 * 2 + 1 + 3);
    device->unpin(device, block);
    gpu->release(gpu, buffer);
}

/* Only a GPU pools its memory, so PoCL poses as one. */
static void memory_from_the_pool_is_zeroed_and_has_its_own_bounds(void **state)
{
    (void)state;
    static const char zeros[BYTES];
    wfx_device *stage = open_beside();
    wfx_gpu *own = &stage->gpu;
    wfx_gpu_graph *graph;
    stage->info.is_gpu = true;
    ok(stage->create_graph(stage, &graph, &err));
    for (size_t bytes = BYTES; bytes > BYTES / 8; bytes -= 999) {
        char data[BYTES];
        wfx_gpu_buffer *buffer;
        wfx_pinned block;
        ok(own->allocate(own, bytes, &buffer, &err));
        ok(stage->pin(stage, bytes, &block, &err));
        ok(own->read(own, data, buffer, 0, bytes, &err));
        assert_memory_equal(data, zeros, bytes);
        assert_int_equal(own->read(own, data, buffer, bytes, 1, &err), WFX_ERR_DEVICE);

        memset(block.memory, 1, bytes);
        ok(stage->upload(stage, WFX_QUEUE_COMPUTE, buffer, block.memory, bytes, &err));
        ok(own->read(own, data, buffer, 0, bytes, &err));
        assert_memory_equal(data, block.memory, bytes);
        own->release(own, buffer);
        stage->unpin(stage, block);
    }
    stage->destroy_graph(stage, graph);
    wfx_device_close(stage);
}

enum { THREADS = 3, ROUNDS = 300 };

typedef struct counter {
    uint32_t step;
    float total;
} counter;

/* Adds its step again and again, by the kernel that the other threads are launching too. */
static void *count_beside(void *argument)
{
    counter *self = argument;
    wfx_error own_err;
    wfx_device *handle;
    if (device->open_beside(device, &handle, &own_err) != WFX_OK)
        return NULL;
    wfx_gpu *own = &handle->gpu;
    wfx_gpu_buffer *sides[2] = {0};
    wfx_gpu_launch launch = {NULL, {1, 1}, ROW, .arg_count = 5};
    wfx_status status =
        own->find_kernel(own, &wfx_gpu_contract, "affine", &launch.kernel, &own_err);
    for (int side = 0; side < 2 && status == WFX_OK; side++)
        status = own->allocate(own, BYTES, &sides[side], &own_err);
    for (int round = 0; round < ROUNDS && status == WFX_OK; round++) {
        const wfx_gpu_arg args[] = {wfx_arg_buffer(sides[1 - round % 2]),
                                    wfx_arg_buffer(sides[round % 2]), wfx_arg_u32(COUNT),
                                    wfx_arg_f32(1.0f), wfx_arg_u32(self->step)};
        launch.args = args;
        status = own->launch(own, &launch, &own_err);
    }
    if (status == WFX_OK)
        own->read(own, &self->total, sides[ROUNDS % 2], 0, sizeof self->total, &own_err);
    own->release(own, sides[0]);
    own->release(own, sides[1]);
    wfx_device_close(handle);
    return NULL;
}

static void threads_launch_one_kernel_at_once_on_their_own_handles(void **state)
{
    (void)state;
    pthread_t threads[THREADS];
    counter counters[THREADS];
    for (uint32_t i = 0; i < THREADS; i++) {
        counters[i] = (counter){.step = i + 1};
        assert_int_equal(pthread_create(&threads[i], NULL, count_beside, &counters[i]), 0);
    }
    for (uint32_t i = 0; i < THREADS; i++)
        assert_int_equal(pthread_join(threads[i], NULL), 0);
    for (uint32_t i = 0; i < THREADS; i++)
        assert_true(counters[i].total == (float)(ROUNDS * (i + 1)));
}

static void expect_error(wfx_status got, wfx_status want, const char *words)
{
    assert_int_equal(got, want);
    if (!strstr(err.message, words))
        fail_msg("no \"%s\" in: %s", words, err.message);
}

static void mistakes_are_refused_and_harm_nothing(void **state)
{
    (void)state;
    wfx_gpu_buffer *huge = in;
    wfx_device_info info;
    expect_error(gpu->allocate(gpu, 2 * device->info.memory_bytes, &huge, &err), WFX_ERR_MEMORY,
                 "no room");
    assert_null(huge);
    expect_error(device->upload(device, WFX_QUEUE_UPLOAD, in, pinned.memory, BYTES + 1, &err),
                 WFX_ERR_DEVICE, "overruns");
    expect_error(gpu->write(gpu, in, BYTES, "x", 1, &err), WFX_ERR_DEVICE, "overruns");
    expect_error(gpu->read(gpu, &info, in, BYTES, 1, &err), WFX_ERR_DEVICE, "overruns");
    expect_error(run_groups("mirror", COUNT), WFX_ERR_DEVICE, "512 threads");
    expect_error(wfx_device_describe(backend, 999, &info, &err), WFX_ERR_DEVICE, "device 999");
    assert_true(fetch(in)[COUNT - 1] == (float)(COUNT - 1));
}

/* These are errors of the API, which Oclgrind would rightly report. */
static void a_bad_program_is_explained(void **state)
{
    (void)state;
    static const wfx_gpu_program broken = {"broken", "kernel void k(void) { misspelt; }", NULL};
    wfx_gpu_kernel *kernel = NULL;
    expect_error(run_groups("absent", 64), WFX_ERR_DEVICE, "no kernel absent");
    expect_error(gpu->find_kernel(gpu, &broken, "k", &kernel, &err), WFX_ERR_DEVICE,
                 backend == WFX_BACKEND_OPENCL ? "misspelt" : "built without CUDA");
}

#define TEST(function) cmocka_unit_test_setup_teardown(function, set_up, tear_down)

int main(int argc, char **argv)
{
    const struct CMUnitTest lawful[] = {
        TEST(every_argument_type_reaches_a_grid_of_two_axes),
        TEST(a_barrier_shares_memory_and_keeps_registers),
        TEST(shuffles_stay_inside_a_warp),
        TEST(a_write_lands_after_earlier_launches),
        TEST(a_read_waits_for_earlier_launches),
        TEST(clearing_keeps_its_place_among_launches),
        TEST(a_graph_follows_changes_of_arguments_grid_and_length),
        TEST(graphs_take_turns_and_change_their_kernels),
        TEST(clearing_keeps_its_place_in_a_graph),
        TEST(another_thread_may_take_over),
        TEST(what_one_handle_made_serves_on_another_and_outlives_it),
        TEST(memory_from_the_pool_is_zeroed_and_has_its_own_bounds),
        TEST(mistakes_are_refused_and_harm_nothing),
    };
    /* Oclgrind runs one queue at a time. */
    const struct CMUnitTest not_for_oclgrind[] = {
        TEST(threads_launch_one_kernel_at_once_on_their_own_handles),
        TEST(a_bad_program_is_explained),
    };
    backend = test_gpu_backend(argc, argv);
    device = test_open_device(argc, argv);
    gpu = &device->gpu;
    int failed = cmocka_run_group_tests(lawful, NULL, NULL);
    if (!test_is_small(argc, argv))
        failed += cmocka_run_group_tests(not_for_oclgrind, NULL, NULL);
    wfx_device_close(device);
    return failed;
}
