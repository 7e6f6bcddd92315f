/* A chain that is changed while it plays keeps all that the change does not touch. */
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <warpfx/counts.h>

#include "tests/api/rig.h"

enum { BLOCK = 64 };

static const size_t second = TEST_RATE_HZ;

static test_take *open_live(const char *chain, size_t frames)
{
    char line[TEST_LINE_BYTES];
    snprintf(line, sizeof line, "--sync=on --backend=cpu %s", chain);
    return test_take_open(line, BLOCK, frames);
}

static void set(const test_take *take, const char *key, const char *value)
{
    expect_done(wfx_processor_set(take->processor, key, value));
}

static double peak_of(const test_take *take)
{
    double peak = 0;
    for (size_t i = 0; i < 2 * take->position; i++)
        peak = fmax(peak, fabsf(take->out[i % 2][i / 2]));
    return peak;
}

/* The reverb is unheard, so that the compressor's output can be compared sample by sample. */
static void turning_a_key_leaves_the_effect_before_it_alone(void **state)
{
    (void)state;
    static const char *const keys[] = {"reverb.decay", "reverb.size"};
    for (size_t key = 0; key < COUNT_OF(keys); key++) {
        test_take *takes[2];
        for (size_t i = 0; i < 2; i++) {
            takes[i] = open_live("compressor threshold=-36dB ratio=8 attack=30ms reverb wet=off",
                                 2 * second);
            test_take_feed_noise(takes[i], 0.5, 0, 2 * second);
        }
        for (size_t turn = 0; turn < 30; turn++) {
            test_take_play_to(takes[0], second / 2 + turn * second / 30);
            expect_done(
                wfx_processor_set_number(takes[0]->processor, keys[key], 6 + (double)turn, ""));
        }
        for (size_t i = 0; i < 2; i++)
            test_take_play_to(takes[i], 2 * second);
        assert_true(test_take_residual_db(takes[0], takes[1]) < -140);
        test_take_close(takes[0]);
        test_take_close(takes[1]);
    }
}

static void a_longer_decay_lets_the_tail_go_on_more_slowly(void **state)
{
    (void)state;
    test_take *takes[2];
    for (size_t i = 0; i < 2; i++) {
        takes[i] = open_live("reverb decay=5s low_decay=auto wet=0dB dry=off", 3 * second);
        test_take_feed_tone(takes[i], 0.25, 0, second / 4);
        test_take_play_to(takes[i], second / 2);
        if (i == 0)
            set(takes[i], "reverb.decay", "6s");
        test_take_play_to(takes[i], 3 * second);
    }
    /* At 200 Hz it rings about 1.2 times as long. After 2.25 s, that leaves 3.75 dB more. */
    const double more_db = test_take_rms_db(takes[0], 5 * second / 2, 3 * second) -
                           test_take_rms_db(takes[1], 5 * second / 2, 3 * second);
    expect_near(more_db, 2.25 * 60 / 1.2 * (1.0 / 5 - 1.0 / 6), 0.5);
    test_take_close(takes[0]);
    test_take_close(takes[1]);
}

static void changing_a_delay_leaves_the_tail_after_it_untouched(void **state)
{
    (void)state;
    static const char *const edits[][2] = {{"delay.time", "100ms"},  {"delay.time", "300ms"},
                                           {"delay.pingpong", "on"}, {"delay.time", "40ms"},
                                           {"delay.bypass", "on"},   {"delay.bypass", "off"}};
    test_take *takes[2];
    for (size_t i = 0; i < 2; i++) {
        takes[i] = open_live("delay time=50ms feedback=0 reverb decay=10s", 2 * second);
        test_take_feed_noise(takes[i], 0.5, 0, second / 10);
    }
    for (size_t i = 0; i < COUNT_OF(edits); i++) {
        test_take_play_to(takes[0], second + i * second / 10);
        set(takes[0], edits[i][0], edits[i][1]);
    }
    for (size_t i = 0; i < 2; i++)
        test_take_play_to(takes[i], 2 * second);
    assert_true(test_take_rms_db(takes[0], 2 * second - second / 10, 2 * second) > -60);
    assert_true(test_take_residual_db(takes[0], takes[1]) < -140);
    test_take_close(takes[0]);
    test_take_close(takes[1]);
}

