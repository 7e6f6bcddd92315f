/* What the blocks of a live chain ask of NVIDIA's driver. */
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

static outcome play(live_chain chain)
{
    test_random random = {1};
    double *taps = test_noise(&random, TAPS);
    test_write_ir("ir.wav", taps, 1, TAPS);
    free(taps);
    float noise[MAX_CHANNELS * BLOCK + BLOCKS];
    for (size_t i = 0; i < COUNT_OF(noise); i++)
        noise[i] = (float)(0.1 * test_random_sample(&random));

    wfx_config *config = test_config(chain.line);
    wfx_processor *processor;
    expect_done(
        wfx_processor_create_realtime(config, TEST_RATE_HZ, chain.channels, BLOCK, &processor));
    wfx_config_destroy(config);
    outcome got = {0};
    const wfx_bus in = {WFX_DOMAIN_F32, chain.channels, 0, BLOCK, .f32 = noise};
    const wfx_bus out = {WFX_DOMAIN_F32, chain.channels, 0, BLOCK, .f32 = (float *)got.sound};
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

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_block_of_a_wide_filter_is_eight_calls),
        cmocka_unit_test(a_block_of_a_chain_is_five_calls_and_one_for_each_kernel_that_changes),
        cmocka_unit_test(an_integrated_gpu_makes_the_same_sound_with_no_copies),
    };
    return cmocka_run_group_tests(tests, test_enter_scratch_folder, test_leave_scratch_folder);
}
