/* The staggered convolver against the definition. */
#include "tests/gpu/convolver_job.h"

#include <stdlib.h>

#include "effects/convolver/stagger.h"
#include "tests/device/open.h"
#include "tests/realtime/card.h"

static const double LIMIT_DB = -130;

static wfx_backend backend;

typedef struct shape {
    job_layout layout;
    uint32_t inputs, outputs;
    uint32_t step_frames, frames;
    size_t tiers;
} shape;

/* There are fewer outputs than steps, more, and numbers that do not divide them. */
static const shape shapes[] = {
    {JOB_PAIRS, 2, 2, 64, 13000, 3},   {JOB_PAIRS, 19, 19, 64, 1600, 2},
    {JOB_DENSE, 35, 2, 64, 1600, 2},   {JOB_SPARSE, 6, 3, 128, 13000, 3},
    {JOB_SHARED, 1, 2, 512, 13000, 2}, {JOB_PAIRS, 2, 2, 4096, 13000, 1},
};

static job make_job(shape own)
{
    job self = job_create(own.frames, own.layout, own.inputs, own.outputs);
    job_set_ragged_responses(&self, own.frames, 97);
    free((void *)self.filter.responses[0].taps);
    job_set_response(&self, 0, 0, own.frames, 31);
    self.path = &wfx_stagger_gpu;

    wfx_stagger_tier tiers[STAGGER_TIERS];
    assert_int_equal(wfx_stagger_tiers(&self.filter, own.step_frames, tiers), own.tiers);
    return self;
}

static void check_on_device(shape own, wfx_device *device, uint32_t forgotten_blocks,
                            uint32_t frames)
{
    job self = make_job(own);
    job_plan(&self, device, own.step_frames, 1);
    self.forgotten_blocks = forgotten_blocks;
    job_check(&self, device, frames / own.step_frames, LIMIT_DB);
    job_destroy(&self);
}

static void small_steps_of_two_tiers(void **device)
{
    check_on_device((shape){JOB_PAIRS, 1, 1, 64, 1536, 2}, *device, 0, 3 * 64);
}

static void every_shape_is_exact(void **device)
{
    for (size_t i = 0; i < COUNT_OF(shapes); i++)
        check_on_device(shapes[i], *device, 0, shapes[i].frames * 3 / 2);
}

/* These rings are all back at their start after 8 and 192 steps, and so is the count of steps. */
static void a_reset_forgets_and_the_count_of_steps_wraps(void **device)
{
    check_on_device((shape){JOB_PAIRS, 1, 1, 2048, 12288, 2}, *device, 7, 20 * 2048);
    check_on_device((shape){JOB_PAIRS, 1, 1, 256, 17000, 3}, *device, 21, 230 * 256);
}

/* The longest predelay is an hour. */
static void the_count_of_steps_holds_an_hour_at_384_khz(void **device)
{
    (void)device;
    for (uint32_t step_frames = 64; step_frames <= FFT_POINTS; step_frames *= 2) {
        wfx_stagger_tier tiers[STAGGER_TIERS];
        const wfx_filter filter = {.frames = (size_t)3600 * 384000 + FFT_POINTS};
        const size_t count = wfx_stagger_tiers(&filter, step_frames, tiers);
        const uint64_t frames = (uint64_t)wfx_stagger_cycle_steps(tiers, count) * step_frames;
        assert_true(frames > 0 && frames % HISTORY_FRAMES == 0);
        for (const wfx_stagger_tier *tier = tiers; tier < tiers + count; tier++)
            assert_true(frames % ((uint64_t)wfx_stagger_partitions(*tier) * tier->block_frames) ==
                        0);
    }
}

static void a_wide_live_chain_is_exact_with_its_head_on_the_cpu(void **device)
{
    (void)device;
    enum { TAPS = 2000, FRAMES = 3072 };
    void *folder = NULL;
    assert_int_equal(test_enter_scratch_folder(&folder), 0);
    double *taps = calloc(TAPS, sizeof *taps);
    assert_non_null(taps);
    for (size_t tap = 0; tap < TAPS; tap += 53)
        taps[tap] = 0x1p-5 * (double)(tap % 5 + 1);
    test_write_ir("ir.wav", taps, 1, TAPS);

    test_card_options options = test_options(backend, 256);
    options.input.channels = 64;
    test_card *card = test_card_open("convolve ir=ir.wav", options, FRAMES);
    const wfx_placement *place = test_card_plan(card)->placements;
    assert_false(place->tiers[place->tier_count - 2].deferred);
    assert_int_equal(place->tiers[place->tier_count - 1].backend, backend);
    test_card_feed_noise(card, 0.05);
    test_card_play_to(card, FRAMES);
    test_expect_convolution(card, taps, TAPS, 0);
    test_card_close(card);
    free(taps);
    test_leave_scratch_folder(&folder);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(small_steps_of_two_tiers),
        cmocka_unit_test(every_shape_is_exact),
        cmocka_unit_test(a_reset_forgets_and_the_count_of_steps_wraps),
        cmocka_unit_test(the_count_of_steps_holds_an_hour_at_384_khz),
        cmocka_unit_test(a_wide_live_chain_is_exact_with_its_head_on_the_cpu),
    };
    backend = test_gpu_backend(argc, argv);
    return rig_run(argc, argv, tests, COUNT_OF(tests));
}
