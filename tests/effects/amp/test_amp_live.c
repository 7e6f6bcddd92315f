/* amp under a sound card's callbacks: `test_amp_live cpu|opencl|cuda`. */
#include "tests/realtime/card.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "kernels/cpu/simd.h"
#include "tests/device/open.h"
#include "tests/effects/amp_models.h"

enum { CALLBACK = 256, FADE = 10 * TEST_MS, CHANGE = 4 * CALLBACK, LIMIT_DB = -100 };

static wfx_backend backend;

/* A GPU is given the one block of latency that it needs. */
static test_card *open_card(const char *line, uint32_t callback_frames, size_t frames)
{
    test_card_options options = test_options(backend, callback_frames);
    options.input.channels = 2;
    options.fade_frames = FADE;
    options.steady = backend != WFX_BACKEND_CPU;
    if (backend != WFX_BACKEND_CPU)
        options.budget_frames = 2 * CALLBACK;
    return test_card_open(line, options, frames + callback_frames);
}

/* Of both channels from `first` on, against `frames` of each with no latency. */
static double residual_db(const test_card *card, const double *want, size_t first, size_t frames)
{
    double worst_db = -INFINITY;
    for (size_t channel = 0; channel < 2; channel++) {
        double *got = test_channel(card->out, channel);
        worst_db =
            fmax(worst_db, test_residual_db(got + card->latency_frames + first,
                                            want + channel * frames + first, frames - first));
        free(got);
    }
    return worst_db;
}

static void expect_reference(test_amp_shape shape, uint32_t callback_frames, double **want)
{
    enum { FRAMES = 1500 };
    test_card *card = open_card("amp model=a.nam", callback_frames, FRAMES + 2 * CALLBACK);
    const bool on_cpu = backend == WFX_BACKEND_CPU || shape >= TEST_AMP_WAVENETS;
    assert_int_equal(test_card_plan(card)->placements[0].backend,
                     on_cpu ? WFX_BACKEND_CPU : backend);
    assert_int_equal(card->latency_frames == 0, on_cpu);
    test_random random = {1};
    for (size_t i = 0; i < 2 * (size_t)FRAMES; i++)
        wfx_bus_f32(card->in, i % 2)[i / 2] = (float)test_random_sample(&random) / 4;
    test_card_play_to(card, FRAMES + card->latency_frames);
    if (!*want)
        *want = test_card_reference(card, "amp model=a.nam", FRAMES);
    const double error_db = residual_db(card, *want, 0, FRAMES);
    if (error_db > LIMIT_DB)
        fail_msg("%s, in callbacks of %u, is at %.1f dB", test_amp_name(shape), callback_frames,
                 error_db);
    test_card_close(card);
}

static void every_shape_matches_the_reference_at_odd_callbacks(void **state)
{
    (void)state;
    static const uint32_t callbacks[WFX_SIMD_COUNT] = {241, 7, 100};
    for (test_amp_shape shape = 0; shape < TEST_AMP_SHAPES; shape++) {
        assert_true(test_amp_write(shape, 1, "a.nam"));
        double *want = NULL;
        for (wfx_simd level = 0; level < (backend == WFX_BACKEND_CPU ? WFX_SIMD_COUNT : 1);
             level++) {
            wfx_simd_limit(level);
            expect_reference(shape, callbacks[level], &want);
        }
        wfx_simd_limit(WFX_SIMD_AVX512);
        free(want);
    }
}

/* A tone, with the changes made at frame CHANGE. */
static test_card *play_tone(const char *line, const char *const *changes, size_t frames)
{
    test_card *card = open_card(line, CALLBACK, frames);
    card->random_sizes = false;
    test_card_feed_tone(card, 0.25, 0);
    test_card_play_to(card, CHANGE);
    for (; changes && *changes; changes++)
        test_card_set(card, *changes);
    test_card_play_to(card, frames);
    return card;
}

static void the_gains_glide_as_gain_does(void **state)
{
    (void)state;
    enum { FRAMES = 4 * CHANGE };
    assert_true(test_amp_write(TEST_AMP_TINY, 1, "a.nam"));
    test_card *own = play_tone("amp model=a.nam",
                               (const char *[]){"amp.input=9dB", "amp.output=-12dB", NULL}, FRAMES);
    test_card *around = play_tone("gain id=a amp model=a.nam gain id=b",
                                  (const char *[]){"a.level=9dB", "b.level=-12dB", NULL}, FRAMES);
    double *got = test_channel(own->out, 0), *want = test_channel(around->out, 0);
    assert_true(test_residual_db(got + own->latency_frames, want + around->latency_frames,
                                 FRAMES - 2 * CALLBACK) <= LIMIT_DB);
    free(got);
    free(want);
    test_card_close(own);
    test_card_close(around);
}

