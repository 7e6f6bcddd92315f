/* Every key that glides, of the effects that run only on the CPU, through seeded edits and
 * automation over its whole range. */
#include "tests/effects/instance.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <warpfx/counts.h>

enum { CHANNELS = 2, FRAMES = 96000, TONE_HZ = 101, CYCLE_FRAMES = INSTANCE_RATE_HZ / TONE_HZ };
enum { WINDOW_FRAMES = 4800 };

/* A step of this share of the sound around it. */
#define CLICK 0.02

static const char *const cases[] = {"eq gain=6",
                                    "eq type=lowshelf gain=-6",
                                    "eq type=highshelf gain=6",
                                    "eq type=lowpass",
                                    "eq type=highpass",
                                    "eq type=bandpass",
                                    "eq type=notch",
                                    "eq type=allpass",
                                    "compressor",
                                    "limiter",
                                    "channels",
                                    "delay time=5ms",
                                    "delay time=0.11ms",
                                    "delay time=20ms pingpong=on",
                                    "eq type=highpass order=5",
                                    "eq type=lowpass order=4 alignment=linkwitz-riley",
                                    "eq type=highshelf gain=6 order=1",
                                    "gate",
                                    "deesser"};

typedef struct take {
    instance *effect;
    const double *in;
    double *out;
    size_t done;
    test_random moves, cuts;
    uint32_t max_call_frames;
    bool tames_resonance;
    bool holds_time; /* a delay's time stays as it is, and its feedback takes its whole range */
    bool jumps;      /* every glide is of 0 frames */
} take;

static void play(take *self, size_t frames)
{
    for (const size_t end = wfx_min(self->done + frames, FRAMES); self->done < end;) {
        const uint32_t call = (uint32_t)wfx_min(
            end - self->done, test_random_between(&self->cuts, 1, self->max_call_frames));
        instance_play(self->effect, self->in + self->done, self->out + self->done, FRAMES, call);
        self->done += call;
    }
}

static void glide(take *self, const wfx_param *param, double number, uint32_t frames)
{
    /* A resonance that rings is swept along with its frequency, and at a high pitch that chirp has
     * sharp corners although it is no click. test_delay.c checks the chirp itself. */
    if (self->holds_time && strcmp(param->name, "time") == 0)
        return;
    if (self->tames_resonance && !self->holds_time && strcmp(param->name, "feedback") == 0)
        number *= 0.8;
    if (self->tames_resonance && strcmp(param->name, "q") == 0)
        number = fmin(number, 2);
    if (self->tames_resonance && strcmp(param->name, "gain") == 0)
        number *= 0.4;
    char assignment[64];
    snprintf(assignment, sizeof assignment, "%s=%.9f", param->name, number);
    instance_glide(self->effect, assignment, self->jumps ? 0 : frames);
}

/* Times, frequencies and ratios are spread by their logarithms. */
static double number_at(const wfx_param *param, double place)
{
    const bool linear = param->min < 0 || param->unit == WFX_UNIT_DB;
    const double offset = param->min > 0 ? 0 : 0.01;
    const double low = param->min + offset, high = param->max + offset;
    const double number = linear ? param->min + place * (param->max - param->min)
                                 : low * pow(high / low, place) - offset;
    return fmin(fmax(number, param->min), param->max);
}

/* An edit, which the next move may interrupt, and at times a line of automation on from there. */
static void move(take *self, const wfx_param *param)
{
    test_random *random = &self->moves;
    const double from = fmin(fmax(0.5 + 0.6 * test_random_sample(random), 0), 1);
    if (param->words && test_random_between(random, 0, 3) == 0) {
        char assignment[64];
        snprintf(assignment, sizeof assignment, "%s=%s", param->name, param->words[0]);
        instance_glide(self->effect, assignment, self->jumps ? 0 : EDIT_FRAMES);
        play(self, EDIT_FRAMES);
        return;
    }
    glide(self, param, number_at(param, from), EDIT_FRAMES);
    if (test_random_between(random, 0, 2)) {
        play(self, test_random_between(random, 1, 2 * EDIT_FRAMES));
        return;
    }
    play(self, EDIT_FRAMES);
    const double to = fmin(fmax(from + 0.3 * test_random_sample(random), 0), 1);
    const uint32_t length = test_random_between(random, EDIT_FRAMES, 4 * EDIT_FRAMES);
    const uint32_t longest = 1u << test_random_between(random, 0, 12);
    for (uint32_t done = 0; done < length;) {
        const uint32_t frames =
            (uint32_t)wfx_min(length - done, test_random_between(random, 1, longest));
        done += frames;
        glide(self, param, number_at(param, from + (to - from) * done / length), frames);
        play(self, frames);
    }
}

