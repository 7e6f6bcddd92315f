/* The room's CPU kernels, at every SIMD level, against the reference. */
#include "tests/effects/room/room_job.h"

#include <stdlib.h>
#include <string.h>

#include "kernels/cpu/room.h"
#include "kernels/cpu/simd.h"

extern const wfx_room_kernels wfx_room_wide;

static void every_level_agrees_with_the_reference(void **state)
{
    (void)state;
    const wfx_simd widest = wfx_simd_level();
    for (size_t i = 0; i < ROOM_CASE_COUNT; i++) {
        room_job job = room_job_create(room_cases[i]);
        wfx_room_trains *trains = calloc(job.plan.early_frames, sizeof *trains);
        assert_non_null(trains);
        wfx_room_wide.render(job.got, &job.plan, job.images, trains);
        free(trains);
        room_job_check(&job);

        for (wfx_simd level = WFX_SIMD_BASELINE; level <= widest; level++) {
            wfx_error err;
            wfx_simd_limit(level);
            memset(job.got, 0, sizeof *job.got * ROOM_RECEIVERS * job.plan.frames);
            expect_ok(wfx_room_render_cpu(&job.plan, job.images, job.got, &err), &err);
            room_job_check(&job);
        }
        room_job_destroy(&job);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_level_agrees_with_the_reference)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
