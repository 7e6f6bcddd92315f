/* Non-uniform partitioning. The taps are cut into tiers, each a uniform convolver of its own with
 * longer blocks than the last. The later a tier's taps, the more slack it has to compute them. */
#include <math.h>
#include <stdlib.h>

#include <warpfx/counts.h>

#include "effects/common/partition.h"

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
    /* A GPU finishes what it has begun. A slice of this many bins streams 128 MiB, which takes a
     * small card half of a 64-frame period. */
    GPU_SLICE_BINS = 1 << 23,
};

typedef struct tier {
    uint32_t block_frames;
    size_t first_frame, end_frame;
    bool deferred;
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

static double price(const wfx_filter *filter, const scheme *candidate)
{
    double flops = 0;
    for (const tier *t = candidate->tiers; t < candidate->tiers + candidate->count; t++)
        if (t->block_frames > 1)
            flops += wfx_partition_flops(filter, t->block_frames, partitions_of(t)) +
                     (t->deferred ? (double)WAKE_FLOPS / t->block_frames : 0);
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
    best.flops_per_frame = idles_gpu ? INFINITY : price(filter, &start);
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
        longer.tiers[longer.count++] = (tier){block, first, filter->frames, deferred};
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
            (scheme){{{request->first_block_frames, 0, filter->frames, true}}, .count = 1});
    if (filter->frames <= DIRECT_TAPS)
        return (scheme){{{1, 0, filter->frames, false}}, .count = 1};
    return cheapest_extension(
        filter, request,
        (scheme){{{1, 0, DIRECT_TAPS, false}, {DIRECT_TAPS, DIRECT_TAPS, filter->frames, false}},
                 .count = 2});
}

/* Into how many parts, by outputs, a tier is cut. */
static size_t count_slices(const wfx_filter *filter, const wfx_split_request *request,
                           const tier *own)
{
    size_t slices = own->deferred ? request->workers : 1;
    if (own->deferred && request->worker_domain == WFX_DOMAIN_GPU) {
        const size_t bins = filter->route_count * partitions_of(own) * own->block_frames;
        /* More than one slice per callback would only add launches. */
        const size_t callbacks = wfx_divide_up(own->block_frames, request->callback_frames);
        slices = wfx_min(wfx_divide_up(bins, GPU_SLICE_BINS), callbacks);
    }
    return wfx_min(slices, filter->outputs);
}

/* The tier's taps, with time counted from its first. If it has none, one silent tap. */
static wfx_response window(const wfx_response *response, const tier *own)
{
    const size_t from = wfx_max(own->first_frame, response->delay_frames);
    const size_t to = wfx_min(own->end_frame, response->delay_frames + response->frames);
    if (from >= to)
        return (wfx_response){response->taps, 1, 0, 0};
    return (wfx_response){response->taps + (from - response->delay_frames), to - from,
                          from - own->first_frame, response->gain};
}

/* Sets the part's inputs and effect: a filter, followed in one allocation by its tables. */
static bool make_filter(const wfx_filter *whole, const tier *own, wfx_part *part)
{
    const wfx_route *routes = whole->routes;
    while (routes->output < part->first_output)
        routes++;
    uint32_t count = 0;
    uint32_t end_input = 0;
    part->first_input = routes->input;
    for (; routes + count < whole->routes + whole->route_count &&
           routes[count].output < part->first_output + part->outputs;
         count++) {
        part->first_input = (uint32_t)wfx_min(part->first_input, routes[count].input);
        end_input = (uint32_t)wfx_max(end_input, routes[count].input + 1);
    }
    /* The head is given the effect's own buses. */
    if (own->block_frames == 1) {
        part->first_input = 0;
        end_input = whole->inputs;
    }
    part->inputs = end_input - part->first_input;

    /* For each of the whole's responses, 1 + its number in the part; 0 until it is needed. */
    uint32_t *numbers = calloc(whole->response_count, sizeof *numbers);
    wfx_filter *filter = part->effect =
        malloc(sizeof *filter + count * (sizeof(wfx_response) + sizeof(wfx_route)));
    if (!numbers || !filter) {
        free(numbers);
        return false;
    }
    wfx_response *responses = (wfx_response *)(filter + 1);
    *filter = (wfx_filter){part->inputs,
                           part->outputs,
                           responses,
                           0,
                           (wfx_route *)(responses + count),
                           count,
                           own->end_frame - own->first_frame};
    for (size_t i = 0; i < count; i++) {
        uint32_t *number = &numbers[routes[i].response];
        if (*number == 0) {
            responses[filter->response_count] = window(&whole->responses[routes[i].response], own);
            *number = ++filter->response_count;
        }
        filter->routes[i] = (wfx_route){routes[i].input - part->first_input,
                                        routes[i].output - part->first_output, *number - 1};
    }
    free(numbers);
    return true;
}

wfx_status wfx_convolver_split(const void *effect, const wfx_split_request *request,
                               wfx_part **parts, size_t *count, wfx_error *err)
{
    const wfx_filter *filter = effect;
    const scheme chosen = choose_scheme(filter, request);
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
                .paths = {[WFX_DOMAIN_F32] =
                              own->block_frames == 1 ? &wfx_convolver_direct : &wfx_convolver_cpu,
                          [WFX_DOMAIN_GPU] = &wfx_convolver_gpu},
                .first_output = first,
                .outputs = (uint32_t)((slice + 1) * filter->outputs / slices) - first,
                .block_frames = own->block_frames,
                .slack_frames = (uint32_t)own->first_frame,
                .deferred = own->deferred,
            };
            if (!make_filter(filter, own, part))
                return wfx_out_of_memory(err);
        }
    }
    return WFX_OK;
}
