/* The delay as its keys glide, its interpolator, and what it tells the host. */
#include "tests/effects/instance.h"

#include <complex.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "effects/delay/interpolator.h"

enum { SECOND = INSTANCE_RATE_HZ };

static const instance_options mono = {WFX_DOMAIN_F32, .channels = 1};

static void echoes_in_the_line_go_on_at_the_new_values(void **state)
{
    (void)state;
    enum { FRAMES = 5 * SECOND, EDIT = SECOND / 4 };
    static double in[FRAMES] = {1}, out[FRAMES], want[FRAMES];
    /* The line holds the impulse and the feedback of two echoes when the time changes. */
    for (size_t echo = 0; echo < 3; echo++) {
        const size_t written = echo * SECOND / 10;
        const double size = pow(0.5, (double)echo);
        want[written + SECOND / 10] = echo < 2 ? size : 0;
        want[written + 2 * (size_t)SECOND] = size;
        want[written + 4 * (size_t)SECOND] = -0.25 * size;
    }
    for (wfx_domain domain = WFX_DOMAIN_F64; domain <= WFX_DOMAIN_F32; domain++) {
        instance *self = instance_start("delay time=100ms feedback=0.5",
                                        (instance_options){domain, .channels = 1});
        instance_play(self, in, out, FRAMES, EDIT);
        instance_glide(self, "time=2.00001s", EDIT_FRAMES);
        instance_glide(self, "feedback=-0.25", EDIT_FRAMES);
        instance_play(self, in + EDIT, out + EDIT, FRAMES, FRAMES - EDIT);
        assert_true(test_residual_db(out, want, FRAMES) < -200);
        instance_stop(self);
    }
}

static void a_jump_cross_fades_and_bends_no_pitch(void **state)
{
    (void)state;
    enum { EDIT = 2 * SECOND + 100, FRAMES = EDIT + 2 * EDIT_FRAMES };
    static double out[FRAMES];
    double *in = test_tone(997, 1, FRAMES);
    instance *self = instance_start("delay time=100ms feedback=0", mono);
    instance_play(self, in, out, FRAMES, EDIT);
    instance_glide(self, "time=2s", EDIT_FRAMES);
    instance_play(self, in + EDIT, out + EDIT, FRAMES, FRAMES - EDIT);
    for (size_t i = EDIT; i < FRAMES; i++) {
        const double old = in[i - SECOND / 10], new = in[i - 2 * (size_t)SECOND];
        if (i < EDIT + EDIT_FRAMES)
            assert_true(fabs(out[i] - old) + fabs(out[i] - new) < fabs(old - new) + 1e-6);
        else
            assert_true(out[i] == new);
    }
    assert_true(test_sharpest_corner(out + EDIT - 2, EDIT_FRAMES + 4) <
                pow(2 * M_PI * 997 / SECOND, 2));
    instance_stop(self);
    free(in);
}

/* The output is the tone at the moving time, and then at the whole frame nearest to the last. */
static void expect_doppler(double from_ms, double to_ms, uint32_t glide_frames)
{
    enum { HZ = 15000, START = 2400, LENGTH = 9600, FRAMES = START + LENGTH + EDIT_FRAMES };
    static double out[FRAMES], want[FRAMES];
    char words[64];
    snprintf(words, sizeof words, "delay feedback=0 time=%g", from_ms);
    instance *self = instance_start(words, mono);
    double *in = test_tone(HZ, 1, FRAMES);
    instance_play(self, in, out, FRAMES, START);
    for (uint32_t done = 0; done < LENGTH; done += glide_frames) {
        snprintf(words, sizeof words, "time=%.12f",
                 from_ms + (to_ms - from_ms) * (done + glide_frames) / LENGTH);
        instance_glide(self, words, glide_frames);
        instance_play(self, in + START + done, out + START + done, FRAMES, glide_frames);
    }
    instance_play(self, in + START + LENGTH, out + START + LENGTH, FRAMES, EDIT_FRAMES);

    const uint32_t latency_frames = self->shape.latency_frames;
    for (uint32_t i = 0; i < LENGTH; i++) {
        const double frames = (from_ms + (to_ms - from_ms) * (i + 1) / LENGTH) * SECOND / 1000;
        want[i] = sin(2 * M_PI * HZ * (START + i - frames - latency_frames) / SECOND);
    }
    assert_true(test_residual_db(out + START, want, LENGTH) < -90);
    const size_t last_frames = (size_t)round(to_ms * SECOND / 1000) + latency_frames;
    for (size_t i = FRAMES - 100; i < FRAMES; i++)
        assert_true(out[i] == in[i - last_frames]);
    instance_stop(self);
    free(in);
}

static void slow_automation_moves_the_head(void **state)
{
    (void)state;
    expect_doppler(5, 40.01, 1);
    expect_doppler(40, 5.015, 3200);
    expect_doppler(0, 3, 64);
    expect_doppler(0.9, 0, 64);
}

static double complex response(const wfx_interpolator *taps, double cycles_per_frame)
{
    const double complex step = cexp(-2 * M_PI * I * cycles_per_frame);
    double complex sum = 0;
    for (uint32_t i = 0; i < taps->count; i++)
        sum = sum * step + taps->weights[i];
    return sum * cexp(-2 * M_PI * I * cycles_per_frame * taps->newest);
}

