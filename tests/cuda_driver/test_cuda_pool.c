/* What building and freeing on one handle ask of the driver, while a stage on another plays. */
#include <stdlib.h>
#include <string.h>

#include "host/device/device.h"
#include "tests/cuda_driver/rig.h"

extern const wfx_gpu_program wfx_gpu_probes, wfx_gpu_gauge;

enum { KIB = 1024, MIB = KIB * KIB };

static wfx_device *first, *stage, *builder;
static wfx_gpu_graph *graph;
static wfx_error err;

#define ok(call) assert_int_equal(call, WFX_OK)

static int set_up(void **state)
{
    (void)state;
    ok(wfx_device_open(WFX_BACKEND_CUDA, 0, &first, &err));
    standin_counts = (standin_tally){0};
    ok(first->open_beside(first, &stage, &err));
    ok(stage->open_beside(stage, &builder, &err));
    assert_int_equal(standin_counts.calls, 0);
    wfx_device_close(first);
    ok(stage->create_graph(stage, &graph, &err));
    return 0;
}

static void stop_playing(void)
{
    stage->destroy_graph(stage, graph);
    graph = NULL;
}

/* The stand-in aborts at a leak. */
static int tear_down(void **state)
{
    (void)state;
    stop_playing();
    wfx_device_close(stage);
    wfx_device_close(builder);
    unsetenv("WFX_STANDIN_MEMORY");
    assert_int_equal(standin_held_bytes(), 0);
    return 0;
}

static wfx_gpu_buffer *allocate(size_t bytes)
{
    wfx_gpu_buffer *buffer = NULL;
    ok(builder->gpu.allocate(&builder->gpu, bytes, &buffer, &err));
    return buffer;
}

static void release(wfx_gpu_buffer *buffer)
{
    builder->gpu.release(&builder->gpu, buffer);
}

static void add_on(wfx_device *device, wfx_gpu_buffer *buffer, uint32_t amount)
{
    wfx_gpu *gpu = &device->gpu;
    const wfx_gpu_arg args[] = {wfx_arg_buffer(buffer), wfx_arg_f32(1.0f), wfx_arg_u32(amount)};
    wfx_gpu_launch launch = {NULL, {1, 1}, 1, args, 3};
    ok(gpu->find_kernel(gpu, &wfx_gpu_probes, "scale_and_add", &launch.kernel, &err));
    ok(gpu->launch(gpu, &launch, &err));
}

/* All that building and freeing an effect and its stage can ask, on a handle of its own. */
static void edit(size_t bytes)
{
    wfx_device *device;
    wfx_gpu_buffer *buffer;
    wfx_gpu_kernel *kernel;
    wfx_gpu_graph *own_graph;
    wfx_pinned pinned;
    float value = 2;
    ok(builder->open_beside(builder, &device, &err));
    wfx_gpu *gpu = &device->gpu;
    ok(gpu->allocate(gpu, bytes, &buffer, &err));
    ok(device->pin(device, bytes, &pinned, &err));
    ok(gpu->find_kernel(gpu, &wfx_gpu_gauge, "multiply_add", &kernel, &err));
    ok(gpu->write(gpu, buffer, 0, &value, sizeof value, &err));
    ok(device->create_graph(device, &own_graph, &err));
    device->begin_graph(device, own_graph);
    add_on(device, buffer, 3);
    ok(device->end_graph(device, own_graph, &err));
    ok(gpu->read(gpu, &value, buffer, 0, sizeof value, &err));
    assert_exactly(value, 5);
    ok(device->finish(device, &err));
    device->destroy_graph(device, own_graph);
    device->unpin(device, pinned);
    release(buffer);
    wfx_device_close(device);
}

