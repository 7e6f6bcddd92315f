/* What a wfx_gpu_graph asks of the driver, round after round. tests/device checks its results. */
#include "host/device/device.h"
#include "tests/cuda_driver/rig.h"

extern const wfx_gpu_program wfx_gpu_probes;

static wfx_device *device;
static wfx_gpu_graph *graph;
static wfx_gpu_launch launch = {.groups = {1, 1}, .threads = 1, .arg_count = 3};
static wfx_gpu_buffer *buffer;
static wfx_error err;

#define ok(call) assert_int_equal(call, WFX_OK)

/* Only the last launch takes the offset. */
static void expect_round(size_t launches, uint32_t offset, size_t instantiations, size_t updates)
{
    standin_counts = (standin_tally){0};
    device->begin_graph(device, graph);
    for (size_t i = 1; i <= launches; i++) {
        const wfx_gpu_arg args[] = {wfx_arg_buffer(buffer), wfx_arg_f32(0.5f),
                                    wfx_arg_u32(i == launches ? offset : 0)};
        wfx_gpu_launch next = launch;
        next.args = args;
        ok(device->gpu.launch(&device->gpu, &next, &err));
    }
    ok(device->end_graph(device, graph, &err));
    assert_int_equal(standin_counts.launches, 0);
    assert_int_equal(standin_counts.graph_launches, 1);
    assert_int_equal(standin_counts.instantiations, instantiations);
    assert_int_equal(standin_counts.node_updates, updates);
    if (instantiations == 0)
        assert_int_equal(standin_counts.allocations, 0);
}

static void only_what_has_changed_is_sent_again(void **state)
{
    (void)state;
    ok(wfx_device_open(WFX_BACKEND_CUDA, 0, &device, &err));
    wfx_gpu *gpu = &device->gpu;
    ok(gpu->allocate(gpu, sizeof(float), &buffer, &err));
    ok(gpu->find_kernel(gpu, &wfx_gpu_probes, "scale_and_add", &launch.kernel, &err));
    ok(device->create_graph(device, &graph, &err));

    expect_round(3, 1, 1, 0);
    expect_round(3, 1, 0, 0);
    expect_round(3, 2, 0, 1);
    expect_round(3, 2, 0, 0);
    expect_round(2, 2, 1, 0);
    expect_round(2, 3, 0, 1);

    device->destroy_graph(device, graph);
    gpu->release(gpu, buffer);
    wfx_device_close(device);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(only_what_has_changed_is_sent_again)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
