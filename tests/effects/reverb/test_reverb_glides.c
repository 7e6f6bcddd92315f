/* Glides of reverb and plate on the CPU, against the reference and against what the keys mean. */
#include "tests/effects/reverb/glide_job.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "kernels/cpu/simd.h"

enum { RATE_HZ = 24000, EDIT_FRAMES = RATE_HZ * WFX_GLIDE_MS / 1000 };

static const wfx_stream mono = {RATE_HZ, 1};

static double *play(glide_job *job, const double *input, uint32_t frames)
{
    return glide_job_play(job, WFX_DOMAIN_F32, NULL, input, frames);
}

/* Plays a mono input through an effect that is edited at a frame; free() the output. */
static double *play_edit(const char *line, const char *edit, uint32_t at, const double *input,
                         uint32_t frames)
{
    glide_job *job = glide_job_open(line, mono);
    glide_job_add(job, at, EDIT_FRAMES, edit);
    double *output = play(job, input, frames);
    glide_job_close(job);
    return output;
}

/* The same for an effect that is opened with the edit made. */
static double *play_edited(const char *line, const char *edit, const double *input, uint32_t frames)
{
    char both[300];
    snprintf(both, sizeof both, "%s %s", line, edit);
    return play_edit(both, "", 0, input, frames);
}

/* Of both outputs. */
static double level_db(const double *output, size_t frames, size_t first, size_t count)
{
    double power = 0;
    for (size_t i = first; i < first + count; i++)
        power += output[i] * output[i] + output[frames + i] * output[frames + i];
    return 10 * log10(power);
}

static void expect_within(double got, double want, double tolerance, const char *line,
                          const char *edit)
{
    if (!(fabs(got - want) <= tolerance))
        fail_msg("%s, then %s: %g for %g", line, edit, got, want);
}

static void random_glides_match_the_reference_however_calls_are_cut(void **state)
{
    (void)state;
    static const struct {
        const char *line;
        wfx_stream input;
        uint32_t gap_frames;
    } cases[] = {
        {"reverb size=5 lines=16 predelay=3ms", {48000, 3}, 60},
        {"reverb size=80 lines=32 decay=9s", {8000, 1}, 200},
        {"reverb size=5 lines=128", {96000, 2}, 900},
        {"plate modes=200 decay=9s left_driver_x=0.5", {48000, 3}, 60},
        {"plate modes=1100 predelay=9ms", {96000, 2}, 900},
        {"plate modes=5000", {1000, 1}, 200},
    };
    enum { FRAMES = 12000 };
    const wfx_simd widest = wfx_simd_level();
    double *input = test_noise(&(test_random){1}, 3 * (size_t)FRAMES);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        glide_job *job = glide_job_open(cases[i].line, cases[i].input);
        glide_job_add_random(job, i, FRAMES, cases[i].gap_frames);
        double *want = glide_job_play(job, WFX_DOMAIN_F64, NULL, input, FRAMES);
        for (wfx_simd level = WFX_SIMD_BASELINE; level <= widest; level++) {
            wfx_simd_limit(level);
            job->max_call_frames = 2500;
            double *got = play(job, input, FRAMES);
            glide_job_compare(job, got, want, FRAMES);
            job->max_call_frames = 30;
            double *finely_cut = play(job, input, FRAMES);
            assert_memory_equal(got, finely_cut, sizeof *got * job->shape.outputs * FRAMES);
            free(finely_cut);
            free(got);
        }
        free(want);
        glide_job_close(job);
    }
    free(input);
}