static void a_limiter_keeps_its_ceiling_through_every_change(void **state)
{
    (void)state;
    static const char *const edits[][2] = {{"reverb.decay", "3.9s"}, {"reverb.size", "20"},
                                           {"reverb.lines", "16"},   {"reverb.bypass", "on"},
                                           {"reverb.bypass", "off"}, {"limiter.on", "2,1"}};
    test_take *take = open_live("reverb decay=4s wet=0dB limiter ceiling=-1dB", 2 * second);
    test_take_feed_noise(take, 2, 0, 2 * second);
    set(take, "limiter.release", "50ms");
    for (size_t i = 0; i + 1 < COUNT_OF(edits); i++) {
        test_take_play_to(take, second / 2 + i * second / 10);
        set(take, edits[i][0], edits[i][1]);
    }
    test_take_play_to(take, 2 * second);
    assert_true(peak_of(take) > 0.5 && peak_of(take) <= pow(10, -1.0 / 20) + 1e-6);
    test_take_close(take);

    /* One limiter in place of another. */
    take = open_live("limiter ceiling=-1dB", second);
    test_take_feed_noise(take, 8, 0, second);
    test_take_play_to(take, second / 2);
    set(take, edits[COUNT_OF(edits) - 1][0], edits[COUNT_OF(edits) - 1][1]);
    assert_int_equal(test_figure(take->processor, WFX_FIGURE_RINGING), 0);
    expect_done(test_load(take->processor, "limiter id=other ceiling=-1dB"));
    assert_int_equal(test_figure(take->processor, WFX_FIGURE_RINGING), 1);
    test_take_play_to(take, second);
    assert_true(peak_of(take) <= pow(10, -1.0 / 20) + 1e-6);
    test_take_close(take);
}

static void an_ir_is_read_again_only_when_it_has_changed(void **state)
{
    (void)state;
    test_write_ir("ir.wav", (double[]){0.5}, 1, 1);
    wfx_processor *processor = test_processor("convolve ir=ir.wav eq", BLOCK);
    expect_near(test_settle(processor, 1, BLOCK), 0.5, 1e-5);
    expect_done(test_load(processor, "convolve ir=ir.wav eq"));
    assert_int_equal(test_figure(processor, WFX_FIGURE_RINGING), 0);

    assert_int_equal(unlink("ir.wav"), 0);
    expect_done(wfx_processor_set(processor, "eq.freq", "2kHz"));
    expect_done(wfx_processor_set(processor, "eq.type", "lowpass"));
    expect_near(test_settle(processor, 1, second), 0.5, 1e-4);

    test_write_ir("ir.wav", (double[]){0.25}, 1, 1);
    expect_done(test_load(processor, "convolve ir=ir.wav eq"));
    expect_near(test_settle(processor, 1, second), 0.25, 1e-4);
    wfx_processor_destroy(processor);
}

static void any_preset_can_follow_any_other(void **state)
{
    (void)state;
    static const char *const presets[] = {"ambience",         "cathedral",   "chamber",
                                          "drum-room",        "echo",        "hall",
                                          "headphone-guitar", "large-hall",  "slap-back",
                                          "small-hall",       "vocal-plate", "voice-monitor"};
    char line[64];
    for (size_t first = 0; first < COUNT_OF(presets); first++) {
        snprintf(line, sizeof line, "--latency=grow --preset=%s", presets[first]);
        test_take *take = open_live(line, second);
        test_take_feed_tone(take, 0.1, 0, second);
        test_take_play_to(take, BLOCK);
        /* None of these is heard, so each is planned to follow the first. */
        for (size_t next = 1; next < COUNT_OF(presets); next++) {
            snprintf(line, sizeof line, "--preset=%s", presets[(first + next) % COUNT_OF(presets)]);
            expect_done(test_load(take->processor, line));
        }
        test_take_play_to(take, second / 4);
        expect_near(test_take_rms_db(take, second / 8, second / 4), -23, 9);
        assert_int_equal(take->warnings, 0);
        test_take_close(take);
    }
}

