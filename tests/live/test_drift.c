/* Two simulated cards, each with its own clock and late callbacks. A tone goes into one, and what
 * the other plays is measured against the tone as it was in the air. `hour` runs the long cases. */
#include <complex.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "host/drivers/drift.h"
#include "tests/live/tone_fit.h"
#include "tests/realtime/audit.h"
#include "tests/support/signals.h"

enum { MOST_FRAMES = 4096, MOST_CHANNELS = 2 };

/* A fit over 10 ms is like an analyser's notch 100 Hz wide. One over 250 ms also counts the slow
 * wow of a loop that is still settling. */
enum { SHORT_FIT = 480, LONG_FIT = 12000 };

#define AMPLITUDE 0.9
#define UPTIME_SECONDS 1e6

typedef struct card {
    uint32_t rate_hz;
    double ppm;
    uint32_t period_frames, periods;
    uint32_t block_frames; /* if not 0, a period comes as a burst of callbacks up to this long */
    bool uneven;           /* those have random lengths */
    bool usb;              /* a period is noticed at the next millisecond of the bus */
    double stall_at_seconds, stall_seconds; /* the card loses that time, and goes on */
} card;

typedef struct scene {
    card capture, playback;
    double tone_hz, seconds;
    uint32_t channels; /* the second is the first inverted */
    double judged_from_seconds;
    uint32_t fit_frames;
    bool fixed_ratio;
} scene;

typedef struct outcome {
    unsigned dropouts;    /* in all of the run */
    double steepest_step; /* likewise, between two samples */
    double worst_thd_n_db, worst_gain_db, worst_pitch_ppm;
    double least_late_seconds, most_late_seconds; /* the true delay, less the stated one */
} outcome;

typedef struct clock_state {
    card card;
    double hz, zero_seconds; /* frame n is converted at zero_seconds + n / hz */
    uint64_t frames;
    double callback_seconds;
} clock_state;

typedef struct simulation {
    scene scene;
    wfx_drift *drift;
    test_random random;
    clock_state capture, playback;
    float samples[MOST_CHANNELS][MOST_FRAMES], heard[LONG_FIT], previous;
    size_t heard_frames;
    bool flowing;
    outcome outcome;
} simulation;

static uint32_t buffer_frames(card of)
{
    return of.period_frames * of.periods;
}

static double time_of(const clock_state *clock, double frame)
{
    return clock->zero_seconds + frame / clock->hz;
}

/* A thread wakes 0.1 ms late on average, and one time in 300 nearly too late for its card. */
static double lateness_seconds(simulation *self, const clock_state *clock)
{
    const double chance = (1 - test_random_sample(&self->random)) / 2;
    const double spare = (buffer_frames(clock->card) - clock->card.period_frames) / clock->hz;
    const double most = 0.9 * spare - (clock->card.usb ? 1e-3 : 0);
    const bool spike = test_random_between(&self->random, 1, 300) == 1;
    return fmin(20e-6 + (spike ? chance * most : -80e-6 * log(chance)), most);
}

/* Finds when the next callback comes. `lead_frames` is how far a card's callbacks run ahead. */
static void schedule(simulation *self, clock_state *clock, uint32_t lead_frames)
{
    card *own = &clock->card;
    if (clock->frames % own->period_frames) {
        clock->callback_seconds += 5e-6;
        return;
    }
    if (own->stall_seconds > 0 && clock->callback_seconds >= own->stall_at_seconds) {
        clock->zero_seconds += own->stall_seconds;
        own->stall_seconds = 0;
    }
    double due = time_of(clock, (double)(clock->frames + own->period_frames) - lead_frames);
    if (own->usb)
        due = ceil(due * 1000) / 1000;
    clock->callback_seconds = fmax(clock->callback_seconds, due + lateness_seconds(self, clock));
}

static uint32_t next_block(simulation *self, const clock_state *clock)
{
    const card *own = &clock->card;
    const uint32_t left = own->period_frames - (uint32_t)(clock->frames % own->period_frames);
    const uint32_t most = own->block_frames && own->block_frames < left ? own->block_frames : left;
    return own->uneven ? test_random_between(&self->random, 1, most) : most;
}

