#include "host/graph/tail_length.h"

#include <warpfx/counts.h>
#include <warpfx/limits.h>

#include "kernels/cpu/resampler_pair.h"

wfx_tail_length wfx_instance_tail(const wfx_instance *instance)
{
    const wfx_shape *shape = &instance->shape;
    const uint64_t rate_hz = wfx_instance_effect(instance)->opening.input.rate_hz;
    const wfx_resampler_pair_setup pair = {(uint32_t)rate_hz, .inner_hz = shape->rate_hz};
    const uint64_t frames = wfx_divide_up(shape->tail_frames * rate_hz, shape->rate_hz) +
                            (shape->rate_hz == rate_hz ? 0 : wfx_resampler_pair_tail_frames(&pair));
    const uint64_t decay_frames = shape->decay_frames * rate_hz / shape->rate_hz;
    if (shape->tail_is_cap)
        return (wfx_tail_length){shape->least_tail_frames * rate_hz / shape->rate_hz,
                                 .cap_frames = frames};
    return (wfx_tail_length){frames - decay_frames, decay_frames, decay_frames, 0};
}

uint64_t wfx_tail_gap(wfx_tail_length tail, uint32_t rate_hz)
{
    return tail.cap_frames ? (uint64_t)WFX_TAIL_GAP_SECONDS * rate_hz : tail.exact_frames + rate_hz;
}

static wfx_tail_length in_series(wfx_tail_length a, wfx_tail_length b)
{
    return (wfx_tail_length){a.exact_frames + b.exact_frames,
                             wfx_max(a.longest_decay_frames, b.longest_decay_frames),
                             a.decay_frames + b.decay_frames, a.cap_frames + b.cap_frames};
}

/* The tail of two parallel branches. Both its known part and its upper limit are those of the
 * longer branch. */
static wfx_tail_length in_parallel(wfx_tail_length a, wfx_tail_length b)
{
    const uint64_t exact_frames = wfx_max(a.exact_frames, b.exact_frames);
    return (wfx_tail_length){
        exact_frames,
        wfx_max(a.exact_frames + a.longest_decay_frames, b.exact_frames + b.longest_decay_frames) -
            exact_frames,
        wfx_max(a.exact_frames + a.decay_frames, b.exact_frames + b.decay_frames) - exact_frames,
        wfx_max(a.cap_frames, b.cap_frames)};
}

static wfx_tail_length follow(const wfx_instance *instance, wfx_tail_length tail,
                              wfx_tail_length *buses)
{
    for (; instance; instance = instance->next) {
        const wfx_descriptor *effect = instance->entry->effect;
        if (instance->bypassed)
            continue;
        if (effect == &wfx_effect_tap)
            buses[instance->bus] = tail;
        else if (effect == &wfx_effect_take)
            tail = buses[instance->bus];
        else if (effect == &wfx_effect_mix)
            tail = in_parallel(tail, buses[instance->bus]);
        else if (effect)
            tail = in_series(tail, wfx_instance_tail(instance));
        else
            tail = in_parallel(tail, follow(instance->members, tail, buses));
    }
    return tail;
}

void wfx_graph_describe_tail(const wfx_graph *graph, wfx_plan *plan)
{
    const uint32_t rate_hz = graph->options->rate_hz;
    wfx_tail_length buses[WFX_MAX_EFFECTS + WFX_MAX_INPUTS];
    buses[0] = (wfx_tail_length){0};
    for (size_t i = 1; i < graph->bus_count; i++)
        buses[i] = (wfx_tail_length){0};
    wfx_tail_length tail = follow(graph->count ? graph->instances : NULL, buses[0], buses);
    for (size_t i = 0; i < graph->options->output_count; i++)
        tail = in_parallel(tail, buses[graph->output_buses[i]]);

    plan->tail_frames = wfx_tail_total(tail);
    plan->unknown_tail_frames = tail.decay_frames - tail.longest_decay_frames + tail.cap_frames;
    plan->gap_frames =
        wfx_min(wfx_tail_gap(tail, rate_hz), (uint64_t)WFX_TAIL_GAP_SECONDS * rate_hz);
    plan->tail_is_cap = tail.cap_frames > 0;
}
