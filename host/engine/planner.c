#include "host/engine/planner.h"

#include <stdlib.h>

#include <warpfx/counts.h>

#include "host/engine/nodes/nodes.h"

enum {
    /* Calls at least this long make the cost of a call, and of waking threads, vanish. */
    AMPLE_FRAMES = 65536,
    /* Over all channels. Memory is a small multiple of this, however wide the job. */
    MAX_CALL_SAMPLES = 1 << 22,
    /* Reading, transfers, computing and writing overlap only between calls. */
    MIN_CALLS_PER_JOB = 4,
    MIN_GPU_FRAMES = 256,
};

typedef struct planner {
    wfx_request request;
    wfx_placement *placements; /* by slot */
    wfx_stage *stages;         /* by slot; a group's block is its members' largest */
} planner;

static const wfx_slot *skip_bypassed(const wfx_slot *slot)
{
    while (slot && slot->bypassed)
        slot = slot->next;
    return slot;
}

static wfx_backend place_effect(const planner *self, const wfx_slot *slot, wfx_backend backend)
{
    const wfx_descriptor *effect = slot->entry->effect;
    if (!wfx_path_in(effect, wfx_domain_of(backend)))
        backend = WFX_BACKEND_CPU;
    const wfx_path *path = wfx_path_in(effect, wfx_domain_of(backend));
    if (path->plan)
        path->plan(slot->effect, &self->request, &self->stages[slot->index]);
    return backend;
}

static void place_series(const planner *self, const wfx_slot *slot, wfx_backend inherited);

/* A group mixes on a GPU only if all its members run there, and none is a plugin. */
static wfx_backend place_group(const planner *self, const wfx_slot *slot, wfx_backend backend)
{
    place_series(self, slot->members, backend);
    uint32_t *block_frames = &self->stages[slot->index].block_frames;
    for (const wfx_slot *member = skip_bypassed(slot->members); member;
         member = skip_bypassed(member->next)) {
        *block_frames = (uint32_t)wfx_max(*block_frames, self->stages[member->index].block_frames);
        if (wfx_backend_is_gpu(backend) &&
            (self->placements[member->index].backend != backend || member->entry->plugin))
            backend = WFX_BACKEND_CPU;
    }
    return backend;
}

static void place_series(const planner *self, const wfx_slot *slot, wfx_backend inherited)
{
    for (; slot; slot = slot->next) {
        wfx_placement *placement = &self->placements[slot->index];
        wfx_stage *stage = &self->stages[slot->index];
        *placement = wfx_placement_of(slot, WFX_BACKEND_CPU);
        *stage = (wfx_stage){.block_frames = 1};
        if (slot->bypassed)
            continue;

        const wfx_backend backend = wfx_slot_backend(slot, inherited);
        placement->backend = slot->entry->effect ? place_effect(self, slot, backend)
                                                 : place_group(self, slot, backend);
        placement->partitions = stage->partitions;
        placement->partition_frames = stage->partitions ? stage->block_frames : 0;
    }
}

/* Left to itself, the planner takes powers of two, which every stage's block divides. */
static wfx_site size_calls(const planner *self, const wfx_rack *rack, wfx_backend backend)
{
    if (self->request.block_frames)
        return (wfx_site){backend, self->request.block_frames, self->request.block_frames};

    uint32_t quantum = 1;
    uint32_t frames = AMPLE_FRAMES;
    uint32_t channels = rack->inputs;
    bool offloads = false;
    for (size_t i = 0; i < rack->count; i++) {
        quantum = (uint32_t)wfx_max(quantum, self->stages[i].block_frames);
        frames = (uint32_t)wfx_max(frames, self->stages[i].batch_frames);
        channels = (uint32_t)wfx_max(channels, rack->slots[i].outputs);
        offloads = offloads || wfx_backend_is_gpu(self->placements[i].backend);
    }
    const uint64_t job_frames = self->request.job_frames ? self->request.job_frames : UINT64_MAX;
    while (frames > MIN_GPU_FRAMES && ((uint64_t)frames * channels > MAX_CALL_SAMPLES ||
                                       frames > job_frames / MIN_CALLS_PER_JOB))
        frames /= 2;
    frames = (uint32_t)wfx_max(frames, quantum);
    return (wfx_site){backend, offloads ? frames : quantum, frames};
}

