/* When the stand-in does its work: a missing wait must give wrong data, and the right one right. */
#include <math.h>
#include <stdbool.h>

#include "tests/cuda_driver/rig.h"

static float result_of_compute(void)
{
    rig_order(rig.compute, rig.down);
    rig_download(rig.buffers[0]);
    OK(cuStreamSynchronize(rig.down));
    return rig.out[0];
}

static void an_ordered_chain_is_right_but_only_once_waited_for(void **state)
{
    (void)state;
    rig_upload(rig.buffers[0]);
    rig_order(rig.up, rig.compute);
    rig_scale_and_add(rig.buffers[0], 2.0f, 3);
    rig_order(rig.compute, rig.down);
    rig_download(rig.buffers[0]);
    OK(cuStreamSynchronize(rig.compute));
    assert_true(isnan(rig.out[0]));
    OK(cuStreamSynchronize(rig.down));
    assert_exactly(rig.out[0], 1 * 2 + 3);
}

static void a_download_that_follows_no_event_misses_the_kernel(void **state)
{
    (void)state;
    rig_scale_and_add(rig.buffers[0], 2.0f, 3);
    rig_download(rig.buffers[0]);
    OK(cuCtxSynchronize());
    assert_exactly(rig.out[0], 0);
}

static void a_kernel_that_follows_no_event_misses_the_upload(void **state)
{
    (void)state;
    rig_upload(rig.buffers[0]);
    rig_scale_and_add(rig.buffers[0], 2.0f, 3);
    assert_exactly(result_of_compute(), 0 * 2 + 3);
}

static void a_later_upload_that_follows_no_event_overtakes_the_kernel(void **state)
{
    (void)state;
    rig_scale_and_add(rig.buffers[0], 2.0f, 3);
    rig_upload(rig.buffers[0]);
    assert_exactly(result_of_compute(), 1 * 2 + 3);
}

static void an_upload_reads_its_source_late(void **state)
{
    (void)state;
    rig_upload(rig.buffers[0]);
    rig_order(rig.up, rig.compute);
    rig.in[0] = 7.0f;
    assert_exactly(result_of_compute(), 7);
}

static void a_missing_barrier_reads_poison(void **state)
{
    (void)state;
    rig_launch(rig_params("no_barrier", (void *[]){&rig.buffers[0], NULL}));
    const float first = result_of_compute();
    assert_true(isnan(first) || isnan(rig.out[RIG_FLOATS - 1]));
}

/* Adds 3 and then doubles, if the second node depends on the first. */
static float result_of_graph(bool dependent)
{
    CUgraph graph = NULL;
    CUgraphExec exec = NULL;
    OK(cuGraphCreate(&graph, 0));
    CUgraphNode first = rig_add_node(graph, NULL, 1.0f, 3);
    rig_add_node(graph, dependent ? first : NULL, 2.0f, 0);
    OK(cuGraphInstantiateWithFlags(&exec, graph, 0));
    OK(cuGraphDestroy(graph));
    OK(cuMemsetD8Async(rig.buffers[0], 0, RIG_BYTES, rig.compute));
    OK(cuGraphLaunch(exec, rig.compute));
    OK(cuGraphExecDestroy(exec));
    return result_of_compute();
}

static void only_dependencies_order_a_graph(void **state)
{
    (void)state;
    assert_exactly(result_of_graph(true), (0 + 3) * 2);
    assert_exactly(result_of_graph(false), 0 * 2 + 3);
}

static void an_update_reaches_only_later_launches_which_follow_earlier_ones(void **state)
{
    (void)state;
    CUgraph graph = NULL;
    CUgraphExec exec = NULL;
    OK(cuGraphCreate(&graph, 0));
    CUgraphNode node = rig_add_node(graph, NULL, 10.0f, 1);
    OK(cuGraphInstantiateWithFlags(&exec, graph, 0));
    OK(cuGraphLaunch(exec, rig.up));

    void *arguments[] = {&rig.buffers[0], &(float){10.0f}, &(uint32_t){2}, NULL};
    const CUDA_KERNEL_NODE_PARAMS params = rig_params("scale_and_add", arguments);
    OK(cuGraphExecKernelNodeSetParams(exec, node, &params));
    OK(cuGraphLaunch(exec, rig.compute));
    assert_exactly(result_of_compute(), 12);
    assert_int_equal(standin_counts.instantiations, 1);
    assert_int_equal(standin_counts.node_updates, 1);
    assert_int_equal(standin_counts.graph_launches, 2);
    OK(cuGraphExecDestroy(exec));
    OK(cuGraphDestroy(graph));
}

static void queue_block(CUdeviceptr buffer)
{
    rig_upload(buffer);
    rig_order(rig.up, rig.compute);
    rig_scale_and_add(buffer, 2.0f, 3);
    rig_order(rig.compute, rig.down);
    rig_download(buffer);
}

static void a_single_buffer_scores_no_overlap(void **state)
{
    (void)state;
    queue_block(rig.buffers[0]);
    rig_order(rig.down, rig.up);
    queue_block(rig.buffers[0]);
    OK(cuStreamSynchronize(rig.down));
    queue_block(rig.buffers[0]);
    assert_int_equal(standin_counts.uploads, 3);
    assert_int_equal(standin_counts.downloads, 3);
    const standin_tally none = {0};
    assert_memory_equal(standin_counts.overlaps, none.overlaps, sizeof none.overlaps);
}

static void two_buffers_overlap_each_pair_of_kinds(void **state)
{
    (void)state;
    queue_block(rig.buffers[0]);
    queue_block(rig.buffers[1]);
    const size_t want[KIND_COUNT][KIND_COUNT] = {
        [UPLOAD] = {[KERNEL_RUN] = 1, [DOWNLOAD] = 1}, [KERNEL_RUN] = {[DOWNLOAD] = 1}};
    assert_memory_equal(standin_counts.overlaps, want, sizeof want);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, rig_open, rig_close)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(an_ordered_chain_is_right_but_only_once_waited_for),
        TEST(a_download_that_follows_no_event_misses_the_kernel),
        TEST(a_kernel_that_follows_no_event_misses_the_upload),
        TEST(a_later_upload_that_follows_no_event_overtakes_the_kernel),
        TEST(an_upload_reads_its_source_late),
        TEST(a_missing_barrier_reads_poison),
        TEST(only_dependencies_order_a_graph),
        TEST(an_update_reaches_only_later_launches_which_follow_earlier_ones),
        TEST(a_single_buffer_scores_no_overlap),
        TEST(two_buffers_overlap_each_pair_of_kinds),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
