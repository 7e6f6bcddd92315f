/* What the blocks of a live chain ask of NVIDIA's driver. */
#include <float.h>
#include <poll.h>
#include <stdlib.h>

#include "tests/api/rig.h"
#include "tests/cuda_driver/standin.h"

enum { BLOCK = 64, BLOCKS = 8, TAPS = 1600, MAX_CHANNELS = 64 };

#define ON_THE_GPU "--backend=cuda --sync=on --steady=on --latency-budget=20ms "
#define FILTER "convolve ir=ir.wav normalize=energy"

typedef struct live_chain {
    const char *line;
    uint32_t channels;
} live_chain;

/* So wide that its tiers are one staggered stage. */
static const live_chain wide_filter = {ON_THE_GPU FILTER, MAX_CHANNELS};
static const live_chain three_effects = {
    ON_THE_GPU FILTER " reverb lines=16 size=8 decay=1s plate modes=100", 2};

/* Of BLOCKS blocks, after as many others. */
typedef struct outcome {
    size_t calls, node_updates, copies;
    float sound[MAX_CHANNELS][BLOCK]; /* the last block's */
} outcome;

static standin_tally play_blocks(wfx_processor *processor, wfx_bus in, wfx_bus out)
{
    for (size_t i = 0; i < BLOCKS; i++)
        expect_done(wfx_processor_process_bus(processor, wfx_bus_skip(in, i), out, BLOCK));
    while (test_figure(processor, WFX_FIGURE_BACKLOG))
        poll(NULL, 0, 1);
    return standin_read_counts();
}

static wfx_processor *start(live_chain chain)
{
    double *taps = test_noise(&(test_random){1}, TAPS);
    test_write_ir("ir.wav", taps, 1, TAPS);
    free(taps);
    wfx_config *config = test_config(chain.line);
    wfx_processor *processor;
    expect_done(
        wfx_processor_create_realtime(config, TEST_RATE_HZ, chain.channels, BLOCK, &processor));
    wfx_config_destroy(config);
    return processor;
}

static wfx_bus bus_of(float *samples, uint32_t channels)
{
    return (wfx_bus){WFX_DOMAIN_F32, channels, 0, BLOCK, .f32 = samples};
}

static outcome play(live_chain chain)
{
    test_random random = {2};
    float noise[MAX_CHANNELS * BLOCK + BLOCKS];
    for (size_t i = 0; i < COUNT_OF(noise); i++)
        noise[i] = (float)(0.1 * test_random_sample(&random));

    wfx_processor *processor = start(chain);
    outcome got = {0};
    const wfx_bus in = bus_of(noise, chain.channels),
                  out = bus_of((float *)got.sound, chain.channels);
    const standin_tally before = play_blocks(processor, in, out);
    const standin_tally after = play_blocks(processor, in, out);
    wfx_processor_destroy(processor);

    assert_int_equal(after.graph_launches - before.graph_launches, BLOCKS);
    got.calls = after.calls + after.context_queries - before.calls - before.context_queries;
    got.node_updates = after.node_updates - before.node_updates;
    got.copies = after.uploads + after.downloads - before.uploads - before.downloads;
    print_message("%g calls a block\n", (double)got.calls / BLOCKS);
    return got;
}

/* Each count includes two polls, as the stand-in's work is never over at the first. */
static void a_block_of_a_wide_filter_is_eight_calls(void **state)
{
    (void)state;
    const outcome got = play(wide_filter);
    assert_int_equal(got.copies, 2 * BLOCKS);
    assert_in_range(got.calls, 1, 8 * BLOCKS);
}

static void a_block_of_a_chain_is_five_calls_and_one_for_each_kernel_that_changes(void **state)
{
    (void)state;
    const outcome got = play(three_effects);
    assert_int_equal(got.copies, 2 * BLOCKS);
    assert_int_equal(got.calls, 5 * BLOCKS + got.node_updates);
}

static void an_integrated_gpu_makes_the_same_sound_with_no_copies(void **state)
{
    (void)state;
    const live_chain chains[] = {wide_filter, three_effects};
    for (size_t i = 0; i < COUNT_OF(chains); i++) {
        const outcome want = play(chains[i]);
        setenv("WFX_STANDIN_INTEGRATED", "1", 1);
        const outcome got = play(chains[i]);
        unsetenv("WFX_STANDIN_INTEGRATED");
        assert_int_equal(got.copies, 0);
        assert_true(fabsf(want.sound[chains[i].channels - 1][BLOCK - 1]) > 0);
        assert_memory_equal(got.sound, want.sound, sizeof want.sound);
    }
}

/* The stage checks its sound as it copies it, in the place of the checks that follow. */
static void an_overflow_on_the_gpu_is_silenced_in_any_channel(void **state)
{
    (void)state;
    enum { LOUD = (MAX_CHANNELS - 1) * BLOCK };
    float in[MAX_CHANNELS * BLOCK] = {0}, out[MAX_CHANNELS * BLOCK];
    wfx_processor *processor = start(wide_filter);
    for (size_t block = 0; block < BLOCKS; block++) {
        for (size_t i = 0; i < BLOCK; i++)
            in[LOUD + i] = block == 2 ? FLT_MAX : 0;
        expect_done(wfx_processor_process_bus(processor, bus_of(in, MAX_CHANNELS),
                                              bus_of(out, MAX_CHANNELS), BLOCK));
        for (size_t i = 0; i < BLOCK; i++)
            assert_true(isfinite(out[LOUD + i]));
    }
    expect_done(wfx_processor_poll(processor));
    assert_in_range(test_figure(processor, WFX_FIGURE_NOT_FINITE), 1, BLOCKS * BLOCK);
    wfx_processor_destroy(processor);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_block_of_a_wide_filter_is_eight_calls),
        cmocka_unit_test(a_block_of_a_chain_is_five_calls_and_one_for_each_kernel_that_changes),
        cmocka_unit_test(an_integrated_gpu_makes_the_same_sound_with_no_copies),
        cmocka_unit_test(an_overflow_on_the_gpu_is_silenced_in_any_channel),
    };
    return cmocka_run_group_tests(tests, test_enter_scratch_folder, test_leave_scratch_folder);
}
