#include "host/api/edit.h"

#include <stdlib.h>
#include <string.h>

#include "host/api/replan.h"
#include "host/graph/crossover.h"
#include "host/graph/edit.h"
#include "host/graph/tail_length.h"
#include "host/graph/yaml_writer.h"
#include "host/plan/split.h"

static wfx_status check_crossover(const wfx_processor *self, const wfx_graph *graph, bool is_edit,
                                  wfx_error *err)
{
    if (self->graph && wfx_is_crossover(graph) && !wfx_option_number(self, WFX_OPTION_CROSSOVERS))
        return wfx_fail(err, WFX_ERR_CONTENT,
                        "the new chain splits the sound and the one that was started does "
                        "not: " WFX_CROSSOVER_RISK
                        "; restart with such a chain, on both sides of an A/B");
    return wfx_crossover_check(self->graph ? wfx_newest_graph(self) : NULL, graph, is_edit, err);
}

static wfx_status refuse_automation(const wfx_graph *graph, wfx_error *err)
{
    for (const wfx_instance *each = graph->instances; each < graph->instances + graph->count;
         each++) {
        const wfx_automation *timed = each->bypassed ? NULL : each->entry->automation;
        if (!timed)
            continue;
        wfx_error_set(err,
                      "%s is automated, so the chain changes with time; give that key one value",
                      wfx_key_param(each->entry, timed->key)->name);
        return wfx_instance_blame(each, WFX_ERR_CONTENT, err);
    }
    return WFX_OK;
}

wfx_status wfx_edit_chain(wfx_processor *processor, wfx_graph_spec *spec, const char *reread_id,
                          wfx_error *err)
{
    const wfx_runtime *runtime = &processor->runner.runtime;
    if (wfx_option_number(processor, WFX_OPTION_PIN_BACKEND))
        wfx_entries_forget_backends(spec->first);
    wfx_collect_programs(processor);
    /* Before the first frame, an effect is opened just as a new processor would open it. */
    const wfx_graph *previous =
        processor->taken || processor->is_resetting ? wfx_newest_graph(processor) : NULL;
    wfx_replanning change = {.request = processor->request,
                             .chooses_backend = true,
                             .restarts_automation =
                                 !reread_id || processor->waiting_restarts_automation};
    wfx_status status = wfx_graph_open(spec, &processor->graph_options, &runtime->services,
                                       previous, reread_id, &change.graph, err);
    if (status == WFX_OK && !wfx_option_number(processor, WFX_OPTION_AUTOMATION))
        status = refuse_automation(change.graph, err);
    if (status == WFX_OK && runtime->live)
        status = check_crossover(processor, change.graph, reread_id != NULL, err);
    const bool ends_bypass =
        status == WFX_OK && change.request.bypass && !wfx_can_bypass(change.graph);
    change.request.bypass = change.request.bypass && !ends_bypass;
    if (status == WFX_OK)
        status = wfx_replan(processor, change, err);
    if (status != WFX_OK)
        wfx_graph_destroy(change.graph);
    else if (ends_bypass)
        wfx_tell(runtime->services.listener, WFX_WARNING, "bypass off: " WFX_CROSSOVER_RISK);
    return status;
}

/* Whether the effect can glide to its entry's new values, with the slack that it was planned
 * with. */
static wfx_status refit_effect(const wfx_processor *self, wfx_instance *instance, bool *fits,
                               wfx_error *err)
{
    const wfx_instance before = *instance;
    const wfx_status status = wfx_instance_fit(instance, wfx_instance_effect(instance), fits, err);
    const uint32_t slack_frames =
        wfx_stage_timing_at(&self->request, self->request.site, 1).slack_frames;
    const bool loses_slack = self->plan.gpu_visits && self->runner.runtime.live &&
                             before.max_slack_frames >= slack_frames &&
                             instance->max_slack_frames < slack_frames;
    *fits = *fits && status == WFX_OK && !loses_slack;
    if (!*fits)
        *instance = before;
    return wfx_instance_blame(instance, status, err);
}

