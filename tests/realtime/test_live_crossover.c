/* Whatever happens to a crossover, the bass stays off its tweeter. That is the last output. */
#include "tests/realtime/scenes.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    CALLBACK = 64,
    FADE_FRAMES = 20 * TEST_MS,
    BASS_HZ = 50,
    PERIOD = TEST_RATE_HZ / BASS_HZ,
    SETTLE_FRAMES = 5 * PERIOD,
    TAPS = 20 * PERIOD + 1,
    CARD_FRAMES = 8 * TAPS,
};
static const double bass_level = 0.5;

/* A high-pass of the second order at 2 kHz leaves -64 dB, and a fade of 20 ms spreads it a little.
 */
static const double most_bass_db = -54;

#define LOW_PASS "eq id=low type=lowpass freq=2kHz order=4 on=1,2"
#define HIGH_PASS "eq id=high type=highpass freq=2kHz order=4 on=3,4"
#define BY_HAND "channels pick=1,2,1,2 " LOW_PASS " " HIGH_PASS
#define COPIES "matrix row=1,0 row=0,1 row=1,0 row=0,1"
/* The filters are the convolver's, and the matrix only makes it a router. */
#define FIR "matrix row=0.5,0.5 convolve ir=ways.wav"

/* The tweeters' two taps cancel the bass, but only together. A worker has the second. */
static int write_files(void **state)
{
    (void)state;
    static double ways[4][TAPS];
    for (size_t way = 0; way < 4; way++) {
        ways[way][0] = 1;
        ways[way][TAPS - 1] = way < 2 ? 0 : -1;
    }
    test_write_ir("ways.wav", ways[0], 4, TAPS);
    test_write_ir("half.wav", (double[]){0.5}, 1, 1);
    test_write_ir("whole.wav", (double[]){1}, 1, 1);
    test_write_ir("difference.wav", (double[]){1, -2, 1}, 1, 3);
    return 0;
}

static test_card_options options_for(wfx_backend backend, uint32_t channels)
{
    test_card_options options = backend == WFX_BACKEND_CPU ? test_options(backend, CALLBACK)
                                                           : test_gpu_options(true, CALLBACK);
    options.input.channels = channels;
    options.fade_frames = FADE_FRAMES;
    options.latency_grows = true;
    return options;
}

static test_card *play_bass(const char *line, test_card_options options)
{
    test_card *card = test_card_open(line, options, CARD_FRAMES);
    for (size_t channel = 0; channel < card->in.channels; channel++)
        for (size_t i = 0; i < CARD_FRAMES; i++)
            wfx_bus_f32(card->in, channel)[i] =
                (float)(bass_level * sin(2 * M_PI * (double)i / PERIOD));
    test_card_play(card, strstr(line, "ways.wav") ? TAPS + SETTLE_FRAMES : SETTLE_FRAMES);
    return card;
}

static test_card *open_card(const char *line)
{
    return play_bass(line, options_for(WFX_BACKEND_CPU, 2));
}

/* The loudest period of the bass since `first`, in dB against the input. */
static double bass_db(const test_card *card, size_t channel, size_t first)
{
    const float *out = wfx_bus_f32(card->out, channel);
    double most = 0;
    assert_true(first + PERIOD <= card->position);
    for (size_t start = first; start + PERIOD <= card->position; start += PERIOD / 4) {
        double sine = 0, cosine = 0;
        for (size_t i = start; i < start + PERIOD; i++) {
            sine += out[i] * sin(2 * M_PI * (double)i / PERIOD);
            cosine += out[i] * cos(2 * M_PI * (double)i / PERIOD);
        }
        assert_true(isfinite(sine));
        most = fmax(most, 2 * hypot(sine, cosine) / PERIOD);
    }
    return 20 * log10(most / bass_level);
}

static void expect_safe(const test_card *card, size_t first, const char *label)
{
    const double tweeter_db = bass_db(card, card->out.channels - 1, first);
    if (!(tweeter_db < most_bass_db))
        fail_msg("%.1f dB of the bass is on the tweeter: %s", tweeter_db, label);
}

