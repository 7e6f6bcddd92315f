/* The delay of a dry sound rests while that is off, and must still have it whole when it is turned
 * up. The effect is a limiter far above the sound, and so only a delay itself. */
#include "tests/api/rig.h"

enum { BLOCK = 64, FRAMES = 12800, TURN = 3200 };

/* Within each turn, the dry sound is on from a frame of the first block to the half. */
static void the_dry_sound_is_whole_from_the_frame_of_its_event(void **state)
{
    (void)state;
    static const size_t offsets[FRAMES / TURN] = {0, 1, 37, BLOCK - 1};
    test_take *take = test_take_open("--backend=cpu limiter", BLOCK, FRAMES);
    const size_t latency = test_figure(take->processor, WFX_FIGURE_LATENCY_FRAMES);
    const uint64_t dry = test_handle(take->processor, "limiter.dry");
    assert_in_range(latency, BLOCK + 1, TURN / 4);
    test_take_feed_noise(take, 0.01, 0, FRAMES);
    for (size_t turn = 0; turn < FRAMES / TURN; turn++) {
        expect_done(wfx_processor_send(take->processor, dry, 0, offsets[turn], 0));
        test_take_play_to(take, turn * TURN + TURN / 2);
        expect_done(wfx_processor_send(take->processor, dry, -INFINITY, 0, 0));
        test_take_play_to(take, (turn + 1) * TURN);
    }
    for (size_t i = 0; i + latency < FRAMES; i++) {
        const bool is_on = i % TURN >= offsets[i / TURN] && i % TURN < TURN / 2;
        expect_near(take->out[1][i + latency], (is_on ? 2 : 1) * take->in[1][i], 1e-8);
    }
    test_take_close(take);
}

/* Whether an edit keeps the delay or replaces it. On a steady level, a gap would be a step. */
static void an_edit_finds_the_dry_sound_whole(void **state)
{
    (void)state;
    static const char *const edits[] = {"limiter dry=0dB", "limiter dry=0dB on=1,2",
                                        "limiter dry=0dB wet=-0.1dB release=77ms"};
    for (size_t edit = 0; edit < COUNT_OF(edits); edit++) {
        test_take *take = test_take_open("--backend=cpu limiter", BLOCK, FRAMES);
        for (size_t i = 0; i < FRAMES; i++)
            take->in[0][i] = take->in[1][i] = 0.1f;
        test_take_play_to(take, TURN);
        expect_done(test_load(take->processor, edits[edit]));
        test_take_play_to(take, FRAMES);
        for (size_t i = TURN; i < FRAMES; i++)
            expect_near(take->out[0][i], take->out[0][i - 1], 0.0005);
        expect_near(take->out[0][FRAMES - 1], 0.2, 0.002);
        test_take_close(take);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_dry_sound_is_whole_from_the_frame_of_its_event),
        cmocka_unit_test(an_edit_finds_the_dry_sound_whole),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