static void lengthen_tail(wfx_node *node, const wfx_instance *instance)
{
    const wfx_tail_length tail = wfx_instance_tail(instance);
    wfx_node_lengthen_tail(node, wfx_tail_total(tail), wfx_tail_gap(tail, node->site.rate_hz));
}

/* Writes a value into a graph, if the effect can glide to it. If `parameter` is given, the running
 * effect is sent the value too. */
static wfx_status glide_in(wfx_processor *self, const wfx_graph *graph, wfx_edit edit,
                           wfx_parameter *parameter, bool *glided, wfx_error *err)
{
    wfx_instance *instance = wfx_graph_find(graph, wfx_entry_id(edit.entry));
    const bool is_heard = instance && !instance->bypassed;
    const bool is_effects_own =
        is_heard && wfx_instance_effect(instance) && edit.key >= WFX_KEY_COUNT;
    const bool turns_dry_on = is_heard && edit.key == WFX_KEY_DRY && edit.value.word == WFX_NO_WORD;
    *glided = !turns_dry_on ||
              (wfx_instance_can_be_dry(instance) &&
               !(self->runner.runtime.live && wfx_crossover_guards_dry(graph, instance)));
    wfx_edit_swap(&edit);
    const wfx_value *value = wfx_key_value(edit.entry, edit.key);
    const wfx_status status = is_effects_own ? refit_effect(self, instance, glided, err) : WFX_OK;
    if (*glided && is_effects_own &&
        !(parameter ? parameter->node->queues != NULL
                    : wfx_effect_takes_events(edit.entry->effect)))
        *glided = parameter && value->word == WFX_NO_WORD &&
                  wfx_node_set(parameter->node, parameter->index, value->number);
    if (!*glided) {
        wfx_edit_swap(&edit);
        return status;
    }

    wfx_entry_end_automation(edit.entry, edit.key);
    if (parameter && parameter->node->queues)
        wfx_parameter_set(&self->program->parameters, parameter, value);
    if (parameter && is_effects_own)
        lengthen_tail(parameter->node, instance);
    if (graph == self->graph)
        wfx_graph_describe_tail(graph, &self->plan);
    self->has_changed = true;
    return WFX_OK;
}

/* Finds the same key in another graph. Returns false if that graph has no such effect. */
static bool move_edit(wfx_edit *edit, const wfx_graph *graph)
{
    const wfx_descriptor *effect = edit->entry->effect;
    edit->entry = wfx_entries_find(graph->spec->first, wfx_entry_id(edit->entry));
    return edit->entry && edit->entry->effect == effect;
}

void wfx_learn_sent_values(wfx_processor *processor)
{
    const wfx_parameters *parameters = &processor->program->parameters;
    for (wfx_parameter *each = parameters->all; each < parameters->all + parameters->count;
         each++) {
        if (!each->was_sent || !atomic_exchange(&each->was_sent, false))
            continue;
        const wfx_instance *instance = &processor->graph->instances[each->instance];
        wfx_edit edit = {instance->entry, each->key, {.word = each->word}};
        edit.value.number = edit.value.word == WFX_NO_WORD ? each->number : 0;
        bool glided;
        wfx_error refusal;
        glide_in(processor, processor->graph, edit, NULL, &glided, &refusal);
        if (instance->open && each->key >= WFX_KEY_COUNT)
            lengthen_tail(each->node, instance);
        if (processor->waiting && move_edit(&edit, processor->waiting))
            glide_in(processor, processor->waiting, edit, NULL, &glided, &refusal);
        processor->has_changed = true;
    }
}

/* If a newer graph is waiting, the graph that is playing also glides, where it can. */
static wfx_status glide(wfx_processor *self, wfx_edit edit, bool *glided, wfx_error *err)
{
    wfx_parameter *parameter =
        wfx_parameters_find(&self->program->parameters, wfx_parameter_handle(edit.entry, edit.key));
    if (!self->waiting)
        return glide_in(self, self->graph, edit, parameter, glided, err);
    const wfx_status status = glide_in(self, self->waiting, edit, NULL, glided, err);
    bool followed;
    wfx_error refusal;
    if (*glided && move_edit(&edit, self->graph))
        glide_in(self, self->graph, edit, parameter, &followed, &refusal);
    return status;
}

