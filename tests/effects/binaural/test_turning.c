/* A head that is turned while it plays, through the public API. */
#include <string.h>

#include "host/base/backend.h"
#include "tests/api/rig.h"
#include "tests/device/open.h"

enum { FRAMES = 3072, TURN_FRAME = 768, SETTLED_FRAME = 2304 };

static const char *backend;

static test_take *open_take(const char *options, double yaw, uint32_t block_frames)
{
    char line[TEST_LINE_BYTES];
    snprintf(line, sizeof line, "--sync=on --overload=on --steady=on %s yaw=%g", options, yaw);
    test_take *take = test_take_open(line, block_frames, FRAMES);
    test_take_feed_noise(take, 0.25, 0, FRAMES);
    return take;
}

static void turn(test_take *take, double yaw, uint32_t glide_frames)
{
    expect_done(wfx_processor_send(take->processor, test_handle(take->processor, "binaural.yaw"),
                                   yaw, TURN_FRAME, glide_frames));
    test_take_play_to(take, FRAMES);
}

/* The turning filter joins whichever part has no slack: in the callback, on a GPU by itself, or
 * there with a neighbour. */
static void an_event_sounds_live_as_in_float64(void **state)
{
    (void)state;
    static const struct {
        const char *chain;
        uint32_t block_frames;
    } cases[] = {{"binaural", 48},
                 {"--latency-budget=20ms binaural", 64},
                 {"--latency-budget=20ms reverb lines=16 wet=off binaural", 128}};
    test_take *want = open_take("--steady=off --backend=reference binaural", 0, 0);
    turn(want, -100.5, 1000);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char options[TEST_LINE_BYTES / 2];
        snprintf(options, sizeof options, "--backend=%s %s", backend, cases[i].chain);
        test_take *take = open_take(options, 0, cases[i].block_frames);
        turn(take, -100.5, 1000);
        assert_true(test_take_residual_db(take, want) < -120);
        test_take_close(take);
    }
    test_take_close(want);
}

static void it_takes_the_shorter_way_round(void **state)
{
    (void)state;
    test_take *across = open_take("--backend=cpu binaural", 170, 64);
    test_take *onwards = open_take("--backend=cpu binaural", 170, 64);
    turn(across, -170, 2000);
    turn(onwards, 190, 2000);
    assert_true(test_take_residual_db(across, onwards) < -140);
    test_take_close(across);
    test_take_close(onwards);
}

static void setting_the_key_keeps_the_sound(void **state)
{
    (void)state;
    test_take *turned = open_take("--backend=cpu binaural", 170, 64);
    test_take *fixed = open_take("--backend=cpu binaural", 40, 64);
    test_take_play_to(turned, TURN_FRAME);
    expect_done(wfx_processor_set(turned->processor, "binaural.yaw", "40"));
    assert_int_equal(test_figure(turned->processor, WFX_FIGURE_RINGING), 0);
    test_take_play_to(turned, FRAMES);
    test_take_play_to(fixed, FRAMES);
    for (size_t frame = SETTLED_FRAME; frame < FRAMES; frame++)
        expect_near(turned->out[frame % 2][frame], fixed->out[frame % 2][frame], 1e-6);
    test_take_close(turned);
    test_take_close(fixed);
}

int main(int argc, char **argv)
{
    const bool on_gpu = argc < 2 || strcmp(argv[1], "cpu") != 0;
    backend = on_gpu ? wfx_backend_names[test_gpu_backend(argc, argv)] : "cpu";
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_event_sounds_live_as_in_float64),
        cmocka_unit_test(it_takes_the_shorter_way_round),
        cmocka_unit_test(setting_the_key_keeps_the_sound),
    };
    if (on_gpu)
        cmocka_set_test_filter("an_event_*");
    return cmocka_run_group_tests(tests, NULL, NULL);
}