/* Plays on until it has settled. */
static void expect_split(test_card *card, size_t first, double woofer_db, const char *label)
{
    test_card_play(card, SETTLE_FRAMES);
    expect_safe(card, first, label);
    const double got_db = bass_db(card, 0, card->position - PERIOD);
    if (!(fabs(got_db - woofer_db) < 0.1))
        fail_msg("the woofer is at %.2f dB, not %g: %s", got_db, woofer_db, label);
}

static void expect_refusal(wfx_status status)
{
    assert_int_equal(status, WFX_ERR_CONTENT);
    assert_non_null(strstr(wfx_last_error(), "tweeters"));
}

/* Each chain begins by halving the sound, which a bypass must undo and no more. */
static void a_bypass_ends_where_the_routing_begins(void **state)
{
    (void)state;
    static const struct {
        const char *line;
        double kept_db;
        wfx_backend backend;
    } cases[] = {
        {"gain level=-6.02 crossover at=2kHz gain level=-3", -3, WFX_BACKEND_CPU},
        {"gain level=-6.02 limiter crossover at=300 at=2kHz order=8", 0, WFX_BACKEND_CPU},
        {"gain level=-6.02 channels mix=average crossover at=2kHz", 0, WFX_BACKEND_CPU},
        {"gain level=-3.01 group wet=-1dB gain level=-3.01 crossover at=2kHz end", -1,
         WFX_BACKEND_CPU},
        {"gain level=-6.02 " COPIES " " HIGH_PASS, 0, WFX_BACKEND_CPU},
        {"gain level=-6.02 gain level=-2 host.keep=on " BY_HAND, -2, WFX_BACKEND_CPU},
        {"gain level=-6.02 " BY_HAND " matrix row=-1 on=2", 0, WFX_BACKEND_CPU},
        {"gain level=-6.02 tap bus=whole eq type=highpass freq=2kHz order=4 matrix row=0,0 row=0,1 "
         "tap bus=high take bus=whole matrix row=1,0 row=0,0 mix bus=high",
         0, WFX_BACKEND_CPU},
        {"convolve ir=half.wav convolve ir=whole.wav wet=-2dB host.keep=on crossover at=2kHz", -2,
         WFX_BACKEND_OPENCL},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        test_card_options options = options_for(cases[i].backend, 2);
        test_card *card = play_bass(cases[i].line, options);
        assert_int_equal(test_card_plan(card)->gpu_visits, cases[i].backend != WFX_BACKEND_CPU);
        for (int bypass = 1; bypass >= 0; bypass--) {
            test_card_bypass(card, bypass);
            expect_split(card, card->position, cases[i].kept_db - (bypass ? 0 : 6.02),
                         cases[i].line);
        }
        assert_int_equal(test_card_plan(card)->latency_frames, card->latency_frames);
        test_card_close(card);
    }
}

static void a_bypassed_chain_is_its_routing_alone_and_as_late(void **state)
{
    (void)state;
    test_card *card = test_card_open("eq gain=9 limiter ceiling=-30 crossover at=500",
                                     options_for(WFX_BACKEND_CPU, 2), 2 * (size_t)SETTLE_FRAMES);
    assert_true(card->latency_frames > 0);
    test_card_feed_noise(card, 0.1);
    test_card_play(card, PERIOD);
    test_card_bypass(card, true);
    test_card_play(card, SETTLE_FRAMES + PERIOD);
    double *want = test_card_reference(card, "crossover at=500", card->position);
    for (size_t channel = 0; channel < 4; channel++)
        test_expect_output(card, channel, want + channel * card->position, SETTLE_FRAMES);
    free(want);
    test_card_close(card);
}