static wfx_status check_editable(wfx_processor *self, wfx_error *err)
{
    wfx_collect_programs(self);
    wfx_learn_sent_values(self);
    if (!self->taken || self->graph_options.takes_edits)
        return WFX_OK;
    return wfx_fail(
        err, WFX_ERR_ARGUMENT,
        "the processor cannot be changed after its first frame; create it with option 'edits=on'");
}

/* Sets a key by opening the effect anew, in the newest graph. */
static wfx_status reopen(wfx_processor *self, const char *assignment, wfx_edit edit, wfx_error *err)
{
    const bool rereads = wfx_key_param(edit.entry, edit.key)->type == WFX_PARAM_FILES;
    wfx_graph_spec *spec;
    const wfx_status status = wfx_spec_edit(wfx_newest_graph(self)->spec, assignment, &spec, err);
    /* A fader may open an effect many times a second, and the user has already seen its notes. */
    self->sink.hides_notes = true;
    return status == WFX_OK
               ? wfx_edit_chain(self, spec, rereads ? wfx_entry_id(edit.entry) : "", err)
               : status;
}

/* The newest graph may have to wait for as long as a reverb's tail. So the change is also made to
 * the graph that is playing, unless that change would have to wait too. */
static void reopen_while_waiting(wfx_processor *self, const char *assignment, wfx_edit edit)
{
    wfx_graph *waiting = self->waiting;
    const bool restarts_automation = self->waiting_restarts_automation;
    self->waiting = NULL;
    self->waiting_restarts_automation = false;
    wfx_error refusal;
    reopen(self, assignment, edit, &refusal);
    wfx_graph_destroy(self->waiting);
    self->waiting = waiting;
    self->waiting_restarts_automation = restarts_automation;
}

static wfx_status assign(wfx_processor *self, const char *assignment, wfx_error *err)
{
    wfx_edit edit = {0};
    wfx_status status = check_editable(self, err);
    if (status == WFX_OK)
        status = wfx_spec_parse_edit(wfx_newest_graph(self)->spec, assignment, &edit, err);
    if (status != WFX_OK)
        return status;

    const wfx_param *param = wfx_key_param(edit.entry, edit.key);
    const bool plays = self->runner.runtime.live ? self->has_started : self->taken != NULL;
    bool glided = false;
    if (param->glides && plays && self->graph_options.takes_edits)
        status = glide(self, edit, &glided, err);
    wfx_value_clear(&edit.value);
    if (status == WFX_OK && !glided) {
        wfx_edit playing = edit;
        const bool follows = self->waiting && move_edit(&playing, self->graph);
        status = reopen(self, assignment, edit, err);
        if (status == WFX_OK && follows && self->waiting)
            reopen_while_waiting(self, assignment, playing);
    }
    self->changes += status == WFX_OK;
    return status;
}

WFX_PRINTF(2, 3) static wfx_status set(wfx_processor *processor, const char *format, ...)
{
    wfx_api_call call;
    wfx_processor_begin_call(processor, &call);
    char *assignment;
    va_list arguments;
    va_start(arguments, format);
    const int length = vasprintf(&assignment, format, arguments);
    va_end(arguments);
    if (length < 0)
        return wfx_api_call_end(&call, wfx_out_of_memory(&call.err));

    const wfx_status status = assign(processor, assignment, &call.err);
    free(assignment);
    return wfx_api_call_end(&call, status);
}

wfx_status wfx_processor_set(wfx_processor *processor, const char *key, const char *value)
{
    if (!processor || !key || !value)
        return wfx_api_call_refuse_null(__func__);
    return set(processor, "%s=%s", key, value);
}

wfx_status wfx_processor_set_number(wfx_processor *processor, const char *key, double number,
                                    const char *unit)
{
    if (!processor || !key || !unit)
        return wfx_api_call_refuse_null(__func__);
    return set(processor, "%s=%.15g%s", key, number, unit);
}

