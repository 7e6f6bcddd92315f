#include "host/api/clips/survey.h"

#include <stdlib.h>
#include <string.h>

#include <warpfx/counts.h>

#include "effects/convolver/gpu_batch.h"
#include "host/base/clock.h"
#include "host/graph/routing.h"

enum { CLIPS_PER_THREAD = 16 }; /* between two checks of the deadline */

static bool are_separable(const wfx_entry *entry)
{
    for (; entry; entry = entry->next)
        if (wfx_is_routing(entry->effect) || wfx_entry_sidechain(entry) || entry->automation ||
            !are_separable(entry->members))
            return false;
    return true;
}

bool wfx_spec_is_separable(const wfx_graph_spec *spec)
{
    return are_separable(spec->first);
}

static const wfx_graph *graph_of(const wfx_clip_survey *survey, size_t clip)
{
    return survey->clips[clip].planned->processor->graph;
}

const wfx_instance *wfx_clip_survey_instance(const wfx_clip_survey *survey, size_t clip,
                                             size_t entry)
{
    const wfx_graph *graph = graph_of(survey, clip);
    const wfx_instance *instance = graph->count ? graph->instances : NULL;
    for (; instance && entry > 0; entry--)
        instance = instance->next;
    return instance;
}

static bool has_gpu_work(const wfx_instance *instance, uint32_t rate_hz)
{
    for (const wfx_instance *member = instance->members; member; member = member->next)
        if (has_gpu_work(member, rate_hz))
            return true;
    return instance->open && instance->entry->effect->gpu && !instance->shape.cpu_only &&
           instance->shape.rate_hz == rate_hz;
}

static wfx_stage_kind kind_of(const wfx_instance *instance, uint32_t rate_hz)
{
    const wfx_entry *entry = instance->entry;
    if (instance->bypassed)
        return WFX_STAGE_NONE;
    if (!has_gpu_work(instance, rate_hz))
        return WFX_STAGE_ON_HOST;
    const bool is_simple = instance->open && !instance->picked && !entry->plugin &&
                           (wfx_filter_of(entry->effect, instance->open->effect) ||
                            !strcmp(entry->effect->name, "gain"));
    return is_simple ? WFX_STAGE_TOGETHER : WFX_STAGE_IN_TURN;
}

/* A filter that is rendered late, as a room's is, is rendered here, on all cores. */
static wfx_status open_clip(wfx_clip_survey *self, size_t clip, wfx_error *err)
{
    wfx_clip_request request = self->request;
    request.clip = clip;
    wfx_clip_processor *own = &self->clips[clip].own;
    wfx_status status = wfx_clip_processor_open(own, self->chain, request, err);
    if (status != WFX_OK || !wfx_spec_is_separable(self->chain->spec))
        return status;
    wfx_api_call call;
    wfx_processor_begin_call(own->processor, &call);
    for (const wfx_instance *each = wfx_clip_survey_instance(self, clip, 0);
         each && status == WFX_OK; each = each->next)
        if (kind_of(each, self->chain->rate_hz) == WFX_STAGE_TOGETHER)
            status =
                wfx_open_effect_prepare(each->open, &own->processor->runner.runtime.services.host,
                                        WFX_DOMAIN_F32, NULL, err);
    wfx_api_call_end(&call, WFX_OK);
    return status;
}

typedef struct opening {
    wfx_clip_survey *survey;
    size_t first_clip;
    wfx_error *errors;
} opening;

static void open_task(void *context, size_t index, unsigned thread)
{
    (void)thread;
    const opening *work = context;
    wfx_surveyed_clip *clip = &work->survey->clips[work->first_clip + index];
    if (clip->planned == &clip->own)
        clip->status = open_clip(work->survey, work->first_clip + index, &work->errors[index]);
}

static wfx_status check_channels(const wfx_clip_survey *self, size_t clip, wfx_error *err)
{
    for (const wfx_instance *own = wfx_clip_survey_instance(self, clip, 0),
                            *first = wfx_clip_survey_instance(self, 0, 0);
         own; own = own->next, first = first->next)
        if (own->outputs != first->outputs)
            return wfx_fail(
                err, WFX_ERR_CONTENT,
                "%s: has %u outputs, and in clip 0 it has %u; put it in a batch of its own",
                wfx_entry_id(own->entry), own->outputs, first->outputs);
    return WFX_OK;
}

