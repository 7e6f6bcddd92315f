/* The jobs of docs/internals/gpu-performance.md at full size, on a GPU that runs nothing: do they
 * fit, fill an H100's 132 multiprocessors where they have the work, and use its memory well?
 *
 * In the kernels' C build, each request of a traced warp must touch the fewest 32-byte sectors, and
 * have no bank conflict.
 *
 * Two launches have fewer than 132 groups, on purpose. The transforms of `matrix` are a small
 * share of its work, and sharing out the final sum of `plate` would take a third launch. */
#include "tests/unit/processors.h"

#include <string.h>
#include <time.h>
#include <unistd.h>

#include <warpfx/counts.h>

#include "effects/noise/noise.h"
#include "host/base/memory.h"
#include "kernels/gpu/convolver_layout.h"
#include "tests/effects/amp_models.h"
#include "tests/gpu/trace.h"

enum { RATE_HZ = 48000, BLOCK_FRAMES = 64, CYCLE_BLOCKS = 64 };

extern const wfx_descriptor wfx_effect_amp, wfx_effect_plate;

typedef struct job {
    wfx_graph_spec *spec;
    wfx_processor *chain;
    wfx_bus in, out;
} job;

static wfx_graph_spec *spec_of(const char *const words[3])
{
    const wfx_spec_source source = {
        .effects =
            (const wfx_descriptor *[]){&wfx_effect_noise, &wfx_effect_plate, &wfx_effect_amp, NULL},
        .words = words,
        .word_count = 3};
    wfx_graph_spec *spec;
    wfx_error err;
    expect_ok(wfx_spec_create(&source, &spec, &err), &err);
    return spec;
}

/* Live, it has one added block and takes edits, and the planner may refuse it. */
static job start_job(const char *const words[3], uint32_t channels, bool live)
{
    const size_t bytes_before = idle_gpu_bytes();
    idle_gpu_log.largest_buffer_bytes = 0;
    job self = {.spec = spec_of(words)};
    const test_processor_request request = {
        self.spec, {RATE_HZ, channels}, .callback_frames = live ? BLOCK_FRAMES : 0};
    expect_success(test_processor_create(&self.chain, request,
                                         "backend=cuda threads=1 steady=on %s",
                                         live ? "latency-budget=1.34ms" : "edits=off"));

    const wfx_plan *plan = wfx_processor_plan(self.chain);
    assert_true(!live || plan->latency_frames == BLOCK_FRAMES);
    /* Offline, the host holds eight calls' worth of sound. */
    const uint64_t call_bytes = sizeof(float) * channels * plan->block_frames;
    assert_in_range(plan->host_bytes, 1, wfx_max(1 << 29, live ? 0 : 9 * call_bytes));
    assert_in_range(idle_gpu_bytes() - bytes_before, plan->device_bytes / 2,
                    plan->device_bytes / 100 * 101);
    assert_in_range(idle_gpu_log.largest_buffer_bytes, plan->largest_buffer_bytes / 10 * 8,
                    plan->largest_buffer_bytes);
    self.in = wfx_memory_bus(WFX_DOMAIN_F32, channels, plan->block_frames);
    self.out = wfx_memory_bus(WFX_DOMAIN_F32, plan->outputs, plan->block_frames);
    return self;
}

static job start_noise(const char *length, const char *matrix, uint32_t channels, bool live)
{
    return start_job((const char *[]){"noise", length, matrix}, channels, live);
}

/* Leaves what the GPU was asked for one block in its log. */
static void play_block(const job *self)
{
    idle_gpu_log.launch_count = idle_gpu_log.copies = idle_gpu_log.copied_bytes = 0;
    expect_success(wfx_processor_process_bus(self->chain, self->in, self->out,
                                             wfx_processor_plan(self->chain)->block_frames));
    for (uint64_t backlog;
         wfx_processor_peek(self->chain, WFX_FIGURE_BACKLOG, &backlog) == WFX_OK && backlog;)
        nanosleep(&(struct timespec){.tv_nsec = 10000}, NULL);
}

static void stop_job(job *self)
{
    wfx_processor_destroy(self->chain);
    wfx_spec_destroy(self->spec);
    wfx_memory_release(self->in.f32);
    wfx_memory_release(self->out.f32);
}

static void expect_good_accesses(const idle_launch *launch)
{
    const trace_result traced = trace_launch(launch);
    if (traced.least_sectors == 0 || traced.sectors > traced.least_sectors || traced.conflicts > 0)
        fail_msg("%s touches %zu sectors where %zu would do, and has %zu bank conflicts",
                 launch->kernel, traced.sectors, traced.least_sectors, traced.conflicts);
}

/* A staggered transform's grid fits its busiest tier, and the other tiers' spare groups end at
 * once. */