static void a_refusal_names_the_effect_that_needs_latency(void **state)
{
    (void)state;
    static const struct {
        const char *options, *mention;
    } cases[] = {{"--latency-budget=5ms", "min-latency"},
                 {"--latency=grow --latency-budget=1ms", "latency-budget"},
                 {"--latency=grow --latency-budget=5ms", NULL},
                 {"--min-latency=256", NULL}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char line[128];
        snprintf(line, sizeof line, "%s --preset=hall", cases[i].options);
        test_take *take = open_live(line, second);
        test_take_play_to(take, BLOCK);
        const wfx_status status = test_load(take->processor, "--preset=chamber");
        if (cases[i].mention) {
            test_expect_failure(status, WFX_ERR_CONTENT, "limiter adds");
            test_expect_failure(status, WFX_ERR_CONTENT, cases[i].mention);
        } else {
            expect_done(status);
            assert_in_range(test_figure(take->processor, WFX_FIGURE_LATENCY_FRAMES), 1, 256);
        }
        test_take_close(take);
    }
}

static void an_effect_that_overflows_restarts_with_a_warning(void **state)
{
    (void)state;
    test_take *take = open_live("gain level=3dB reverb dry=off", second);
    test_take_feed_noise(take, 0.1, 0, second);
    take->in[0][second / 2] = 3e38f;
    test_take_play_to(take, second / 2 + second / 10);
    assert_int_equal(take->warnings, 1);
    assert_non_null(strstr(take->last_warning.message, "reverb: made NaN or infinity"));
    test_take_play_to(take, second);
    expect_near(test_take_rms_db(take, 9 * second / 10, second),
                test_take_rms_db(take, 3 * second / 10, 4 * second / 10), 2);
    test_take_close(take);
}

static void reverbs_in_a_row_die_away_together(void **state)
{
    (void)state;
    test_write_ir("ir.wav", (double[]){0.5, 0, 0.5}, 1, 3);
    wfx_processor *one = test_processor("reverb", 0);
    wfx_processor *three = test_processor("convolve ir=ir.wav reverb reverb reverb", 0);
    const wfx_plan *alone = wfx_processor_plan(one), *plan = wfx_processor_plan(three);
    assert_int_equal(alone->unknown_tail_frames, 0);
    assert_int_equal(plan->tail_frames, 2 + 3 * alone->tail_frames);
    /* Each falls by 96 dB in 1.6 of its longest decay time, which is 1.2 times 2 s. */
    assert_in_range(plan->unknown_tail_frames, 2 * 184320, 2 * 184321);
    wfx_processor_destroy(one);
    wfx_processor_destroy(three);
}

static void edit_at_random(const test_take *take, test_random *random)
{
    static const struct {
        const char *key, *unit;
        double least, most;
    } keys[] = {{"eq.freq", "Hz", 300, 3000},
                {"eq.gain", "dB", -6, 6},
                {"compressor.threshold", "dB", -30, 0},
                {"delay.time", "ms", 20, 400},
                {"delay.feedback", "", 0, 0.5},
                {"delay.wet", "dB", -30, -6},
                {"reverb.decay", "s", 3, 6},
                {"reverb.width", "", 0, 1},
                {"reverb.modulation", "", 0, 1},
                {"reverb.wet", "dB", -12, -6},
                {"gain.level", "dB", -3, 3}};
    static const char *const structural[][3] = {{"eq.type", "peak", "highshelf"},
                                                {"delay.pingpong", "on", "off"},
                                                {"reverb.seed", "1", "2"},
                                                {"compressor.bypass", "on", "off"},
                                                {"limiter.bypass", "on", "off"}};
    const uint32_t pick = test_random_between(random, 0, 20 * COUNT_OF(keys));
    const double share = (test_random_sample(random) + 1) / 2;
    if (pick < 19 * COUNT_OF(keys)) {
        const size_t i = pick % COUNT_OF(keys);
        expect_done(wfx_processor_set_number(take->processor, keys[i].key,
                                             keys[i].least + share * (keys[i].most - keys[i].least),
                                             keys[i].unit));
    } else {
        const char *const *change = structural[pick % COUNT_OF(structural)];
        set(take, change[0], change[share < 0.5 ? 1 : 2]);
    }
}

