#include "host/run/parameters.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include <warpfx/counts.h>

#include "host/base/hash.h"
#include "host/graph/automation.h"
#include "host/run/mix.h"

/* Automation is linear in the key's unit, such as dB, but an effect may glide in another, such as a
 * factor. So a line is sent as many short glides. For a level, the error is under -120 dB. */
enum { STEPS_PER_DB = 50, STEPS_PER_LINE = 1024, LEAST_STEP_FRAMES = 4 };

/* A hosted plugin takes each step at once. */
enum { MOST_STEP_FRAMES = 512 };

static uint64_t handle_of(const wfx_entry *entry, const char *name)
{
    return wfx_hash_name(wfx_hash_name(WFX_HASH_START, wfx_entry_id(entry)), name);
}

uint64_t wfx_parameter_handle(const wfx_entry *entry, size_t key)
{
    return handle_of(entry, wfx_key_param(entry, key)->name);
}

wfx_parameter *wfx_parameters_find(const wfx_parameters *parameters, uint64_t handle)
{
    for (size_t i = 0; i < parameters->count; i++)
        if (parameters->all[i].handle == handle && parameters->all[i].end == WFX_NEVER)
            return &parameters->all[i];
    return NULL;
}

void wfx_parameter_set(wfx_parameters *parameters, wfx_parameter *parameter, const wfx_value *value)
{
    parameter->automated = false;
    if (value->word == WFX_NO_WORD)
        parameter->number = value->number;
    parameter->word = value->word;
    parameter->was_set = true;
    parameters->any_set = true;
}

static bool needs_setting(const wfx_parameter *old, const wfx_parameter *self)
{
    const bool moved =
        old->word == WFX_NO_WORD && old->number != self->number && !isnan(self->number);
    return old->was_set || old->word != self->word || moved || old->automated != self->automated;
}

static bool automate(wfx_parameters *parameters, wfx_parameter *self, const wfx_point *points,
                     size_t count)
{
    if (!(self->points = malloc(count * sizeof *points)))
        return false;
    memcpy(self->points, points, count * sizeof *points);
    self->point_count = count;
    self->automated = parameters->any_automated = true;
    return true;
}

/* Has a node that is kept glide to the value, if that is new to it. */
static void carry_over(wfx_parameters *out, wfx_parameter *self, const wfx_parameters *old,
                       const wfx_value *value)
{
    const wfx_parameter *before = old ? wfx_parameters_find(old, self->handle) : NULL;
    self->is_new = !before || before->node != self->node;
    if (!self->is_new && self->node->queues && !self->automated && needs_setting(before, self))
        wfx_parameter_set(out, self, value);
}

/* Without `out->all` it only counts. */
static bool add(const wfx_step *step, size_t key, size_t index, const wfx_parameters *old,
                wfx_parameters *out)
{
    const wfx_entry *entry = step->instance->entry;
    const wfx_value *value = wfx_key_value(entry, key);
    if (!out->all) {
        out->count++;
        return true;
    }
    wfx_parameter *self = &out->all[out->count++];
    *self = (wfx_parameter){wfx_parameter_handle(entry, key),
                            wfx_key_param(entry, key),
                            step->node,
                            (uint32_t)index,
                            step->instance->index,
                            key,
                            .number = value->number,
                            .word = value->word,
                            .end = WFX_NEVER};
    for (const wfx_automation *timed = entry->automation; timed; timed = timed->next)
        if (timed->key == key && !automate(out, self, timed->points, timed->count))
            return false;
    carry_over(out, self, old, value);
    return true;
}

/* The same for WFX_EVENT_TEMPO or WFX_EVENT_MIDI, under a name that no key can have. */
static void add_input(const wfx_step *step, uint32_t index, const wfx_parameters *old,
                      wfx_parameters *out)
{
    if (!out->all) {
        out->count++;
        return;
    }
    const bool is_tempo = index == WFX_EVENT_TEMPO;
    const wfx_value value = {WFX_NO_WORD, .number = is_tempo ? step->instance->tempo_bpm : 0};
    wfx_parameter *self = &out->all[out->count++];
    *self = (wfx_parameter){handle_of(step->instance->entry, is_tempo ? "=tempo" : "=midi"),
                            .node = step->node,
                            index,
                            step->instance->index,
                            WFX_KEY_ID,
                            .number = value.number,
                            .word = value.word,
                            .end = WFX_NEVER};
    carry_over(out, self, old, &value);
}

