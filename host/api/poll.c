/* Polling a processor, and reading its keys and figures. */
#include <warpfx/counts.h>

#include "host/api/edit.h"
#include "host/api/plugin_requests.h"
#include "host/api/replan.h"
#include "host/graph/crossover.h"
#include "host/graph/keys.h"
#include "host/graph/tail_length.h"
#include "host/run/async.h"
#include "host/run/fallback.h"
#include "host/run/nan_guard.h"

static wfx_replanning unchanged(const wfx_processor *self)
{
    return (wfx_replanning){self->graph, .request = self->request};
}

static void handle_loss(wfx_processor *self, wfx_backend backend)
{
    wfx_runtime *runtime = &self->runner.runtime;
    if (!runtime->lost[backend] || self->request.lost[backend])
        return;
    wfx_shared_gpu_forget(runtime->gpus[backend].shared);
    self->request.lost[backend] = true;
    wfx_replanning change = unchanged(self);
    change.request.covers = change.refits = change.must_keep_up = true;
    wfx_error err;
    const bool covered = wfx_replan(self, change, &err) == WFX_OK;
    self->request.covers = covered;
    if (!covered)
        wfx_replan(self, unchanged(self), &err);
    wfx_tell(runtime->services.listener, WFX_WARNING, "the GPU was lost (%s); %s",
             runtime->causes[backend].message,
             covered
                 ? "the CPU has taken over its work"
                 : "the CPU cannot sustain its work, which stays muted until warpfx is restarted");
}

/* A sound server can change its period without notice. Latency that was planned for steady
 * callbacks is too little for uneven ones, even if they are shorter. */
static void follow_callbacks(wfx_processor *self)
{
    wfx_plan_request *request = &self->request;
    const uint32_t longest =
        (uint32_t)wfx_max(self->runner.longest_callback, request->callback_frames);
    const bool unsettled = request->steady && self->runner.uneven && self->plan.latency_frames > 0;
    if (longest == request->callback_frames && !unsettled)
        return;
    wfx_replanning change = unchanged(self);
    change.refits = true;
    change.request.callback_frames = longest;
    change.request.steady = false;
    change.request.site.quantum_frames = 1;

    wfx_error err;
    const wfx_listener listener = self->runner.runtime.services.listener;
    if (wfx_replan(self, change, &err) == WFX_OK) {
        wfx_tell(listener, WFX_NOTE, "planned again for callbacks of %u frames", longest);
        return;
    }
    wfx_tell(listener, WFX_WARNING,
             "callbacks have changed to up to %u frames, and may be late: %s", longest,
             err.message);
    self->has_given_up_callbacks = true;
}

/* A GPU that is late may have hung, and would block this thread too until it is found lost. */
static bool can_drop_leftovers(const wfx_processor *self)
{
    if (self->taken != self->program || (self->plan.gpu_visits && self->runner.was_late))
        return false;
    return wfx_has_leftovers(wfx_processor_playing(self)) ||
           (self->waiting && wfx_most_ringing(self->program->schedule) < WFX_MAX_RINGING);
}

/* If there is no memory for this, the old nodes only stay for longer. */
static void drop_leftovers(wfx_processor *self)
{
    if (!can_drop_leftovers(self))
        return;
    wfx_replanning change = {self->waiting, self->request, true,
                             .restarts_automation = self->waiting_restarts_automation};
    change.request.bypass =
        change.request.bypass && (!self->waiting || wfx_can_bypass(self->waiting));
    wfx_error err;
    if (self->waiting && wfx_replan(self, change, &err) != WFX_OK) {
        wfx_tell(self->runner.runtime.services.listener, WFX_WARNING, "kept the old sound: %s",
                 err.message);
        wfx_graph_destroy(self->waiting);
        self->waiting = NULL;
        self->waiting_restarts_automation = false;
    }
    if (self->taken == self->program)
        wfx_replan(self, unchanged(self), &err);
}

static wfx_status poll(wfx_processor *self, uint64_t max_silent_seconds)
{
    wfx_api_call call;
    wfx_processor_begin_call(self, &call);
    wfx_collect_programs(self);
    wfx_learn_sent_values(self);
    wfx_serve_plugins(self, max_silent_seconds == 0);
    const wfx_runtime *runtime = &self->runner.runtime;
    const wfx_schedule *schedule = self->program->schedule;
    for (const wfx_step *step = schedule->steps; step < schedule->steps + schedule->count; step++)
        self->not_finite += wfx_nan_guard_report(
            step->node, step->instance ? &self->graph->instances[step->instance->index] : NULL,
            max_silent_seconds * runtime->rate_hz);
    if (runtime->live) {
        wfx_fallbacks_update(schedule, self->graph);
        wfx_fallbacks_report(schedule);
        handle_loss(self, WFX_BACKEND_CUDA);
        handle_loss(self, WFX_BACKEND_OPENCL);
    }
    if (runtime->live && !self->has_given_up_callbacks)
        follow_callbacks(self);
    if (runtime->live || self->failure == WFX_OK)
        drop_leftovers(self);
    return wfx_api_call_end(&call, WFX_OK);
}