/* A tone that swells and dies away over 100 ms, and so has no step of its own. */
static void feed_smooth_tone(test_take *take, double level, size_t end)
{
    const size_t fade = second / 10;
    test_take_feed_tone(take, level, 0, end);
    for (size_t i = 0; i < fade; i++) {
        const float gain = (float)i / (float)fade;
        take->in[1][i] = take->in[0][i] *= gain;
        take->in[1][end - 1 - i] = take->in[0][end - 1 - i] *= gain;
    }
}

/* A step in the sound shows in its second difference, of which a tone at 200 Hz has only 0.07%. */
static double worst_step(const test_take *take, size_t first)
{
    double worst = 0;
    for (size_t channel = 0; channel < 2; channel++)
        for (const float *x = take->out[channel] + first; x < take->out[channel] + take->position;
             x++)
            worst = fmax(worst, fabs((double)x[0] - 2.0 * x[-1] + x[-2]));
    return worst;
}

static void ten_thousand_edits_in_a_minute_make_no_click_and_cut_no_tail(void **state)
{
    (void)state;
    enum { EDITS = 10000 };
    const size_t minute = 60 * second, stop = minute - second;
    test_take *take =
        open_live("eq compressor limiter delay reverb lines=16 decay=4s gain", minute);
    feed_smooth_tone(take, 0.1, stop);
    test_random random = {15};
    const size_t take_bytes = 4 * minute * sizeof(float);
    size_t most_bytes[3] = {0};
    for (size_t edit = 1; edit <= EDITS; edit++) {
        test_take_play_to(take, edit * minute / EDITS);
        edit_at_random(take, &random);
        size_t *most = &most_bytes[(edit - 1) * 3 / EDITS];
        *most = wfx_max(*most, wfx_max(test_malloc_bytes(), take_bytes) - take_bytes);
        assert_true(test_figure(take->processor, WFX_FIGURE_RINGING) <= 5 * 4);
    }
    const double step_db = 20 * log10(worst_step(take, 2) / 0.1);
    const double fall_db = test_take_rms_db(take, stop - second / 2, stop - second / 10) -
                           test_take_rms_db(take, minute - second / 5, minute);
    print_message("worst step %.1f dB, the tail falls %.1f dB, heap %zu, %zu and %zu KiB\n",
                  step_db, fall_db, most_bytes[0] >> 10, most_bytes[1] >> 10, most_bytes[2] >> 10);
    assert_true(step_db < -35);
    assert_true(fall_db < 40);
    assert_true(most_bytes[2] <= most_bytes[1] + most_bytes[1] / 100);
    assert_int_equal(take->warnings, 0);
    test_take_close(take);
}

/* By linearity, the old IRs ring out exactly as if their input had been faded. */
static void a_fifth_change_waits_and_no_tail_is_cut(void **state)
{
    (void)state;
    enum { TAPS = 9600, CHANGES = 6, APART = 10 * BLOCK };
    static double taps[TAPS];
    char name[16];
    for (size_t i = 0; i <= CHANGES; i++) {
        snprintf(name, sizeof name, "%zu.wav", i);
        taps[TAPS - 1] = (double)(i + 1) / 8;
        test_write_ir(name, taps, 1, TAPS);
    }
    test_take *take = open_live("convolve ir=0.wav", second);
    for (size_t i = 0; i < second; i++)
        take->in[0][i] = 1;
    for (size_t i = 1; i <= CHANGES; i++) {
        test_take_play_to(take, i * APART);
        snprintf(name, sizeof name, "%zu.wav", i);
        set(take, "convolve.ir", name);
        assert_int_equal(test_figure(take->processor, WFX_FIGURE_RINGING), i < 4 ? i : 4);
        assert_int_equal(test_figure(take->processor, WFX_FIGURE_WAITING), i > 4);
    }
    test_take_play_to(take, second);
    for (size_t i = 0; i <= CHANGES; i++)
        expect_near(take->out[0][TAPS + (i + 1) * APART - 2], (float)(i < 4 ? i + 1 : 5) / 8, 1e-5);
    expect_near(take->out[0][second - 1], (CHANGES + 1) / 8.0, 1e-5);
    assert_int_equal(test_figure(take->processor, WFX_FIGURE_RINGING), 0);
    test_take_close(take);
}

