/* Auto, on a machine with every kind of GPU, for jobs that are too much for the CPU. */
#include "tests/unit/processors.h"

#include "effects/noise/noise.h"
#include "host/device/device.h"
#include "host/plugins/native.h"

wfx_status __wrap_wfx_device_describe(wfx_backend backend, unsigned index, wfx_device_info *out,
                                      wfx_error *err);
wfx_status __wrap_wfx_device_open(wfx_backend backend, unsigned index, wfx_device **out,
                                  wfx_error *err);

static bool tried[WFX_BACKEND_COUNT];
static uint64_t max_buffer_bytes = UINT64_MAX;

wfx_status __wrap_wfx_device_describe(wfx_backend backend, unsigned index, wfx_device_info *out,
                                      wfx_error *err)
{
    (void)index, (void)err;
    *out = (wfx_device_info){.name = "a GPU",
                             .cuda_version = backend == WFX_BACKEND_CUDA ? 12020 : 0,
                             .memory_bytes = UINT64_MAX,
                             .is_gpu = true,
                             .max_buffer_bytes = max_buffer_bytes};
    return WFX_OK;
}

wfx_status __wrap_wfx_device_open(wfx_backend backend, unsigned index, wfx_device **out,
                                  wfx_error *err)
{
    (void)index;
    *out = NULL;
    tried[backend] = true;
    return wfx_fail(err, WFX_ERR_DEVICE, "it is busy");
}

static wfx_status plan(const wfx_graph_spec *spec, uint32_t channels, bool live)
{
    const test_processor_request request = {
        spec, {192000, channels}, live ? 256 : 0, .expected_frames = UINT32_MAX};
    wfx_processor *processor;
    tried[WFX_BACKEND_CUDA] = tried[WFX_BACKEND_OPENCL] = false;
    const wfx_status status =
        test_processor_create(&processor, request, "threads=1 steady=on overload=on start=off");
    wfx_processor_destroy(processor);
    return status;
}

static void plan_for(const wfx_cuda_code *code, bool loads, bool live)
{
    const wfx_descriptor *example[2] = {0};
    wfx_error err;
    expect_ok(wfx_native_load(EXAMPLE, example, &err), &err);
    assert_string_equal(example[0]->program->name, "ensemble.cl");
    static wfx_gpu_program program = {.name = "ensemble.cl"};
    program.cuda_fatbin = code;
    ((wfx_descriptor *)example[0])->program = &program;
    wfx_graph_spec *spec = test_spec(example, "ensemble voices=256");
    expect_success(plan(spec, 64, live));
    assert_int_equal(tried[WFX_BACKEND_CUDA], loads);
    assert_true(tried[WFX_BACKEND_OPENCL]);
    wfx_spec_destroy(spec);
}

static void cuda_is_tried_only_if_there_is_code_for_it(void **state)
{
    (void)state;
    const struct {
        const wfx_cuda_code *code;
        bool loads;
    } builds[] = {
        {NULL, false},
        {&(wfx_cuda_code){WFX_CUDA_CODE_TAG, "", .fatbin_version = 12080}, true},
        {&(wfx_cuda_code){WFX_CUDA_CODE_TAG, "", .fatbin_version = 13000}, false},
        {&(wfx_cuda_code){WFX_CUDA_CODE_TAG, "", "", 13000, 12000}, true},
        {&(wfx_cuda_code){WFX_CUDA_CODE_TAG, "", "", 13000, 12080}, false},
    };
    for (size_t i = 0; i < COUNT_OF(builds); i++) {
        plan_for(builds[i].code, builds[i].loads, false);
        plan_for(builds[i].code, builds[i].loads, true);
    }
}

/* The responses are 2 GB, and the inputs' spectra a little more. */
static void a_limit_on_buffers_is_held_against_the_largest(void **state)
{
    (void)state;
    wfx_graph_spec *spec =
        test_spec((const wfx_descriptor *[]){&wfx_effect_noise, NULL}, "noise length=2.5s");
    for (int i = 0; i < 4; i++) {
        const bool fits = i % 2;
        max_buffer_bytes = fits ? 2500000000 : 1900000000;
        const wfx_status status = plan(spec, 512, i / 2);
        assert_true(status == WFX_OK || status == WFX_ERR_MEMORY); /* the CPU may have too little */
        assert_int_equal(tried[WFX_BACKEND_OPENCL], fits);
    }
    wfx_spec_destroy(spec);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(cuda_is_tried_only_if_there_is_code_for_it),
        cmocka_unit_test(a_limit_on_buffers_is_held_against_the_largest),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
