/* The example plugin live: in the callback on the CPU, and deferred to a worker on a GPU. */
#include "tests/realtime/card.h"

#include <stdlib.h>

#include "host/plugins/native.h"
#include "tests/device/open.h"

enum { FRAMES = 1024, CALLBACK = 128, SPARE_FRAMES = 512 };

static wfx_backend backend;

static void expect_exact(wfx_backend on, bool steady, uint64_t latency_frames)
{
    const char *line = "ensemble voices=3 rate=5Hz";
    test_card_options options = test_options(on, CALLBACK);
    options.steady = steady;
    const wfx_descriptor *example[2] = {0};
    wfx_error err;
    expect_ok(wfx_native_load(EXAMPLE, example, &err), &err);
    options.effects = example;
    test_card *card = test_card_open(line, options, FRAMES + SPARE_FRAMES);
    test_card_feed_noise(card, 0.1);
    test_card_play_to(card, FRAMES + latency_frames);

    const wfx_placement *place = test_card_plan(card)->placements;
    assert_int_equal(place->backend, on);
    assert_int_equal(place->tiers[0].deferred, wfx_backend_is_gpu(on));
    assert_int_equal(card->latency_frames, latency_frames);
    assert_int_equal(card->status.late_blocks, 0);
    double *want = test_card_reference(card, line, FRAMES), *got = test_channel(card->out, 0);
    assert_true(test_residual_db(got + latency_frames, want, FRAMES) < TEST_EXACT_DB);
    free(got);
    free(want);
    test_card_close(card);
}

static void the_cpu_adds_no_latency(void **state)
{
    (void)state;
    expect_exact(WFX_BACKEND_CPU, false, 0);
}

static void a_gpu_adds_one_block(void **state)
{
    (void)state;
    expect_exact(backend, true, CALLBACK);
}

int main(int argc, char **argv)
{
    backend = test_gpu_backend(argc, argv);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_cpu_adds_no_latency),
        cmocka_unit_test(a_gpu_adds_one_block),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