static void interpolators_of_every_length_are_accurate_and_add_no_gain(void **state)
{
    (void)state;
    for (int sixteenths = 0; sixteenths < 16 * 34; sixteenths++) {
        const double frames = sixteenths / 16.0;
        wfx_interpolator taps;
        wfx_interpolator_design(&taps, frames, 0);
        for (int step = 0; step <= 500; step++) {
            const double cycles = step / 1000.0;
            const double complex got = response(&taps, cycles);
            const double error = cabs(got - cexp(-2 * M_PI * I * cycles * frames));
            const bool full = frames >= WFX_INTERPOLATOR_REACH - 1;
            if (cabs(got) > 1.001 || (full && cycles <= 0.45 && error > 3.2e-5) ||
                (cycles <= 0.01 && error > 1e-3))
                fail_msg("%g frames at %g of the rate: gain %g, error %g", frames, cycles,
                         cabs(got), error);
        }
    }
}

static void memory_for_longer_times_is_bounded_and_only_for_glides(void **state)
{
    (void)state;
    instance *fixed =
        instance_start("delay time=10ms", (instance_options){WFX_DOMAIN_F32, 2, .fixed = true});
    assert_true(fixed->stage.fixed_bytes < sizeof(float[2][490]));
    instance_stop(fixed);

    wfx_glide_check check;
    instance *few = instance_start("delay time=10ms", mono);
    assert_int_equal(instance_check_glide(few, "time=5s", &check), WFX_OK);
    assert_true(check.possible);
    instance_stop(few);

    /* 2^24 samples are 341.3 ms of each channel. */
    instance *many =
        instance_start("delay time=10ms", (instance_options){WFX_DOMAIN_F32, .channels = 1024});
    assert_true(many->stage.fixed_bytes < 66 << 20);
    assert_int_equal(instance_check_glide(many, "time=341ms", &check), WFX_OK);
    assert_true(check.possible);
    assert_int_equal(instance_check_glide(many, "time=342ms", &check), WFX_OK);
    assert_false(check.possible);
    instance_stop(many);
}

/* With feedback near -1 the loop rings, and half a cycle is one delay time. As on tape, a time that
 * shrinks slowly takes the ringing up in pitch, but not in level. */
static void a_shrinking_time_raises_the_pitch_of_the_ringing(void **state)
{
    (void)state;
    enum { TONE = 3840, START = 2 * TONE, FRAMES = START + 4 * EDIT_FRAMES };
    const double from_frames = 4e-3 * SECOND, to_frames = 0.5e-3 * SECOND;
    static double in[FRAMES], out[FRAMES];
    for (size_t i = 0; i < TONE; i++)
        in[i] = 0.05 * sin(M_PI * (double)i / from_frames) * pow(sin(M_PI * (double)i / TONE), 2);
    instance *self = instance_start("delay time=4ms feedback=-0.99", mono);
    instance_play(self, in, out, FRAMES, START);
    instance_glide(self, "time=0.5ms", FRAMES - START);
    instance_play(self, in + START, out + START, FRAMES, FRAMES - START);
    assert_true(test_peak(out + START, FRAMES - START) <= test_peak(out + TONE, TONE));

    size_t last_crossing = 0;
    for (size_t i = START; i < FRAMES; i++) {
        if ((out[i] < 0) == (out[i - 1] < 0))
            continue;
        const double time_frames =
            from_frames + (to_frames - from_frames) * (double)(i - START) / (FRAMES - START);
        assert_true(!last_crossing || fabs((double)(i - last_crossing) - time_frames) < 1.5);
        last_crossing = i;
    }
    assert_true((double)last_crossing > FRAMES - 2 * to_frames);
    instance_stop(self);
}

static void expect_tail(const char *words, const char *assignment, uint64_t tail_frames,
                        uint64_t decay_frames)
{
    char changed[64];
    snprintf(changed, sizeof changed, "%s %s", words, assignment);
    instance *before = instance_start(words, mono), *after = instance_start(changed, mono);
    wfx_glide_check check;
    assert_int_equal(instance_check_glide(before, assignment, &check), WFX_OK);
    assert_int_equal(check.tail_frames, tail_frames);
    assert_int_equal(check.decay_frames, decay_frames);
    assert_int_equal(after->shape.tail_frames, tail_frames);
    assert_int_equal(after->shape.decay_frames, decay_frames);
    instance_stop(before);
    instance_stop(after);
}

/* At a feedback of 0.5, 16 echoes are within 96 dB of the first. */
static void the_decay_is_the_tail_less_the_first_echoes(void **state)
{
    (void)state;
    expect_tail("delay time=1ms", "feedback=0.5", 768, 720);
    expect_tail("delay pingpong=on feedback=0.5", "time=1ms", 768, 672);
    expect_tail("delay pingpong=on", "feedback=0", 12000, 0);
    expect_tail("delay feedback=0.5", "time=0", 15, 15);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(echoes_in_the_line_go_on_at_the_new_values),
        cmocka_unit_test(a_jump_cross_fades_and_bends_no_pitch),
        cmocka_unit_test(slow_automation_moves_the_head),
        cmocka_unit_test(a_shrinking_time_raises_the_pitch_of_the_ringing),
        cmocka_unit_test(interpolators_of_every_length_are_accurate_and_add_no_gain),
        cmocka_unit_test(memory_for_longer_times_is_bounded_and_only_for_glides),
        cmocka_unit_test(the_decay_is_the_tail_less_the_first_echoes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
