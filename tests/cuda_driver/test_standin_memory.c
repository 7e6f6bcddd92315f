/* The memory that a kernel can reach on the stand-in, as on a GPU with unified addressing. */
#include "tests/cuda_driver/rig.h"

static void a_kernel_reads_and_writes_pinned_memory(void **state)
{
    (void)state;
    rig_scale_and_add((uintptr_t)rig.in, 2.0f, 3);
    assert_exactly(rig.in[0], 1);
    OK(cuStreamSynchronize(rig.compute));
    for (int i = 0; i < RIG_FLOATS; i++)
        assert_exactly(rig.in[i], 1 * 2 + 3);
}

static void an_argument_may_point_inside_an_allocation(void **state)
{
    (void)state;
    enum { SKIPPED = 5 };
    CUdeviceptr data = rig.buffers[0] + SKIPPED * sizeof(float);
    CUDA_KERNEL_NODE_PARAMS params =
        rig_params("scale_and_add", (void *[]){&data, &(float){2.0f}, &(uint32_t){3}, NULL});
    params.blockDimX -= SKIPPED;
    rig_launch(params);
    OK(cuStreamSynchronize(rig.compute));
    OK(cuMemcpyDtoH(rig.out, rig.buffers[0], RIG_BYTES));
    for (int i = 0; i < RIG_FLOATS; i++)
        assert_exactly(rig.out[i], i < SKIPPED ? 0 : 3);
}

static void a_programs_table_has_its_initial_values(void **state)
{
    (void)state;
    rig_launch(rig_params("read_constant", (void *[]){&rig.out, &(int32_t){8}, NULL}));
    OK(cuStreamSynchronize(rig.compute));
    assert_exactly(rig.out[0], 3);
    assert_exactly(rig.out[1], 4);
}

static void waits_for_the_whole_device_are_counted_apart(void **state)
{
    (void)state;
    OK(cuEventRecord(rig.event, rig.compute));
    OK(cuEventQuery(rig.event));
    OK(cuStreamSynchronize(rig.compute));
    OK(cuStreamQuery(rig.compute));
    assert_int_equal(standin_counts.device_syncs, 0);

    CUdeviceptr buffer = 0;
    void *pinned = NULL;
    OK(cuMemAlloc(&buffer, RIG_BYTES));
    OK(cuMemHostAlloc(&pinned, RIG_BYTES, 0));
    OK(cuMemsetD8Async(buffer, 0, RIG_BYTES, NULL));
    OK(cuMemcpyHtoD(buffer, pinned, RIG_BYTES));
    OK(cuMemcpyDtoH(pinned, buffer, RIG_BYTES));
    OK(cuStreamQuery(NULL));
    OK(cuCtxSynchronize());
    OK(cuMemFree(buffer));
    OK(cuMemFreeHost(pinned));
    const standin_tally counts = standin_read_counts();
    assert_int_equal(counts.device_syncs, 7);
    assert_int_equal(counts.frees, 2);
    assert_int_equal(counts.stream_waits, 2);
    assert_int_equal(counts.event_waits, 1);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, rig_open, rig_close)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_kernel_reads_and_writes_pinned_memory),
        TEST(an_argument_may_point_inside_an_allocation),
        TEST(a_programs_table_has_its_initial_values),
        TEST(waits_for_the_whole_device_are_counted_apart),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
