/* The compressor and the limiter, changed while a 200 Hz tone plays through them. */
#include "tests/unit/fixtures.h"

#include <math.h>

#include "effects/builtin.h"
#include "host/engine/live.h"

enum { CYCLE_FRAMES = TEST_RATE_HZ / 200, SETTLING_CYCLES = 200 };

typedef struct reading {
    double peak; /* of the last cycle */
    double jump; /* the largest between two frames */
} reading;

static wfx_live *go_live(const char *words)
{
    const wfx_live_options options = {.input = {TEST_RATE_HZ, 1},
                                      .timing = {CYCLE_FRAMES, .budget_frames = WFX_NO_BUDGET},
                                      .fade_frames = 1,
                                      .threads = 1};
    wfx_live *live;
    wfx_error err;
    expect_ok(wfx_live_create(test_spec(wfx_builtin_effects, words), &options, &live, &err), &err);
    return live;
}

/* Each callback starts at a crest of the output, where a step in gain shows most. */
static reading listen(wfx_live *live, int cycles, float *last)
{
    float in[CYCLE_FRAMES], out[CYCLE_FRAMES];
    const double latency_frames = (double)wfx_live_plan(live)->latency_frames;
    for (int i = 0; i < CYCLE_FRAMES; i++)
        in[i] = (float)(0.5 * cos(2 * M_PI * (i + latency_frames) / CYCLE_FRAMES));
    reading heard = {0};
    while (cycles--) {
        wfx_live_process(live, (wfx_bus){WFX_DOMAIN_F32, 1, .f32 = in},
                         (wfx_bus){WFX_DOMAIN_F32, 1, .f32 = out}, CYCLE_FRAMES);
        heard.peak = 0;
        for (int i = 0; i < CYCLE_FRAMES; i++) {
            heard.peak = fmax(heard.peak, fabsf(out[i]));
            heard.jump = fmax(heard.jump, fabsf(out[i] - *last));
            *last = out[i];
        }
    }
    return heard;
}

/* The chain stays, the level arrives, and the wave is never much steeper than the louder tone. */
static void expect_move(const char *words, const char *assignment, double want_db)
{
    wfx_live *live = go_live(words);
    float last = 0;
    const reading before = listen(live, SETTLING_CYCLES, &last);
    const wfx_plan *plan = wfx_live_plan(live);
    wfx_error err;
    expect_ok(wfx_live_set(live, assignment, &err), &err);
    assert_ptr_equal(wfx_live_plan(live), plan);

    const reading after = listen(live, SETTLING_CYCLES, &last);
    assert_true(fabs(20 * log10(after.peak) - want_db) < 0.05);
    assert_true(after.jump < 1.5 * fmax(before.peak, after.peak) * 2 * M_PI / CYCLE_FRAMES);
    wfx_live_destroy(live);
}

static void levels_glide(void **state)
{
    (void)state;
    const char *words = "compressor threshold=-20 ratio=2 attack=0.01ms";
    const double tone_db = 20 * log10(0.5), over_db = tone_db + 20;
    expect_move(words, "compressor.threshold=-40", -40 + (over_db + 20) / 2);
    expect_move(words, "compressor.threshold=0", tone_db);
    expect_move(words, "compressor.ratio=20", -20 + over_db / 20);
    expect_move(words, "compressor.makeup=12", -20 + over_db / 2 + 12);
    expect_move("limiter", "limiter.ceiling=-30", -30);
    expect_move("limiter ceiling=-30", "limiter.ceiling=-12", -12);
}

static void any_run_of_extremes_stays_bounded(void **state)
{
    (void)state;
    static const char *const extremes[] = {
        "compressor.threshold=-80", "compressor.threshold=0", "compressor.ratio=1",
        "compressor.ratio=100",     "compressor.knee=0",      "compressor.knee=40",
        "compressor.attack=0.01",   "compressor.attack=1s",   "compressor.release=1",
        "compressor.release=5s",    "compressor.makeup=-24",  "compressor.makeup=48",
        "limiter.release=1",        "limiter.release=5s",     "limiter.ceiling=-60",
        "limiter.ceiling=-1"};
    wfx_live *live = go_live("compressor limiter");
    test_random random = {1};
    float last = 0;
    for (int move = 0; move < 1000; move++) {
        const uint32_t pick = test_random_between(&random, 0, COUNT_OF(extremes) - 1);
        wfx_error err;
        expect_ok(wfx_live_set(live, extremes[pick], &err), &err);
        assert_true(20 * log10(listen(live, 1, &last).peak) < -0.99);
    }
    assert_int_equal(wfx_live_poll(live).not_finite, 0);
    wfx_live_destroy(live);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(levels_glide),
        cmocka_unit_test(any_run_of_extremes_stays_bounded),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