static void a_glide_in_silence_ends_in_the_same_effect_as_opening_does(void **state)
{
    (void)state;
    const char *const cases[][2] = {
        {"reverb lines=16 size=9", "predelay=77ms width=0.2 modulation=0.1 early=off"},
        {"reverb lines=16 size=9 predelay=1s early=off", "predelay=0ms early=-40dB"},
        {"plate modes=300 predelay=5ms", "predelay=31ms"},
    };
    enum { FRAMES = 9000, SILENT_FRAMES = 3000 };
    double *input = test_noise(&(test_random){1}, FRAMES);
    memset(input, 0, SILENT_FRAMES * sizeof *input);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        double *got = play_edit(cases[i][0], cases[i][1], 77, input, FRAMES);
        double *want = play_edited(cases[i][0], cases[i][1], input, FRAMES);
        assert_true(test_residual_db(got, want, 2 * (size_t)FRAMES) < -120);
        free(got);
        free(want);
    }
    free(input);
}

/* With long decays no mode's sign is random, so the two plates differ in level at most. */
static void moved_points_are_those_that_opening_gives(void **state)
{
    (void)state;
    enum { FRAMES = 3000 };
    const char *line = "plate modes=300 decay=60s high_decay=60s";
    const char *edit =
        "left_driver_x=0.1 left_driver_y=0.2 right_driver_x=0.3 right_driver_y=0.45 "
        "left_pickup_x=0.55 left_pickup_y=0.6 right_pickup_x=0.7 right_pickup_y=0.8 width=0.4";
    static double input[FRAMES];
    input[FRAMES / 2] = 1;
    double *got = play_edit(line, edit, 5, input, FRAMES),
           *want = play_edited(line, edit, input, FRAMES);
    assert_true(test_residual_db(got, want, 2 * (size_t)FRAMES) < -55);
    free(got);
    free(want);
}

static void a_reset_keeps_the_keys_and_a_first_glide_may_jump(void **state)
{
    (void)state;
    enum { FRAMES = 3000, RESET_FRAME = 1111, REST = FRAMES - RESET_FRAME };
    const char *const cases[][2] = {{"reverb lines=16", "decay=0.1s predelay=4ms early=3dB"},
                                    {"plate modes=100", "decay=0.3s width=0 left_driver_x=0.2"}};
    double *input = test_noise(&(test_random){1}, FRAMES);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        glide_job *job = glide_job_open(cases[i][0], mono);
        glide_job_add(job, 0, 0, cases[i][1]);
        double *want = play(job, input + RESET_FRAME, REST);
        job->event_count = 0;
        glide_job_add(job, RESET_FRAME - 200, 200, cases[i][1]);
        job->reset_at = RESET_FRAME;
        double *got = play(job, input, FRAMES);
        assert_true(test_residual_db(got + RESET_FRAME, want, REST) < -120);
        free(got);
        free(want);
        glide_job_close(job);
    }
    free(input);
}

/* A tone under a Gaussian window, a third of an octave wide or so. */
static void add_burst(double *input, double hz)
{
    const double width = 1.5 * RATE_HZ / hz;
    for (int i = 0; i < 12 * width; i++)
        input[i] += exp(-pow(i / width - 6, 2) / 2) * sin(2 * M_PI * hz * i / RATE_HZ);
}

/* T30, from the frames at which the energy that is left has fallen by 5 and by 35 dB. */
static double measure_decay(const double *output, size_t frames)
{
    const double total = pow(10, level_db(output, frames, 0, frames) / 10);
    double left = 0;
    size_t count = 0;
    for (size_t i = frames; i-- > 0;) {
        left += output[i] * output[i] + output[frames + i] * output[frames + i];
        count += left > total * pow(10, -3.5) && left < total * pow(10, -0.5);
    }
    return 2.0 * (double)count / RATE_HZ;
}

