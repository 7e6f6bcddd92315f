/* The dynamics: changes while they play, their meters, and the compressor's side chain. */
#include "tests/effects/instance.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { CYCLE_FRAMES = INSTANCE_RATE_HZ / 200, SETTLING_CYCLES = 200 };

static const instance_options mono = {WFX_DOMAIN_F32, .channels = 1};

typedef struct reading {
    double peak; /* of the last cycle */
    double jump; /* the largest between two frames */
} reading;

/* The output starts at a crest, where a step in gain shows most. */
static void fill_cycle(const instance *effect, double *cycle)
{
    for (uint32_t i = 0; i < CYCLE_FRAMES; i++)
        cycle[i] = 0.5 * cos(2 * M_PI * (i + effect->shape.latency_frames) / CYCLE_FRAMES);
}

static reading listen(instance *effect, double *last)
{
    double in[CYCLE_FRAMES], out[CYCLE_FRAMES];
    fill_cycle(effect, in);
    reading heard = {0};
    for (int cycle = 0; cycle < SETTLING_CYCLES; cycle++) {
        instance_play(effect, in, out, CYCLE_FRAMES, CYCLE_FRAMES);
        heard.peak = test_peak(out, CYCLE_FRAMES);
        for (int i = 0; i < CYCLE_FRAMES; i++) {
            heard.jump = fmax(heard.jump, fabs(out[i] - *last));
            *last = out[i];
        }
    }
    return heard;
}

/* The level arrives, and the wave is never much steeper than the louder tone. */
static void expect_move(const char *words, const char *assignment, double want_db)
{
    instance *effect = instance_start(words, mono);
    double last = 0;
    const reading before = listen(effect, &last);
    instance_glide(effect, assignment, EDIT_FRAMES);
    const reading after = listen(effect, &last);
    assert_true(fabs(20 * log10(after.peak) - want_db) < 0.05);
    assert_true(after.jump < 1.5 * fmax(before.peak, after.peak) * 2 * M_PI / CYCLE_FRAMES);
    instance_stop(effect);
}

static void levels_glide(void **state)
{
    (void)state;
    const char *words = "compressor threshold=-20 ratio=2 attack=0.01ms";
    const double tone_db = 20 * log10(0.5), over_db = tone_db + 20;
    expect_move(words, "threshold=-40", -40 + (over_db + 20) / 2);
    expect_move(words, "threshold=0", tone_db);
    expect_move(words, "ratio=20", -20 + over_db / 20);
    expect_move(words, "makeup=12", -20 + over_db / 2 + 12);
    expect_move("limiter", "ceiling=-30", -30);
    expect_move("limiter ceiling=-30", "ceiling=-12", -12);
}

static void any_run_of_extremes_stays_bounded(void **state)
{
    (void)state;
    enum { OF_THE_COMPRESSOR = 12 };
    static const char *const extremes[] = {
        "threshold=-80", "threshold=0", "ratio=1",     "ratio=100",  "knee=0",     "knee=40",
        "attack=0.01",   "attack=1s",   "release=1",   "release=5s", "makeup=-24", "makeup=48",
        "release=1",     "release=5s",  "ceiling=-60", "ceiling=-1"};
    instance *compressor = instance_start("compressor", mono),
             *limiter = instance_start("limiter", mono);
    double in[CYCLE_FRAMES], between[CYCLE_FRAMES], out[CYCLE_FRAMES];
    fill_cycle(limiter, in);
    test_random random = {1};
    for (int move = 0; move < 1000; move++) {
        const uint32_t pick = test_random_between(&random, 0, COUNT_OF(extremes) - 1);
        instance_glide(pick < OF_THE_COMPRESSOR ? compressor : limiter, extremes[pick],
                       EDIT_FRAMES);
        instance_play(compressor, in, between, CYCLE_FRAMES, CYCLE_FRAMES);
        instance_play(limiter, between, out, CYCLE_FRAMES, CYCLE_FRAMES);
        assert_true(20 * log10(test_peak(out, CYCLE_FRAMES)) < -0.99);
    }
    instance_stop(compressor);
    instance_stop(limiter);
}