/* Of one cycle of the tone, without its DC. */
static double level_db(const test_card *card, size_t first)
{
    double sum = 0, energy = 0;
    for (size_t i = first; i < first + TEST_TONE_PERIOD; i++) {
        sum += card->out.f32[i];
        energy += (double)card->out.f32[i] * card->out.f32[i];
    }
    return 10 * log10((energy - sum * sum / TEST_TONE_PERIOD) / TEST_TONE_PERIOD);
}

/* From a.nam to b.nam, where `dip_db` allows for two that are out of phase. */
static void expect_cross_fade(double dip_db)
{
    enum { FRAMES = 6 * CHANGE, FIRST = CHANGE / 2, LAST = FRAMES - TEST_TONE_PERIOD };
    test_card *a = play_tone("amp model=a.nam", NULL, FRAMES);
    test_card *b = play_tone("amp model=b.nam", NULL, FRAMES);
    test_card *both =
        play_tone("amp model=a.nam", (const char *[]){"amp.model=b.nam", NULL}, FRAMES);
    assert_true(test_click_db(both->out.f32 + FIRST, FRAMES - FIRST, 0.25) < -55);
    const double a_db = level_db(a, LAST), b_db = level_db(b, LAST);
    for (size_t i = CHANGE; i < LAST; i += 16)
        if (level_db(both, i) > fmax(a_db, b_db) + 0.5 ||
            level_db(both, i) < fmin(a_db, b_db) - dip_db)
            fail_msg("from %.1f to %.1f dB, frame %zu is at %.1f", a_db, b_db, i,
                     level_db(both, i));
    assert_true(fabs(level_db(both, LAST) - b_db) < 0.1);
    test_card_close(a);
    test_card_close(b);
    test_card_close(both);
}

static void a_change_of_model_neither_clicks_nor_bumps_the_level(void **state)
{
    (void)state;
    assert_true(test_amp_write(TEST_AMP_TINY, 1, "a.nam"));
    assert_true(test_amp_write(TEST_AMP_TINY, 1, "b.nam"));
    expect_cross_fade(0.5);
    assert_true(test_amp_write(TEST_AMP_TINY, 2, "b.nam"));
    expect_cross_fade(12);
}

/* A pipe can be read only once. */
static void processors_share_one_reading_of_a_model(void **state)
{
    (void)state;
    int ends[2];
    char text[64];
    assert_int_equal(pipe(ends), 0);
    snprintf(text, sizeof text, "/proc/self/fd/%d", ends[1]);
    assert_true(test_amp_write(TEST_AMP_TINY, 1, text));
    close(ends[1]);
    snprintf(text, sizeof text, "amp model=/proc/self/fd/%d", ends[0]);
    test_card *stereo = open_card(text, CALLBACK, 0);
    wfx_processor *mono;
    const test_card_options options = test_options(WFX_BACKEND_CPU, 64);
    assert_int_equal(test_live_processor(text, options, &mono), WFX_OK);
    test_card_close(stereo);
    wfx_processor_destroy(mono);
    assert_int_equal(test_live_processor(text, options, &mono), WFX_ERR_CONTENT);
    close(ends[0]);
}

static void a_changed_file_is_read_again_while_the_old_one_plays(void **state)
{
    (void)state;
    assert_true(test_amp_write(TEST_AMP_TINY, 1, "a.nam"));
    test_card *old = open_card("amp model=a.nam", CALLBACK, 0);
    assert_true(test_amp_write(TEST_AMP_LINEAR, 1, "a.nam"));
    assert_true(test_amp_write(TEST_AMP_LINEAR, 1, "b.nam"));
    test_card *a = play_tone("amp model=a.nam", NULL, CHANGE);
    test_card *b = play_tone("amp model=b.nam", NULL, CHANGE);
    assert_memory_equal(a->out.f32, b->out.f32, CHANGE * sizeof(float));
    test_card_close(old);
    test_card_close(a);
    test_card_close(b);
}

int main(int argc, char **argv)
{
    backend = argc > 1 && !strcmp(argv[1], "cpu") ? WFX_BACKEND_CPU : test_gpu_backend(argc, argv);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_shape_matches_the_reference_at_odd_callbacks),
        cmocka_unit_test(the_gains_glide_as_gain_does),
        cmocka_unit_test(a_change_of_model_neither_clicks_nor_bumps_the_level),
        cmocka_unit_test(processors_share_one_reading_of_a_model),
        cmocka_unit_test(a_changed_file_is_read_again_while_the_old_one_plays),
    };
    return cmocka_run_group_tests(tests, test_enter_scratch_folder, test_leave_scratch_folder);
}