static void capture(simulation *self)
{
    clock_state *clock = &self->capture;
    const uint32_t frames = next_block(self, clock);
    const double radians_per_second = 2 * M_PI * self->scene.tone_hz;
    const double complex turn = cexp(I * radians_per_second / clock->hz);
    double complex z =
        AMPLITUDE * cexp(I * radians_per_second * time_of(clock, (double)clock->frames));
    for (uint32_t i = 0; i < frames; i++, z *= turn) {
        self->samples[0][i] = (float)cimag(z);
        self->samples[1][i] = -self->samples[0][i];
    }
    wfx_drift_write(self->drift, (const float *[]){self->samples[0], self->samples[1]}, frames,
                    UPTIME_SECONDS + clock->callback_seconds);
    clock->frames += frames;
    schedule(self, clock, 0);
}

/* NaN is worse than anything. */
static void keep_worst(double *worst, double value)
{
    *worst = isnan(value) ? INFINITY : fmax(*worst, value);
}

static void judge(simulation *self, double middle_seconds)
{
    const clock_state *clock = &self->playback;
    const double radians_per_second = 2 * M_PI * self->scene.tone_hz;
    const double radians = radians_per_second / clock->hz;
    const test_tone tone = test_fit_tone(self->heard, self->heard_frames, radians);
    const double stated_seconds =
        wfx_drift_delay_seconds(self->drift) + buffer_frames(clock->card) / clock->hz;
    const double late_seconds =
        remainder(radians_per_second * (middle_seconds - stated_seconds) - tone.phase, 2 * M_PI) /
        radians_per_second;

    outcome *all = &self->outcome;
    keep_worst(&all->worst_thd_n_db, tone.thd_n_db);
    keep_worst(&all->worst_gain_db, fabs(20 * log10(tone.amplitude / AMPLITUDE)));
    keep_worst(&all->worst_pitch_ppm, 1e6 * fabs(tone.radians / radians - 1));
    keep_worst(&all->most_late_seconds, late_seconds);
    all->least_late_seconds = fmin(all->least_late_seconds, late_seconds);
}

static void play(simulation *self)
{
    clock_state *clock = &self->playback;
    const uint32_t frames = next_block(self, clock);
    outcome *all = &self->outcome;
    const bool flowed = self->flowing;
    self->flowing = wfx_drift_read(self->drift, (float *[]){self->samples[0], self->samples[1]},
                                   frames, UPTIME_SECONDS + clock->callback_seconds);
    all->dropouts += flowed && !self->flowing;
    const bool judged = clock->callback_seconds >= self->scene.judged_from_seconds;
    for (uint32_t i = 0; i < frames; i++) {
        const float sample = self->samples[0][i];
        if (self->scene.channels == 2 && self->samples[1][i] != -sample)
            fail_msg("the channels differ at %g s", clock->callback_seconds);
        if (!(fabsf(sample - self->previous) <= all->steepest_step))
            keep_worst(&all->steepest_step, fabsf(sample - self->previous));
        self->previous = self->heard[self->heard_frames] = sample;
        if (judged && ++self->heard_frames == self->scene.fit_frames) {
            judge(self,
                  time_of(clock, (double)(clock->frames + i + 1) - self->scene.fit_frames / 2.0));
            self->heard_frames = 0;
        }
    }
    clock->frames += frames;
    schedule(self, clock, buffer_frames(clock->card));
}

static void run_callbacks(void *context)
{
    simulation *self = context;
    schedule(self, &self->capture, 0);
    schedule(self, &self->playback, buffer_frames(self->playback.card));
    while (self->playback.callback_seconds < self->scene.seconds)
        (self->capture.callback_seconds < self->playback.callback_seconds ? capture : play)(self);
}

static clock_state start_clock(card of, double zero_seconds)
{
    return (clock_state){
        .card = of, .hz = of.rate_hz * (1 + 1e-6 * of.ppm), .zero_seconds = zero_seconds};
}

static outcome simulate(scene what)
{
    static simulation self;
    self = (simulation){.scene = what,
                        .random = {1},
                        .capture = start_clock(what.capture, 0.0123),
                        .playback = start_clock(what.playback, 0.0456),
                        .outcome = {.worst_thd_n_db = -INFINITY,
                                    .least_late_seconds = INFINITY,
                                    .most_late_seconds = -INFINITY}};
    const wfx_drift_setup setup = {what.channels,
                                   {what.capture.rate_hz, buffer_frames(what.capture)},
                                   {what.playback.rate_hz, buffer_frames(what.playback)},
                                   what.fixed_ratio};
    wfx_error err;
    expect_ok(wfx_drift_create(&setup, &self.drift, &err), &err);
#ifdef TEST_AUDITED
    test_audit(run_callbacks, &self);
    const test_offences offences = test_take_offences();
    assert_int_equal(offences.heap_calls + offences.locks + offences.system_calls, 0);
#else
    run_callbacks(&self);
#endif
    wfx_drift_destroy(self.drift);

    const outcome got = self.outcome;
    print_message("%+g ppm, %g Hz, %g to %g s in fits of %u: %u dropouts, THD+N %.1f dB, pitch "
                  "within %.2f ppm, "
                  "delay %+.1f to %+.1f us from that stated\n",
                  what.capture.ppm - what.playback.ppm, what.tone_hz, what.judged_from_seconds,
                  what.seconds, what.fit_frames, got.dropouts, got.worst_thd_n_db,
                  got.worst_pitch_ppm, 1e6 * got.least_late_seconds, 1e6 * got.most_late_seconds);
    assert_true(isfinite(got.worst_thd_n_db));
    return got;
}