static bool add_all(const wfx_schedule *schedule, const wfx_parameters *old, wfx_parameters *out)
{
    bool fits = true;
    for (const wfx_step *step = schedule->steps; step < schedule->steps + schedule->count; step++) {
        const wfx_descriptor *effect = step->instance ? step->instance->entry->effect : NULL;
        const bool mixes = step->instance && step->role == WFX_ROLE_MIX && step->node->queues;
        if (step->inner && step->instance)
            fits = fits && add_all(step->inner, old, out);
        if (mixes && effect == &wfx_effect_mix)
            fits = fits && add(step, WFX_KEY_COUNT + WFX_ROUTING_LEVEL, WFX_MIX_IN_LEVEL, old, out);
        else if (mixes)
            fits = fits && add(step, WFX_KEY_WET, WFX_MIX_IN_LEVEL, old, out) &&
                   (!wfx_instance_can_be_dry(step->instance) ||
                    add(step, WFX_KEY_DRY, WFX_MIX_SIDE_LEVEL, old, out));
        for (size_t i = 0; effect && step->role == WFX_ROLE_EFFECT && i < effect->param_count; i++)
            if (effect->params[i].glides && step->instance->open->opening.may_glide)
                fits = fits && add(step, WFX_KEY_COUNT + i, i, old, out);
        const bool takes_events = effect && step->role == WFX_ROLE_EFFECT && step->node->queues;
        if (takes_events && effect->cpu->set_tempo)
            add_input(step, WFX_EVENT_TEMPO, old, out);
        if (takes_events && effect->cpu->midi)
            add_input(step, WFX_EVENT_MIDI, old, out);
    }
    return fits;
}

/* When the step that has this node, or the stage around it, has rung out; else WFX_NEVER. */
static int64_t end_of(const wfx_schedule *schedule, const wfx_node *node, int64_t stage_end)
{
    int64_t end = WFX_NEVER;
    for (size_t i = 0; i < schedule->count && end == WFX_NEVER; i++) {
        const wfx_step *step = &schedule->steps[i];
        const int64_t own_end = stage_end == WFX_NEVER ? step->end : stage_end;
        end = step->node == node ? own_end
              : step->inner      ? end_of(step->inner, node, own_end)
                                 : WFX_NEVER;
    }
    return end;
}

static bool add_retired(const wfx_schedule *schedule, const wfx_parameters *old,
                        wfx_parameters *out)
{
    for (const wfx_parameter *each = old->all; each < old->all + old->count; each++) {
        const int64_t end = each->automated ? end_of(schedule, each->node, WFX_NEVER) : WFX_NEVER;
        if (end == WFX_NEVER)
            continue;
        wfx_parameter *self = &out->all[out->count++];
        *self = (wfx_parameter){.param = each->param, each->node, each->index, .end = end};
        if (!automate(out, self, each->points, each->point_count))
            return false;
    }
    return true;
}

bool wfx_parameters_list(const wfx_schedule *schedule, const wfx_parameters *old,
                         wfx_parameters *out)
{
    *out = (wfx_parameters){.rate_hz = schedule->node.site.rate_hz};
    add_all(schedule, NULL, out);
    out->all = calloc(out->count + (old ? old->count : 0) + 1, sizeof *out->all);
    out->count = 0;
    return out->all && add_all(schedule, old, out) && (!old || add_retired(schedule, old, out));
}

void wfx_parameters_release(wfx_parameters *parameters)
{
    for (size_t i = 0; i < parameters->count; i++)
        free(parameters->all[i].points);
    free(parameters->all);
}

static bool push(const wfx_parameters *parameters, const wfx_parameter *self, wfx_event event)
{
    event.param = self->index;
    return wfx_events_push(self->node->queues, event, parameters->may_allocate);
}

static int64_t frame_of(const wfx_parameters *parameters, wfx_point point)
{
    return parameters->origin + llround(point.seconds * parameters->rate_hz);
}

/* Finds the event at the parameter's place in its automation, or after that; false at the end. The
 * key has each step's value at the step's last frame. */
static bool next_step(const wfx_parameters *parameters, wfx_parameter *self, wfx_event *out)
{
    for (; self->line < self->point_count; self->line++, self->step = 0) {
        const wfx_point from = self->points[self->line - 1], to = self->points[self->line];
        const int64_t first = frame_of(parameters, from), frames = frame_of(parameters, to) - first;
        const double rise = to.number - from.number;
        const double wanted =
            self->param->unit == WFX_UNIT_DB ? ceil(fabs(rise) * STEPS_PER_DB) : STEPS_PER_LINE;
        const int64_t steps = (int64_t)fmax(1 + (double)frames / MOST_STEP_FRAMES,
                                            fmin(wanted, (double)frames / LEAST_STEP_FRAMES));
        const int64_t step = (int64_t)self->step;
        if (rise == 0 || step == steps)
            continue;
        const int64_t begin = frames * step / steps, end = frames * (step + 1) / steps;
        *out = (wfx_event){
            first + begin + (frames > 0), (uint32_t)wfx_min((uint64_t)(end - begin), INT32_MAX),
            .word = WFX_NO_WORD,
            .number =
                end == frames ? to.number : from.number + rise * (double)end / (double)frames};
        return true;
    }
    return false;
}