static void a_bypass_outlasts_a_load_unless_the_new_chain_refuses_it(void **state)
{
    (void)state;
    test_card *card = open_card("gain level=-6 crossover at=2kHz");
    test_card_bypass(card, true);
    test_card_load(card, "gain level=-9 " COPIES " " HIGH_PASS);
    expect_split(card, card->position, 0, "a load in a bypass");
    test_card_close(card);

    card = open_card("gain level=-6 " BY_HAND " host.keep=off");
    expect_refusal(wfx_processor_set_option(card->processor, "bypass", "on"));
    test_card_set(card, "high.host.keep=on");
    test_card_bypass(card, true);
    expect_split(card, card->position, 0, "host.keep, set while playing");
    test_card_close(card);

    test_card_options options = options_for(WFX_BACKEND_CPU, 4);
    card = play_bass("gain", options);
    test_card_bypass(card, true);
    test_card_load(card, "channels pick=1,2 gain level=-6 " BY_HAND);
    assert_false(wfx_sides_status_of(card->sides).bypassed);
    expect_split(card, card->position + 3 * (size_t)FADE_FRAMES, -6, "a load ends the bypass");
    test_card_close(card);
}

/* Both have the same ids in other roles, so half of each would be no crossover. */
static void a_change_of_preset_never_mixes_two_crossovers(void **state)
{
    (void)state;
    static const char *const pairs[][2] = {
        {"crossover at=2kHz", "crossover at=3kHz order=2"},
        {"crossover at=300 at=2kHz", "crossover at=500 at=4kHz order=8"},
        {"crossover at=2kHz gain on=3,4", "crossover at=2kHz gain on=1,2"},
        {"crossover at=2kHz gain eq on=3,4", COPIES " gain eq type=highpass freq=2kHz on=3,4"},
        {"crossover at=2kHz delay time=5ms feedback=0 wet=0dB dry=off channels pick=1-4",
         "crossover at=2kHz channels id=swap pick=3,4,1,2 delay time=5ms feedback=0 wet=0dB "
         "dry=off "
         "channels id=channels pick=3,4,1,2"},
        {"channels pick=1,2,1,2 eq type=highpass freq=2kHz on=3,4 eq type=highpass freq=5 on=1,2",
         "channels pick=1,2,1,2 eq type=highpass freq=5 on=1,2 eq type=highpass freq=2kHz on=3,4"},
        {"crossover at=2kHz convolve ir=whole.wav convolve ir=whole.wav on=3,4",
         COPIES " convolve ir=whole.wav convolve ir=difference.wav on=3,4"},
    };
    for (size_t i = 0; i < COUNT_OF(pairs); i++) {
        const bool on_gpu = strstr(pairs[i][0], "convolve");
        test_card *card =
            play_bass(pairs[i][0], options_for(on_gpu ? WFX_BACKEND_OPENCL : WFX_BACKEND_CPU, 2));
        const size_t first = card->position;
        /* Settled, during the fade, and before the last has been heard. */
        static const size_t pauses[] = {2 * (size_t)SETTLE_FRAMES, FADE_FRAMES / 2, 0, PERIOD, 0};
        for (size_t turn = 0; turn < COUNT_OF(pauses); turn++) {
            test_card_load(card, pairs[i][turn % 2 == 0]);
            test_card_play(card, pauses[turn]);
        }
        test_card_play(card, 2 * (size_t)SETTLE_FRAMES);
        expect_split(card, first, 0, pairs[i][1]);
        test_card_close(card);
    }
}

static void two_quick_changes_are_as_safe_as_one(void **state)
{
    (void)state;
    test_card *card = open_card(COPIES " gain " HIGH_PASS);
    test_card_load(card, "crossover at=2kHz gain " HIGH_PASS);
    test_card_load(card, "crossover at=2kHz gain eq id=high on=3,4");
    expect_split(card, card->position, 0, "two loads within a callback");
    test_card_close(card);
}

static void what_rings_out_goes_through_the_filters(void **state)
{
    (void)state;
    test_card *card = open_card("delay time=40ms feedback=0.7 crossover at=2kHz");
    const size_t first = card->position;
    test_card_load(card, COPIES " " HIGH_PASS);
    test_card_play(card, SETTLE_FRAMES);
    assert_true(card->status.ringing > 0);
    test_card_bypass(card, true);
    test_card_play(card, SETTLE_FRAMES);
    expect_safe(card, first, "echoes that ring out");
    test_card_close(card);
}