static void expect_clean(scene what, double late_seconds)
{
    const outcome got = simulate(what);
    assert_int_equal(got.dropouts, 0);
    assert_true(got.worst_thd_n_db < -100);
    assert_true(got.worst_gain_db < 0.001);
    assert_true(got.least_late_seconds > -late_seconds && got.most_late_seconds < late_seconds);
}

static scene usual_scene(double ppm, uint32_t fit_frames, double judged_from_seconds,
                         double seconds)
{
    /* Neither card agrees with the clock that times the callbacks. */
    return (scene){.capture = {.rate_hz = 48000, 30 + ppm, .period_frames = 256, .periods = 3},
                   .playback = {.rate_hz = 48000, 30, .period_frames = 256, .periods = 3},
                   .tone_hz = 997,
                   .channels = 1,
                   .fit_frames = fit_frames,
                   .judged_from_seconds = judged_from_seconds,
                   .seconds = seconds};
}

static void the_measure_finds_a_known_distortion(void **state)
{
    (void)state;
    static float samples[LONG_FIT];
    for (size_t i = 0; i < LONG_FIT; i++) {
        const double t = (double)i - LONG_FIT / 2.0;
        /* Phase modulation by 2e-5 has two sidebands of 1e-5. */
        samples[i] = (float)(0.5 * sin(0.13 * t + 1 + 2e-5 * sin(0.01 * t)));
    }
    const test_tone tone = test_fit_tone(samples, LONG_FIT, 0.13 * 1.0002);
    assert_true(fabs(tone.thd_n_db - 10 * log10(2e-10)) < 0.1);
    assert_true(fabs(tone.phase - 1) < 1e-5 && fabs(tone.amplitude - 0.5) < 1e-6);
}

static void cards_200_ppm_apart_lock_within_seconds(void **state)
{
    (void)state;
    expect_clean(usual_scene(200, SHORT_FIT, 2, 20), 50e-6);
    expect_clean(usual_scene(-200, SHORT_FIT, 2, 20), 50e-6);
}

static void the_pitch_is_within_a_cent_from_the_start(void **state)
{
    (void)state;
    const outcome got = simulate(usual_scene(200, SHORT_FIT, 0.15, 3));
    assert_true(got.worst_pitch_ppm < 1e6 * (exp2(1.0 / 1200) - 1));
    assert_true(got.least_late_seconds > -100e-6 && got.most_late_seconds < 100e-6);
}

static void blocks_may_be_unequal_uneven_and_in_bursts(void **state)
{
    (void)state;
    const card cards[] = {
        {.rate_hz = 48000, .ppm = 100, .period_frames = 1024, .periods = 2, .block_frames = 64},
        {.rate_hz = 48000, .period_frames = 441, .periods = 2, .block_frames = 300, .uneven = true},
        {.rate_hz = 48000, .ppm = -100, .period_frames = 32, .periods = 3},
        {.rate_hz = 48000, .ppm = 50, .period_frames = 4096, .periods = 2},
    };
    for (size_t i = 0; i < COUNT_OF(cards); i++) {
        /* The delay is found from the phase, so this tone is low enough to tell it from others. */
        const card next = cards[(i + 1) % COUNT_OF(cards)];
        expect_clean((scene){cards[i], next, 23, .seconds = 32, .channels = 2,
                             .judged_from_seconds = 30, .fit_frames = LONG_FIT},
                     200e-6);
    }
}

static void usb_cards_call_back_on_whole_milliseconds(void **state)
{
    (void)state;
    scene what = usual_scene(200, SHORT_FIT, 10, 30);
    what.capture.usb = what.playback.usb = true;
    expect_clean(what, 500e-6);
}