static wfx_node *build_series(const planner *self, const wfx_slot *first, const wfx_slot *end,
                              uint32_t inputs, wfx_site site);

static wfx_node *build_slot(const planner *self, const wfx_slot *slot, wfx_site site)
{
    if (!slot->entry->effect)
        return wfx_blend_node(site, slot, false,
                              build_series(self, slot->members, NULL, wfx_slot_sends(slot), site));

    const wfx_stage stage = self->stages[slot->index];
    wfx_node *effect = wfx_effect_node(wfx_reblocked_site(site, stage.block_frames), slot, stage);
    return wfx_blend_node(site, slot, false,
                          wfx_screen_node(site, slot, wfx_reblock_node(site, effect)));
}

/* Builds the slots from `first` up to `end`, which all run on another back end than the site's. */
static wfx_node *build_visit(const planner *self, const wfx_slot *first, const wfx_slot *end,
                             wfx_site site)
{
    const wfx_backend backend = self->placements[first->index].backend;
    wfx_site away = site;

    if (!wfx_backend_is_gpu(backend) || site.backend == WFX_BACKEND_REFERENCE) {
        away.backend = wfx_backend_is_gpu(backend) ? WFX_BACKEND_CPU : backend;
        return wfx_convert_node(site, build_series(self, first, end, first->inputs, away));
    }

    uint32_t block = 1;
    for (const wfx_slot *slot = first; slot != end; slot = slot->next)
        block = (uint32_t)wfx_max(block, self->stages[slot->index].block_frames);
    const uint32_t frames = (uint32_t)wfx_round_up(wfx_max(site.max_frames, MIN_GPU_FRAMES), block);
    away = (wfx_site){backend, frames, frames};
    wfx_node *on_device = build_series(self, first, end, first->inputs, away);
    return wfx_reblock_node(site, wfx_offload_node(wfx_reblocked_site(site, frames), on_device));
}

/* Neighbours that share another back end go there together: one transfer, and one latency. */
static wfx_node *build_series(const planner *self, const wfx_slot *first, const wfx_slot *end,
                              uint32_t inputs, wfx_site site)
{
    wfx_node *nodes = NULL;
    wfx_node **link = &nodes;
    for (const wfx_slot *slot = skip_bypassed(first); slot != end; link = &(*link)->next) {
        const wfx_backend backend = self->placements[slot->index].backend;
        const wfx_slot *next = skip_bypassed(slot->next);
        /* A plugin ends a visit, since only the host can screen what it makes on a GPU. */
        const wfx_slot *last = slot;
        while (backend != site.backend && next != end && !last->entry->plugin &&
               self->placements[next->index].backend == backend) {
            last = next;
            next = skip_bypassed(next->next);
        }

        *link = backend == site.backend ? build_slot(self, slot, site)
                                        : build_visit(self, slot, next, site);
        if (backend != site.backend && wfx_backend_is_gpu(backend))
            *link = wfx_screen_node(site, last, *link);
        if (!*link) {
            wfx_node_destroy(nodes);
            return NULL;
        }
        slot = next;
    }
    return wfx_series_node(site, inputs, nodes);
}

wfx_node *wfx_plan_nodes(const wfx_rack *rack, wfx_backend backend, wfx_request request,
                         wfx_placement *placements)
{
    const planner self = {request, placements, calloc(rack->count + 1, sizeof(wfx_stage))};
    if (!self.stages)
        return NULL;
    const wfx_slot *first = rack->count ? rack->slots : NULL;
    place_series(&self, first, backend);

    /* With nothing to do, float64 carries every format through bit for bit. */
    const bool exact = backend == WFX_BACKEND_REFERENCE || !skip_bypassed(first);
    const wfx_site site = size_calls(&self, rack, exact ? WFX_BACKEND_REFERENCE : WFX_BACKEND_CPU);
    wfx_node *root = build_series(&self, first, NULL, rack->inputs, site);
    /* A lone effect would take finer calls, but the plan promises these. */
    if (root)
        root->site = site;
    free(self.stages);
    return root;
}