static size_t busy_groups(const idle_launch *launch)
{
    const bool input = strcmp(launch->kernel, "stagger_input") == 0;
    if (!input && strcmp(launch->kernel, "stagger_output") != 0)
        return (size_t)launch->groups[0] * launch->groups[1];

    /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
    const gpu_share *shares = (const gpu_share *)launch->args[0] + launch->args[1];
    size_t busy = 0, most = 0;
    for (const gpu_share *share = shares; share < shares + launch->groups[1]; share++) {
        const size_t points = (size_t)(input ? share->inputs : share->outputs) << share->bits;
        busy += wfx_divide_up(points, FFT_POINTS);
        most = wfx_max(most, wfx_divide_up(points, FFT_POINTS));
    }
    assert_int_equal(launch->groups[0], most);
    return busy;
}

/* Plays a block, whose launches must have just these numbers of busy groups. */
static void expect_groups(const job *self, const size_t *groups, size_t launches)
{
    play_block(self);
    assert_int_equal(idle_gpu_log.launch_count, launches);
    for (size_t i = 0; i < launches; i++)
        assert_int_equal(busy_groups(&idle_gpu_log.launches[i]), groups[i]);
}

/* Traces the latest block's launches first. */
static void finish_job(job *self)
{
    for (size_t i = 0; i < idle_gpu_log.launch_count; i++)
        expect_good_accesses(&idle_gpu_log.launches[i]);
    stop_job(self);
}

static void live_channels(void **state)
{
    (void)state;
    job self = start_noise("length=10s", "matrix=off", 8192, true);
    for (size_t block = 0; block < CYCLE_BLOCKS; block++)
        expect_groups(&self, (size_t[]){384, 24576, 384}, 3);
    finish_job(&self);
}

/* Every output needs every input, so a tier transforms them all in the first step of its block. */
static void live_matrix(void **state)
{
    (void)state;
    job self = start_noise("length=1s", "matrix=on", 128, true);
    for (size_t block = 0; block <= CYCLE_BLOCKS; block++) {
        const size_t inputs = 2u + (block % 8 ? 0 : 16u) + (block % 64 ? 0 : 128u);
        expect_groups(&self, (size_t[]){inputs, 384, 6}, 3);
    }
    finish_job(&self);
}

static job start_plate(bool live)
{
    return start_job((const char *[]){"plate", "modes=1000000", "dry=off"}, 2, live);
}

/* A block's output is 16 sectors, and each has a group. The launch that retunes the modes is
 * one idle group until a key glides. */
static void live_plate(void **state)
{
    (void)state;
    job self = start_plate(true);
    expect_groups(&self, (size_t[]){1, 977, 16}, 3);
    assert_string_equal(idle_gpu_log.launches[0].kernel, "retune_modes");
    expect_good_accesses(&idle_gpu_log.launches[1]);
    expect_good_accesses(&idle_gpu_log.launches[2]);

    expect_success(wfx_processor_set(self.chain, "plate.decay", "1s"));
    play_block(&self);
    for (size_t block = 0; block < 16 && busy_groups(idle_gpu_log.launches) == 1; block++)
        play_block(&self);
    assert_int_equal(idle_gpu_log.launch_count, 3);
    assert_int_equal(busy_groups(idle_gpu_log.launches), 977 * 8);
    finish_job(&self);
}

static void flat_out_plate(void **state)
{
    (void)state;
    job self = start_plate(false);
    play_block(&self);
    const idle_launch *pass = idle_gpu_log.launches;
    assert_string_equal(pass[1].kernel, "gather");
    assert_int_equal(busy_groups(&pass[0]), 977);
    assert_int_equal(busy_groups(&pass[1]), 256);
    expect_good_accesses(&pass[1]);
    stop_job(&self);
}

static void offline_channels(void **state)
{
    (void)state;
    job self = start_noise("length=10s", "matrix=off", 64, false);
    assert_int_equal(wfx_processor_plan(self.chain)->placements[0].partition_frames, 16384);
    expect_groups(&self, (size_t[]){4096, 8192, 1024}, 3);
    finish_job(&self);
}

static void offline_channels_with_short_irs(void **state)
{
    (void)state;
    job self = start_noise("length=1s", "matrix=off", 64, false);
    expect_groups(&self, (size_t[]){1024, 2048, 1024}, 3);
    finish_job(&self);
}

static uint64_t host_limit_bytes = UINT64_C(64) << 30;

uint64_t __wrap_wfx_memory_limit(void);
uint64_t __wrap_wfx_memory_limit(void)
{
    return host_limit_bytes;
}

/* In calls of one block the job takes 7.5 GiB of the GPU. Each further block takes 128 MiB more
 * there, and as much on the host. An integrated GPU takes all of that from the host. */
