#include "host/engine/live_planner.h"

#include <stdlib.h>
#include <string.h>

#include "host/engine/nodes/nodes.h"

enum { MIN_FIRST_BLOCK = 64, MAX_FIRST_BLOCK = 4096 };

typedef struct planner {
    const wfx_live_request *request;
    wfx_site site;
    wfx_placement *placements;
    uint32_t spare_frames;
} planner;

/* The block that divides the callback, where there is one, needs the least slack. */
static uint32_t first_block_frames(const planner *self)
{
    uint32_t block = MIN_FIRST_BLOCK;
    while (block < MAX_FIRST_BLOCK && self->site.quantum_frames % (2 * block) == 0)
        block *= 2;
    return block;
}

/* An effect that cannot be split has no other way onto a GPU, so it buys its block regardless, and
 * the budget is held against the whole plan afterwards. */
static wfx_split_request ask_for_split(planner *self, wfx_backend backend, bool must_buy)
{
    const wfx_live_request *live = self->request;
    wfx_split_request request = {.callback_frames = self->site.max_frames,
                                 .worker_domain = wfx_domain_of(backend),
                                 .workers = live->workers};

    /* The block is gathered, and then the worker has one callback's time. */
    const uint32_t block = first_block_frames(self);
    const uint32_t slack = wfx_leftover_frames(self->site, block) + self->site.max_frames;
    const bool wants = wfx_backend_is_gpu(backend) || live->relieve_callback;
    if (must_buy || (wants && slack <= self->spare_frames)) {
        self->spare_frames -= must_buy ? 0 : slack;
        request.bought_frames = slack;
        request.first_block_frames = block;
    }
    return request;
}

static wfx_stage stage_of(const wfx_part *part, wfx_backend backend)
{
    wfx_stage stage = {.block_frames = 1};
    const wfx_request request = {.block_frames = part->block_frames, .exact = true};
    (wfx_backend_is_gpu(backend) ? part->gpu : part->cpu)->plan(part->effect, &request, &stage);
    return stage;
}

static wfx_node *block_node(const wfx_part *part, wfx_backend backend)
{
    const wfx_site site = {backend, part->block_frames, part->block_frames};
    return wfx_part_node(site, part, stage_of(part, backend));
}

static wfx_node *build_part(const planner *self, const wfx_part *part, wfx_backend backend,
                            uint32_t bought_frames)
{
    if (part->block_frames == 1)
        return wfx_part_node(self->site, part, stage_of(part, WFX_BACKEND_CPU));

    wfx_node *spare = wfx_backend_is_gpu(backend) ? block_node(part, WFX_BACKEND_CPU) : NULL;
    if (wfx_backend_is_gpu(backend) && !spare)
        return NULL;
    return wfx_deferred_node(self->site, part, part->slack_frames + bought_frames,
                             self->request->rate_hz, block_node(part, backend), spare);
}

static void note_part(wfx_placement *placement, const wfx_part *part, wfx_backend backend)
{
    if (wfx_backend_is_gpu(backend))
        placement->backend = backend;
    wfx_tier *last = placement->tier_count ? &placement->tiers[placement->tier_count - 1] : NULL;
    if (last && last->block_frames == part->block_frames)
        last->slices++;
    else if (placement->tier_count < WFX_MAX_TIERS)
        placement->tiers[placement->tier_count++] = (wfx_tier){
            part->block_frames, stage_of(part, backend).partitions, backend, part->deferred, 1};
}

/* The part borrows the slot's own effect. */
static wfx_status as_one_part(const wfx_slot *slot, const wfx_split_request *request,
                              wfx_part **parts, size_t *count, wfx_error *err)
{
    *parts = malloc(sizeof **parts);
    if (!*parts)
        return wfx_out_of_memory(err);
    **parts = (wfx_part){.effect = slot->effect,
                         .largest_buffer = slot->entry->effect->largest_buffer,
                         .inputs = wfx_slot_sends(slot),
                         .outputs = slot->shape.outputs,
                         .block_frames = request->first_block_frames,
                         .deferred = true};
    (*parts)->cpu = slot->entry->effect->cpu;
    (*parts)->gpu = slot->entry->effect->gpu;
    *count = 1;
    return WFX_OK;
}

