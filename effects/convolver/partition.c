#include "effects/convolver/partition.h"

#include <math.h>
#include <string.h>

/* Work per frame grows with the partition count, so a small block may raise it only this far. */
enum { AFFORDABLE_PARTITIONS = 64 };

static uint32_t count_partitions(const wfx_filter *filter, uint32_t frames)
{
    return (uint32_t)((filter->frames + frames - 1) / frames);
}

/* Per frame; a transform spends about half its time moving data, which is counted as work. */
static double transform_flops(uint32_t frames)
{
    return 8.0 * log2(frames);
}

double wfx_partition_flops(const wfx_filter *filter, uint32_t frames, size_t partitions)
{
    return (filter->inputs + filter->outputs) * transform_flops(frames) +
           8.0 * filter->route_count * (double)partitions;
}

static double flops_per_frame(const wfx_filter *filter, uint32_t frames)
{
    return wfx_partition_flops(filter, frames, count_partitions(filter, frames));
}

/* The work of a whole job, with the filter's own transforms and the padding of the last block,
 * which matter when the job is short. */
static double job_flops(const wfx_filter *filter, uint32_t frames, uint64_t job_frames)
{
    const double filter_frames =
        (double)filter->response_count * count_partitions(filter, frames) * frames;
    const double blocks = ceil((job_frames ? (double)job_frames : 1e9) / frames);
    return blocks * frames * flops_per_frame(filter, frames) +
           filter_frames * transform_flops(frames);
}

static uint32_t choose_frames(const wfx_filter *filter, const wfx_request *request,
                              uint32_t min_frames, uint32_t max_frames)
{
    uint32_t best = min_frames;
    for (uint32_t frames = 2 * min_frames; frames <= max_frames; frames *= 2)
        if (job_flops(filter, frames, request->job_frames) <
            job_flops(filter, best, request->job_frames))
            best = frames;

    while (request->block_frames && best > request->block_frames && best > min_frames &&
           count_partitions(filter, best / 2) <= AFFORDABLE_PARTITIONS)
        best /= 2;
    return best;
}

void wfx_partition_plan(const wfx_filter *filter, const wfx_request *request, uint32_t min_frames,
                        uint32_t max_frames, wfx_stage *stage)
{
    const uint32_t best = request->exact ? request->block_frames
                                         : choose_frames(filter, request, min_frames, max_frames);
    stage->block_frames = best;
    stage->partitions = count_partitions(filter, best);
    stage->flops_per_frame = flops_per_frame(filter, best);
    /* A part gets one block at a time, and reads every spectrum for each. */
    if (request->exact)
        stage->streamed_bytes_per_frame =
            2.0 * sizeof(float) * (filter->response_count + filter->inputs) * stage->partitions;
}

void wfx_partition_taps(const wfx_response *response, size_t first, size_t count, double scale,
                        float *out)
{
    const size_t end = response->delay_frames + response->frames;
    const size_t from = first > response->delay_frames ? first : response->delay_frames;
    const size_t to = first + count < end ? first + count : end;
    const double gain = response->gain * scale;

    memset(out, 0, count * sizeof *out);
    for (size_t frame = from; frame < to; frame++)
        out[frame - first] = (float)(gain * response->taps[frame - response->delay_frames]);
}
