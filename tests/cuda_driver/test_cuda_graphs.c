/* What a wfx_gpu_graph asks of the driver, round after round. tests/device checks its results. */
#include "host/device/device.h"
#include "tests/cuda_driver/rig.h"

extern const wfx_gpu_program wfx_gpu_probes;

static wfx_device *device;
static wfx_gpu_graph *graph;
static wfx_gpu_launch launch = {.groups = {1, 1}, .threads = 1, .arg_count = 3};
static wfx_gpu_buffer *buffer;
static size_t sum; /* that the buffer should hold */
static wfx_error err;

#define ok(call) assert_int_equal(call, WFX_OK)

/* Only the last launch takes the offset. Returns what the driver saw of that block. */
static standin_tally play(size_t launches, uint32_t offset)
{
    standin_counts = (standin_tally){0};
    device->begin_graph(device, graph);
    for (size_t i = 1; i <= launches; i++) {
        const wfx_gpu_arg args[] = {wfx_arg_buffer(buffer), wfx_arg_f32(1.0f),
                                    wfx_arg_u32(i == launches ? offset : 1)};
        wfx_gpu_launch next = launch;
        next.args = args;
        ok(device->gpu.launch(&device->gpu, &next, &err));
    }
    ok(device->end_graph(device, graph, &err));
    const standin_tally counts = standin_counts;
    assert_int_equal(counts.allocations + counts.device_syncs + counts.event_waits, 0);
    ok(device->finish(device, &err));
    sum += launches - 1 + offset;
    return counts;
}

static void expect_graph(size_t launches, uint32_t offset, size_t instantiations, size_t updates)
{
    const standin_tally counts = play(launches, offset);
    assert_int_equal(counts.launches + counts.stream_waits, 0);
    assert_int_equal(counts.graph_launches, 1);
    assert_int_equal(counts.instantiations, instantiations);
    assert_int_equal(counts.node_updates, updates);
}

static void expect_plain(size_t launches, size_t blocks)
{
    for (size_t block = 0; block < blocks; block++) {
        const standin_tally counts = play(launches, 5);
        assert_int_equal(counts.launches, launches);
        assert_int_equal(counts.graph_launches + counts.instantiations + counts.stream_waits, 0);
    }
}

/* Each test starts with a graph of three launches. */
static int set_up(void **state)
{
    (void)state;
    ok(wfx_device_open(WFX_BACKEND_CUDA, 0, &device, &err));
    wfx_gpu *gpu = &device->gpu;
    ok(gpu->allocate(gpu, sizeof(float), &buffer, &err));
    ok(gpu->find_kernel(gpu, &wfx_gpu_probes, "scale_and_add", &launch.kernel, &err));
    ok(device->create_graph(device, &graph, &err));
    sum = 0;
    expect_graph(3, 1, 1, 0);
    return 0;
}

static int tear_down(void **state)
{
    (void)state;
    float got = 0;
    ok(device->gpu.read(&device->gpu, &got, buffer, 0, sizeof got, &err));
    device->destroy_graph(device, graph);
    device->gpu.release(&device->gpu, buffer);
    wfx_device_close(device);
    assert_exactly(got, (float)sum);
    return 0;
}

static void only_what_has_changed_is_sent_again(void **state)
{
    (void)state;
    expect_graph(3, 1, 0, 0);
    expect_graph(3, 2, 0, 1);
    expect_graph(3, 2, 0, 0);
}

static void other_launches_go_without_the_graph_and_leave_it_ready(void **state)
{
    (void)state;
    for (int glide = 0; glide < 3; glide++) {
        expect_plain(6, WFX_GRAPH_REBUILD_BLOCKS - 1);
        expect_graph(3, 1, 0, 0);
    }
    for (int block = 0; block < WFX_GRAPH_REBUILD_BLOCKS; block++) {
        expect_plain(2, 1);
        expect_plain(4, 1);
    }
}

static void launches_that_recur_get_a_graph_and_the_previous_one_stays(void **state)
{
    (void)state;
    expect_plain(2, WFX_GRAPH_REBUILD_BLOCKS - 1);
    expect_graph(2, 2, 1, 0);
    expect_graph(2, 3, 0, 1);
    expect_graph(3, 1, 0, 0);

    expect_plain(4, WFX_GRAPH_REBUILD_BLOCKS - 1);
    expect_graph(4, 2, 1, 0);
    expect_graph(3, 4, 0, 1);
    expect_plain(2, 1);
}

static void transient_blocks_never_get_a_graph(void **state)
{
    (void)state;
    device->transient = true;
    expect_plain(2, 2 * WFX_GRAPH_REBUILD_BLOCKS);
    expect_graph(3, 1, 0, 0);
}

/* The stand-in aborts if a queue overflows. */
static void a_block_may_have_more_launches_than_a_queue_holds(void **state)
{
    (void)state;
    assert_int_equal(play(3000, 7).launches, 3000);
    expect_graph(3, 1, 0, 0);
}

#define TEST(function) cmocka_unit_test_setup_teardown(function, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(only_what_has_changed_is_sent_again),
        TEST(other_launches_go_without_the_graph_and_leave_it_ready),
        TEST(launches_that_recur_get_a_graph_and_the_previous_one_stays),
        TEST(transient_blocks_never_get_a_graph),
        TEST(a_block_may_have_more_launches_than_a_queue_holds),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
