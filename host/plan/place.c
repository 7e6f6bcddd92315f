#include "host/plan/place.h"

#include <warpfx/counts.h>

#include "host/plan/split.h"

enum {
    /* Calls at least this long make the cost of a call, and of waking threads, vanish. */
    AMPLE_FRAMES = 65536,
    /* Over all channels. Memory is a small multiple of this, however wide the job. */
    MAX_CALL_SAMPLES = 1 << 22,
    /* Reading, transfers, computing and writing overlap only between calls. */
    MIN_CALLS_PER_JOB = 4,
    MIN_CALL_FRAMES = 256,
};

/* A visit has one input and one output, at the stream's rate. */
bool wfx_can_share_visit(const wfx_instance *instance, const wfx_placement *placements)
{
    return wfx_backend_is_gpu(placements[instance->index].backend) && instance->bus == WFX_NO_BUS &&
           (!instance->open || instance->shape.rate_hz == instance->open->opening.input.rate_hz);
}

/* A group mixes on a GPU only if all its members run there. A plugin's sound must come back to be
 * checked. */
static void place_series(const wfx_plan_request *request, const wfx_instance *instance,
                         wfx_backend inherited, wfx_placement *placements)
{
    for (; instance; instance = instance->next) {
        const wfx_descriptor *effect = instance->entry->effect;
        wfx_backend backend = wfx_instance_backend(instance, inherited);
        place_series(request, instance->members, backend, placements);
        const bool has_path = !effect || (effect->gpu && !instance->shape.cpu_only);
        bool stays = !wfx_backend_is_gpu(backend) ||
                     (has_path && !(request->lost[backend] && request->covers));
        for (const wfx_instance *member = instance->members; member; member = member->next)
            if (wfx_backend_is_gpu(backend) && !member->bypassed)
                stays = stays && placements[member->index].backend == backend &&
                        wfx_can_share_visit(member, placements) && !member->entry->plugin;
        placements[instance->index] =
            (wfx_placement){wfx_entry_id(instance->entry),
                            wfx_effect_name(effect),
                            instance->depth,
                            instance->bypassed,
                            stays && !instance->bypassed ? backend : WFX_BACKEND_CPU,
                            instance->inputs,
                            instance->outputs,
                            .entry = instance->entry};
    }
}

/* Left to itself, the planner takes powers of two, which every stage's block divides. */
static wfx_site size_calls(const wfx_graph *graph, const wfx_plan_request *request,
                           const wfx_placement *placements)
{
    uint32_t quantum = 1, frames = AMPLE_FRAMES, channels = 0;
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
        visits = visits || wfx_backend_is_gpu(backend);
        works = works || !each->bypassed;
    }
    const uint64_t job_frames = request->job_frames ? request->job_frames : UINT64_MAX;
    while (frames > MIN_CALL_FRAMES && ((uint64_t)frames * channels > MAX_CALL_SAMPLES ||
                                        frames > job_frames / MIN_CALLS_PER_JOB))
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

wfx_site wfx_place(const wfx_graph *graph, const wfx_plan_request *request,
                   wfx_placement *placements)
{
    place_series(request, graph->count ? graph->instances : NULL, request->backend, placements);
    return request->site.max_frames ? request->site : size_calls(graph, request, placements);
}
