/* The plate's GPU path. */
#include "tests/effects/plate/plate_job.h"

#include <stdlib.h>

#include "tests/gpu/rig.h"

/* Returns the number of launches. */
static size_t check_gpu(wfx_device *device, plate_case shape)
{
    plate_job job = plate_job_create(shape);
    rig_meter meter = rig_meter_on(device);
    job.setup.gpu = &meter.gpu;
    wfx_plate_gpu.plan(&job.plate, &(wfx_request){0}, &job.setup.stage);
    const wfx_bus in = rig_bus_create(device, shape.inputs, shape.frames, job.input);
    const wfx_bus out = rig_bus_create(device, job.outputs, shape.frames, NULL);

    plate_job_play(&job, &wfx_plate_gpu, in, out);
    double *got = rig_bus_read(device, out);
    plate_job_check(&job, got);
    assert_in_range(meter.peak_bytes, 1, job.setup.stage.fixed_bytes);
    assert_int_equal(meter.bytes, 0);

    free(got);
    device->gpu.release(&device->gpu, in.gpu);
    device->gpu.release(&device->gpu, out.gpu);
    plate_job_destroy(&job);
    return meter.launches;
}

static void small_plates_match_the_reference(void **state)
{
    check_gpu(
        *state,
        (plate_case){
            .modes = 150, .inputs = 3, .predelay_frames = 5, .frames = 85, .max_call_frames = 70});
}

static void the_lfe_is_overwritten_with_silence(void **state)
{
    check_gpu(*state, (plate_case){.modes = 100, .inputs = 6, .frames = 20, .max_call_frames = 10});
}

static void a_long_decay_stays_in_tune(void **state)
{
    check_gpu(*state,
              (plate_case){.modes = 100, .inputs = 2, .frames = 30000, .max_call_frames = 2500});
}

static void a_pre_delay_may_span_several_calls(void **state)
{
    check_gpu(*state, (plate_case){.modes = 100,
                                   .inputs = 1,
                                   .predelay_frames = 333,
                                   .frames = 1000,
                                   .max_call_frames = 90});
}

/* Enough modes for several to a thread. Each job is two calls, one on either side of its reset. */
static void a_call_is_two_launches_for_any_modes_and_channels(void **state)
{
    const plate_case vast = {.modes = 70000, .inputs = 4, .frames = 70, .max_call_frames = 70};
    const plate_case slight = {.modes = 100, .inputs = 1, .frames = 70, .max_call_frames = 70};
    assert_int_equal(check_gpu(*state, vast), 2 * 2);
    assert_int_equal(check_gpu(*state, slight), 2 * 2);
}

/* At one mode to a thread these are 1,055 groups, and the final sum fetches 1,024 at a time. */
static void the_final_sum_takes_in_every_group(void **state)
{
    check_gpu(*state,
              (plate_case){.modes = 135000, .inputs = 2, .frames = 6, .max_call_frames = 6});
}

static void any_failed_allocation_is_reported_and_leaks_nothing(void **state)
{
    plate_job job = plate_job_create(
        (plate_case){.modes = 100, .inputs = 2, .frames = 1, .max_call_frames = 1});
    wfx_status status = WFX_ERR_MEMORY;
    for (size_t failing = 1; status != WFX_OK; failing++) {
        rig_meter meter = rig_meter_on(*state);
        meter.failing_allocation = failing;
        job.setup.gpu = &meter.gpu;
        wfx_error err;
        void *path = NULL;
        status = wfx_plate_gpu.start(&job.plate, &job.setup, &path, &err);
        assert_int_equal(status, meter.allocations < failing ? WFX_OK : WFX_ERR_MEMORY);
        wfx_plate_gpu.stop(path);
        assert_int_equal(meter.bytes, 0);
    }
    plate_job_destroy(&job);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(small_plates_match_the_reference),
        cmocka_unit_test(the_lfe_is_overwritten_with_silence),
        cmocka_unit_test(a_long_decay_stays_in_tune),
        cmocka_unit_test(a_pre_delay_may_span_several_calls),
        cmocka_unit_test(a_call_is_two_launches_for_any_modes_and_channels),
        cmocka_unit_test(the_final_sum_takes_in_every_group),
        cmocka_unit_test(any_failed_allocation_is_reported_and_leaks_nothing),
    };
    return rig_run(argc, argv, tests, COUNT_OF(tests));
}