static void the_decay_times_become_the_new_ones(void **state)
{
    (void)state;
    static const double hz[] = {125, 1000, 8000};
    static const struct {
        const char *line, *edit;
        double seconds[3];
    } cases[] = {
        {"reverb decay=0.5s", "decay=2s", {2.4, 2, 1}},
        {"reverb decay=60s size=20 low_decay=9s",
         "decay=1.5s low_decay=auto high_decay=2.5s",
         {1.8, 1.5, 2.5}},
        {"plate modes=2000 decay=0.5s", "decay=2s", {2.4, 2, 1}},
        {"plate modes=2000 decay=60s high_decay=9s",
         "decay=1s low_decay=2s high_decay=auto",
         {2, 1, 0.5}},
    };
    enum { FRAMES = 5 * RATE_HZ / 2 };
    for (size_t i = 0; i < COUNT_OF(cases) * 3; i++) {
        static double input[FRAMES];
        memset(input, 0, sizeof input);
        add_burst(input + RATE_HZ / 10, hz[i % 3]);
        const char *line = cases[i / 3].line, *edit = cases[i / 3].edit;
        double *output = play_edit(line, edit, 1, input, FRAMES);
        expect_within(measure_decay(output, FRAMES) / cases[i / 3].seconds[i % 3], 1,
                      i % 3 ? 0.05 : 0.1, line, edit);
        free(output);
    }
}

/* One-pole filters an octave apart, each of the same power, from 20 Hz up. */
static double *pink_noise(size_t frames)
{
    double *noise = test_noise(&(test_random){1}, frames), lows[10] = {0}, rumble = 0;
    for (size_t i = 0; i < frames; i++) {
        double sum = 0;
        for (size_t octave = 0; octave < COUNT_OF(lows); octave++) {
            const double step = 1 - exp(-2 * M_PI * ldexp(20, (int)octave) / RATE_HZ);
            lows[octave] += step * (noise[i] - lows[octave]);
            sum += lows[octave] / sqrt(ldexp(1, (int)octave));
        }
        rumble += 2 * M_PI * 20 / RATE_HZ * (sum - rumble);
        noise[i] = sum - rumble;
    }
    return noise;
}

static void the_loudness_becomes_that_of_the_new_keys(void **state)
{
    (void)state;
    const char *const cases[][2] = {
        {"reverb size=15 lines=32 decay=60s", "decay=0.5s"},
        {"reverb size=10 lines=32 decay=0.3s", "decay=3s low_decay=0.5s"},
        {"plate modes=4000 decay=60s", "decay=1s"},
        {"plate modes=4000 decay=1s", "low_decay=0.1s high_decay=3s"},
        /* Equal pickups add up in a narrow image, and so do equal drivers in any. */
        {"plate modes=4000 decay=1s", "width=0 right_pickup_x=0.137 right_pickup_y=0.713"},
        {"plate modes=4000 decay=1s", "right_driver_x=0.371 right_driver_y=0.443"},
    };
    enum { FRAMES = 3 * RATE_HZ };
    double *input = pink_noise(FRAMES);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        double *got = play_edit(cases[i][0], cases[i][1], 100, input, FRAMES);
        double *want = play_edited(cases[i][0], cases[i][1], input, FRAMES);
        expect_within(level_db(got, FRAMES, RATE_HZ, FRAMES - RATE_HZ),
                      level_db(want, FRAMES, RATE_HZ, FRAMES - RATE_HZ), 0.5, cases[i][0],
                      cases[i][1]);
        free(got);
        free(want);
    }
    free(input);
}

static void a_tail_rings_on_at_the_new_rate_and_never_swells(void **state)
{
    (void)state;
    enum { FRAMES = 3 * RATE_HZ / 2, EDIT_FRAME = RATE_HZ / 2, WINDOW = RATE_HZ / 25 };
    const char *const lines[] = {"reverb decay=5s", "plate decay=5s modes=2000"};
    static const struct {
        const char *edit;
        double seconds;
    } edits[] = {{"decay=6s", 6},
                 {"decay=2s predelay=1s", 2},
                 {"decay=0.1s", 0},
                 {"low_decay=0.13s high_decay=0.13s", 0}};
    static double input[FRAMES];
    add_burst(input, 1000);
    for (size_t i = 0; i < COUNT_OF(lines); i++) {
        double *untouched = play_edit(lines[i], "", 0, input, FRAMES);
        for (size_t k = 0; k < COUNT_OF(edits); k++) {
            const double seconds = edits[k].seconds;
            double *got = play_edit(lines[i], edits[k].edit, EDIT_FRAME, input, FRAMES);
            for (size_t first = EDIT_FRAME; first < EDIT_FRAME + 10 * WINDOW; first += WINDOW) {
                const double db = level_db(got, FRAMES, first, WINDOW) -
                                  level_db(untouched, FRAMES, first, WINDOW);
                const double since = ((double)first + WINDOW / 2.0 - EDIT_FRAME) / RATE_HZ;
                if (seconds > 0)
                    expect_within(db, 60 * since * (1 / 5.0 - 1 / seconds), seconds > 5 ? 0.2 : 1.5,
                                  lines[i], edits[k].edit);
                else
                    assert_true(db < 1);
            }
            free(got);
        }
        free(untouched);
    }
}

