#include "host/plan/split.h"

#include <stdlib.h>

#include <warpfx/counts.h>

#include "host/run/async.h"
#include "host/run/costs.h"
#include "host/run/fallback.h"
#include "host/run/mix.h"
#include "host/run/nodes.h"

enum { MIN_FIRST_BLOCK = 64, MAX_FIRST_BLOCK = 4096, MIN_OFFLINE_GPU_FRAMES = 256 };

/* Of a core. A lighter effect is never worth a block of latency on the CPU. */
static const double slight_load = 0.01;

wfx_stage_timing wfx_stage_timing_at(const wfx_plan_request *request, wfx_site site,
                                     uint32_t least_block_frames)
{
    if (!request->callback_frames) {
        const uint32_t block = (uint32_t)wfx_round_up(
            wfx_max(site.max_frames, MIN_OFFLINE_GPU_FRAMES), least_block_frames);
        return (wfx_stage_timing){block, wfx_leftover_frames(site, block) + block, 0};
    }
    /* The block that divides the callback, where there is one, needs the least slack. It is
     * gathered, and then the worker has one callback's time. */
    const uint32_t callback = (uint32_t)wfx_divide_up(
        (uint64_t)request->callback_frames * site.max_frames, request->site.max_frames);
    uint32_t block = MIN_FIRST_BLOCK;
    while (block < MAX_FIRST_BLOCK && site.quantum_frames % (2 * block) == 0)
        block *= 2;
    return (wfx_stage_timing){block, wfx_leftover_frames(site, block) + callback, callback};
}

static wfx_stage stage_of(const wfx_path *path, const void *effect, wfx_request request)
{
    wfx_stage stage = {.block_frames = 1};
    if (path->plan)
        path->plan(effect, &request, &stage);
    return stage;
}

wfx_stage wfx_whole_stage(const wfx_plan_request *request, const wfx_instance *instance,
                          wfx_backend backend)
{
    /* Live, and for sound that is on a GPU already, the caller has chosen the calls. */
    const bool is_given = request->callback_frames || wfx_backend_is_gpu(request->site.backend);
    const uint32_t frames = is_given ? request->site.max_frames : request->block_frames;
    return stage_of(wfx_path_in(instance->entry->effect, wfx_domain_of(backend)),
                    instance->open->effect, (wfx_request){frames, false, request->job_frames});
}

static wfx_part whole_part(const wfx_instance *instance, uint32_t block_frames)
{
    const wfx_descriptor *effect = instance->entry->effect;
    const wfx_opening *opening = &instance->open->opening;
    return (wfx_part){instance->open->effect,
                      effect->cpu,
                      effect->gpu,
                      effect->largest_buffer,
                      .inputs = opening->input.channels + opening->sidechain_channels,
                      .outputs = instance->shape.outputs,
                      .block_frames = block_frames,
                      .deferred = true};
}

typedef struct part_list {
    wfx_part *parts;
    size_t count;
    bool failed;
} part_list;

static void free_parts(part_list *list, size_t first)
{
    for (size_t i = first; i < list->count; i++)
        free(list->parts[i].effect);
    free(list->parts);
    *list = (part_list){.failed = list->failed};
}

/* The effect was opened with values that may have glided since, and left it less slack. */
static part_list split(const wfx_plan_request *request, const wfx_instance *instance,
                       wfx_backend backend, wfx_stage_timing timing, bool adds_latency,
                       bool one_part)
{
    const wfx_split_request asked = {timing.callback_frames,
                                     wfx_domain_of(backend),
                                     wfx_worker_count(request->threads),
                                     timing.block_frames,
                                     timing.slack_frames,
                                     adds_latency ? timing.slack_frames : 0,
                                     one_part};
    const wfx_descriptor *effect = instance->entry->effect;
    part_list list = {0};
    list.failed = effect->split && effect->split(instance->open->effect, &asked, &list.parts,
                                                 &list.count, request->split_error) != WFX_OK;
    if (list.failed || !list.count || list.parts[0].slack_frames > instance->max_slack_frames)
        free_parts(&list, 0);
    return list;
}

