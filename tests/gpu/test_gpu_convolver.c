/* The GPU convolver against convolution by the definition. */
#include "tests/gpu/convolver_job.h"

#include <string.h>

#include <warpfx/limits.h>

#include "kernels/gpu/convolver_layout.h"

/* Well inside the -120 dB that users are promised. With no fused multiply-add there are twice as
 * many roundings. */
static double limit_db(const wfx_device *device)
{
    return device->info.has_fma ? -130 : -127;
}

static void check_and_destroy(job *self, wfx_device *device, uint32_t block_frames,
                              uint32_t max_blocks, uint32_t blocks)
{
    job_plan(self, device, block_frames, max_blocks);
    job_check(self, device, blocks, limit_db(device));
    job_destroy(self);
}

static void small_blocks_in_a_matrix(void **device)
{
    job self = job_create(1, JOB_DENSE, 2, 1);
    job_set_response(&self, 0, 0, 18 * 64 + 1, 1);
    job_set_response(&self, 1, 70, 100, 1);
    check_and_destroy(&self, *device, 64, TILE_BLOCKS + 1, 2 * TILE_BLOCKS + 6);
}

static void small_calls_through_all_three_passes(void **device)
{
    job self = job_create(2, JOB_PAIRS, 1, 1);
    job_set_response(&self, 0, 3, 600, 1);
    check_and_destroy(&self, *device, 512, 1, 2);
}

static void small_calls_in_segments(void **device)
{
    job self = job_create(7, JOB_PAIRS, 1, 1);
    job_set_response(&self, 0, 3, 2 * FFT_POINTS, 501);
    check_and_destroy(&self, *device, 2 * FFT_POINTS, 1, 2);
}

static void every_partition_size(void **device)
{
    for (uint32_t frames = 1 << FFT_MIN_BITS; frames <= MAX_PARTITION_FRAMES; frames *= 2) {
        job self = job_create(frames, JOB_PAIRS, 3, 3);
        job_set_ragged_responses(&self, 5 * frames, frames / 16 + 1);
        check_and_destroy(&self, *device, frames, 3, 14);
    }
}

static void every_layout(void **device)
{
    static const struct {
        job_layout layout;
        uint32_t inputs, outputs;
    } cases[] = {
        {JOB_SHARED, 1, 1}, {JOB_SHARED, 67, 67}, {JOB_PAIRS, 5, 5},  {JOB_PAIRS, 1, 7},
        {JOB_DENSE, 2, 2},  {JOB_DENSE, 11, 3},   {JOB_SPARSE, 4, 9}, {JOB_SPARSE, 20, 2},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        job self = job_create(i, cases[i].layout, cases[i].inputs, cases[i].outputs);
        job_set_ragged_responses(&self, 1500, 3);
        check_and_destroy(&self, *device, 64u << i % 2, 7, 40);
    }
}

/* As a delay, the tap is its response's only partition; after zeros, it is the last of several. */
static void single_taps_beside_every_partition_edge(void **device)
{
    static const uint32_t sizes[] = {1 << FFT_MIN_BITS, 512, FFT_POINTS, MAX_PARTITION_FRAMES};
    for (size_t size = 0; size < COUNT_OF(sizes); size++) {
        const uint32_t frames = sizes[size];
        const uint32_t edges = frames == 1 << FFT_MIN_BITS ? 2 * TILE_BLOCKS + 2 : 2;
        job self = job_create(frames, JOB_PAIRS, 1, 4 * edges);
        for (uint32_t i = 0; i < 4 * edges; i++) {
            const size_t tap = (i / 4 + 1) * frames - i % 2;
            const size_t delay_frames = i % 4 < 2 ? tap : 0;
            job_set_response(&self, i, delay_frames, tap - delay_frames + 1, tap + 1);
            if (!delay_frames)
                *(double *)self.filter.responses[i].taps = 0;
        }
        check_and_destroy(&self, *device, frames, edges, edges + 4);
    }
}

