/* A configuration that plays, and is changed while it does. */
#include <stdio.h>
#include <stdlib.h>

#include "tests/api/rig.h"

enum { BLOCK = 64, TAPS = 12000, FRAMES = 3 * TAPS };

#define LIVE "--sync=on --backend=cpu "

static void save(const char *path, const char *text)
{
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    fputs(text, file);
    assert_int_equal(fclose(file), 0);
}

static void save_room_correction(void)
{
    test_random random = {1};
    double *taps = test_noise(&random, TAPS);
    test_write_ir("ir.wav", taps, 1, TAPS);
    free(taps);
    save("config.txt", "Preamp: -40 dB\nCopy: X=L+R\nChannel: L X\nConvolution: ir.wav\n"
                       "Channel: X\nFilter: ON LP Fc 300 Hz\nDelay: 3 ms\nCopy: R=R+X\n");
}

static test_take *open_with_noise(const char *line, uint32_t block_frames)
{
    test_take *take = test_take_open(line, block_frames, FRAMES);
    test_take_feed_noise(take, 0.25, 0, FRAMES);
    return take;
}

/* Edits elsewhere in the chain must leave the convolver, the filter and the delay their state. */
static void it_plays_as_the_reference_renders_it_with_no_latency(void **state)
{
    (void)state;
    save_room_correction();
    test_take *want = open_with_noise("--backend=reference apo file=config.txt", 0);
    test_take *take = open_with_noise(LIVE "apo file=config.txt", BLOCK);
    assert_int_equal(test_figure(take->processor, WFX_FIGURE_LATENCY_FRAMES), 0);
    test_take_play_to(take, TAPS);
    expect_done(test_load(take->processor, "apo file=config.txt gain"));
    test_take_play_to(take, 2 * TAPS);
    expect_done(wfx_processor_set(take->processor, "apo.file", "config.txt"));
    test_take_play_to(take, FRAMES);
    test_take_play_to(want, FRAMES);
    assert_true(test_take_residual_db(take, want) < -120);
    test_take_close(take);
    test_take_close(want);
}

static void a_changed_include_is_read_again_without_a_click(void **state)
{
    (void)state;
    static const char *const chains[] = {"apo file=config.txt", "eq file=config.txt"};
    static const struct {
        const char *text;
        double db;
    } saves[] = {{"Channel: L\nFilter: ON PK Fc 200 Hz Gain -6 dB Q 1\nChannel: R\nPreamp: -1", -6},
                 {"Channel: L\nFilter: ON PK Fc 200 Hz Gain -12 dB Q 1", -12},
                 {"Preamp: -3 dB", -3}};
    const size_t turn = TEST_RATE_HZ / 4;
    for (size_t chain = 0; chain < COUNT_OF(chains); chain++) {
        save("config.txt", "Include: peace.txt");
        save("peace.txt", "");
        char line[TEST_LINE_BYTES];
        snprintf(line, sizeof line, LIVE "%s", chains[chain]);
        test_take *take = test_take_open(line, BLOCK, 5 * turn);
        test_take_feed_tone(take, 0.25, 0, 5 * turn);
        test_take_play_to(take, turn);
        const double before_db = test_take_rms_db(take, turn / 2, turn);
        for (size_t i = 0, end = 2 * turn; i < COUNT_OF(saves); i++, end += turn) {
            save("peace.txt", saves[i].text);
            expect_done(test_load(take->processor, chains[chain]));
            test_take_play_to(take, end);
            expect_near(test_take_rms_db(take, end - turn / 2, end) - before_db, saves[i].db, 0.01);
        }
        /* The tone's own steepest step is 0.25 * 2 pi * 200 / 48000. */
        for (size_t i = 1; i < 4 * turn; i++)
            expect_near(take->out[0][i], take->out[0][i - 1], 0.007);
        test_take_close(take);
    }
}

static void bypass_leaves_only_a_configuration_that_copies(void **state)
{
    (void)state;
    static const char *const texts[] = {"Preamp: -20 dB", "Copy: 1=0.1*1"};
    for (size_t copies = 0; copies < COUNT_OF(texts); copies++) {
        save("config.txt", texts[copies]);
        wfx_processor *processor = test_processor(LIVE "apo file=config.txt", BLOCK);
        expect_near(test_settle(processor, 0.5f, TAPS), 0.05, 1e-6);
        expect_done(wfx_processor_set_option(processor, "bypass", "on"));
        expect_near(test_settle(processor, 0.5f, TAPS), copies ? 0.05 : 0.5, 1e-6);
        wfx_processor_destroy(processor);
    }
}

static void one_crossover_can_follow_another(void **state)
{
    (void)state;
    save("a.txt", "Copy: RL=L\nChannel: L\nFilter: ON LP Fc 900 Hz");
    save("b.txt", "Copy: RL=L\nChannel: RL\nFilter: ON HP Fc 900 Hz\nChannel: L\nPreamp: -20 dB");
    wfx_processor *processor = test_processor(LIVE "apo file=a.txt outputs=4", BLOCK);
    expect_done(wfx_processor_set(processor, "apo.file", "b.txt"));
    test_expect_failure(wfx_processor_set(processor, "apo.bypass", "on"), WFX_ERR_CONTENT,
                        "tweeters");
    wfx_processor_destroy(processor);
}

static void an_eq_of_several_cascades_takes_no_band(void **state)
{
    (void)state;
    save("config.txt", "Channel: L\nFilter: ON LP Fc 900 Hz");
    test_take *take = open_with_noise(LIVE "eq file=config.txt", BLOCK);
    test_take_play_to(take, TAPS);
    test_expect_failure(wfx_processor_set(take->processor, "eq.gain", "3dB"), WFX_ERR_CONTENT,
                        "file cannot go with");
    expect_done(wfx_processor_set(take->processor, "eq.gain", "0dB"));
    test_take_close(take);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_plays_as_the_reference_renders_it_with_no_latency),
        cmocka_unit_test(a_changed_include_is_read_again_without_a_click),
        cmocka_unit_test(bypass_leaves_only_a_configuration_that_copies),
        cmocka_unit_test(an_eq_of_several_cascades_takes_no_band),
        cmocka_unit_test(one_crossover_can_follow_another),
    };
    return cmocka_run_group_tests(tests, test_enter_scratch_folder, test_leave_scratch_folder);
}
