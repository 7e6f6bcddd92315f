/* The reverb's absorption, and its CPU path at every SIMD level that can run here. */
#include "tests/effects/reverb/reverb_job.h"

#include <math.h>
#include <stdlib.h>

#include "kernels/cpu/simd.h"

/* Mixing keeps the power, so this is what makes the network stable and its tail's length true. */
static void nothing_outlasts_the_slowest_band_by_much(void **state)
{
    (void)state;
    static const uint32_t rates_hz[] = {1000, 2300, 7000, 18000, 44100, 768000};
    static const double seconds[] = {0.1, 0.7, 5, 60};
    for (size_t i = 0; i < COUNT_OF(rates_hz) * 64; i++) {
        const uint32_t rate_hz = rates_hz[i / 64];
        const wfx_decay decay = {seconds[i % 4], seconds[i / 4 % 4], seconds[i / 16 % 4]};
        const double slowest = fmax(decay.mid_seconds, fmax(decay.low_seconds, decay.high_seconds));
        const double fastest = fmin(decay.mid_seconds, fmin(decay.low_seconds, decay.high_seconds));

        for (uint32_t delay = (uint32_t)(fastest / 4 * rate_hz); delay > 0; delay /= 8) {
            const wfx_absorption absorption = wfx_absorption_fit(decay, delay, rate_hz);
            for (int step = 1; step < 100; step++) {
                const double hz = rate_hz / 2.0 * exp2(-step / 6.0);
                const double loss_db =
                    -10 * log10(wfx_absorption_power_at(&absorption, hz, rate_hz));
                assert_true(loss_db > 0.84 * 60 * delay / rate_hz / slowest);
            }
        }
    }
}

/* A glide may ask for any decay of a network of any size. */
static void no_line_gains_after_a_glide(void **state)
{
    (void)state;
    static const uint32_t rates_hz[] = {1000, 7000, 18000, 48000, 768000};
    static const double seconds[] = {0.05, 0.24, 1, 9, 72}, sizes[] = {0.0125, 0.06, 0.24};
    for (size_t i = 0; i < COUNT_OF(rates_hz) * COUNT_OF(sizes) * 125; i++) {
        const uint32_t rate_hz = rates_hz[i / 375];
        const uint32_t size = (uint32_t)(sizes[i / 125 % 3] * rate_hz);
        const wfx_decay decay =
            wfx_network_decay(&(wfx_reverb){.rate_hz = rate_hz, .size_frames = size},
                              (wfx_decay){seconds[i % 5], seconds[i / 5 % 5], seconds[i / 25 % 5]});
        const double slowest = fmax(decay.mid_seconds, fmax(decay.low_seconds, decay.high_seconds));
        const wfx_absorption_range range =
            wfx_absorption_fit_range(decay, WFX_SHORTEST_LINE * size, size, rate_hz);
        for (int eighths = 2; eighths <= 8; eighths++) {
            const wfx_absorption line =
                wfx_absorption_within(&range, wfx_line_place(eighths / 8.0));
            for (int step = 1; step < 100; step++) {
                const double hz = rate_hz / 2.0 * exp2(-step / 6.0);
                const double loss_db = -10 * log10(wfx_absorption_power_at(&line, hz, rate_hz));
                assert_true(loss_db > 0.69 * 60 * eighths / 8 * size / rate_hz / slowest);
            }
        }
    }
}

/* free() the result. */
static float *play(const reverb_job *job)
{
    float *output = calloc((size_t)job->outputs * job->frames, sizeof(float));
    float *input = malloc((size_t)job->inputs * job->frames * sizeof(float));
    if (!input || !output)
        abort();
    for (size_t i = 0; i < (size_t)job->inputs * job->frames; i++)
        input[i] = (float)job->input[i];
    reverb_job_play(job, NULL, (wfx_bus){WFX_DOMAIN_F32, job->inputs, 0, job->frames, .f32 = input},
                    (wfx_bus){WFX_DOMAIN_F32, job->outputs, 0, job->frames, .f32 = output});
    free(input);
    return output;
}

static void matches_the_reference_however_calls_are_cut(void **state)
{
    (void)state;
    for (size_t i = 0; i < REVERB_JOB_COUNT; i++) {
        reverb_job job = reverb_jobs[i];
        reverb_job_prepare(&job);
        const size_t samples = (size_t)job.outputs * job.frames;
        float *output = play(&job);
        double *got = test_malloc(samples * sizeof(double));
        for (size_t sample = 0; sample < samples; sample++)
            got[sample] = output[sample];
        reverb_job_check(&job, got);

        job.max_call_frames = 3;
        float *finely_cut = play(&job);
        assert_memory_equal(output, finely_cut, samples * sizeof(float));
        free(finely_cut);
        free(output);
        test_free(got);
        reverb_job_release(&job);
    }
}

int main(void)
{
    const struct CMUnitTest once[] = {cmocka_unit_test(nothing_outlasts_the_slowest_band_by_much),
                                      cmocka_unit_test(no_line_gains_after_a_glide)};
    const struct CMUnitTest per_level[] = {
        cmocka_unit_test(matches_the_reference_however_calls_are_cut)};
    int failures = cmocka_run_group_tests(once, NULL, NULL);
    for (int level = (int)wfx_simd_level(); level >= 0; level--) {
        wfx_simd_limit((wfx_simd)level);
        print_message("level %s\n", wfx_simd_names[wfx_simd_level()]);
        failures += cmocka_run_group_tests(per_level, NULL, NULL);
    }
    return failures;
}