static void calls_of_any_length_wrap_the_ring(void **device)
{
    static const uint32_t max_blocks[] = {1, 2, TILE_BLOCKS, TILE_BLOCKS + 1, 3 * TILE_BLOCKS + 5};
    static const uint32_t partitions[] = {1, TILE_BLOCKS, 2 * TILE_BLOCKS + 3};
    for (size_t i = 0; i < COUNT_OF(max_blocks) * COUNT_OF(partitions); i++) {
        const uint32_t longest = max_blocks[i / COUNT_OF(partitions)];
        const uint32_t length = partitions[i % COUNT_OF(partitions)];
        job self = job_create(i, JOB_SHARED, 2, 2);
        job_set_response(&self, 0, 0, 64 * length, 5);
        check_and_destroy(&self, *device, 64, longest, 3 * (longest + length));
    }
}

/* A plain float32 sum of this many partitions reads -117 dB. */
static void a_long_response_stays_accurate(void **device)
{
    job self = job_create(3, JOB_PAIRS, 1, 1);
    job_set_response(&self, 0, 0, 4096 * 64, 61);
    check_and_destroy(&self, *device, 64, 2048, 5000);
}

/* The call of one block sums in another kernel, so it is measured alone. */
static void many_inputs_stay_accurate(void **device)
{
    for (uint32_t max_blocks = 1; max_blocks <= 12; max_blocks += 11) {
        job self = job_create(max_blocks, JOB_DENSE, WFX_MAX_FILE_CHANNELS, 1);
        for (uint32_t i = 0; i < self.filter.response_count; i++)
            job_set_response(&self, i, 0, 8 * 64, 7);
        check_and_destroy(&self, *device, 64, max_blocks, 12);
    }
}

/* The second response straddles the end of the first piece, and the third lies past it. */
static void responses_travel_in_several_pieces(void **device)
{
    job self = job_create(4, JOB_PAIRS, 1, 3);
    job_set_response(&self, 0, 0, 254 * FFT_POINTS, 1001);
    job_set_response(&self, 1, 5, 3 * FFT_POINTS, 101);
    job_set_response(&self, 2, FFT_POINTS, 100, 1);
    check_and_destroy(&self, *device, FFT_POINTS, 5, 5);
}

static void the_plan_states_the_memory_taken(void **device)
{
    for (uint32_t seed = 0; seed < 8; seed++) {
        job self = job_create(seed, (job_layout)(seed % 4), 3, 5);
        job_set_ragged_responses(&self, 100u << seed, 1);
        job_plan(&self, *device, 64, 1);
        wfx_stage *stage = &self.setup.stage;
        wfx_convolver_gpu.plan(&self.filter, &(wfx_request){.block_frames = seed % 2 * 128}, stage);
        self.setup.max_frames = (seed + 1) * stage->block_frames;

        job_check(&self, *device, 12800 / stage->block_frames, limit_db(*device));
        assert_int_equal(self.meter.peak_bytes,
                         stage->fixed_bytes + stage->bytes_per_frame * self.setup.max_frames);
        job_destroy(&self);
    }
}

static void the_plan_states_the_memory_of_long_partitions(void **device)
{
    job self = job_create(8, JOB_PAIRS, 1, 2);
    job_set_ragged_responses(&self, 3 * MAX_PARTITION_FRAMES, 1001);
    job_plan(&self, *device, MAX_PARTITION_FRAMES, 2);
    wfx_stage *stage = &self.setup.stage;
    wfx_convolver_gpu.plan(&self.filter, &(wfx_request){MAX_PARTITION_FRAMES, .exact = true},
                           stage);
    job_check(&self, *device, 4, limit_db(*device));
    assert_int_equal(self.meter.peak_bytes,
                     stage->fixed_bytes + stage->bytes_per_frame * self.setup.max_frames);
    job_destroy(&self);
}