wfx_status wfx_processor_poll(wfx_processor *processor)
{
    return processor ? poll(processor, WFX_TAIL_GAP_SECONDS) : wfx_api_call_refuse_null(__func__);
}

wfx_status wfx_processor_finish(wfx_processor *processor)
{
    return processor ? poll(processor, 0) : wfx_api_call_refuse_null(__func__);
}

/* Counts the keys that a user may set, and describes the one at `index` if there is one. */
static void list_keys(const wfx_entry *entry, size_t *count, size_t index, wfx_parameter_info *out)
{
    for (; entry; entry = entry->next) {
        for (size_t key = 0; key < wfx_key_count(entry); key++) {
            const wfx_param *param = wfx_key_param(entry, key);
            if (wfx_key_is_offered(entry, key) && (*count)++ == index && out)
                *out = (wfx_parameter_info){
                    wfx_entry_id(entry), param, wfx_effect_default(entry->effect, param),
                    wfx_key_value(entry, key), wfx_parameter_handle(entry, key)};
        }
        list_keys(entry->members, count, index, out);
    }
}

wfx_status wfx_processor_parameter(wfx_processor *processor, size_t index, wfx_parameter_info *out)
{
    if (!processor || !out)
        return wfx_api_call_refuse_null(__func__);
    wfx_api_call call;
    wfx_processor_begin_call(processor, &call);
    wfx_learn_sent_values(processor);
    size_t count = 0;
    list_keys(wfx_newest_graph(processor)->spec->first, &count, index, out);
    return wfx_api_call_end(
        &call, index < count ? WFX_OK
                             : wfx_fail(&call.err, WFX_ERR_ARGUMENT,
                                        "there is no key %zu; the chain has %zu", index, count));
}

static uint64_t backlog_of(const wfx_program *program)
{
    uint64_t backlog = 0;
    for (size_t i = 0; program && i < program->schedule->count; i++)
        backlog += wfx_async_backlog(program->schedule->steps[i].node);
    return backlog;
}

static bool read_figure(const wfx_processor *self, wfx_figure figure, uint64_t *out)
{
    const wfx_runner *runner = &self->runner;
    const uint64_t simple[WFX_FIGURE_PARAMETERS] = {
        [WFX_FIGURE_OUTPUTS] = self->request.outputs,
        [WFX_FIGURE_LATENCY_FRAMES] = self->plan.latency_frames,
        [WFX_FIGURE_TAIL_FRAMES] = self->plan.tail_frames,
        [WFX_FIGURE_FRAMES] = (uint64_t)runner->clock,
        [WFX_FIGURE_LATE_BLOCKS] = runner->late_blocks,
        [WFX_FIGURE_NOT_FINITE] = runner->not_finite + self->not_finite,
        [WFX_FIGURE_MISSES] = runner->misses,
        [WFX_FIGURE_MUTED] = self->program->lacks_gpu,
        [WFX_FIGURE_WAITING] = self->waiting != NULL,
        [WFX_FIGURE_CHANGES] = self->changes,
        [WFX_FIGURE_BYPASSED] = self->request.bypass,
    };
    size_t keys = 0;
    if (figure == WFX_FIGURE_PARAMETERS)
        list_keys(wfx_newest_graph(self)->spec->first, &keys, SIZE_MAX, NULL);
    if (figure == WFX_FIGURE_BACKLOG)
        *out = backlog_of(self->taken && self->runner.posted ? self->taken : self->program);
    else if (figure == WFX_FIGURE_RINGING)
        *out = wfx_count_ringing(self->program->schedule);
    else
        *out = (unsigned)figure < WFX_FIGURE_PARAMETERS ? simple[figure] : keys;
    return (unsigned)figure <= WFX_FIGURE_PARAMETERS;
}

wfx_status wfx_processor_peek(const wfx_processor *processor, wfx_figure figure, uint64_t *out)
{
    if (out)
        *out = 0;
    if (!processor || !out)
        return wfx_api_call_refuse_null(__func__);
    wfx_error err;
    if (read_figure(processor, figure, out))
        return WFX_OK;
    wfx_error_set(&err, "figure is %d, which warpfx %s lacks; update the library", (int)figure,
                  wfx_version());
    return wfx_api_call_result(WFX_ERR_ARGUMENT, &err);
}

wfx_status wfx_processor_get(wfx_processor *processor, wfx_figure figure, uint64_t *out)
{
    if (out)
        *out = 0;
    if (!processor || !out)
        return wfx_api_call_refuse_null(__func__);
    wfx_processor_poll(processor);
    return wfx_processor_peek(processor, figure, out);
}

const wfx_plan *wfx_processor_plan(const wfx_processor *processor)
{
    return processor ? &processor->plan : NULL;
}

wfx_status wfx_processor_backend(const wfx_processor *processor, const char **out)
{
    if (out)
        *out = processor ? wfx_backend_names[processor->plan.backend] : NULL;
    return processor && out ? WFX_OK : wfx_api_call_refuse_null(__func__);
}
