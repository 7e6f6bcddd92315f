/* The room's GPU kernels against the reference. */
#include "tests/effects/room/room_job.h"
#include "tests/gpu/rig.h"

static void check_on(wfx_device *device, room_job *job)
{
    wfx_error err;
    expect_ok(wfx_room_render_gpu(&device->gpu, &job->plan, job->images, job->got, &err), &err);
    room_job_check(job);
    room_job_destroy(job);
}

/* Cut to one run, which needs no time to settle and can therefore be short. */
static void small_room_agrees_with_the_reference(void **state)
{
    room_job job = room_job_create((room_case){5, 4, 3, 0.1, 0.1, 0.1, 1000});
    job.plan.settle_frames = 3 * ROOM_TILE_FRAMES;
    job.plan.frames = job.plan.settle_frames - 3;
    job.plan.early_frames = job.plan.frames - 5;
    wfx_error err;
    expect_ok(wfx_room_render_reference(&job.plan, job.images, job.want, &err), &err);
    check_on(*state, &job);
}

static void every_room_agrees_with_the_reference(void **state)
{
    for (size_t i = 0; i < ROOM_CASE_COUNT; i++) {
        room_job job = room_job_create(room_cases[i]);
        check_on(*state, &job);
    }
}

static void a_full_device_keeps_nothing(void **state)
{
    room_job job = room_job_create(room_cases[0]);
    wfx_status status = WFX_ERR_MEMORY;
    size_t failing = 0;
    while (status == WFX_ERR_MEMORY) {
        wfx_error err;
        rig_meter meter = rig_meter_on(*state);
        meter.failing_allocation = ++failing;
        status = wfx_room_render_gpu(&meter.gpu, &job.plan, job.images, job.got, &err);
        assert_int_equal(meter.bytes, 0);
    }
    assert_true(status == WFX_OK && failing > 1);
    room_job_destroy(&job);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(small_room_agrees_with_the_reference),
        cmocka_unit_test(every_room_agrees_with_the_reference),
        cmocka_unit_test(a_full_device_keeps_nothing),
    };
    return rig_run(argc, argv, tests, COUNT_OF(tests));
}