static wfx_status open_some(wfx_clip_survey *self, wfx_error *err)
{
    const wfx_clip_chain *chain = self->chain;
    const size_t first = self->count;
    const size_t count = wfx_min(chain->clips - first, (size_t)CLIPS_PER_THREAD * chain->threads);
    opening work = {self, first, calloc(count, sizeof(wfx_error))};
    if (!work.errors)
        return wfx_out_of_memory(err);
    for (size_t clip = first; clip < first + count; clip++)
        self->clips[clip].planned = clip > 0 && wfx_clip_chain_is_alike(chain, clip, clip - 1)
                                        ? self->clips[clip - 1].planned
                                        : &self->clips[clip].own;
    wfx_scheduler_run(chain->context->scheduler,
                      (wfx_loop){open_task, &work, count, .threads = chain->threads});
    self->count += count;

    wfx_status status = WFX_OK;
    for (size_t clip = first; clip < self->count && status == WFX_OK; clip++) {
        status = self->clips[clip].status;
        if (status == WFX_OK)
            status = check_channels(self, clip, err);
        else
            *err = work.errors[clip - first];
        status = wfx_clip_chain_prefix_error(chain, clip, status, err);
    }
    free(work.errors);
    return status;
}

wfx_status wfx_clip_survey_advance(wfx_clip_survey *survey, double deadline, wfx_error *err)
{
    const size_t clips = survey->chain->clips;
    if (!survey->clips && !(survey->clips = calloc(clips, sizeof *survey->clips)))
        return wfx_out_of_memory(err);
    wfx_status status;
    do
        status = open_some(survey, err);
    while (status == WFX_OK && survey->count < clips && wfx_seconds() < deadline);
    return status;
}

static wfx_stage_kind kind_of_entry(const wfx_clip_survey *self, size_t entry)
{
    wfx_stage_kind kind = WFX_STAGE_NONE;
    for (size_t clip = 0; clip < self->count; clip++)
        kind = (wfx_stage_kind)wfx_max(
            kind, kind_of(wfx_clip_survey_instance(self, clip, entry), self->chain->rate_hz));
    return kind;
}

wfx_clip_stage wfx_clip_survey_stage(const wfx_clip_survey *survey, size_t first)
{
    const bool is_separable = wfx_spec_is_separable(survey->chain->spec);
    wfx_clip_stage stage = {WFX_STAGE_NONE, first, first};
    for (; wfx_clip_survey_instance(survey, 0, stage.end); stage.end++) {
        const wfx_stage_kind kind = kind_of_entry(survey, stage.end);
        if (!is_separable)
            stage.kind = stage.kind == WFX_STAGE_IN_TURN || kind == WFX_STAGE_IN_TURN ||
                                 kind == WFX_STAGE_TOGETHER
                             ? WFX_STAGE_IN_TURN
                             : WFX_STAGE_ON_HOST;
        else if (stage.kind == WFX_STAGE_NONE)
            stage = (wfx_clip_stage){kind, stage.end, stage.end};
        else if (stage.kind == WFX_STAGE_TOGETHER || (kind != stage.kind && kind != WFX_STAGE_NONE))
            break;
    }
    return stage;
}

uint64_t wfx_clip_survey_latency(const wfx_clip_survey *survey, size_t clip, wfx_clip_stage stage)
{
    const wfx_plan *plan = &survey->clips[clip].planned->processor->plan;
    const wfx_instance *after = wfx_clip_survey_instance(survey, clip, stage.end);
    if (stage.first == 0 && !after)
        return plan->latency_frames;
    uint64_t frames = 0;
    for (size_t i = wfx_clip_survey_instance(survey, clip, stage.first)->index;
         i < (after ? after->index : plan->placement_count); i++)
        frames += plan->placements[i].latency_frames;
    return frames;
}

void wfx_clip_survey_release(wfx_clip_survey *survey, size_t kept)
{
    for (; survey->count > kept; survey->count--)
        wfx_processor_destroy(survey->clips[survey->count - 1].own.processor);
    if (kept > 0)
        return;
    free(survey->clips);
    survey->clips = NULL;
}