/* A step shows whole in the second difference, and this tone as 1/1,500. A pickup that moves fast
 * can swing from one sign to the other and back, in fades of 128 frames, which shows as 4/128. */
static void no_key_clicks_from_one_end_of_its_range_to_the_other(void **state)
{
    (void)state;
    enum { FRAMES = RATE_HZ, FADE_IN = RATE_HZ / 10 };
    const char *const lines[] = {"reverb lines=16", "plate modes=1000"};
    static double input[FRAMES];
    for (size_t i = 0; i < FRAMES; i++)
        input[i] = sin(2 * M_PI * 97 * (double)i / RATE_HZ) * fmin((double)i / FADE_IN, 1);
    for (size_t i = 0; i < COUNT_OF(lines); i++) {
        glide_job *job = glide_job_open(lines[i], mono);
        const wfx_descriptor *effect = job->opening.effect;
        for (size_t key = 0; key < effect->param_count; key++) {
            const wfx_param *param = &effect->params[key];
            if (!param->glides)
                continue;
            const wfx_value ends[] = {
                {.word = WFX_NO_WORD, .number = param->max},
                {.word = WFX_NO_WORD, .number = param->min},
                {.word = param->words ? 0 : WFX_NO_WORD, .number = param->max / 7}};
            for (job->event_count = 0; job->event_count < COUNT_OF(ends); job->event_count++) {
                const uint32_t n = (uint32_t)job->event_count;
                job->events[n] = (glide_event){(n + 1) * 6007, EDIT_FRAMES, key, ends[n]};
            }
            double *output = play(job, input, FRAMES), peak = 0, bend = 0;
            for (size_t at = 2; at < FRAMES; at++) {
                peak = fmax(peak, fabs(output[at]));
                bend = fmax(bend, fabs(output[at] - 2 * output[at - 1] + output[at - 2]));
            }
            expect_within(bend / peak, 0, strstr(param->name, "pickup") ? 4.0 / 128 : 0.5 / 128,
                          lines[i], param->name);
            free(output);
        }
        glide_job_close(job);
    }
}

/* Rounded up. */
static void expect_frames(uint64_t got, double want)
{
    assert_in_range(got, lround(want), lround(want) + 1);
}

static wfx_status check(glide_job *job, const char *words, wfx_glide_check *out, wfx_error *err)
{
    glide_job_set(job, words);
    *out = (wfx_glide_check){true, job->shape.tail_frames, job->shape.decay_frames, UINT32_MAX};
    return job->opening.effect->check_glide(job->effect, &job->opening, out, err);
}

static void a_check_gives_the_new_tail_and_the_errors_of_opening(void **state)
{
    (void)state;
    const char *const lines[] = {"reverb size=34.3", "plate modes=100"};
    const uint32_t onset_frames[] = {RATE_HZ / 10, 0};
    for (size_t i = 0; i < COUNT_OF(lines); i++) {
        glide_job *job = glide_job_open(lines[i], mono);
        expect_frames(job->shape.decay_frames, 96.0 / 60 * 2.4 * RATE_HZ);
        expect_frames(job->shape.tail_frames - job->shape.decay_frames, onset_frames[i]);
        wfx_glide_check got;
        wfx_error err;
        expect_ok(check(job, "decay=5s high_decay=10s predelay=1s", &got, &err), &err);
        assert_true(got.possible);
        expect_frames(got.decay_frames, 96.0 / 60 * 10 * RATE_HZ);
        expect_frames(got.tail_frames - got.decay_frames, RATE_HZ + onset_frames[i]);
        assert_int_equal(got.max_slack_frames, RATE_HZ);
        assert_int_equal(check(job, "decay=0.1s", &got, &err), i == 0 ? WFX_ERR_ARGUMENT : WFX_OK);
        assert_true(i > 0 || strstr(err.message, "high_decay=10s is too far"));
        glide_job_close(job);
    }
}