static double *record(const char *words, wfx_domain domain, take self)
{
    self.effect = instance_start(words, (instance_options){domain, .channels = CHANNELS});
    self.out = malloc(sizeof(double[CHANNELS][FRAMES]));
    const wfx_descriptor *effect = self.effect->opening.effect;
    for (size_t turn = 0; self.done < FRAMES; turn++)
        if (effect->params[turn % effect->param_count].glides)
            move(&self, &effect->params[turn % effect->param_count]);
    instance_stop(self.effect);
    return self.out;
}

static void expect_same(const char *words, const double *got, const double *want, double limit_db)
{
    for (size_t i = 0; i < (size_t)CHANNELS * FRAMES; i += WINDOW_FRAMES) {
        const bool silent =
            test_peak(got + i, WINDOW_FRAMES) + test_peak(want + i, WINDOW_FRAMES) < 1e-20;
        const double residual_db = test_residual_db(got + i, want + i, WINDOW_FRAMES);
        if (!silent && residual_db > limit_db)
            fail_msg("%s: %.1f dB from sample %zu", words, residual_db, i);
    }
}

static void the_paths_agree_however_the_calls_are_cut(void **state)
{
    (void)state;
    double *in = test_noise(&(test_random){1}, (size_t)CHANNELS * FRAMES);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        take self = {.in = in, .moves = {i}, .cuts = {2}, .max_call_frames = 100000};
        double *want = record(cases[i], WFX_DOMAIN_F64, self);
        double *whole = record(cases[i], WFX_DOMAIN_F32, self);
        self.max_call_frames = 300;
        double *cut = record(cases[i], WFX_DOMAIN_F32, self);
        expect_same(cases[i], cut, want, -100);
        expect_same(cases[i], cut, whole, -130);
        free(want);
        free(whole);
        free(cut);
    }
    free(in);
}

/* The sharpest corner, as a share of the louder of the input and the output around it. */
static double worst_corner(const char *words, take self)
{
    double *out = record(words, WFX_DOMAIN_F32, self), worst = 0;
    for (size_t i = 0; i + 3 * (size_t)CYCLE_FRAMES <= FRAMES; i += CYCLE_FRAMES) {
        const double peak = fmax(test_peak(out + i, 3 * (size_t)CYCLE_FRAMES),
                                 test_peak(self.in + i, CYCLE_FRAMES));
        assert_true(isfinite(peak));
        worst =
            fmax(worst, test_sharpest_corner(out + i + CYCLE_FRAMES - 2, CYCLE_FRAMES + 2) / peak);
    }
    free(out);
    return worst;
}

static void a_tone_gets_no_click(void **state)
{
    (void)state;
    double *in = test_tone(TONE_HZ, 0.5, (size_t)CHANNELS * FRAMES);
    for (size_t i = 0; i < CYCLE_FRAMES; i++) {
        in[i] *= (double)i / CYCLE_FRAMES;
        in[FRAMES + i] *= (double)i / CYCLE_FRAMES;
    }
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        take self = {.in = in,
                     .moves = {100 + i},
                     .cuts = {3},
                     .tames_resonance = true,
                     .max_call_frames = 300};
        const double corner = worst_corner(cases[i], self);
        if (corner > CLICK)
            fail_msg("%s: a corner of %g", cases[i], corner);
        if (strstr(cases[i], "delay")) {
            take held = self;
            held.holds_time = true;
            assert_true(worst_corner(cases[i], held) <= CLICK);
        }
        /* Jumps do click, but not where an attack smooths them. */
        self.jumps = true;
        assert_true(strstr("limiter gate deesser", cases[i]) ||
                    worst_corner(cases[i], self) > CLICK);
    }
    free(in);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_paths_agree_however_the_calls_are_cut),
        cmocka_unit_test(a_tone_gets_no_click),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
