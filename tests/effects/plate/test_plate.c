/* The plate's CPU path at every SIMD level. */
#include "tests/effects/plate/plate_job.h"

#include <stdlib.h>

#include "kernels/cpu/modal.h"
#include "kernels/cpu/simd.h"

extern const wfx_modal_kernels wfx_modal_wide;

static void check_cpu(plate_job *job)
{
    const size_t frames = job->shape.frames;
    const size_t in_samples = job->shape.inputs * frames;
    const size_t out_samples = job->outputs * frames;
    float *input = test_malloc(in_samples * sizeof *input);
    float *output = test_malloc(out_samples * sizeof *output);
    double *got = test_malloc(out_samples * sizeof *got);
    for (size_t i = 0; i < in_samples; i++)
        input[i] = (float)job->input[i];

    plate_job_play(job, &wfx_plate_cpu,
                   (wfx_bus){WFX_DOMAIN_F32, job->shape.inputs, .stride = frames, .f32 = input},
                   (wfx_bus){WFX_DOMAIN_F32, job->outputs, .stride = frames, .f32 = output});
    for (size_t i = 0; i < out_samples; i++)
        got[i] = output[i];
    plate_job_check(job, got);
    test_free(got);
    test_free(output);
    test_free(input);
}

static void every_level_matches_the_reference(void **state)
{
    (void)state;
    static const plate_case cases[] = {
        {.modes = 130, .inputs = 2, .frames = 100000, .max_call_frames = 150},
        {.modes = 100, .inputs = 1, .predelay_frames = 1, .frames = 300, .max_call_frames = 1},
        {.modes = 2500,
         .inputs = 3,
         .predelay_frames = 70,
         .frames = 3000,
         .max_call_frames = 2100},
        {.modes = 100,
         .inputs = 4,
         .predelay_frames = 1500,
         .frames = 5000,
         .max_call_frames = 700},
    };
    const wfx_simd widest = wfx_simd_level();
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        plate_job job = plate_job_create(cases[i]);
        for (wfx_simd level = WFX_SIMD_BASELINE; level <= widest; level++) {
            wfx_simd_limit(level);
            check_cpu(&job);
        }
        plate_job_destroy(&job);
    }
}

static void the_sixteen_lane_source_matches_the_reference(void **state)
{
    (void)state;
    enum { TILES = 3, FRAMES = 20000 };
    plate_job job = plate_job_create((plate_case){.modes = 150, .inputs = 2, .frames = FRAMES});
    static modal_tile tiles[TILES];
    static modal_state states[TILES];
    static wfx_modal_frame in[FRAMES], out[FRAMES];
    static double got[2 * FRAMES];
    wfx_plate_fill_tiles(&job.plate, job.setup.host, TILES, 0, TILES, tiles, NULL);
    for (size_t i = 0; i < FRAMES; i++)
        in[i] = (wfx_modal_frame){(float)job.input[i], (float)job.input[FRAMES + i]};

    wfx_modal_wide.ring(out, in, FRAMES, 0, &(wfx_modal_bank){tiles, states, NULL, TILES},
                        (fade_share){0});
    const wfx_width width = wfx_width_of(job.plate.keys.width);
    for (size_t i = 0; i < FRAMES; i++) {
        got[i] = job.plate.gains[0] * (width.own * out[i].left + width.other * out[i].right);
        got[FRAMES + i] =
            job.plate.gains[1] * (width.own * out[i].right + width.other * out[i].left);
    }
    plate_job_check(&job, got);
    plate_job_destroy(&job);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_level_matches_the_reference),
        cmocka_unit_test(the_sixteen_lane_source_matches_the_reference),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