static wfx_node *build_split(planner *self, const wfx_slot *slot, wfx_backend backend,
                             wfx_split_request request)
{
    const wfx_descriptor *effect = slot->entry->effect;
    wfx_part *parts = NULL;
    size_t count = 0;
    wfx_error err;
    bool built = (effect->split ? effect->split(slot->effect, &request, &parts, &count, &err)
                                : as_one_part(slot, &request, &parts, &count, &err)) == WFX_OK;

    wfx_node *first = NULL;
    wfx_node **link = &first;
    for (size_t i = 0; built && i < count; i++) {
        const wfx_backend place = parts[i].deferred ? backend : WFX_BACKEND_CPU;
        note_part(&self->placements[slot->index], &parts[i], place);
        *link = build_part(self, &parts[i], place, request.bought_frames);
        built = *link != NULL;
        link = built ? &(*link)->next : link;
    }
    if (!built) {
        wfx_node_destroy(first);
        first = NULL;
    }
    return wfx_parts_node(self->site, slot, parts, count, request.bought_frames, first);
}

static wfx_node *build_whole(const planner *self, const wfx_slot *slot)
{
    const wfx_path *path = slot->entry->effect->cpu;
    wfx_stage stage = {.block_frames = 1};
    if (path->plan)
        path->plan(slot->effect, &(wfx_request){.block_frames = self->site.max_frames}, &stage);
    const wfx_site site = wfx_reblocked_site(self->site, stage.block_frames);
    return wfx_reblock_node(self->site, wfx_effect_node(site, slot, stage));
}

/* An effect too slight to have a reset(), such as a gain, is never worth a block of latency. */
static wfx_node *build_effect(planner *self, const wfx_slot *slot, wfx_backend backend)
{
    const wfx_descriptor *effect = slot->entry->effect;
    if (!wfx_path_in(effect, wfx_domain_of(backend)))
        backend = WFX_BACKEND_CPU;
    if (effect->split)
        return build_split(self, slot, backend, ask_for_split(self, backend, false));
    if (!wfx_path_in(effect, wfx_domain_of(backend))->reset)
        return build_whole(self, slot);

    const wfx_split_request request = ask_for_split(self, backend, wfx_backend_is_gpu(backend));
    return request.bought_frames ? build_split(self, slot, backend, request)
                                 : build_whole(self, slot);
}

static wfx_node *build_series(planner *self, const wfx_slot *slot, uint32_t inputs,
                              wfx_backend inherited);

static wfx_node *build_slot(planner *self, const wfx_slot *slot, wfx_backend inherited)
{
    const wfx_backend backend = wfx_slot_backend(slot, inherited);
    wfx_node *wet = slot->entry->effect
                        ? build_effect(self, slot, backend)
                        : build_series(self, slot->members, wfx_slot_sends(slot), backend);
    return wfx_blend_node(self->site, slot, true, wfx_screen_node(self->site, slot, wet));
}

static wfx_node *build_series(planner *self, const wfx_slot *slot, uint32_t inputs,
                              wfx_backend inherited)
{
    wfx_node *nodes = NULL;
    for (wfx_node **link = &nodes; slot; slot = slot->next) {
        self->placements[slot->index] = wfx_placement_of(slot, WFX_BACKEND_CPU);
        if (slot->bypassed)
            continue;
        *link = build_slot(self, slot, inherited);
        if (!*link) {
            wfx_node_destroy(nodes);
            return NULL;
        }
        link = &(*link)->next;
    }
    return wfx_series_node(self->site, inputs, nodes);
}

static wfx_node *pad_latency(const planner *self, wfx_node *root)
{
    const uint32_t least = self->request->min_latency_frames;
    if (!root || root->latency_frames >= least)
        return root;
    root->next = wfx_delay_node(self->site, root->outputs, least - root->latency_frames);
    if (root->next)
        return wfx_series_node(self->site, root->inputs, root);
    wfx_node_destroy(root);
    return NULL;
}

wfx_node *wfx_plan_live_nodes(const wfx_rack *rack, const wfx_live_request *request,
                              wfx_placement *placements)
{
    const uint32_t frames = request->timing.callback_frames;
    planner self = {request,
                    {WFX_BACKEND_CPU, request->timing.steady ? frames : 1, frames},
                    placements,
                    request->spare_frames};
    const wfx_slot *first = rack->count ? rack->slots : NULL;
    return pad_latency(&self, build_series(&self, first, rack->inputs, request->backend));
}