static void long_filters_get_long_partitions_and_wide_ones_a_tile_of_blocks(void **device)
{
    (void)device;
    enum { SECOND = 48000 };
    static const struct {
        uint32_t channels, taps;
        wfx_request request;
        uint32_t block_frames, batch_frames;
    } cases[] = {
        /* A narrow call has 2^22 samples, and a wide one 16 blocks, up to 2^26 samples. */
        {1, SECOND, {0}, 4096, 1 << 22},
        {2, SECOND, {0}, 4096, 1 << 21},
        {3, SECOND, {0}, 4096, 1 << 20},
        {64, SECOND, {0}, 4096, 16 * 4096},
        {1024, SECOND, {0}, 4096, 16 * 4096},
        {2048, SECOND, {0}, 4096, 8 * 4096},
        {1024, 4 * 4096, {0}, 4096, 4 * 4096},
        /* Longer partitions, where the call can still have 16 of them. */
        {2, 3 * SECOND, {0}, 8192, 1 << 21},
        {2, 10 * SECOND, {0}, 16384, 1 << 21},
        {256, 10 * SECOND, {0}, 16384, 16 * 16384},
        {512, 10 * SECOND, {0}, 8192, 16 * 8192},
        {1024, 10 * SECOND, {0}, 4096, 16 * 4096},
        {64, 10 * SECOND, {.job_frames = 70 * SECOND}, 16384, 16 * 16384},
        {64, 10 * SECOND, {.job_frames = 11 * SECOND}, 4096, 16 * 4096},
        {64, 10 * SECOND, {.block_frames = 65536}, 4096, 16 * 4096},
        {64, 10 * SECOND, {4096, .exact = true}, 4096, 16 * 4096},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        job self = job_create(i, JOB_SHARED, cases[i].channels, cases[i].channels);
        self.filter.responses[0].frames = self.filter.frames = cases[i].taps;
        wfx_stage stage = {0};
        wfx_convolver_gpu.plan(&self.filter, &cases[i].request, &stage);
        if (stage.block_frames != cases[i].block_frames ||
            stage.batch_frames != cases[i].batch_frames)
            fail_msg("case %zu has blocks of %u in calls of %u", i, stage.block_frames,
                     stage.batch_frames);
        job_destroy(&self);
    }
}

static void a_failed_start_leaves_nothing_behind(void **device)
{
    job self = job_create(5, JOB_PAIRS, 2, 2);
    job_set_ragged_responses(&self, 300, 1);
    wfx_status status = WFX_ERR_MEMORY;
    for (size_t failing = 1; status != WFX_OK; failing++) {
        job_plan(&self, *device, 64, 2);
        self.meter.failing_allocation = failing;
        wfx_error err;
        void *state = NULL;
        status = wfx_convolver_gpu.start(&self.filter, &self.setup, &state, &err);
        assert_int_equal(status, self.meter.allocations < failing ? WFX_OK : WFX_ERR_MEMORY);
        wfx_convolver_gpu.stop(state);
        assert_int_equal(self.meter.bytes, 0);
    }
    job_destroy(&self);
}

static void what_cannot_be_addressed_is_refused(void **device)
{
    job self = job_create(6, JOB_SHARED, 1, 1024);
    job_set_response(&self, 0, 0, 10, 1);
    wfx_error err;
    void *state = NULL;

    job_plan(&self, *device, 64, WFX_MAX_BLOCK_FRAMES / 64);
    assert_int_equal(wfx_convolver_gpu.start(&self.filter, &self.setup, &state, &err),
                     WFX_ERR_MEMORY);
    assert_non_null(strstr(err.message, "4194304 frames of 1024 channels"));

    job_plan(&self, *device, 64, 1);
    expect_ok(wfx_convolver_gpu.start(&self.filter, &self.setup, &state, &err), &err);
    const wfx_bus distant = {WFX_DOMAIN_GPU, 1, .offset = (size_t)UINT32_MAX + 1};
    assert_int_equal(wfx_convolver_gpu.process(state, distant, distant, 64, &err), WFX_ERR_MEMORY);
    wfx_convolver_gpu.stop(state);
    job_destroy(&self);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(small_blocks_in_a_matrix),
        cmocka_unit_test(small_calls_through_all_three_passes),
        cmocka_unit_test(small_calls_in_segments),
        cmocka_unit_test(every_partition_size),
        cmocka_unit_test(every_layout),
        cmocka_unit_test(single_taps_beside_every_partition_edge),
        cmocka_unit_test(calls_of_any_length_wrap_the_ring),
        cmocka_unit_test(a_long_response_stays_accurate),
        cmocka_unit_test(many_inputs_stay_accurate),
        cmocka_unit_test(responses_travel_in_several_pieces),
        cmocka_unit_test(the_plan_states_the_memory_taken),
        cmocka_unit_test(the_plan_states_the_memory_of_long_partitions),
        cmocka_unit_test(long_filters_get_long_partitions_and_wide_ones_a_tile_of_blocks),
        cmocka_unit_test(a_failed_start_leaves_nothing_behind),
        cmocka_unit_test(what_cannot_be_addressed_is_refused),
    };
    return rig_run(argc, argv, tests, COUNT_OF(tests));
}