static bool needs_latency(const wfx_plan_request *request, const wfx_instance *instance,
                          wfx_backend gpu, wfx_stage_timing timing)
{
    part_list list = split(request, instance, gpu, timing, false, false);
    const bool has_slack = list.count > 0;
    free_parts(&list, 0);
    return !has_slack;
}

bool wfx_needs_latency(const wfx_plan_request *request, const wfx_instance *instance)
{
    return needs_latency(request, instance, WFX_BACKEND_CUDA,
                         wfx_stage_timing_at(request, request->site, 1));
}

/* A part's node, which takes one block in each call. Adds the part to the placement's tiers. */
static wfx_node *part_node(const wfx_instance *instance, const wfx_part *part, wfx_site site,
                           wfx_backend backend, wfx_placement *placement)
{
    const wfx_stage stage = stage_of(wfx_backend_is_gpu(backend) ? part->gpu : part->cpu,
                                     part->effect, (wfx_request){part->block_frames, true, 0});
    wfx_tier *last = placement->tier_count ? &placement->tiers[placement->tier_count - 1] : NULL;
    if (last && last->block_frames == part->block_frames)
        last->slices++;
    else if (placement->tier_count < WFX_MAX_TIERS)
        placement->tiers[placement->tier_count++] =
            (wfx_tier){part->block_frames, stage.partitions, backend, part->deferred, 1};
    if (part->block_frames > 1)
        site = (wfx_site){backend, site.rate_hz, part->block_frames, part->block_frames};
    return wfx_effect_node(site, instance, part, stage);
}

/* Takes ownership of the parts. If there are none, the whole effect is the only part. */
static wfx_node *sum_of_parts(const wfx_instance *instance, part_list list, wfx_site site,
                              wfx_stage_timing timing, bool adds_latency, wfx_placement *placement)
{
    const wfx_backend backend = placement->backend;
    const wfx_part whole = whole_part(instance, timing.block_frames);
    const wfx_part *parts = list.count ? list.parts : &whole;
    const uint32_t added_frames = adds_latency ? timing.slack_frames : 0;
    /* A first part that has every output need not add to a cleared bus. */
    const bool overwrites = parts[0].block_frames == 1 || parts[0].outputs == whole.outputs;
    placement->backend = WFX_BACKEND_CPU;

    wfx_node *first = NULL, **link = &first;
    size_t done = 0;
    for (; link && done < wfx_max(list.count, 1); link = *link ? &(*link)->next : NULL) {
        const wfx_part *part = &parts[done++];
        const wfx_async_request stage = {part->slack_frames + added_frames,
                                         timing.callback_frames,
                                         .in_callback = !part->deferred,
                                         .is_part = done > 1 || !overwrites,
                                         part->first_input,
                                         part->first_output};
        placement->backend = part->deferred ? backend : placement->backend;
        *link =
            part_node(instance, part, site, part->deferred ? backend : WFX_BACKEND_CPU, placement);
        if (part->block_frames > 1)
            *link = wfx_async_node(site, stage, *link, true);
    }
    free_parts(&list, done);
    if (!link)
        wfx_node_release(first);
    wfx_node *node =
        wfx_parts_node(site, whole.inputs, whole.outputs, overwrites, link ? first : NULL);
    if (node)
        node->latency_frames = added_frames;
    return node;
}

static wfx_node *whole_effect(const wfx_plan_request *request, const wfx_instance *instance,
                              wfx_site site, wfx_placement *placement)
{
    const wfx_stage stage = wfx_whole_stage(request, instance, placement->backend);
    const wfx_part whole = whole_part(instance, stage.block_frames);
    placement->partitions = stage.partitions;
    placement->partition_frames = stage.partitions ? stage.block_frames : 0;
    if (placement->backend == site.backend) {
        wfx_node *node =
            wfx_effect_node(wfx_reblocked_site(site, stage.block_frames), instance, &whole, stage);
        if (request->callback_frames && wfx_instance_sandbox(instance))
            node = wfx_fallback_node(instance, node);
        return wfx_reblock_node(site, node);
    }

    const wfx_stage_timing timing = wfx_stage_timing_at(request, site, stage.block_frames);
    const wfx_site gpu = {placement->backend, site.rate_hz, timing.block_frames,
                          timing.block_frames};
    wfx_node *node =
        wfx_async_node(site, (wfx_async_request){timing.slack_frames, .in_callback = true},
                       wfx_effect_node(gpu, instance, &whole, stage), true);
    if (node)
        node->latency_frames = timing.slack_frames;
    return node;
}

