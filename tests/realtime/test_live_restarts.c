/* An effect whose state overflows restarts by itself, wherever it runs. */
#include "tests/realtime/card.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "tests/realtime/onepole.h"

enum { CALLBACK = 128, PAUSE = 32 * CALLBACK, ROUNDS = 3, FRAMES = (2 * ROUNDS + 1) * PAUSE };

typedef struct place {
    const char *line;
    wfx_backend backend;
    bool deferred;
    unsigned gpu_visits;
} place;

static void expect_reference(const test_card *card, const double *want, size_t first)
{
    double *got = test_channel(card->out, 0);
    const double residual_db =
        test_residual_db(got + first, want + first - card->latency_frames, card->position - first);
    free(got);
    if (residual_db > -110)
        fail_msg("off by %.1f dB from frame %zu", residual_db, first);
}

/* With no restart, the state would stay infinite and the effect silent. */
static void expect_restarts(place where, bool steady)
{
    test_card_options options = test_options(where.backend, CALLBACK);
    options.effects = test_effects_with_onepole();
    options.steady = steady;
    test_card *card = test_card_open(where.line, options, FRAMES);
    assert_int_equal(test_card_plan(card)->placements[0].tiers[0].deferred, where.deferred);
    assert_int_equal(test_card_plan(card)->gpu_visits, where.gpu_visits);
    test_card_feed_tone(card, 0.25, 0);
    double *want = test_card_reference(card, where.line, FRAMES + CALLBACK);
    test_card_play(card, PAUSE);
    expect_reference(card, want, PAUSE / 2);

    for (unsigned round = 0; round < ROUNDS; round++) {
        const size_t struck = (2 * round + 1) * (size_t)PAUSE + CALLBACK;
        const uint64_t not_finite = card->status.not_finite;
        for (size_t i = 0; i < 8; i++)
            card->in.f32[struck + i] = FLT_MAX;
        while (card->status.not_finite == not_finite) {
            assert_int_equal(card->warnings, round);
            assert_true(card->position <= struck + card->latency_frames + 8);
            test_card_play(card, 1);
        }
        assert_int_equal(card->warnings, round + 1);
        assert_non_null(strstr(card->last_warning.message, "onepole"));
        assert_non_null(strstr(card->last_warning.message, "has restarted"));
        test_card_play_to(card, (2 * round + 3) * (size_t)PAUSE);
        expect_reference(card, want, struck + PAUSE);
    }
    assert_int_equal(card->warnings, ROUNDS);
    for (size_t i = 0; i < card->position; i++)
        assert_true(isfinite(card->out.f32[i]));
    free(want);
    test_card_close(card);
}

static void it_restarts(void **where)
{
    expect_restarts(*(place *)*where, true);
    expect_restarts(*(place *)*where, false);
}

/* Its neighbour's echo is still on its way. */
static void a_restart_leaves_the_other_effects_alone(void **state)
{
    (void)state;
    test_card_options options = test_options(WFX_BACKEND_CPU, CALLBACK);
    options.effects = test_effects_with_onepole();
    test_card *card =
        test_card_open("delay time=100ms feedback=0 wet=0dB dry=0dB onepole", options, FRAMES);
    card->in.f32[0] = 0.5f;
    card->in.f32[CALLBACK] = card->in.f32[CALLBACK + 1] = FLT_MAX;
    test_card_play(card, 101 * (size_t)TEST_MS);
    assert_int_equal(card->warnings, 1);
    assert_float_equal(card->out.f32[100 * (size_t)TEST_MS], 0.5, 1e-6);
    test_card_close(card);
}

#define PLACE(name, ...)                              \
    {                                                 \
#name, it_restarts, .initial_state = &(place) \
        {                                             \
            __VA_ARGS__                               \
        }                                             \
    }

int main(void)
{
    const struct CMUnitTest tests[] = {
        PLACE(in_the_callback, "onepole", .backend = WFX_BACKEND_CPU),
        PLACE(in_blocks, "onepole block=256", .backend = WFX_BACKEND_CPU),
        PLACE(at_its_own_rate, "onepole rate=96000", .backend = WFX_BACKEND_CPU),
        PLACE(on_a_worker, "onepole load=0.8", WFX_BACKEND_CPU, .deferred = true),
        PLACE(on_a_gpu, "onepole", WFX_BACKEND_OPENCL, true, 1),
        PLACE(on_a_gpu_at_its_own_rate, "onepole rate=96000", WFX_BACKEND_OPENCL, true, 1),
        PLACE(beside_another_on_a_gpu, "onepole gain onepole", WFX_BACKEND_OPENCL, true, 1),
        cmocka_unit_test(a_restart_leaves_the_other_effects_alone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
