/* The known-answer test of kernels/gpu/convolver.cl. */
#include <stdlib.h>

#include "effects/common/reverberation.h"
#include "effects/common/self_test.h"
#include "effects/convolver/stagger.h"
#include "kernels/gpu/programs.h"

enum { CHANNELS = 2, ROUTES = 3, MOST_TAPS = 3 * FFT_POINTS };

static const struct {
    const wfx_path *path;
    uint32_t channels, taps, block_frames, call_blocks, calls;
} jobs[] = {
    /* More than a tile of blocks and of partitions. */
    {&wfx_convolver_gpu, CHANNELS, 64 * (TILE_BLOCKS + 3), 64, TILE_BLOCKS + 1, 2},
    /* Single blocks, with every stage of the transform. */
    {&wfx_convolver_gpu, CHANNELS, FFT_POINTS + 100, FFT_POINTS, 1, 2},
    /* The longest partition. */
    {&wfx_convolver_gpu, 1, MOST_TAPS, MAX_PARTITION_FRAMES, 1, 2},
    /* All three tiers. */
    {&wfx_stagger_gpu, CHANNELS, MOST_TAPS, 256, 1, MOST_TAPS / 256},
};

static wfx_status run(const wfx_host *host, wfx_gpu *gpu, double *residual_db, wfx_error *err)
{
    double *taps = calloc(MOST_TAPS + ROUTES, sizeof *taps);
    if (!taps)
        return wfx_out_of_memory(err);
    uint64_t seed = 1;
    for (size_t i = 0; i < MOST_TAPS + ROUTES; i++)
        taps[i] = wfx_random_next(&seed) - 0.5;

    wfx_status status = WFX_OK;
    for (size_t i = 0; i < sizeof jobs / sizeof *jobs && status == WFX_OK; i++) {
        wfx_route routes[ROUTES] = {{0, 0, 0}, {1, 0, 1}, {1, 1, 2}};
        wfx_response responses[ROUTES];
        for (size_t r = 0; r < ROUTES; r++)
            responses[r] = (wfx_response){taps + r, jobs[i].taps, .gain = 1};
        const uint32_t channels = jobs[i].channels, used = channels == 1 ? 1 : ROUTES;
        const wfx_filter filter = {channels, channels, responses, used, routes, used, jobs[i].taps};
        const wfx_path_test test = {.effect = &filter,
                                    .gpu_path = jobs[i].path,
                                    .reference_path = &wfx_convolver_reference,
                                    .channels = channels,
                                    .block_frames = jobs[i].block_frames,
                                    .call_frames = jobs[i].call_blocks * jobs[i].block_frames,
                                    .calls = jobs[i].calls};
        status = wfx_path_test_run(&test, host, gpu, residual_db, err);
    }
    free(taps);
    return status;
}

const wfx_self_test wfx_convolver_self_test = {&wfx_gpu_convolver, -120, run};
