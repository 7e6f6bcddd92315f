/* Polling: the work that a processor leaves for the main thread. */
#include <warpfx/counts.h>

#include "host/api/edit.h"
#include "host/api/plugin_requests.h"
#include "host/api/replan.h"
#include "host/graph/crossover.h"
#include "host/graph/tail_length.h"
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
    change.request.covers = change.chooses_backend = change.forbids_overload = true;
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
    change.chooses_backend = true;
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

/* Frees old nodes whose tails have ended, and starts a graph that was waiting for that. If memory
 * runs out, the old nodes just stay longer. */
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
