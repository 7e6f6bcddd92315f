/* Glides of reverb and plate on a GPU. */
#include "tests/effects/reverb/glide_job.h"

#include <stdlib.h>

static void compare_and_close(glide_job *job, wfx_device *device, uint32_t frames)
{
    double *input = test_noise(&(test_random){1}, (size_t)job->opening.input.channels * frames);
    double *want = glide_job_play(job, WFX_DOMAIN_F64, NULL, input, frames);
    double *got = glide_job_play(job, WFX_DOMAIN_GPU, device, input, frames);
    glide_job_compare(job, got, want, frames);
    free(input);
    free(want);
    free(got);
    glide_job_close(job);
}

static void small_glides_match_the_reference(void **state)
{
    const char *const cases[][2] = {{"reverb size=5 lines=32", "early=off modulation=0.1"},
                                    {"plate modes=100", "left_driver_x=0.5 right_pickup_y=0.9"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        glide_job *job = glide_job_open(cases[i][0], (wfx_stream){4000, 2});
        job->max_call_frames = 50;
        glide_job_add(job, 0, 0, "decay=1s");
        glide_job_add(job, 0, 30, "decay=0.2s predelay=5ms width=0.3");
        glide_job_add(job, 10, 30, cases[i][1]);
        compare_and_close(job, *state, 140);
    }
}

static void random_glides_match_the_reference(void **state)
{
    static const struct {
        const char *line;
        wfx_stream input;
        uint32_t frames, gap_frames, max_call_frames;
    } cases[] = {
        {"reverb size=5 lines=16 predelay=3ms", {48000, 3}, 8000, 150, 700},
        {"reverb size=20 lines=128 decay=9s", {16000, 1}, 4000, 200, 300},
        {"reverb size=5 lines=256", {44100, 2}, 2500, 100, 2000},
        {"plate modes=200 decay=9s left_driver_x=0.5", {48000, 3}, 6000, 100, 1500},
        {"plate modes=1000 predelay=9ms", {8000, 1}, 2000, 100, 100},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        glide_job *job = glide_job_open(cases[i].line, cases[i].input);
        job->max_call_frames = cases[i].max_call_frames;
        glide_job_add_random(job, i, cases[i].frames, cases[i].gap_frames);
        compare_and_close(job, *state, cases[i].frames);
    }
}

static void a_long_decay_stays_in_tune_after_a_glide(void **state)
{
    const char *const lines[] = {"reverb size=5 lines=32", "plate modes=100"};
    for (size_t i = 0; i < COUNT_OF(lines); i++) {
        glide_job *job = glide_job_open(lines[i], (wfx_stream){48000, 2});
        glide_job_add(job, 100, 960, "decay=10s high_decay=10s");
        compare_and_close(job, *state, 30000);
    }
}

/* Live, they are one CUDA graph, which another sequence would rebuild. */
static void a_glide_adds_no_launch_to_a_call_within_a_period(void **state)
{
    enum { FRAMES = 100 };
    const char *const lines[] = {"reverb size=5 lines=16", "plate modes=100"};
    const size_t launches[] = {7, 3};
    static const double silence[FRAMES];
    for (size_t i = 0; i < 2 * COUNT_OF(lines); i++) {
        glide_job *job = glide_job_open(lines[i / 2], (wfx_stream){48000, 1});
        job->max_call_frames = 64;
        glide_job_add(job, 0, 960, i % 2 ? "decay=1s predelay=9ms width=0" : "");
        free(glide_job_play(job, WFX_DOMAIN_GPU, *state, silence, FRAMES));
        assert_int_equal(job->launches, launches[i / 2] * job->calls);
        glide_job_close(job);
    }
}

static void a_part_has_the_predelay_less_its_slack(void **state)
{
    glide_job_check_parts(WFX_DOMAIN_GPU, *state);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(small_glides_match_the_reference),
        cmocka_unit_test(random_glides_match_the_reference),
        cmocka_unit_test(a_long_decay_stays_in_tune_after_a_glide),
        cmocka_unit_test(a_glide_adds_no_launch_to_a_call_within_a_period),
        cmocka_unit_test(a_part_has_the_predelay_less_its_slack),
    };
    return rig_run(argc, argv, tests, COUNT_OF(tests));
}
