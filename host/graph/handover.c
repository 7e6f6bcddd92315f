#include "host/graph/handover.h"

#include <warpfx/counts.h>
#include <warpfx/limits.h>

#include "host/graph/crossover.h"

/* The chain's outermost instances. */
typedef struct outline {
    const wfx_instance *instances[WFX_MAX_EFFECTS];
    size_t count, first_filter;
} outline;

static void make_outline(const wfx_graph *graph, outline *out)
{
    const size_t first_filter = wfx_crossover_first_filter(graph);
    out->count = out->first_filter = 0;
    for (const wfx_instance *each = graph->count ? graph->instances : NULL; each;
         each = each->next) {
        out->instances[out->count++] = each;
        out->first_filter += each->index < first_filter;
    }
}

static bool is_kept(const wfx_instance *was, const wfx_instance *is)
{
    const wfx_instance *old = was->members, *member = is->members;
    for (; old && member && is_kept(old, member); member = member->next)
        old = old->next;
    return !old && !member && was->serial == is->serial && was->mix_serial == is->mix_serial &&
           was->bus == is->bus;
}

void wfx_crossover_hand_over(const wfx_graph *old, bool settled, wfx_graph *graph)
{
    outline was, is;
    make_outline(old, &was);
    make_outline(graph, &is);
    const size_t most = wfx_min(was.count, is.count);
    size_t head = 0, foot = 0;
    while (head < most && is_kept(was.instances[head], is.instances[head]))
        head++;
    while (head + foot < most &&
           is_kept(was.instances[was.count - 1 - foot], is.instances[is.count - 1 - foot]))
        foot++;

    const bool changes_filters = was.count - foot > wfx_max(head, was.first_filter) ||
                                 is.count - foot > wfx_max(head, is.first_filter);
    const bool overlaps = old->renews_filters && !settled;
    graph->renews_filters = changes_filters || overlaps;
    graph->kept_before = head = overlaps ? wfx_min(head, old->kept_before) : head;
    graph->kept_after = foot = !overlaps         ? foot
                               : changes_filters ? wfx_min(foot, old->kept_after)
                                                 : old->kept_after;
    graph->visit_serial = old->visit_serial;
    if (!changes_filters)
        return;

    graph->visit_serial = wfx_graph_new_serial();
    const size_t end = foot ? is.instances[is.count - foot]->index : graph->count;
    for (size_t i = head < is.count ? is.instances[head]->index : end; i < end; i++) {
        wfx_instance *instance = &graph->instances[i];
        const uint64_t serial = wfx_graph_new_serial();
        instance->serial = instance->serial ? serial : 0;
        instance->mix_serial = instance->mix_serial ? serial : 0;
    }
}