/* The stand-in runs a download only when someone waits for it. */
static void an_edit_waits_for_nothing_of_the_stages(void **state)
{
    (void)state;
    wfx_gpu_buffer *buffer = allocate(sizeof(float));
    wfx_pinned pinned;
    ok(stage->pin(stage, sizeof(float), &pinned, &err));
    float *result = pinned.memory;
    *result = -1;
    add_on(stage, buffer, 7);
    ok(stage->download(stage, WFX_QUEUE_COMPUTE, result, buffer, sizeof *result, &err));

    for (int i = 0; i < 3; i++)
        edit(MIB);
    const standin_tally counts = standin_read_counts();
    assert_int_equal(counts.device_syncs + counts.frees + counts.event_waits, 0);
    assert_true(counts.stream_waits > 0);
    assert_int_equal(counts.fatbin_loads + counts.ptx_loads, 2);
    assert_exactly(*result, -1);

    ok(stage->finish(stage, &err));
    assert_exactly(*result, 7);
    builder->unpin(builder, pinned);
    release(buffer);
}

static void the_same_edit_again_allocates_nothing(void **state)
{
    (void)state;
    edit(300 * KIB + 4);
    const size_t allocations = standin_counts.allocations;
    edit(300 * KIB + 4);
    assert_int_equal(standin_counts.allocations, allocations);
}

/* Ever larger sizes are the worst. Blocks of 4, 5, 6 and 7 times each power of two, up to 8 times
 * the last, come to less than 6.5 times the largest. */
static void memory_stays_flat_whatever_the_sizes(void **state)
{
    (void)state;
    enum { LARGEST = 64 * KIB };
    for (size_t bytes = 4; bytes < LARGEST; bytes += 100)
        release(allocate(bytes));
    const size_t held = standin_held_bytes();
    assert_in_range(held, LARGEST, LARGEST * 13 / 2);
    for (size_t i = 0; i < 1000; i++)
        release(allocate(i * 7919 % LARGEST));
    assert_int_equal(standin_held_bytes(), held);
    assert_int_equal(standin_counts.device_syncs, 0);
}

static void with_no_stage_playing_nothing_is_kept(void **state)
{
    (void)state;
    release(allocate(MIB));
    assert_int_equal(standin_held_bytes(), MIB);
    stop_playing();
    assert_int_equal(standin_held_bytes(), 0);
    assert_int_equal(standin_counts.frees, 1);
    assert_int_equal(standin_counts.device_syncs, 1);

    wfx_gpu_buffer *buffer = allocate(MIB + 4);
    assert_int_equal(standin_held_bytes(), MIB + 4);
    release(buffer);
    assert_int_equal(standin_held_bytes(), 0);
}

static void the_pool_gives_way_when_memory_runs_out(void **state)
{
    (void)state;
    setenv("WFX_STANDIN_MEMORY", "1300000", 1);
    release(allocate(200000));
    /* There is room for this, but not for its size class. */
    release(allocate(1050000));
    assert_int_equal(standin_counts.frees, 0);
    wfx_gpu_buffer *all = allocate(1300000), *more = NULL;
    assert_int_equal(standin_counts.frees, 2);
    assert_int_equal(builder->gpu.allocate(&builder->gpu, 4, &more, &err), WFX_ERR_MEMORY);
    release(all);
}

static void a_long_copy_goes_in_pieces(void **state)
{
    (void)state;
    enum { COUNT = MIB + 3, BYTES = COUNT * sizeof(uint32_t) };
    static uint32_t written[COUNT], got[COUNT + 1];
    for (uint32_t i = 0; i < COUNT; i++)
        written[i] = i + 1;
    wfx_gpu_buffer *buffer = allocate(sizeof got);
    ok(builder->gpu.write(&builder->gpu, buffer, sizeof *got, written, BYTES, &err));
    ok(builder->gpu.read(&builder->gpu, got, buffer, 0, sizeof got, &err));
    assert_int_equal(standin_counts.uploads, 2);
    assert_true(got[0] == 0 && memcmp(got + 1, written, BYTES) == 0);
    release(buffer);
}

#define TEST(function) cmocka_unit_test_setup_teardown(function, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(an_edit_waits_for_nothing_of_the_stages), TEST(the_same_edit_again_allocates_nothing),
        TEST(memory_stays_flat_whatever_the_sizes),    TEST(with_no_stage_playing_nothing_is_kept),
        TEST(the_pool_gives_way_when_memory_runs_out), TEST(a_long_copy_goes_in_pieces),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
