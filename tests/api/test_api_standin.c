/* What edits ask of NVIDIA's driver, as the stand-in counts it. */
#include <poll.h>
#include <stdlib.h>

#include "tests/api/rig.h"
#include "tests/cuda_driver/standin.h"

enum { BLOCK = 64, TAPS = 3000, FRAMES = 600 * BLOCK };

static test_take *play_on_the_gpu(void)
{
    double *taps = test_noise(&(test_random){1}, TAPS);
    test_write_ir("ir.wav", taps, 1, TAPS);
    free(taps);
    test_take *take = test_take_open("--backend=cuda --sync=on --steady=on --latency-budget=20ms "
                                     "convolve ir=ir.wav normalize=energy reverb lines=16 size=8 "
                                     "decay=1s plate modes=100",
                                     BLOCK, FRAMES);
    test_take_feed_noise(take, 0.1, 0, FRAMES);
    test_take_play_to(take, 4 * (size_t)BLOCK);
    return take;
}

static void neighbours_are_one_visit_and_one_block(void **state)
{
    (void)state;
    test_take *take = play_on_the_gpu();
    assert_int_equal(wfx_processor_plan(take->processor)->gpu_visits, 1);
    assert_int_equal(test_figure(take->processor, WFX_FIGURE_LATENCY_FRAMES), BLOCK);
    const standin_tally before = standin_read_counts();
    test_take_play_to(take, 24 * (size_t)BLOCK);
    const standin_tally after = standin_read_counts();
    /* The last block of each count may or may not have been sent yet. */
    assert_in_range(after.uploads - before.uploads, 19, 21);
    assert_in_range(after.downloads - before.downloads, 19, 21);
    assert_in_range(after.graph_launches - before.graph_launches, 19, 21);
    test_take_close(take);
}

static standin_tally counts_when_idle(const test_take *take)
{
    while (test_figure(take->processor, WFX_FIGURE_BACKLOG))
        poll(NULL, 0, 1);
    return standin_read_counts();
}

static void a_glide_allocates_and_synchronises_nothing(void **state)
{
    (void)state;
    static const char *const keys[] = {"reverb.decay", "reverb.width",   "reverb.modulation",
                                       "plate.decay",  "plate.predelay", "plate.left_pickup_x"};
    test_take *take = play_on_the_gpu();
    const standin_tally before = counts_when_idle(take);
    for (size_t i = 0; i < 300; i++) {
        const double number = 0.5 + 0.001 * (double)i;
        expect_done(
            wfx_processor_set_number(take->processor, keys[i % COUNT_OF(keys)], number, ""));
        expect_done(wfx_processor_send(
            take->processor, test_handle(take->processor, "convolve.wet"), -number, i % BLOCK, 40));
        test_take_play_to(take, take->position + BLOCK);
    }
    const standin_tally after = counts_when_idle(take);
    assert_int_equal(after.allocations, before.allocations);
    assert_int_equal(after.frees, before.frees);
    assert_int_equal(after.instantiations, before.instantiations);
    assert_int_equal(after.fatbin_loads + after.ptx_loads, before.fatbin_loads + before.ptx_loads);
    assert_int_equal(after.device_syncs, before.device_syncs);
    /* The only waits are those for the blocks themselves. */
    assert_int_equal(after.stream_waits, before.stream_waits + 300);
    assert_int_equal(after.event_waits, before.event_waits);
    test_take_close(take);
}

static void building_and_freeing_never_synchronise_a_gpu_that_plays(void **state)
{
    (void)state;
    test_take *take = play_on_the_gpu();
    const standin_tally before = standin_read_counts();
    size_t held_bytes = 0;
    for (size_t i = 0; i < 6; i++) {
        wfx_processor_destroy(
            test_processor("--backend=cuda convolve ir=ir.wav normalize=peak", BLOCK));
        expect_done(wfx_processor_set(take->processor, "convolve.predelay", i % 2 ? "1ms" : "2ms"));
        test_take_play_to(take, take->position + 96 * (size_t)BLOCK);
        held_bytes = i == 3 ? standin_held_bytes() : held_bytes;
    }
    assert_int_equal(wfx_processor_plan(take->processor)->gpu_visits, 1);
    assert_int_equal(standin_read_counts().device_syncs, before.device_syncs);
    assert_true(standin_held_bytes() <= held_bytes + held_bytes / 20);
    test_take_close(take);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(neighbours_are_one_visit_and_one_block),
        cmocka_unit_test(a_glide_allocates_and_synchronises_nothing),
        cmocka_unit_test(building_and_freeing_never_synchronise_a_gpu_that_plays),
    };
    return cmocka_run_group_tests(tests, test_enter_scratch_folder, test_leave_scratch_folder);
}