static void fewer_old_effects_ring_where_they_would_fill_the_callback(void **state)
{
    (void)state;
    test_take *take = open_live("plate", second);
    wfx_processor *processor = take->processor;
    const double load = wfx_processor_plan(processor)->callback_load;
    for (int seed = 2; seed < 6; seed++) {
        test_take_play_to(take, take->position + BLOCK);
        expect_done(wfx_processor_set_number(processor, "plate.seed", seed, ""));
    }
    assert_in_range(fmax(floor(0.7 / load) - 1, 1), 1, 3);
    assert_int_equal(test_figure(processor, WFX_FIGURE_RINGING), fmax(floor(0.7 / load) - 1, 1));
    assert_int_equal(test_figure(processor, WFX_FIGURE_WAITING), 1);
    test_take_close(take);
}

static void the_last_of_many_quick_changes_is_heard_soon(void **state)
{
    (void)state;
    wfx_processor *processor = test_processor("gain level=-20dB", BLOCK);
    for (size_t i = 0; i < 201; i++) {
        test_settle(processor, 1, BLOCK);
        expect_done(wfx_processor_set_option(processor, "bypass", i % 2 ? "off" : "on"));
    }
    for (size_t i = 0; i < second / 10; i += BLOCK)
        test_settle(processor, 1, BLOCK);
    for (size_t i = 0; i < second / 10; i += BLOCK)
        expect_near(test_settle(processor, 1, BLOCK), 1, 1e-6);
    wfx_processor_destroy(processor);
}

/* The limiter never acts, so it is only a delay, and the reverb's tail is the same without it. */
static void a_change_of_latency_before_a_reverb_neither_clicks_nor_cuts(void **state)
{
    (void)state;
    static const char *const chains[] = {"gain", "limiter limiter limiter",
                                         "delay time=5ms feedback=0 wet=-90dB"};
    const char *reverb = "reverb lines=16 decay=2s modulation=0";
    char line[256];
    for (size_t i = 0; i < COUNT_OF(chains) * COUNT_OF(chains); i++) {
        const char *from = chains[i / COUNT_OF(chains)], *to = chains[i % COUNT_OF(chains)];
        test_take *takes[2];
        for (size_t k = 0; k < 2; k++) {
            snprintf(line, sizeof line, "--min-latency=1024 %s %s", from, reverb);
            takes[k] = open_live(line, second);
            feed_smooth_tone(takes[k], 0.1, second / 2);
        }
        /* Once under the tone, and once under its tail. */
        for (size_t k = 0; k < 2; k++) {
            test_take_play_to(takes[0], second / 4 + k * second / 3);
            snprintf(line, sizeof line, "%s %s", k ? from : to, reverb);
            expect_done(test_load(takes[0]->processor, line));
        }
        for (size_t k = 0; k < 2; k++)
            test_take_play_to(takes[k], second);
        assert_true(20 * log10(worst_step(takes[0], 2) / 0.1) < -50);
        expect_near(test_take_rms_db(takes[0], 3 * second / 4, second),
                    test_take_rms_db(takes[1], 3 * second / 4, second), 6);
        test_take_close(takes[0]);
        test_take_close(takes[1]);
    }
}

static void a_tail_that_an_event_made_longer_rings_out(void **state)
{
    (void)state;
    test_take *takes[2];
    for (size_t i = 0; i < 2; i++) {
        takes[i] = open_live("reverb lines=16 decay=0.2s", 2 * second);
        feed_smooth_tone(takes[i], 0.25, second / 4);
        wfx_processor *processor = takes[i]->processor;
        expect_done(wfx_processor_send(processor, test_handle(processor, "reverb.decay"), 5, 0, 0));
        test_take_play_to(takes[i], second / 4 + BLOCK);
        if (i == 0)
            set(takes[i], "reverb.seed", "9");
        test_take_play_to(takes[i], 2 * second);
    }
    assert_true(test_take_residual_db(takes[0], takes[1]) < -120);
    test_take_close(takes[0]);
    test_take_close(takes[1]);
}

