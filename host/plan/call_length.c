#include "host/plan/call_length.h"

#include <warpfx/counts.h>

#include "host/plan/split.h"

enum {
    /* Calls at least this long make the cost of a call, and of waking threads, vanish. */
    AMPLE_FRAMES = 65536,
    /* Reading, transfers, computing and writing overlap only between calls. */
    MIN_CALLS_PER_JOB = 4,
    MIN_CALL_FRAMES = 256,
};

/* Left to itself, the planner takes powers of two, which every stage's block divides. */
wfx_site wfx_size_calls(const wfx_graph *graph, const wfx_plan_request *request,
                        const wfx_placement *placements)
{
    uint32_t quantum = 1, frames = AMPLE_FRAMES, channels = 0;
    uint64_t gpu_samples = 0; /* the most that an effect on a GPU asks for */
    bool visits = false, works = false;
    for (size_t i = 0; i < graph->options->input_count; i++)
        channels += graph->buses[i].format.channels;
    for (const wfx_instance *each = graph->instances; each < graph->instances + graph->count;
         each++) {
        const wfx_backend backend = placements[each->index].backend;
        const wfx_stage stage =
            each->open ? wfx_whole_stage(request, each, backend) : (wfx_stage){0};
        quantum = (uint32_t)wfx_max(quantum, stage.block_frames);
        frames = (uint32_t)wfx_max(frames, stage.batch_frames);
        channels = (uint32_t)wfx_max(channels, each->outputs);
        if (wfx_backend_is_gpu(backend))
            gpu_samples =
                wfx_max(gpu_samples, stage.batch_frames * wfx_max(each->inputs, each->outputs));
        visits = visits || wfx_backend_is_gpu(backend);
        works = works || !each->bypassed;
    }
    const uint64_t job_frames = request->job_frames ? request->job_frames : UINT64_MAX;
    const uint64_t most_samples =
        wfx_max(WFX_USUAL_CALL_SAMPLES, wfx_min(gpu_samples, request->gpu_call_samples));
    while (frames > MIN_CALL_FRAMES &&
           ((uint64_t)frames * channels > most_samples || frames > job_frames / MIN_CALLS_PER_JOB))
        frames /= 2;
    frames = request->block_frames ? request->block_frames : (uint32_t)wfx_max(frames, quantum);

    /* With nothing to do, float64 carries every format through bit for bit. */
    const bool exact = request->backend == WFX_BACKEND_REFERENCE || !works;
    return (wfx_site){exact ? WFX_BACKEND_REFERENCE : WFX_BACKEND_CPU, graph->options->rate_hz,
                      !request->steady                  ? 1
                      : visits || request->block_frames ? frames
                                                        : quantum,
                      frames};
}