wfx_status wfx_processor_load(wfx_processor *processor, const wfx_graph_spec *spec)
{
    if (!processor || !spec)
        return wfx_api_call_refuse_null(__func__);
    wfx_api_call call;
    wfx_processor_begin_call(processor, &call);
    wfx_graph_spec *copy = NULL;
    wfx_status status = check_editable(processor, &call.err);
    if (status == WFX_OK)
        status = wfx_spec_copy(spec, &copy, &call.err);
    if (status == WFX_OK)
        status = wfx_edit_chain(processor, copy, NULL, &call.err);
    processor->changes += status == WFX_OK;
    return wfx_api_call_end(&call, status);
}

/* Each effect that follows the tempo is kept if it can glide to it, as for any other value. */
static wfx_status change_tempo(wfx_processor *self, const char *text, wfx_error *err)
{
    double *bpm = &self->options[WFX_OPTION_TEMPO].number;
    const double before = *bpm;
    wfx_graph_spec *spec = NULL;
    wfx_status status = check_editable(self, err);
    if (status == WFX_OK)
        status = wfx_option_set(self->options, "tempo", text, err);
    if (status == WFX_OK)
        status = wfx_spec_copy(wfx_newest_graph(self)->spec, &spec, err);
    self->graph_options.tempo_bpm = *bpm;
    self->sink.hides_notes = true;
    if (status == WFX_OK)
        status = wfx_edit_chain(self, spec, "", err);
    if (status != WFX_OK)
        self->graph_options.tempo_bpm = *bpm = before;
    return status;
}

static wfx_status change_option(wfx_processor *self, const char *option, const char *text,
                                wfx_error *err)
{
    if (!strcmp(option, "tempo"))
        return change_tempo(self, text, err);
    const bool live = self->runner.runtime.live, bypasses = !strcmp(option, "bypass");
    if (bypasses ? !live : strcmp(option, "min-latency") != 0)
        return wfx_fail(
            err, WFX_ERR_ARGUMENT,
            WFX_QUOTED
            " cannot be changed; only tempo and min-latency can, and in real time bypass",
            option);
    wfx_value *value = &self->options[bypasses ? WFX_OPTION_BYPASS : WFX_OPTION_MIN_LATENCY];
    const wfx_value before = *value;
    wfx_status status = check_editable(self, err);
    if (status == WFX_OK)
        status = wfx_option_set(self->options, option, text, err);
    wfx_replanning change = {self->graph, .request = self->request};
    change.request.bypass = bypasses ? value->number != 0 : change.request.bypass;
    if (status == WFX_OK && change.request.bypass &&
        !(wfx_can_bypass(self->graph) && wfx_can_bypass(wfx_newest_graph(self))))
        status = wfx_fail(err, WFX_ERR_CONTENT,
                          "cannot bypass: " WFX_CROSSOVER_RISK
                          "; set host.keep=on on the effect that splits the channels");
    if (status == WFX_OK)
        status = wfx_replan(self, change, err);
    if (status != WFX_OK)
        *value = before;
    return status;
}

wfx_status wfx_processor_set_option(wfx_processor *processor, const char *option, const char *value)
{
    if (!processor || !option || !value)
        return wfx_api_call_refuse_null(__func__);
    wfx_api_call call;
    wfx_processor_begin_call(processor, &call);
    return wfx_api_call_end(&call, change_option(processor, option, value, &call.err));
}

const wfx_graph_spec *wfx_processor_spec(wfx_processor *processor)
{
    if (!processor)
        return NULL;
    wfx_learn_sent_values(processor);
    return wfx_newest_graph(processor)->spec;
}

wfx_status wfx_processor_save(wfx_processor *processor, char **out)
{
    if (out)
        *out = NULL;
    if (!processor || !out)
        return wfx_api_call_refuse_null(__func__);
    wfx_api_call call;
    wfx_processor_begin_call(processor, &call);
    return wfx_api_call_end(&call,
                            wfx_spec_write_yaml(wfx_processor_spec(processor), out, &call.err));
}