static void at_glides_or_is_cross_faded(void **state)
{
    (void)state;
    static const char *const cases[][3] = {
        {"crossover at=8kHz", "crossover.at=500", "crossover at=500"},
        {"crossover at=300 at=2kHz", "crossover.at=500;1kHz", "crossover at=500 at=1kHz"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        test_card *card = open_card(cases[i][0]);
        const size_t first = card->position;
        test_card_set(card, cases[i][1]);
        test_card_play(card, CALLBACK);
        assert_int_equal(card->status.ringing, i);
        expect_split(card, first, 0, cases[i][1]);
        double *want = test_card_reference(card, cases[i][2], card->position);
        test_expect_output(card, 0, want, card->position - PERIOD);
        free(want);
        test_card_close(card);
    }
}

static void what_would_move_a_band_is_refused(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"crossover at=2kHz", "crossover.bypass=on"},
        {"channels pick=1 crossover at=2kHz", "crossover.dry=0dB"},
        {"channels pick=1 group crossover at=2kHz end", "group.dry=0dB"},
        {"channels pick=1 group crossover at=2kHz end", "group.bypass=on"},
        {COPIES " " HIGH_PASS, "high.bypass=on"},
        {COPIES " " HIGH_PASS, "high.dry=0dB"},
        {COPIES " " HIGH_PASS, "high.on=1,2"},
        {BY_HAND, "high.on=3"},
        {BY_HAND " host.keep=on", "high.host.keep=off"},
        /* Loads. */
        {"crossover at=2kHz", "gain"},
        {"crossover at=2kHz", "channels pick=1"},
        {"crossover at=2kHz", BY_HAND},
        {"crossover at=2kHz", "channels pick=1 crossover at=20 at=30 at=40"},
        {"channels pick=1 crossover at=2kHz", "gain"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const char *change = cases[i][1];
        test_card *card = open_card(cases[i][0]);
        expect_refusal(strchr(change, '.') ? test_card_try_set(card, change)
                                           : test_card_try_load(card, change));
        expect_split(card, card->position, 0, change);
        test_card_close(card);
    }
}

static void levels_may_change_and_a_failed_load_changes_nothing(void **state)
{
    (void)state;
    test_card *card = open_card("gain level=-9 on=1 " COPIES " " HIGH_PASS);
    const size_t first = card->position;
    static const char *const edits[] = {"gain.on=1,2", "gain.bypass=on", "high.wet=off",
                                        "high.wet=0dB", "matrix.wet=-3dB"};
    for (size_t i = 0; i < COUNT_OF(edits); i++) {
        test_card_set(card, edits[i]);
        test_card_play(card, PERIOD);
    }
    assert_int_equal(test_card_try_load(card, "crossover at=30kHz"), WFX_ERR_CONTENT);
    assert_int_equal(test_card_try_load(card, "convolve ir=absent.wav crossover at=80"),
                     WFX_ERR_FILE);
    assert_int_equal(test_card_try_load(card, "crossover at=20 at=30"), WFX_ERR_CONTENT);
    expect_split(card, first, -3, "levels, and failed loads");
    test_card_close(card);
}

static void a_stereo_matrix_is_no_crossover(void **state)
{
    (void)state;
    test_card *card = open_card("gain level=-6 matrix row=0,0.5 row=0.5,0 eq");
    assert_false(test_card_plan(card)->is_crossover);
    test_card_bypass(card, true);
    test_card_set(card, "eq.bypass=on");
    test_card_play(card, SETTLE_FRAMES);
    assert_float_equal(bass_db(card, 1, card->position - PERIOD), -6.02, 0.01);
    test_card_load(card, "gain level=-20");
    test_card_play(card, SETTLE_FRAMES);
    assert_float_equal(bass_db(card, 1, card->position - PERIOD), 0, 0.01);
    test_card_close(card);
}

static test_card *open_fir_on_gpu(const char *line)
{
    test_card_options options = options_for(WFX_BACKEND_OPENCL, 2);
    options.budget_frames = TEST_NO_BUDGET;
    return play_bass(line, options);
}

