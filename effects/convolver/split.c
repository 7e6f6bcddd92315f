/* Non-uniform partitioning. The taps are cut into tiers, each a uniform convolver of its own with
 * longer blocks than the last. The later a tier's taps, the more slack it has to compute them. */
#include <math.h>
#include <stdlib.h>

#include <warpfx/counts.h>

#include "effects/convolver/filter_cut.h"
#include "effects/convolver/partition.h"
#include "effects/convolver/stagger.h"

enum {
    DIRECT_TAPS = 64,
    /* Blocks are powers of two; these are their exponents. */
    MIN_BITS = 6,
    MIN_DEFERRED_BITS = 9, /* a shorter block is not worth waking a worker for */
    MAX_GPU_BITS = 12,
    MAX_CPU_BITS = 15,
    MAX_TIERS = 6,
    /* What it costs to wake a worker, or to visit a GPU. */
    WAKE_FLOPS = 100000,
    /* Callbacks this far apart find their spectra out of the cache, and a short tier reads all of
     * them in each. That costs this much more for a partition of a route. */
    COLD_CALLBACK_FRAMES = 256,
    COLD_FLOPS = 24,
    /* A GPU finishes what it has begun. A tier of this many taps streams 128 MiB, which takes a
     * small GPU half of a 64-frame period. */
    GPU_VISIT_TAPS = 1 << 23,
    /* From this many channels, what counts is that each tier has its own copy of them. */
    GPU_WIDE_CHANNELS = 64,
};

typedef struct tier {
    uint32_t block_frames;
    size_t first_frame, end_frame;
    bool deferred;
    bool staggered; /* it has longer tiers within itself */
} tier;

typedef struct scheme {
    tier tiers[MAX_TIERS];
    size_t count;
    double flops_per_frame;
} scheme;

static size_t partitions_of(const tier *self)
{
    return wfx_divide_up(self->end_frame - self->first_frame, self->block_frames);
}

/* The first tap that a tier can serve. It has to gather a block; a deferred one then gets as long
 * again, and at least a callback, to compute it. */
static size_t earliest_frame(const wfx_split_request *request, uint32_t block_frames, bool deferred)
{
    if (!deferred)
        return block_frames;
    const size_t slack = block_frames + wfx_max(block_frames, request->callback_frames);
    return slack > request->bought_frames ? slack - request->bought_frames : 0;
}

static double price(const wfx_filter *filter, const wfx_split_request *request,
                    const scheme *candidate)
{
    const double cold_flops =
        request->callback_frames >= COLD_CALLBACK_FRAMES ? COLD_FLOPS * filter->route_count : 0;
    double flops = 0;
    for (const tier *t = candidate->tiers; t < candidate->tiers + candidate->count; t++)
        if (t->block_frames > 1)
            flops += wfx_partition_flops(filter, t->block_frames, partitions_of(t)) +
                     (t->deferred ? (double)WAKE_FLOPS / t->block_frames
                                  : cold_flops * (double)partitions_of(t));
    return flops;
}

/* Tries every way of handing the end of the last tier on to tiers of longer blocks. */
static scheme cheapest_extension(const wfx_filter *filter, const wfx_split_request *request,
                                 scheme start)
{
    scheme best = start;
    const tier last = start.tiers[start.count - 1];
    /* A GPU that was asked for gets whatever it can have, even where the callback would be cheaper.
     */
    const bool idles_gpu = request->worker_domain == WFX_DOMAIN_GPU && !last.deferred;
    best.flops_per_frame = idles_gpu ? INFINITY : price(filter, request, &start);
    const unsigned max_bits =
        request->worker_domain == WFX_DOMAIN_GPU ? MAX_GPU_BITS : MAX_CPU_BITS;

    for (unsigned bits = MIN_BITS; bits <= max_bits && start.count < MAX_TIERS; bits++) {
        const uint32_t block = 1u << bits;
        const bool deferred = last.deferred || bits >= MIN_DEFERRED_BITS;
        /* In the callback, a block longer than the callback would make its load uneven. */
        if (block <= last.block_frames || (!deferred && block > request->callback_frames))
            continue;
        const size_t earliest = earliest_frame(request, block, deferred);
        const size_t gap = earliest > last.first_frame ? earliest - last.first_frame : 1;
        const size_t first = last.first_frame + wfx_round_up(gap, last.block_frames);
        if (first >= filter->frames)
            break;

        scheme longer = start;
        longer.tiers[longer.count - 1].end_frame = first;
        longer.tiers[longer.count++] = (tier){block, first, filter->frames, .deferred = deferred};
        longer = cheapest_extension(filter, request, longer);
        if (longer.flops_per_frame < best.flops_per_frame)
            best = longer;
    }
    return best;
}