static void a_wide_call_has_the_blocks_that_memory_allows(void **state)
{
    (void)state;
    static const struct {
        uint64_t free_mib, buffer_mib, host_mib;
        uint32_t blocks;
        bool is_integrated;
    } cases[] = {
        {24000, 24000, 16000, 16, false}, {10000, 24000, 16000, 8, false},
        {7700, 24000, 16000, 1, false},   {24000, 3900, 16000, 4, false},
        {24000, 24000, 4000, 8, false},   {24000, 24000, 9500, 2, true},
        {10000, 24000, 16000, 4, true},   {32000, 24000, 32000, 16, true},
    };
    wfx_graph_spec *spec = spec_of((const char *[]){"noise", "length=10s", "matrix=off"});
    const test_processor_request request = {spec, .input = {RATE_HZ, 1024}};
    const wfx_device_info usual_gpu = idle_gpu_info;
    const uint64_t usual_host_bytes = host_limit_bytes;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        idle_gpu_info.free_bytes = cases[i].free_mib << 20;
        idle_gpu_info.max_buffer_bytes = cases[i].buffer_mib << 20;
        idle_gpu_info.is_integrated = cases[i].is_integrated;
        host_limit_bytes = cases[i].host_mib << 20;
        wfx_processor *chain;
        expect_success(test_processor_create(&chain, request, "backend=cuda steady=on start=off"));
        const wfx_plan *plan = wfx_processor_plan(chain);
        assert_int_equal(plan->placements[0].partition_frames, FFT_POINTS);
        assert_int_equal(plan->block_frames, cases[i].blocks * FFT_POINTS);
        wfx_processor_destroy(chain);
    }
    wfx_spec_destroy(spec);
    idle_gpu_info = usual_gpu;
    host_limit_bytes = usual_host_bytes;
}

static job start_amp(uint32_t channels, bool live)
{
    char word[] = "model=/tmp/warpfx-amp-XXXXXX", *path = strchr(word, '/');
    assert_int_equal(close(mkstemp(path)), 0);
    assert_true(test_amp_write(TEST_AMP_A2_FULL, 1, path));
    const job self = start_job((const char *[]){"amp", word, "raw=off"}, channels, live);
    unlink(path);
    return self;
}

static void live_amps(void **state)
{
    (void)state;
    job self = start_amp(1000, true);
    expect_groups(&self, (size_t[]){1000, 1000}, 2);
    stop_job(&self);
}

/* A call of 2^19 frames is three slices, each of 25 steps and the DC filter. */
static void one_offline_amp(void **state)
{
    (void)state;
    enum { STEPS = 25, SLICES = 3 };
    job self = start_amp(1, false);
    play_block(&self);
    assert_int_equal(idle_gpu_log.launch_count, SLICES * (STEPS + 2));
    for (size_t i = 0; i < idle_gpu_log.launch_count; i++) {
        const size_t least = i % (STEPS + 2) < STEPS ? 2730 : 682;
        assert_in_range(busy_groups(&idle_gpu_log.launches[i]), least, least + 1);
    }
    stop_job(&self);
}

static void the_kernels_of_a_small_live_job_use_memory_well(void **state)
{
    (void)state;
    job self = start_noise("length=10s", "matrix=off", 16, true);
    for (size_t block = 0; block < CYCLE_BLOCKS; block++)
        play_block(&self);
    assert_int_equal(idle_gpu_log.launch_count, 9);
    finish_job(&self);
}

/* A small job visits the GPU once for each tier that is due, and a large one once. */
static void launches_and_copies_do_not_grow_with_the_channels(void **state)
{
    (void)state;
    static const uint32_t counts[] = {2, 17, 18, 256, 4096};
    size_t most_launches = SIZE_MAX;
    for (size_t i = 0; i < COUNT_OF(counts); i++) {
        job self = start_noise("length=10s", "matrix=off", counts[i], true);
        const size_t audio_bytes = 2 * sizeof(float) * BLOCK_FRAMES * counts[i];
        size_t launches = 0;
        for (size_t block = 0; block < CYCLE_BLOCKS; block++) {
            play_block(&self);
            launches += idle_gpu_log.launch_count;
            if (counts[i] > 17) {
                assert_int_equal(idle_gpu_log.launch_count, 3);
                assert_int_equal(idle_gpu_log.copies, 2);
                assert_int_equal(idle_gpu_log.copied_bytes, audio_bytes);
            }
        }
        assert_in_range(launches, 3 * CYCLE_BLOCKS, most_launches);
        most_launches = launches;
        stop_job(&self);
    }
}

static void the_trace_finds_scattered_accesses_and_conflicts(void **state)
{
    (void)state;
    static _Alignas(32) float samples[32 * 32];
    idle_launch launch = {"scatter", {1, 1}, 32, {(uintptr_t)samples, 1}};
    expect_good_accesses(&launch);
    launch.args[1] = 32;
    const trace_result traced = trace_launch(&launch);
    assert_int_equal(traced.sectors, 8 * traced.least_sectors);
    assert_int_equal(traced.conflicts, 31 * traced.shared_accesses);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(live_channels),
        cmocka_unit_test(live_matrix),
        cmocka_unit_test(live_plate),
        cmocka_unit_test(flat_out_plate),
        cmocka_unit_test(offline_channels),
        cmocka_unit_test(offline_channels_with_short_irs),
        cmocka_unit_test(a_wide_call_has_the_blocks_that_memory_allows),
        cmocka_unit_test(live_amps),
        cmocka_unit_test(one_offline_amp),
        cmocka_unit_test(the_kernels_of_a_small_live_job_use_memory_well),
        cmocka_unit_test(launches_and_copies_do_not_grow_with_the_channels),
        cmocka_unit_test(the_trace_finds_scattered_accesses_and_conflicts),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