/* 512 pairs share 2^23 frames, which is 683 ms each. */
static void very_many_channels_limit_the_predelay(void **state)
{
    (void)state;
    glide_job *job = glide_job_open("reverb", (wfx_stream){RATE_HZ, 1024});
    wfx_glide_check got;
    wfx_error err;
    expect_ok(check(job, "predelay=680ms", &got, &err), &err);
    assert_true(got.possible);
    expect_ok(check(job, "predelay=685ms", &got, &err), &err);
    assert_false(got.possible);
    glide_job_close(job);
}

static void a_room_states_its_decay_and_has_no_key_that_glides(void **state)
{
    (void)state;
    glide_job *job =
        glide_job_open("room decay=1s low_decay=1s high_decay=1s predelay=500ms", mono);
    expect_frames(job->shape.decay_frames, 96.0 / 60 * RATE_HZ);
    assert_true(job->shape.tail_frames > job->shape.decay_frames + RATE_HZ / 2);
    for (size_t i = 0; i < wfx_effect_room.param_count; i++)
        assert_false(wfx_effect_room.params[i].glides);
    glide_job_close(job);
}

static void a_part_can_move_to_the_cpu(void **state)
{
    (void)state;
    glide_job_check_parts(WFX_DOMAIN_F32, NULL);
}

static void there_is_no_part_unless_a_gpu_needs_slack_that_the_predelay_has(void **state)
{
    (void)state;
    static const wfx_split_request requests[] = {
        {64, WFX_DOMAIN_GPU, 1, 64, .first_slack_frames = RATE_HZ / 100 + 1},
        {64, WFX_DOMAIN_F32, 1, 64, .first_slack_frames = 64},
        {64, WFX_DOMAIN_GPU, 1, 64, .first_slack_frames = 64, .bought_frames = 64},
        {64, WFX_DOMAIN_GPU, 1, 64, .first_slack_frames = 64, .one_part = true},
    };
    glide_job *job = glide_job_open("reverb predelay=10ms", mono);
    for (size_t i = 0; i < COUNT_OF(requests); i++) {
        wfx_part *parts;
        size_t count = 1;
        wfx_error err;
        expect_ok(wfx_effect_reverb.split(job->effect, &requests[i], &parts, &count, &err), &err);
        assert_int_equal(count, 0);
        free(parts);
    }
    glide_job_close(job);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_glides_match_the_reference_however_calls_are_cut),
        cmocka_unit_test(a_glide_in_silence_ends_in_the_same_effect_as_opening_does),
        cmocka_unit_test(moved_points_are_those_that_opening_gives),
        cmocka_unit_test(a_reset_keeps_the_keys_and_a_first_glide_may_jump),
        cmocka_unit_test(the_decay_times_become_the_new_ones),
        cmocka_unit_test(the_loudness_becomes_that_of_the_new_keys),
        cmocka_unit_test(a_tail_rings_on_at_the_new_rate_and_never_swells),
        cmocka_unit_test(no_key_clicks_from_one_end_of_its_range_to_the_other),
        cmocka_unit_test(a_check_gives_the_new_tail_and_the_errors_of_opening),
        cmocka_unit_test(very_many_channels_limit_the_predelay),
        cmocka_unit_test(a_room_states_its_decay_and_has_no_key_that_glides),
        cmocka_unit_test(a_part_can_move_to_the_cpu),
        cmocka_unit_test(there_is_no_part_unless_a_gpu_needs_slack_that_the_predelay_has),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
