/* The planner is pure, so GPU plans are checked here with no device. */
#include "tests/unit/fixtures.h"

#include <stdlib.h>

#include "host/plan/planner.h"

extern const wfx_descriptor wfx_effect_convolve, wfx_effect_gain;

enum { MAX_EFFECTS = 8, IR_FRAMES = 4096 };

typedef struct outcome {
    wfx_site site;
    uint64_t latency_frames;
    wfx_cost cost;
    wfx_placement placements[MAX_EFFECTS];
} outcome;

static int make_ir(void **state)
{
    if (test_enter_scratch_folder(state) != 0)
        return -1;
    double *taps = test_noise(&(test_random){1}, IR_FRAMES);
    test_write_ir("ir.wav", taps, 1, IR_FRAMES);
    free(taps);
    return 0;
}

/* Besides convolve and gain, the line may name `hostgain`, which has no GPU path. */
static outcome plan(const char *line, uint32_t channels, wfx_backend backend,
                    wfx_plan_request request)
{
    wfx_descriptor host_gain = wfx_effect_gain;
    host_gain.name = "hostgain";
    host_gain.gpu = NULL;
    const wfx_descriptor *const effects[] = {&wfx_effect_convolve, &wfx_effect_gain, &host_gain,
                                             NULL};

    wfx_error err;
    const wfx_services services = wfx_services_of(wfx_context_make(), 1, (wfx_listener){0});
    const wfx_named_bus input = {"in", {.channels = channels}};
    const wfx_graph_options options = {TEST_RATE_HZ, &input, 1, .backend = backend};
    wfx_graph *graph;
    expect_ok(
        wfx_graph_open(test_spec(effects, line), &options, &services, NULL, NULL, &graph, &err),
        &err);

    request.backend = backend;
    request.threads = 1;
    request.steady = true;
    wfx_planned planned = {0};
    expect_ok(wfx_plan_graph(graph, request, &planned, &err), &err);
    const wfx_node *root = &planned.schedule->node;
    outcome result = {root->site, planned.plan.latency_frames, .cost = root->cost};
    for (size_t i = 0; i < planned.plan.placement_count; i++)
        result.placements[i] = planned.plan.placements[i];

    wfx_planned_release(&planned);
    wfx_graph_destroy(graph);
    wfx_context_release(services.context);
    return result;
}

static outcome plan_stereo(const char *line, wfx_backend backend, uint32_t block_frames)
{
    return plan(line, 2, backend, (wfx_plan_request){.block_frames = block_frames});
}

static void reblocking_costs_the_block_less_the_common_divisor(void **state)
{
    (void)state;
    const struct {
        uint32_t block_frames, partition_frames, latency_frames;
    } cases[] = {{1, 64, 63}, {48, 64, 48}, {64, 64, 0}, {441, 256, 255}, {1152, 1024, 896}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const outcome got =
            plan_stereo("convolve ir=ir.wav", WFX_BACKEND_CPU, cases[i].block_frames);
        assert_int_equal(got.placements[0].partition_frames, cases[i].partition_frames);
        assert_int_equal(got.latency_frames, cases[i].latency_frames);
    }
    assert_int_equal(plan_stereo("convolve ir=ir.wav", WFX_BACKEND_CPU, 0).latency_frames, 0);
}

static void gpu_neighbours_share_one_transfer_and_one_block_of_latency(void **state)
{
    (void)state;
    const outcome got = plan_stereo("gain hostgain bypass=on group dry=0dB convolve ir=ir.wav "
                                    "dry=-3dB gain on=2 end gain",
                                    WFX_BACKEND_CUDA, 512);
    assert_int_equal(got.latency_frames, 512);
    assert_true(got.cost.transfer_bytes == 4 * sizeof(float));
    assert_true(got.cost.cpu_seconds == 0);
}

static void an_effect_with_no_gpu_path_runs_on_the_cpu_and_takes_its_group_along(void **state)
{
    (void)state;
    const outcome got = plan_stereo("gain group hostgain gain end", WFX_BACKEND_OPENCL, 512);
    const wfx_backend want[] = {WFX_BACKEND_OPENCL, WFX_BACKEND_CPU, WFX_BACKEND_CPU,
                                WFX_BACKEND_OPENCL};
    for (size_t i = 0; i < COUNT_OF(want); i++)
        assert_int_equal(got.placements[i].backend, want[i]);
    assert_int_equal(got.latency_frames, 2 * 512);
}

static void a_named_back_end_reaches_a_groups_members(void **state)
{
    (void)state;
    const outcome got =
        plan_stereo("group backend=reference gain gain backend=cuda end gain", WFX_BACKEND_CPU, 0);
    const wfx_backend want[] = {WFX_BACKEND_REFERENCE, WFX_BACKEND_REFERENCE, WFX_BACKEND_CUDA,
                                WFX_BACKEND_CPU};
    for (size_t i = 0; i < COUNT_OF(want); i++)
        assert_int_equal(got.placements[i].backend, want[i]);
}

static void memory_does_not_grow_with_the_job(void **state)
{
    (void)state;
    const char *line = "convolve ir=ir.wav dry=0dB";
    const outcome hour =
        plan(line, 2, WFX_BACKEND_CPU, (wfx_plan_request){.job_frames = 172800000});
    const outcome week =
        plan(line, 2, WFX_BACKEND_CPU, (wfx_plan_request){.job_frames = 29030400000});
    assert_int_equal(hour.cost.host_bytes, week.cost.host_bytes);
}

static void wide_and_short_jobs_get_shorter_calls(void **state)
{
    (void)state;
    assert_int_equal(plan("gain", 1024, WFX_BACKEND_CPU, (wfx_plan_request){0}).site.max_frames,
                     4096);
    assert_int_equal(
        plan("gain", 2, WFX_BACKEND_CUDA, (wfx_plan_request){.job_frames = 10000}).site.max_frames,
        2048);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reblocking_costs_the_block_less_the_common_divisor),
        cmocka_unit_test(gpu_neighbours_share_one_transfer_and_one_block_of_latency),
        cmocka_unit_test(an_effect_with_no_gpu_path_runs_on_the_cpu_and_takes_its_group_along),
        cmocka_unit_test(a_named_back_end_reaches_a_groups_members),
        cmocka_unit_test(memory_does_not_grow_with_the_job),
        cmocka_unit_test(wide_and_short_jobs_get_shorter_calls),
    };
    return cmocka_run_group_tests(tests, make_ir, test_leave_scratch_folder);
}
