#include "tests/effects/room/room_job.h"

#include <math.h>
#include <stdlib.h>

#include "effects/room/images.h"

const room_case room_cases[ROOM_CASE_COUNT] = {
    {1, 1, 1, 0.3, 0.2, 0.1, 1000},       {3, 4, 2.5, 0.1, 0.1, 1, 12500},
    {12, 8.5, 4.5, 0.5, 0.4, 0.2, 48000}, {200, 2, 3, 0.1, 0.2, 0.1, 44100},
    {200, 200, 200, 0.2, 0.1, 0.1, 8000}, {5, 4, 3, 0.1, 0.1, 0.1, 768000},
};

room_job room_job_create(room_case sizes)
{
    const wfx_value values[WFX_REVERB_PARAM_COUNT] = {
        [WFX_REVERB_DECAY] = {WFX_NO_WORD, .number = sizes.mid_seconds},
        [WFX_REVERB_LOW_DECAY] = {WFX_NO_WORD, .number = sizes.low_seconds},
        [WFX_REVERB_HIGH_DECAY] = {WFX_NO_WORD, .number = sizes.high_seconds},
    };
    const wfx_shoebox room =
        wfx_shoebox_of((wfx_room_point){{sizes.length, sizes.breadth, sizes.height}}, 0, values);
    /* So near the floor that, at a low rate, the first reflection is cut off by frame 0. */
    const wfx_room_scene scene = {
        .room = &room,
        .source = {{0.2 * sizes.length, 0.6, 0.3}},
        .receivers = {{{0.7 * sizes.length, 0.3, 0.8}}, {{0.7 * sizes.length, 0.7, 0.8}}},
        .rate_hz = sizes.rate_hz,
    };
    room_job job;
    wfx_error err;
    expect_ok(wfx_room_plan(&scene, &job.plan, &job.images, &err), &err);

    const size_t count = (size_t)ROOM_RECEIVERS * job.plan.frames;
    job.want = calloc(count, sizeof *job.want);
    job.got = calloc(count, sizeof *job.got);
    assert_true(job.want && job.got);
    expect_ok(wfx_room_render_reference(&job.plan, job.images, job.want, &err), &err);
    for (size_t i = 0; job.got && i < count; i++)
        job.got[i] = NAN;
    return job;
}

static double *low_passed(const double *taps, size_t count)
{
    double *result = calloc(count, sizeof *result);
    assert_non_null(result);
    for (size_t i = 1; result && i < count; i++)
        result[i] = 0.999 * result[i - 1] + taps[i];
    return result;
}

void room_job_check(const room_job *job)
{
    const size_t count = (size_t)ROOM_RECEIVERS * job->plan.frames;
    double *got = low_passed(job->got, count), *want = low_passed(job->want, count);
    const double whole_db = test_residual_db(job->got, job->want, count);
    const double bass_db = test_residual_db(got, want, count);
    free(got);
    free(want);
    if (whole_db > -100 || bass_db > -100)
        fail_msg("%u frames: %.1f dB, and %.1f dB in the bass", job->plan.frames, whole_db,
                 bass_db);
}

void room_job_destroy(room_job *job)
{
    free(job->images);
    free(job->want);
    free(job->got);
}