/* The input has ended by the time of the change, so only the old one sounds. */
static void an_effect_that_is_replaced_follows_its_automation_to_the_end(void **state)
{
    (void)state;
    test_take *takes[2];
    for (size_t i = 0; i < 2; i++) {
        takes[i] = open_live("--automate=delay.time=0s:100ms,0.5s:200ms delay feedback=0", second);
        feed_smooth_tone(takes[i], 0.25, second / 4);
        test_take_play_to(takes[i], second / 4 + BLOCK);
        if (i == 0)
            set(takes[i], "delay.pingpong", "on");
        test_take_play_to(takes[i], second);
    }
    assert_true(test_take_residual_db(takes[0], takes[1]) < -120);
    test_take_close(takes[0]);
    test_take_close(takes[1]);
}

static void an_effect_that_overflows_as_it_is_replaced_is_warned_of(void **state)
{
    (void)state;
    test_take *take = open_live("gain level=3dB reverb lines=16", second);
    take->in[0][BLOCK] = 3e38f;
    test_take_play_to(take, BLOCK);
    set(take, "reverb.bypass", "on");
    test_take_play_to(take, second / 2);
    assert_int_equal(take->warnings, 1);
    assert_non_null(strstr(take->last_warning.message, "reverb: made NaN or infinity"));
    test_take_close(take);
}

/* Its echoes all fall in the middle of a block. */
static void one_infinite_sample_does_not_go_round_a_delay_for_ever(void **state)
{
    (void)state;
    test_take *take = open_live("gain level=3dB delay time=100ms feedback=0.5", second);
    take->in[0][BLOCK / 2] = 3e38f;
    test_take_play_to(take, second / 2);
    const uint64_t silenced = test_figure(take->processor, WFX_FIGURE_NOT_FINITE);
    test_take_play_to(take, second);
    assert_int_equal(test_figure(take->processor, WFX_FIGURE_NOT_FINITE), silenced);
    assert_int_equal(take->warnings, 1);
    test_take_close(take);
}

static void a_change_that_waits_holds_up_no_other(void **state)
{
    (void)state;
    wfx_processor *processor = test_processor("reverb lines=16 decay=30s wet=off gain", BLOCK);
    for (unsigned seed = 2; seed <= 6; seed++) {
        test_settle(processor, 1, 20 * (size_t)BLOCK);
        expect_done(wfx_processor_set_number(processor, "reverb.seed", seed, ""));
    }
    expect_done(wfx_processor_set(processor, "gain.invert", "on"));
    expect_near(test_settle(processor, 1, second / 10), -1, 1e-6);
    assert_int_equal(test_figure(processor, WFX_FIGURE_WAITING), 1);
    wfx_processor_destroy(processor);
}

/* Each of them has a delay, and all of those are replaced at once. */
static void many_outputs_do_not_make_a_change_wait(void **state)
{
    (void)state;
    static const char *const buses[] = {"in", "a", "b", "c", "d"};
    wfx_config *config = test_config(
        "--latency=grow tap bus=a tap bus=b tap bus=c tap bus=d limiter limiter id=more bypass=on");
    for (size_t i = 0; i < COUNT_OF(buses); i++)
        expect_done(wfx_config_add_output(config, buses[i]));
    wfx_processor *processor;
    expect_done(wfx_processor_create_realtime(config, TEST_RATE_HZ, 1, BLOCK, &processor));
    float sample = 0, *channels[] = {&sample, &sample, &sample, &sample, &sample, &sample};
    expect_done(wfx_processor_process(processor, (const float *[]){&sample}, channels, 1));
    expect_done(wfx_processor_set(processor, "more.bypass", "off"));
    assert_int_equal(test_figure(processor, WFX_FIGURE_WAITING), 0);
    wfx_processor_destroy(processor);
    wfx_config_destroy(config);
}