/* Clicks further apart than the hold, so that only its own ceiling limits each. */
static void each_frame_obeys_the_ceiling_that_it_came_in_with(void **state)
{
    (void)state;
    enum { FRAMES = 48000, CLICK_FRAMES = 1201 };
    static double in[FRAMES], out[FRAMES], ceilings_db[FRAMES];
    for (size_t i = 600; i < FRAMES; i += CLICK_FRAMES)
        in[i] = 10;
    for (wfx_domain domain = WFX_DOMAIN_F64; domain <= WFX_DOMAIN_F32; domain++) {
        instance *limiter = instance_start("limiter ceiling=0 release=1ms",
                                           (instance_options){domain, .channels = 1});
        test_random random = {2};
        for (uint32_t done = 0, frames; done < FRAMES; done += frames) {
            frames = test_random_between(&random, 1, FRAMES - done < 500 ? FRAMES - done : 500);
            const double from_db = done ? ceilings_db[done - 1] : 0;
            const double to_db = -(double)test_random_between(&random, 0, 60);
            char assignment[32];
            snprintf(assignment, sizeof assignment, "ceiling=%g", to_db);
            instance_glide(limiter, assignment, frames);
            instance_play(limiter, in + done, out + done, FRAMES, frames);
            for (uint32_t i = 0; i < frames; i++)
                ceilings_db[done + i] = from_db + (to_db - from_db) * (i + 1) / frames;
        }
        const double *aligned = out + limiter->shape.latency_frames;
        double closest_db = -INFINITY;
        for (size_t i = 600; i < FRAMES; i += CLICK_FRAMES)
            closest_db = fmax(closest_db, 20 * log10(aligned[i]) - ceilings_db[i]);
        assert_true(fabs(closest_db) < 1e-4);
        instance_stop(limiter);
    }
}

static void the_side_chain_takes_the_inputs_place_in_the_detector(void **state)
{
    (void)state;
    enum { INPUTS = 2, SIDES = 3, FRAMES = 600 };
    static const double levels[INPUTS + SIDES] = {1, -0.25, 0, 0.01, -0.1};
    double in[INPUTS + SIDES][FRAMES], out[INPUTS][FRAMES];
    for (size_t channel = 0; channel < INPUTS + SIDES; channel++)
        for (size_t i = 0; i < FRAMES; i++)
            in[channel][i] = channel < INPUTS || i >= FRAMES / 2 ? levels[channel] : 0;
    for (wfx_domain domain = WFX_DOMAIN_F64; domain <= WFX_DOMAIN_F32; domain++) {
        instance *self =
            instance_start("compressor threshold=-60 ratio=2 attack=0.01ms",
                           (instance_options){domain, INPUTS, .sidechain_channels = SIDES});
        assert_true(self->opening.effect->has_sidechain);
        instance_play(self, (const double *)in, (double *)out, FRAMES, FRAMES);
        for (size_t channel = 0; channel < INPUTS; channel++) {
            assert_true(out[channel][FRAMES / 2 - 1] == levels[channel]);
            /* 40 dB over the threshold, so 20 dB down. */
            assert_true(fabs(out[channel][FRAMES - 1] - 0.1 * levels[channel]) < 1e-6);
        }
        instance_stop(self);
    }
}

static void each_reports_how_far_it_turns_down(void **state)
{
    (void)state;
    enum { FRAMES = 24000 };
    static const struct {
        const char *words;
        double reduction_db;
    } cases[] = {{"compressor threshold=-40 ratio=2 makeup=6", 10},
                 {"limiter ceiling=-26", 6},
                 {"gate threshold=-10 range=30", 30},
                 {"gate", 0},
                 {"deesser freq=1kHz threshold=-80 range=7", 7},
                 {"deesser freq=16kHz", 0}};
    static double out[FRAMES];
    double *in = test_tone(2000, 0.1, FRAMES);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        instance *self = instance_start(cases[i].words, mono);
        instance_play(self, in, out, FRAMES, FRAMES);
        const double reported_db = self->opening.effect->reduction_db(self->state);
        assert_true(fabs(reported_db - cases[i].reduction_db) < 0.1);
        instance_stop(self);
    }
    free(in);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(levels_glide),
        cmocka_unit_test(any_run_of_extremes_stays_bounded),
        cmocka_unit_test(each_frame_obeys_the_ceiling_that_it_came_in_with),
        cmocka_unit_test(each_reports_how_far_it_turns_down),
        cmocka_unit_test(the_side_chain_takes_the_inputs_place_in_the_detector),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
