/* The reverb's GPU path. */
#include "tests/effects/reverb/reverb_job.h"

#include <stdlib.h>

#include "tests/gpu/rig.h"

/* Returns the number of launches. */
static size_t check(wfx_device *device, reverb_job job)
{
    reverb_job_prepare(&job);
    const wfx_bus in = rig_bus_create(device, job.inputs, job.frames, job.input);
    const wfx_bus out = rig_bus_create(device, job.outputs, job.frames, NULL);
    rig_meter meter = rig_meter_on(device);
    reverb_job_play(&job, &meter.gpu, in, out);
    assert_int_equal(meter.bytes, 0);

    double *got = rig_bus_read(device, out);
    reverb_job_check(&job, got);
    free(got);
    device->gpu.release(&device->gpu, in.gpu);
    device->gpu.release(&device->gpu, out.gpu);
    reverb_job_release(&job);
    return meter.launches;
}

static void small_network_matches_the_reference(void **state)
{
    check(*state,
          (reverb_job){
              .lines = 64, .size_frames = 80, .inputs = 1, .frames = 60, .max_call_frames = 40});
}

static void every_number_of_lines_matches_the_reference(void **state)
{
    for (size_t i = 0; i < REVERB_JOB_COUNT; i++)
        check(*state, reverb_jobs[i]);
}

static void launches_do_not_grow_with_the_channels(void **state)
{
    reverb_job job = {
        .lines = 16, .size_frames = 200, .inputs = 2, .frames = 200, .max_call_frames = 100};
    const size_t launches = check(*state, job);
    job.inputs = 6;
    assert_int_equal(check(*state, job), launches);
    job.inputs = 12;
    assert_int_equal(check(*state, job), launches);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(small_network_matches_the_reference),
        cmocka_unit_test(every_number_of_lines_matches_the_reference),
        cmocka_unit_test(launches_do_not_grow_with_the_channels),
    };
    return rig_run(argc, argv, tests, COUNT_OF(tests));
}