static void stall(test_card *card, size_t frames)
{
    test_device_set(TEST_DEVICE_STALLED);
    test_card_play(card, frames);
    assert_true(card->status.misses > 0);
    test_device_set(TEST_DEVICE_WELL);
    test_card_wait(card);
}

static void a_late_gpu_leaves_no_half_of_a_filter(void **state)
{
    (void)state;
    test_card *card = open_fir_on_gpu("gain level=0 " FIR);
    test_card_bypass(card, true);
    size_t first = card->position;
    stall(card, 190 * (size_t)TEST_MS);
    test_card_play(card, TAPS + SETTLE_FRAMES);
    expect_split(card, first, 0, "a late GPU in a bypass");
    test_card_close(card);

    /* The new chain has no worker, but the old one is still heard, so all must be muted. */
    card = open_fir_on_gpu(FIR);
    test_card_load(card, "crossover at=2kHz");
    test_card_play(card, SETTLE_FRAMES);
    stall(card, 190 * (size_t)TEST_MS);
    first = card->position - 2 * (size_t)PERIOD;
    assert_true(card->status.ringing > 0);
    expect_safe(card, first, "a late GPU while the old filter rings out");
    assert_true(bass_db(card, 0, first) < most_bass_db);
    test_card_close(card);
}

/* The sample is finite, and the gain makes it infinite. A restart gates the bass, whose edge a
 * tweeter does get. */
static void a_restart_leaves_no_half_of_a_filter(void **state)
{
    (void)state;
    static const char *const lines[] = {"gain level=6 crossover at=2kHz", "gain level=6 " FIR};
    for (size_t i = 0; i < COUNT_OF(lines); i++) {
        test_card *card = open_card(lines[i]);
        wfx_bus_f32(card->in, 0)[card->position + 3] = 3e38f;
        test_card_play(card, 2 * (size_t)CALLBACK);
        assert_true(card->status.not_finite > 0);
        const size_t first = card->position;
        test_card_play(card, 2 * (size_t)TAPS + SETTLE_FRAMES);
        expect_split(card, first, 6, lines[i]);
        test_card_close(card);
    }
}

static void two_sides_need_the_same_bands(void **state)
{
    (void)state;
    const test_card_options options = options_for(WFX_BACKEND_CPU, 2);
    wfx_sides_options pair = {.rate_hz = TEST_RATE_HZ};
    static const char *const lines[] = {"crossover at=2kHz",
                                        "channels pick=1 crossover at=20 at=30 at=40"};
    for (size_t side = 0; side < 2; side++)
        assert_int_equal(test_live_processor(lines[side], options, &pair.processors[side]), WFX_OK);
    wfx_sides *sides;
    wfx_error err;
    assert_int_equal(wfx_sides_create(&pair, &sides, &err), WFX_ERR_CONTENT);
    assert_non_null(strstr(err.message, "different bands"));
    wfx_processor_destroy(pair.processors[0]);
    wfx_processor_destroy(pair.processors[1]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_bypass_ends_where_the_routing_begins),
        cmocka_unit_test(a_bypassed_chain_is_its_routing_alone_and_as_late),
        cmocka_unit_test(a_bypass_outlasts_a_load_unless_the_new_chain_refuses_it),
        cmocka_unit_test(a_change_of_preset_never_mixes_two_crossovers),
        cmocka_unit_test(two_quick_changes_are_as_safe_as_one),
        cmocka_unit_test(what_rings_out_goes_through_the_filters),
        cmocka_unit_test(at_glides_or_is_cross_faded),
        cmocka_unit_test(what_would_move_a_band_is_refused),
        cmocka_unit_test(levels_may_change_and_a_failed_load_changes_nothing),
        cmocka_unit_test(a_stereo_matrix_is_no_crossover),
        cmocka_unit_test(a_late_gpu_leaves_no_half_of_a_filter),
        cmocka_unit_test(a_restart_leaves_no_half_of_a_filter),
        cmocka_unit_test(two_sides_need_the_same_bands),
    };
    return cmocka_run_group_tests(tests, write_files, NULL);
}
