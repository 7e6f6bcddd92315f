#include "host/api/plugin_requests.h"

#include "host/api/edit.h"
#include "host/api/replan.h"
#include "host/graph/automation.h"
#include "host/graph/phrase.h"
#include "host/run/nodes.h"

/* The running state of an instance's effect; a zeroed one if it has none. */
static wfx_running_path find_running(const wfx_processor *self, const wfx_instance *instance)
{
    const wfx_schedule *schedule = self->program->schedule;
    for (const wfx_step *step = schedule->steps; step < schedule->steps + schedule->count; step++)
        if (step->instance == instance && step->role == WFX_ROLE_EFFECT)
            return wfx_node_running_path(step->node);
    return (wfx_running_path){0};
}

/* Returns whether the plugin's latency has changed. */
static bool serve(const wfx_processor *self, const wfx_instance *instance)
{
    const wfx_descriptor *effect = instance->entry->effect;
    if (effect->latency_moved)
        return effect->latency_moved(instance->open->effect);
    const wfx_running_path running = find_running(self, instance);
    return running.state && running.path->serve && running.path->serve(running.state);
}

/* A new instance starts at a key's stored value, so an automated key is first set to its current
 * value. */
static void catch_up_with_automation(const wfx_processor *self, wfx_entry *entry)
{
    const wfx_runner *runner = &self->runner;
    const double seconds =
        (double)(runner->clock - runner->automation_origin) / runner->runtime.rate_hz;
    for (const wfx_automation *timed = entry->automation; timed; timed = timed->next)
        if (timed->key >= WFX_KEY_COUNT)
            entry->values[timed->key - WFX_KEY_COUNT].number =
                wfx_points_at(timed->points, timed->count, seconds);
}

static wfx_status reopen(wfx_processor *self, wfx_instance *instance, wfx_error *err)
{
    wfx_graph_spec *spec;
    wfx_status status = wfx_spec_copy(self->graph->spec, &spec, err);
    if (status != WFX_OK)
        return status;
    instance->must_reopen = self->sink.hides_notes = true;
    status = wfx_edit_chain(self, spec, "", err);
    if (status != WFX_OK)
        instance->must_reopen = false;
    return status;
}

void wfx_serve_plugins(wfx_processor *self, bool has_ended)
{
    for (size_t i = 0; i < self->graph->count; i++) {
        wfx_instance *instance = &self->graph->instances[i];
        const wfx_entry *entry = instance->entry;
        if (!entry->plugin || !instance->open)
            continue;
        const bool moved =
            serve(self, instance) && entry->host[WFX_KEY_LATENCY].word != WFX_NO_WORD;
        const bool was_refused = instance->latency_refused;
        instance->latency_refused = was_refused && moved && !has_ended;
        /* If reopening has failed, try again only after a key has changed. */
        if (!moved || self->waiting || (was_refused && instance->refused_changes == self->changes))
            continue;

        wfx_error cause = {"start again with these settings, or give host.latency"};
        const bool may_change = !has_ended && self->graph_options.takes_edits;
        if (may_change)
            catch_up_with_automation(self, instance->entry);
        /* With the same values, a new instance would start with the same latency as this one
         * did. */
        if (may_change && !wfx_instance_has_own_values(instance, instance->open) &&
            reopen(self, instance, &cause) == WFX_OK)
            return; /* the graph is gone, and the next poll serves the rest */
        instance->latency_refused = !has_ended;
        instance->refused_changes = self->changes;
        if (!was_refused)
            wfx_tell(self->runner.runtime.services.listener, WFX_WARNING,
                     "%s: %s has changed its latency, but warpfx still compensates the %u frames "
                     "that it began with; %s",
                     wfx_entry_id(entry), entry->plugin->title, instance->shape.latency_frames,
                     cause.message);
    }
}

static wfx_status save_state(wfx_processor *self, const char *id, const char *path, wfx_error *err)
{
    const wfx_instance *instance = wfx_graph_find(self->graph, id);
    if (!instance || !instance->entry->plugin || !instance->entry->plugin->keeps_state)
        return wfx_fail(err, WFX_ERR_ARGUMENT,
                        "the chain has no LV2, CLAP or VST3 plugin with the id " WFX_QUOTED
                        "; only those have a state",
                        id);
    if (instance->bypassed)
        return wfx_fail(err, WFX_ERR_ARGUMENT, "%s is bypassed, so it has no state; set bypass=off",
                        id);
    wfx_status status = wfx_start_program(self, err);
    if (status != WFX_OK)
        return status;
    const wfx_running_path running = find_running(self, instance);
    if (running.state)
        status = running.path->save_state(running.state, path, err);
    else
        status = wfx_fail(err, WFX_ERR_CONTENT, "it is not running; end the bypass first");
    return wfx_instance_blame(instance, status, err);
}

wfx_status wfx_processor_save_state(wfx_processor *processor, const char *id, const char *path)
{
    if (!processor || !id || !path)
        return wfx_api_call_refuse_null(__func__);
    wfx_api_call call;
    wfx_processor_begin_call(processor, &call);
    return wfx_api_call_end(&call, save_state(processor, id, path, &call.err));
}