void wfx_parameters_begin(wfx_parameters *parameters, int64_t origin, int64_t clock)
{
    const bool restarts = origin >= clock;
    const double seconds = (double)(clock - 1 - origin) / parameters->rate_hz;
    parameters->origin = origin;
    parameters->first_clock = clock;
    for (wfx_parameter *self = parameters->all; self < parameters->all + parameters->count;
         self++) {
        /* New automation is for the new chain alone. */
        if (restarts && self->end != WFX_NEVER)
            self->automated = false;
        if (!self->automated)
            continue;
        /* From the line before, since the points' frames are rounded. */
        self->line = wfx_max(wfx_points_after(self->points, self->point_count, seconds), 2) - 1;
        self->step = 0;
        wfx_event event;
        while (next_step(parameters, self, &event) && event.frame < clock)
            self->step++;
        if (self->is_new != restarts)
            push(parameters, self,
                 (wfx_event){clock, restarts ? (uint32_t)(origin - clock) : 0, .word = WFX_NO_WORD,
                             .number = wfx_points_at(self->points, self->point_count, seconds)});
    }
}

void wfx_parameters_locate(const wfx_parameters *parameters, int64_t clock, double beats)
{
    const wfx_event event = {clock, .param = WFX_EVENT_BEATS, .number = beats};
    for (size_t i = 0; clock > 0 && i < parameters->count; i++)
        if (parameters->all[i].index == WFX_EVENT_TEMPO && parameters->all[i].is_new)
            wfx_events_push(parameters->all[i].node->queues, event, parameters->may_allocate);
}

static void queue_settings(wfx_parameters *parameters, int64_t clock)
{
    for (wfx_parameter *self = parameters->all; self < parameters->all + parameters->count;
         self++) {
        if (!self->was_set || !atomic_exchange(&self->was_set, false))
            continue;
        wfx_event event = {clock, parameters->rate_hz * WFX_GLIDE_MS / 1000, .word = self->word};
        event.number = self->number;
        if (!push(parameters, self, event))
            self->was_set = parameters->any_set = true;
    }
}

/* Each queue takes its events in the order of their frames. The keys of one node are neighbours. */
static void queue_automation(const wfx_parameters *parameters, wfx_parameter *first,
                             const wfx_parameter *end, int64_t until)
{
    for (;;) {
        wfx_parameter *soonest = NULL;
        wfx_event event = {.frame = until}, next;
        for (wfx_parameter *self = first; self < end; self++) {
            if (self->automated && next_step(parameters, self, &next) && next.frame < event.frame &&
                next.frame < wfx_clock_of(self->end, parameters->first_clock)) {
                soonest = self;
                event = next;
            }
        }
        if (!soonest || !push(parameters, soonest, event))
            return;
        soonest->step++;
    }
}

void wfx_parameters_advance(wfx_parameters *parameters, int64_t clock, int64_t until)
{
    if (parameters->any_set && atomic_exchange(&parameters->any_set, false))
        queue_settings(parameters, clock);
    for (size_t first = 0, end = 0; parameters->any_automated && first < parameters->count;
         first = end) {
        while (end < parameters->count && parameters->all[end].node == parameters->all[first].node)
            end++;
        queue_automation(parameters, &parameters->all[first], &parameters->all[end], until);
    }
}

bool wfx_parameter_send(const wfx_parameters *parameters, wfx_parameter *parameter, double number,
                        int64_t frame, uint32_t glide_frames)
{
    const wfx_param *param = parameter->param;
    const bool is_word = number == -INFINITY && param->words;
    const bool has_range = param->min < param->max;
    const wfx_event event = {frame, glide_frames, .word = is_word ? 0 : WFX_NO_WORD,
                             .number =
                                 has_range ? fmin(fmax(number, param->min), param->max) : number};
    if (!push(parameters, parameter, event))
        return false;
    parameter->automated = false;
    parameter->number = event.number;
    parameter->word = event.word;
    parameter->was_sent = true;
    return true;
}

bool wfx_parameters_send_midi(const wfx_parameters *parameters, const uint8_t message[3],
                              int64_t frame)
{
    const wfx_event event = {frame, .midi = {message[0], message[1], message[2]}};
    bool fits = true;
    for (size_t i = 0; i < parameters->count; i++)
        if (parameters->all[i].index == WFX_EVENT_MIDI)
            fits = push(parameters, &parameters->all[i], event) && fits;
    return fits;
}