/* The limiter comes later within the same latency, as an effect with a tail gives way. */
static void a_limiter_keeps_its_ceiling_when_the_latency_before_it_changes(void **state)
{
    (void)state;
    test_take *take = open_live("--min-latency=1024 delay wet=-60dB limiter ceiling=-1dB", second);
    for (size_t i = 0; i < second; i++)
        take->in[0][i] = take->in[1][i] = 4;
    test_take_play_to(take, second / 4);
    expect_done(test_load(take->processor, "limiter id=a limiter id=b gain level=12dB "
                                           "limiter id=limiter ceiling=-1dB"));
    test_take_play_to(take, second / 2);
    assert_true(peak_of(take) > 0.5 && peak_of(take) <= pow(10, -1.0 / 20) + 1e-6);
    test_take_close(take);
}

/* Each piece passes a steady level as it is, but they differ in latency and in having a tail. */
static void load_a_neutral_chain(const test_take *take, test_random *random)
{
    static const char *const pieces[] = {
        "gain",
        "gain id=other",
        "limiter",
        "limiter id=more",
        "delay wet=off",
        "convolve ir=unit.wav",
        "group id=half wet=-6.0206dB dry=-6.0206dB limiter id=inner end",
        "tap bus=a limiter id=apart mix bus=a gain id=down level=-6.0206dB"};
    char line[512] = "gain id=first";
    for (size_t i = 0; i < COUNT_OF(pieces); i++)
        if (test_random_between(random, 0, 1))
            snprintf(line + strlen(line), sizeof line - strlen(line), " %s", pieces[i]);
    expect_done(test_load(take->processor, line));
}

/* The corner of one fade is a step of -54 dB, and a few may coincide. */
static void random_changes_of_latency_make_no_click(void **state)
{
    (void)state;
    test_write_ir("unit.wav", (double[]){1, 0}, 1, 2);
    for (uint64_t seed = 1; seed <= 20; seed++) {
        test_take *take =
            open_live(seed % 2 ? "--min-latency=400 gain" : "--latency=grow gain", second);
        for (size_t i = 0; i < second; i++)
            take->in[0][i] = take->in[1][i] = 0.1f;
        test_random random = {seed};
        const size_t first = second / 20;
        for (size_t at = first; at < second; at += test_random_between(&random, 64, 3000)) {
            test_take_play_to(take, at);
            load_a_neutral_chain(take, &random);
        }
        assert_true(20 * log10(worst_step(take, first) / 0.1) < -40);
        test_take_close(take);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(turning_a_key_leaves_the_effect_before_it_alone),
        cmocka_unit_test(a_longer_decay_lets_the_tail_go_on_more_slowly),
        cmocka_unit_test(changing_a_delay_leaves_the_tail_after_it_untouched),
        cmocka_unit_test(a_limiter_keeps_its_ceiling_through_every_change),
        cmocka_unit_test(an_ir_is_read_again_only_when_it_has_changed),
        cmocka_unit_test(any_preset_can_follow_any_other),
        cmocka_unit_test(a_refusal_names_the_effect_that_needs_latency),
        cmocka_unit_test(an_effect_that_overflows_restarts_with_a_warning),
        cmocka_unit_test(reverbs_in_a_row_die_away_together),
        cmocka_unit_test(ten_thousand_edits_in_a_minute_make_no_click_and_cut_no_tail),
        cmocka_unit_test(a_fifth_change_waits_and_no_tail_is_cut),
        cmocka_unit_test(fewer_old_effects_ring_where_they_would_fill_the_callback),
        cmocka_unit_test(the_last_of_many_quick_changes_is_heard_soon),
        cmocka_unit_test(a_change_of_latency_before_a_reverb_neither_clicks_nor_cuts),
        cmocka_unit_test(a_tail_that_an_event_made_longer_rings_out),
        cmocka_unit_test(an_effect_that_is_replaced_follows_its_automation_to_the_end),
        cmocka_unit_test(an_effect_that_overflows_as_it_is_replaced_is_warned_of),
        cmocka_unit_test(one_infinite_sample_does_not_go_round_a_delay_for_ever),
        cmocka_unit_test(a_change_that_waits_holds_up_no_other),
        cmocka_unit_test(many_outputs_do_not_make_a_change_wait),
        cmocka_unit_test(a_limiter_keeps_its_ceiling_when_the_latency_before_it_changes),
        cmocka_unit_test(random_changes_of_latency_make_no_click),
    };
    return cmocka_run_group_tests(tests, test_enter_scratch_folder, test_leave_scratch_folder);
}
