#include "effects/convolver/gpu_plan.h"

#include "effects/convolver/gpu_filter.h"
#include "effects/convolver/partition.h"

enum {
    /* Samples of a call on the wider bus. The first makes 1,024 groups for each transform. The
     * second is 256 MiB, and the host holds about eight such buses. */
    LEAST_BATCH_SAMPLES = 1 << 22,
    MOST_BATCH_SAMPLES = 1 << 26,
    /* A job is padded by up to two calls, so long partitions need it to last for several. */
    LEAST_LONG_CALLS = 8,
};

/* A longer partition takes more memory, so it has to save this share of the traffic. */
static const double least_saving = 0.2;

/* Bytes read and written for each frame, in calls of whole tiles. A tile reads each partition of a
 * route once, and as many spectra of its input, and TILE_BLOCKS - 1 more. Each channel's samples
 * and spectrum are also read or written about twice. */
static double traffic(const wfx_filter *filter, uint32_t block_frames)
{
    const double partitions = (double)wfx_divide_up(filter->frames, block_frames);
    const double route_bins = (2 * partitions + TILE_BLOCKS - 1) / TILE_BLOCKS;
    return WFX_GPU_BIN_BYTES *
           (filter->route_count * route_bins + 2.0 * (filter->inputs + filter->outputs));
}

/* Beyond FFT_POINTS, a partition saves traffic only if a call still has a whole tile of them. The
 * choice ignores the free memory, so that a job rounds alike on every GPU. */
static uint32_t lengthen(const wfx_filter *filter, const wfx_request *request)
{
    uint64_t call_frames = request->block_frames;
    if (!call_frames) {
        const uint64_t job_frames = request->job_frames ? request->job_frames : UINT64_MAX;
        call_frames =
            wfx_min(MOST_BATCH_SAMPLES / wfx_widest_bus(filter), job_frames / LEAST_LONG_CALLS);
    }
    uint32_t frames = FFT_POINTS;
    while (frames < MAX_PARTITION_FRAMES && (uint64_t)2 * frames * TILE_BLOCKS <= call_frames &&
           traffic(filter, 2 * frames) <= (1 - least_saving) * traffic(filter, frames))
        frames *= 2;
    return frames;
}

/* Every call reads all the spectra, so it should have a tile of blocks, or as many as the filter
 * has partitions. */
static uint32_t batch_frames(const wfx_filter *filter, const wfx_stage *stage)
{
    const uint64_t channels = wfx_widest_bus(filter);
    const uint64_t wanted = wfx_min(stage->partitions, TILE_BLOCKS) * stage->block_frames;
    uint32_t frames = stage->block_frames;
    while (2 * channels * frames <= (frames < wanted ? MOST_BATCH_SAMPLES : LEAST_BATCH_SAMPLES))
        frames *= 2;
    return frames;
}

void wfx_convolver_gpu_plan(const void *effect, const wfx_request *request, wfx_stage *stage)
{
    const wfx_filter *filter = effect;
    wfx_partition_plan(filter, request, 1 << FFT_MIN_BITS, FFT_POINTS, stage);
    if (!request->exact && stage->block_frames == FFT_POINTS) {
        const uint32_t frames = lengthen(filter, request);
        wfx_partition_plan(filter, request, frames, frames, stage);
    }
    stage->batch_frames = batch_frames(filter, stage);

    const uint64_t block_samples = (uint64_t)filter->inputs * stage->block_frames;
    stage->fixed_bytes = wfx_gpu_filter_bytes(filter, stage->block_frames) +
                         block_samples * (stage->partitions - 1) * WFX_GPU_BIN_BYTES +
                         2 * block_samples * sizeof(float);
    stage->bytes_per_frame = (uint64_t)(filter->inputs + filter->outputs) * WFX_GPU_BIN_BYTES;
}

uint64_t wfx_convolver_largest_buffer(const void *effect, const wfx_stage *stage,
                                      uint32_t max_frames)
{
    const wfx_filter *filter = effect;
    const uint64_t ring_frames =
        (uint64_t)(stage->partitions - 1) * stage->block_frames + max_frames;
    const uint64_t bins =
        wfx_max(filter->inputs * ring_frames, (uint64_t)filter->outputs * max_frames);
    return wfx_max(bins * WFX_GPU_BIN_BYTES, wfx_gpu_response_bytes(filter, stage->block_frames));
}
