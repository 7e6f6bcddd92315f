/* The effects that run only on the CPU, after a start, a reset and a faulty sample. */
#include "tests/effects/instance.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { CHANNELS = 2, FRAMES = 2400, SAMPLES = CHANNELS * FRAMES };

static const struct {
    const char *words, *change;
} cases[] = {
    {"eq q=5", "gain=9"},
    {"eq type=highpass", "freq=30kHz"},
    {"eq type=lowshelf gain=-9 freq=30kHz", "freq=200"},
    {"eq type=lowshelf gain=-9", "freq=24kHz"},
    {"eq type=highpass order=7", "freq=300"},
    {"eq type=highpass order=4", "freq=30kHz"},
    {"eq type=linkwitz-transform freq=60", "target_q=0.5"},
    {"compressor", "release=5s"},
    {"deesser", "freq=7kHz"},
    {"gate attack=20ms", "range=20"},
    {"limiter release=5s ceiling=-60", "ceiling=-6"},
    {"delay feedback=0.9 damping=2kHz", "time=7.01ms"},
    {"delay time=0 pingpong=on", "time=0.11ms"},
    {"delay time=3ms damping=2kHz", "damping=off"},
    {"channels", "pan=0.3"},
};

static instance *start_changed(size_t index, wfx_domain domain)
{
    instance *self =
        instance_start(cases[index].words, (instance_options){domain, .channels = CHANNELS});
    instance_glide(self, cases[index].change, 0);
    return self;
}

/* It sounds as a new effect does that was opened with the change, and never glides. */
static void expect_as_new(instance *self, size_t index, const double *in)
{
    char words[128];
    snprintf(words, sizeof words, "%s %s", cases[index].words, cases[index].change);
    instance *fresh =
        instance_start(words, (instance_options){self->domain, CHANNELS, .fixed = true});
    double got[SAMPLES], want[SAMPLES];
    instance_play(self, in, got, FRAMES, FRAMES);
    instance_play(fresh, in, want, FRAMES, FRAMES);
    if (test_residual_db(got, want, SAMPLES) > -130)
        fail_msg("%s: %.1f dB", words, test_residual_db(got, want, SAMPLES));
    instance_stop(fresh);
}

static void a_jump_at_the_start_and_a_reset_are_as_good_as_opening(void **state)
{
    (void)state;
    double *in = test_noise(&(test_random){1}, SAMPLES),
           *bad = test_noise(&(test_random){2}, SAMPLES);
    bad[100] = 1e6;
    bad[FRAMES - 400] = INFINITY;
    bad[SAMPLES - 10] = NAN;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        for (wfx_domain domain = WFX_DOMAIN_F64; domain <= WFX_DOMAIN_F32; domain++) {
            instance *self = start_changed(i, domain);
            expect_as_new(self, i, in);
            double out[SAMPLES];
            instance_play(self, bad, out, FRAMES, FRAMES);
            /* Only `channels` has no memory, and so no reset. */
            if (self->path->reset)
                instance_reset(self);
            expect_as_new(self, i, in);
            instance_stop(self);
        }
    }
    free(in);
    free(bad);
}

static void a_faulty_sample_turns_nothing_down_for_long(void **state)
{
    (void)state;
    static const char *const effects[] = {"compressor release=5s", "limiter release=5s"};
    static const double faults[] = {1e20, -3e38, INFINITY, NAN};
    double *in = test_tone(1000, 0.05, FRAMES), out[FRAMES];
    for (size_t i = 0; i < COUNT_OF(effects) * COUNT_OF(faults); i++) {
        for (wfx_domain domain = WFX_DOMAIN_F64; domain <= WFX_DOMAIN_F32; domain++) {
            instance *self = instance_start(effects[i % COUNT_OF(effects)],
                                            (instance_options){domain, .channels = 1});
            in[100] = faults[i / COUNT_OF(effects)];
            instance_play(self, in, out, FRAMES, FRAMES);
            assert_true(fabs(test_peak(out + 100 + EDIT_FRAMES, 48) - 0.05) < 1e-6);
            instance_stop(self);
        }
    }
    free(in);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_jump_at_the_start_and_a_reset_are_as_good_as_opening),
        cmocka_unit_test(a_faulty_sample_turns_nothing_down_for_long),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