static void the_cards_may_have_different_rates(void **state)
{
    (void)state;
    const uint32_t rates[][2] = {{44100, 44100}, {16000, 48000}, {96000, 44100}};
    for (size_t i = 0; i < COUNT_OF(rates); i++) {
        scene what = usual_scene(200, SHORT_FIT, 4, 6);
        what.capture.rate_hz = rates[i][0];
        what.playback.rate_hz = rates[i][1];
        expect_clean(what, 50e-6);
    }
}

static void a_large_offset_is_followed(void **state)
{
    (void)state;
    for (int sign = -1; sign <= 1; sign += 2) {
        scene what = usual_scene(sign * 5000, LONG_FIT, 25, 30);
        what.tone_hz = 101;
        expect_clean(what, 500e-6);

        /* This one may drop out while it is being learnt. */
        what.capture.ppm = sign * 50000;
        const outcome got = simulate(what);
        what.judged_from_seconds = 5;
        what.seconds = 6;
        assert_int_equal(got.dropouts, simulate(what).dropouts);
        assert_true(got.worst_pitch_ppm < 100 && got.worst_thd_n_db < -80);
    }
}

static void a_stall_is_one_dropout_with_no_click_and_the_delay_comes_back(void **state)
{
    (void)state;
    const double stalls_seconds[] = {0.02, 0.3, 6}; /* the last is longer than the ring */
    for (size_t i = 0; i < 2 * COUNT_OF(stalls_seconds); i++) {
        const double stall_seconds = stalls_seconds[i / 2];
        scene what = usual_scene(200, LONG_FIT, 5.5 + stall_seconds, 7 + stall_seconds);
        what.tone_hz = 23;
        card *stalled = i % 2 ? &what.playback : &what.capture;
        stalled->stall_at_seconds = 5;
        stalled->stall_seconds = stall_seconds;
        const outcome got = simulate(what);
        assert_int_equal(got.dropouts, 1);
        assert_true(got.steepest_step < AMPLITUDE * (2 * M_PI * 23 + 1 / 0.005) / 48000);
        assert_true(got.worst_gain_db < 0.001 && got.worst_thd_n_db < -80);
        assert_true(got.least_late_seconds > -200e-6 && got.most_late_seconds < 200e-6);
    }
}

static void cards_200_ppm_apart_hold_for_an_hour(void **state)
{
    (void)state;
    for (int sign = -1; sign <= 1; sign += 2) {
        expect_clean(usual_scene(sign * 200, SHORT_FIT, 2, 3600), 50e-6);
        expect_clean(usual_scene(sign * 200, LONG_FIT, 60, 3600), 10e-6);
    }
}

static void a_high_tone_is_clean_once_the_loop_is_calm(void **state)
{
    (void)state;
    scene what = usual_scene(200, SHORT_FIT, 60, 120);
    what.tone_hz = 19997;
    expect_clean(what, 25e-6);
}

static void a_fixed_ratio_has_no_wow(void **state)
{
    (void)state;
    for (int ppm = -200; ppm <= 200; ppm += 400) {
        scene what = usual_scene(ppm, LONG_FIT, 0.5, 3);
        what.fixed_ratio = true;
        const outcome got = simulate(what);
        assert_int_equal(got.dropouts, 0);
        assert_true(got.worst_thd_n_db < -100);
        assert_true(fabs(got.worst_pitch_ppm - fabs(what.capture.ppm - what.playback.ppm)) < 0.1);
    }
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_measure_finds_a_known_distortion),
        cmocka_unit_test(cards_200_ppm_apart_lock_within_seconds),
        cmocka_unit_test(the_pitch_is_within_a_cent_from_the_start),
        cmocka_unit_test(blocks_may_be_unequal_uneven_and_in_bursts),
        cmocka_unit_test(usb_cards_call_back_on_whole_milliseconds),
        cmocka_unit_test(the_cards_may_have_different_rates),
        cmocka_unit_test(a_large_offset_is_followed),
        cmocka_unit_test(a_fixed_ratio_has_no_wow),
        cmocka_unit_test(a_stall_is_one_dropout_with_no_click_and_the_delay_comes_back),
    };
    const struct CMUnitTest long_tests[] = {
        cmocka_unit_test(cards_200_ppm_apart_hold_for_an_hour),
        cmocka_unit_test(a_high_tone_is_clean_once_the_loop_is_calm),
    };
    return argc > 1 && !strcmp(argv[1], "hour") ? cmocka_run_group_tests(long_tests, NULL, NULL)
                                                : cmocka_run_group_tests(tests, NULL, NULL);
}