static wfx_node *silence(const wfx_instance *instance, wfx_site site)
{
    const wfx_part whole = whole_part(instance, 1);
    mix_row *rows;
    return wfx_mix_node(site, (wfx_mix_request){whole.inputs, .outputs = whole.outputs}, &rows);
}

/* A lost GPU leaves only the parts that run in the callback. */
static void drop_deferred_parts(part_list *list)
{
    const size_t count = list->count;
    list->count = 0;
    for (size_t i = 0; i < count; i++)
        if (list->parts[i].deferred)
            free(list->parts[i].effect);
        else
            list->parts[list->count++] = list->parts[i];
}

static wfx_node *live_effect(wfx_plan_request *request, const wfx_instance *instance, wfx_site site,
                             wfx_placement *placement)
{
    const wfx_descriptor *effect = instance->entry->effect;
    const wfx_stage_timing timing = wfx_stage_timing_at(request, site, 1);
    if (!wfx_path_in(effect, wfx_domain_of(placement->backend))->reset)
        placement->backend = WFX_BACKEND_CPU;
    const wfx_backend backend = placement->backend;
    const bool on_gpu = wfx_backend_is_gpu(backend);
    const wfx_stage on_cpu = wfx_whole_stage(request, instance, WFX_BACKEND_CPU);
    const bool relieves = request->relieve_callback && effect->cpu->reset &&
                          wfx_cpu_seconds(&on_cpu) * site.rate_hz > slight_load;

    /* An effect that has no other way onto a GPU adds its block of latency regardless, and the
     * budget is held against the whole plan afterwards. */
    const bool is_forced = on_gpu && needs_latency(request, instance, backend, timing);
    const bool adds_latency =
        is_forced || ((on_gpu || relieves) && timing.slack_frames <= request->spare_frames);
    part_list list = split(request, instance, backend, timing, adds_latency, false);
    if (list.failed)
        return NULL;
    if (request->lost[backend])
        drop_deferred_parts(&list);
    if (request->lost[backend] && !list.count) {
        free(list.parts);
        return silence(instance, site);
    }
    request->spare_frames -= adds_latency && !is_forced ? timing.slack_frames : 0;
    return list.count || adds_latency
               ? sum_of_parts(instance, list, site, timing, adds_latency, placement)
               : whole_effect(request, instance, site, placement);
}

/* As one of several effects in a live stage. */
static wfx_node *visiting_effect(const wfx_plan_request *request, const wfx_instance *instance,
                                 wfx_site site, wfx_placement *placement)
{
    const wfx_stage_timing timing = wfx_stage_timing_at(request, request->site, 1);
    part_list list = split(request, instance, site.backend, timing, true, true);
    const wfx_part part = list.count ? list.parts[0] : whole_part(instance, timing.block_frames);
    free_parts(&list, 1);
    return list.failed ? NULL : part_node(instance, &part, site, site.backend, placement);
}

wfx_node *wfx_plan_effect(wfx_plan_request *request, const wfx_instance *instance, wfx_site site,
                          wfx_placement *placement)
{
    const bool resamples = instance->shape.rate_hz != site.rate_hz;
    const wfx_site own = resamples ? wfx_resampled_site(site, instance->shape.rate_hz) : site;
    wfx_node *node = !request->callback_frames ? whole_effect(request, instance, own, placement)
                     : wfx_backend_is_gpu(site.backend)
                         ? visiting_effect(request, instance, own, placement)
                         : live_effect(request, instance, own, placement);
    if (node)
        node->latency_frames += instance->shape.latency_frames;
    return resamples ? wfx_resample_node(site, node) : node;
}