static scheme choose_scheme(const wfx_filter *filter, const wfx_split_request *request)
{
    if (request->bought_frames)
        return cheapest_extension(
            filter, request,
            (scheme){{{request->first_block_frames, 0, filter->frames, .deferred = true}},
                     .count = 1});
    if (filter->frames <= DIRECT_TAPS)
        return (scheme){{{1, 0, filter->frames, .deferred = false}}, .count = 1};
    return cheapest_extension(
        filter, request,
        (scheme){{{1, 0, DIRECT_TAPS, .deferred = false},
                  {DIRECT_TAPS, DIRECT_TAPS, filter->frames, .deferred = false}},
                 .count = 2});
}

/* A large filter visits a GPU as one part, which takes the place of all the deferred tiers. */
static scheme stagger_if_large(const wfx_filter *filter, const wfx_split_request *request,
                               scheme chosen)
{
    const bool large = filter->route_count * filter->frames > GPU_VISIT_TAPS ||
                       wfx_max(filter->inputs, filter->outputs) >= GPU_WIDE_CHANNELS;
    for (size_t i = 0; large && request->worker_domain == WFX_DOMAIN_GPU && i < chosen.count; i++) {
        if (chosen.tiers[i].deferred) {
            chosen.tiers[i].end_frame = filter->frames;
            chosen.tiers[i].staggered = true;
            chosen.count = i + 1;
        }
    }
    return chosen;
}

static double flops_of(const wfx_path *path, const wfx_filter *filter, uint32_t block_frames)
{
    wfx_stage stage = {.block_frames = 1};
    path->plan(filter, &(wfx_request){block_frames, .exact = true}, &stage);
    return stage.flops_per_frame;
}

/* Either way it is three launches a block, so the less arithmetic wins. */
static scheme as_one_part(const wfx_filter *filter, uint32_t block_frames)
{
    const bool staggered = flops_of(&wfx_stagger_gpu, filter, block_frames) <
                           flops_of(&wfx_convolver_gpu, filter, block_frames);
    return (scheme){{{block_frames, 0, filter->frames, true, staggered}}, .count = 1};
}

/* Into how many parts, by outputs, a tier is cut. */
static size_t count_slices(const wfx_filter *filter, const wfx_split_request *request,
                           const tier *own)
{
    const bool shared =
        own->deferred && !request->one_part && request->worker_domain != WFX_DOMAIN_GPU;
    return shared ? wfx_min(request->workers, filter->outputs) : 1;
}

wfx_status wfx_convolver_split(const void *effect, const wfx_split_request *request,
                               wfx_part **parts, size_t *count, wfx_error *err)
{
    const wfx_filter *filter = effect;
    const scheme chosen = request->one_part
                              ? as_one_part(filter, request->first_block_frames)
                              : stagger_if_large(filter, request, choose_scheme(filter, request));
    size_t total = 0;
    for (size_t i = 0; i < chosen.count; i++)
        total += count_slices(filter, request, &chosen.tiers[i]);
    *count = 0;
    *parts = calloc(total + 1, sizeof **parts);
    if (!*parts)
        return wfx_out_of_memory(err);

    for (const tier *own = chosen.tiers; own < chosen.tiers + chosen.count; own++) {
        const size_t slices = count_slices(filter, request, own);
        for (size_t slice = 0; slice < slices; slice++) {
            const uint32_t first = (uint32_t)(slice * filter->outputs / slices);
            wfx_part *part = &(*parts)[(*count)++];
            *part = (wfx_part){
                .cpu = own->block_frames == 1 ? &wfx_convolver_direct : &wfx_convolver_cpu,
                .gpu = own->staggered ? &wfx_stagger_gpu : &wfx_convolver_gpu,
                .largest_buffer =
                    own->staggered ? wfx_stagger_largest_buffer : wfx_convolver_largest_buffer,
                /* These two are given the effect's own buses. */
                .inputs = own->block_frames == 1 || request->one_part ? filter->inputs : 0,
                .first_output = first,
                .outputs = (uint32_t)((slice + 1) * filter->outputs / slices) - first,
                .block_frames = own->block_frames,
                .slack_frames = (uint32_t)own->first_frame,
                .deferred = own->deferred,
            };
            if (!wfx_filter_cut(filter, own->first_frame, own->end_frame, part))
                return wfx_out_of_memory(err);
        }
    }
    return WFX_OK;
}
