/* The three reverbs and an A/B, live on six channels, which are taken for 5.1. */
#include "tests/realtime/card.h"

#include <math.h>
#include <stdlib.h>

#include "tests/device/open.h"

enum { CHANNELS = 6, LFE = 3, FRAMES = 2048, CALLBACK = 128 };

static wfx_backend backend;

static test_card_options surround_options(wfx_backend on)
{
    test_card_options options = test_options(on, CALLBACK);
    options.input.channels = CHANNELS;
    return options;
}

static void expect_dry_lfe(const char *line, wfx_backend on)
{
    test_card *card = test_card_open(line, surround_options(on), 2 * (size_t)FRAMES);
    test_card_feed_noise(card, 0.1);
    test_card_play_to(card, FRAMES + card->latency_frames);
    assert_int_equal(card->status.late_blocks, 0);
    assert_memory_equal(wfx_bus_f32(card->out, LFE) + card->latency_frames,
                        wfx_bus_f32(card->in, LFE), FRAMES * sizeof(float));

    double *want = test_card_reference(card, line, FRAMES);
    for (size_t channel = 0; channel < CHANNELS; channel++) {
        double *got = test_channel(card->out, channel);
        assert_true(test_residual_db(got + card->latency_frames, want + channel * FRAMES, FRAMES) <
                    -100);
        free(got);
    }
    free(want);
    test_card_close(card);
}

static void the_lfe_stays_dry_and_the_rest_is_as_offline(void **state)
{
    (void)state;
    const char *const lines[] = {"reverb decay=0.2s lines=16", "plate decay=0.2s modes=100",
                                 "room decay=0.1s"};
    for (size_t i = 0; i < COUNT_OF(lines); i++) {
        expect_dry_lfe(lines[i], WFX_BACKEND_CPU);
        expect_dry_lfe(lines[i], backend);
    }
}

/* Equal noise in every channel, of which B doubles the LFE and one surround. */
static void an_ab_is_matched_by_the_weights_of_bs_1770(void **state)
{
    (void)state;
    test_card *card = test_card_open_pair("gain", "gain level=6.0206dB on=4,5",
                                          surround_options(WFX_BACKEND_CPU), TEST_RATE_HZ);
    test_card_feed_noise(card, 0.1);
    test_card_play(card, TEST_RATE_HZ);
    const double want_db = 10 * log10((3 + 5 * 1.41) / (3 + 2 * 1.41));
    assert_float_equal(wfx_sides_status_of(card->sides).gains_db[1], -want_db, 0.15);
    test_card_close(card);
}

int main(int argc, char **argv)
{
    backend = test_gpu_backend(argc, argv);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_lfe_stays_dry_and_the_rest_is_as_offline),
        cmocka_unit_test(an_ab_is_matched_by_the_weights_of_bs_1770),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
