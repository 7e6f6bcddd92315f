#include "host/graph/graph.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include <warpfx/counts.h>
#include <warpfx/limits.h>

#include "host/graph/member_entry.h"
#include "host/graph/value.h"

typedef struct opening {
    wfx_graph *graph;
    const wfx_services *services;
    const wfx_graph *previous;
    const char *reread_id;
    wfx_error *err;
} opening;

uint64_t wfx_graph_new_serial(void)
{
    static _Atomic uint64_t last_serial;
    return ++last_serial;
}

static size_t count_entries(const wfx_entry *entry)
{
    size_t count = 0;
    for (; entry; entry = entry->next)
        count += 1 + count_entries(entry->members);
    return count;
}

/* Only an effect that reads a configuration file can have members. */
static bool may_have_members(const wfx_entry *entry)
{
    while (entry &&
           !(entry->effect ? entry->effect->find_file != NULL : may_have_members(entry->members)))
        entry = entry->next;
    return entry != NULL;
}

wfx_instance *wfx_graph_find(const wfx_graph *graph, const char *id)
{
    for (size_t i = 0; i < graph->count; i++)
        if (!strcasecmp(wfx_entry_id(graph->instances[i].entry), id))
            return &graph->instances[i];
    return NULL;
}

static size_t look_up_bus(const wfx_graph *graph, const char *name)
{
    for (size_t i = 0; i < graph->bus_count; i++)
        if (!strcasecmp(graph->buses[i].name, name))
            return i;
    return WFX_NO_BUS;
}

/* The status for a wrong bus name: a content error in a preset, and otherwise an argument error. */
static wfx_status bad_name_status(const wfx_entry *entry)
{
    return entry && entry->origin ? WFX_ERR_CONTENT : WFX_ERR_ARGUMENT;
}

/* `reader` is NULL for an output. */
static wfx_status find_bus(const wfx_graph *graph, const wfx_entry *reader, const char *name,
                           size_t *out, wfx_error *err)
{
    *out = look_up_bus(graph, name);
    if (*out != WFX_NO_BUS)
        return WFX_OK;
    wfx_phrase known = {0};
    for (size_t i = 0; i < graph->bus_count; i++)
        wfx_phrase_add(&known, "%s%s", i ? ", " : "", graph->buses[i].name);
    return wfx_fail(err, bad_name_status(reader),
                    "there is no bus " WFX_QUOTED " at this point, only %s; name one earlier in "
                    "the chain with tap bus=NAME, or add an input",
                    name, known.text);
}

static wfx_status open_routing(const opening *work, wfx_instance *self, wfx_signal_format *signal)
{
    wfx_graph *graph = work->graph;
    const wfx_descriptor *word = self->entry->effect;
    const char *name = self->entry->values[WFX_ROUTING_BUS].texts[0];
    if (word == &wfx_effect_tap && look_up_bus(graph, name) != WFX_NO_BUS)
        return wfx_fail(work->err, bad_name_status(self->entry),
                        "there is already a bus " WFX_QUOTED "; choose another name", name);
    if (word == &wfx_effect_tap)
        graph->buses[graph->bus_count++] = (wfx_named_bus){name, *signal};
    const wfx_status status = find_bus(graph, self->entry, name, &self->bus, work->err);
    if (status != WFX_OK)
        return status;

    const wfx_signal_format bus = graph->buses[self->bus].format;
    if (word == &wfx_effect_mix && bus.channels != signal->channels &&
        wfx_min(bus.channels, signal->channels) > 1)
        return wfx_fail(work->err, WFX_ERR_CONTENT,
                        "the bus " WFX_QUOTED " has %u channels and the sound has %u here; make "
                        "them as many, or one of them mono, with channels or matrix",
                        name, bus.channels, signal->channels);
    if (word == &wfx_effect_take || bus.channels > signal->channels)
        *signal = bus;
    self->shape.outputs = signal->channels;
    return WFX_OK;
}

/* Whether they differ only in keys that can glide. A plugin's control cannot glide to unset. */
static bool differs_by_glides(const wfx_entry *old, const wfx_entry *entry)
{
    const wfx_descriptor *effect = entry->effect;
    for (size_t i = 0; i < effect->param_count; i++)
        if (!wfx_values_equal(&old->values[i], &entry->values[i]) &&
            (!effect->params[i].glides || !wfx_effect_takes_events(effect) ||
             isnan(entry->values[i].number)))
            return false;
    return true;
}

static bool may_keep(const opening *work, const wfx_instance *old, const wfx_entry *entry,
                     const wfx_opening *wanted)
{
    const wfx_open_effect *open = wfx_instance_effect(old);
    if (!open || old->must_reopen)
        return false;
    const wfx_opening *had = &open->opening;
    return had->input.channels == wanted->input.channels && had->may_glide == wanted->may_glide &&
           had->holds_latency == wanted->holds_latency &&
           had->sidechain_channels == wanted->sidechain_channels &&
           had->layout_is_assumed == wanted->layout_is_assumed &&
           !memcmp(&had->layout, &wanted->layout, sizeof had->layout) &&
           differs_by_glides(old->entry, entry) &&
           ((work->reread_id && strcasecmp(work->reread_id, wfx_entry_id(entry)) != 0) ||
            open->files == wfx_files_identity(entry));
}

static wfx_opening opening_for(const wfx_graph *graph, const wfx_instance *self,
                               const wfx_signal_format *sent)
{
    const wfx_entry *entry = self->entry;
    bool has_glides = entry->effect->cpu->set_tempo || entry->effect->cpu->midi;
    for (size_t i = 0; i < entry->effect->param_count; i++)
        has_glides = has_glides || entry->effect->params[i].glides;
    const bool is_hosted = entry->plugin && entry->plugin->is_hosted;
    /* Built-in effects do not get the callback size, so that live and offline processors can share
     * them. */
    return (wfx_opening){
        .effect = entry->effect,
        .values = entry->values,
        .input = {graph->options->rate_hz, sent->channels},
        .callback_frames = entry->plugin ? graph->options->callback_frames : 0,
        .layout = wfx_layout_or_usual(&sent->layout, sent->channels),
        .layout_is_assumed = !wfx_layout_is_named(&sent->layout),
        .may_glide = has_glides && (graph->options->takes_edits || entry->automation),
        .sidechain_channels = self->bus == WFX_NO_BUS ? 0 : graph->buses[self->bus].format.channels,
        .tempo_bpm = self->tempo_bpm,
        .is_automated = is_hosted && entry->automation && !graph->options->takes_edits,
        .holds_latency = is_hosted && entry->host[WFX_KEY_LATENCY].word != WFX_NO_WORD};
}

/* From here on the effect is planned like a group. Its members keep their state if the effect
 * itself is kept. */
static wfx_status add_members(const opening *work, wfx_instance *self, const wfx_instance *old)
{
    wfx_graph *graph = work->graph;
    self->whole = self->open;
    self->open = NULL;
    if (self->shape.member_count > graph->member_room)
        return wfx_fail(work->err, WFX_ERR_CONTENT,
                        "the chain's configuration files need more than %d processing steps; "
                        "render the chain in two passes",
                        WFX_MAX_MEMBERS);
    graph->member_room -= self->shape.member_count;

    const wfx_instance *kept = old && old->serial == self->serial ? old->members : NULL;
    wfx_instance **link = &self->members;
    uint32_t channels = wfx_instance_sends(self);
    for (size_t i = 0; i < self->shape.member_count; i++, kept = kept ? kept->next : NULL) {
        const wfx_member *member = &self->shape.members[i];
        wfx_entry *entry = wfx_member_entry_create(self->entry, member, i + 1);
        if (!entry)
            return wfx_out_of_memory(work->err);
        wfx_instance *added = *link = &graph->instances[graph->count];
        link = &added->next;
        *added = (wfx_instance){.entry = entry,
                                .index = graph->count++,
                                .depth = self->depth + 1,
                                .inputs = channels,
                                .outputs = member->channels ? channels : member->shape.outputs,
                                .picked = member->channels ? &entry->host[WFX_KEY_ON] : NULL,
                                .bus = WFX_NO_BUS,
                                .open = wfx_open_effect_retain(self->whole->members[i]),
                                .shape = member->shape,
                                .max_slack_frames = UINT32_MAX,
                                .serial = kept ? kept->serial : wfx_graph_new_serial()};
        added->mix_serial = kept ? kept->mix_serial : wfx_graph_new_serial();
        added->shape.rate_hz = self->shape.rate_hz;
        channels = added->outputs;
    }
    return WFX_OK;
}

static wfx_status open_effect(const opening *work, wfx_instance *self, const wfx_instance *old,
                              wfx_backend backend, wfx_signal_format *signal)
{
    const char *sidechain = wfx_entry_sidechain(self->entry);
    wfx_status status =
        sidechain ? find_bus(work->graph, self->entry, sidechain, &self->bus, work->err) : WFX_OK;
    self->tempo_bpm = self->entry->effect->cpu->set_tempo ? work->graph->options->tempo_bpm : 0;
    const wfx_opening wanted = opening_for(work->graph, self, signal);
    bool fits = false;
    if (status == WFX_OK && old && may_keep(work, old, self->entry, &wanted)) {
        self->max_slack_frames = old->max_slack_frames;
        status = wfx_instance_fit(self, wfx_instance_effect(old), &fits, work->err);
    }
    if (status == WFX_OK && fits) {
        self->open = wfx_open_effect_retain(wfx_instance_effect(old));
        self->serial = old->serial;
    } else if (status == WFX_OK) {
        self->serial = wfx_graph_new_serial();
        self->max_slack_frames = UINT32_MAX;
        status = wfx_open_effect_get(work->services, self->entry, wanted, backend, &self->open,
                                     work->err);
        if (status == WFX_OK)
            status = wfx_instance_fit(self, self->open, &fits, work->err);
    }
    if (status == WFX_OK && self->open->members)
        status = add_members(work, self, old);
    static const wfx_layout unnamed;
    if (status == WFX_OK && (self->shape.layout || self->shape.outputs != signal->channels))
        *signal = (wfx_signal_format){self->shape.outputs,
                                      self->shape.layout ? *self->shape.layout : unnamed};
    return status;
}

static wfx_status pick_channels(wfx_instance *self, wfx_error *err)
{
    const wfx_value *on = &self->entry->host[WFX_KEY_ON];
    if (on->word != WFX_NO_WORD)
        return WFX_OK;

    bool all_in_order = on->count == self->inputs;
    for (size_t i = 0; i < on->count; i++) {
        if (on->channels[i] >= self->inputs)
            return wfx_fail(err, WFX_ERR_CONTENT,
                            "on names channel %u, but the sound has %u here; count from 1 to %u",
                            on->channels[i] + 1, self->inputs, self->inputs);
        all_in_order = all_in_order && on->channels[i] == i;
    }
    self->picked = all_in_order ? NULL : on;
    return WFX_OK;
}

static wfx_status join_outputs(wfx_instance *self, wfx_error *err)
{
    const uint32_t made = self->shape.outputs;
    if (made > WFX_MAX_CHANNELS)
        return wfx_fail(err, WFX_ERR_CONTENT, "makes %u channels, and the limit is %d; use fewer",
                        made, WFX_MAX_CHANNELS);
    if (self->picked && made != self->picked->count)
        return wfx_fail(
            err, WFX_ERR_CONTENT,
            "on picks %zu of the channels, but the effect outputs %u; with on, an effect "
            "must keep the channel count",
            self->picked->count, made);

    self->outputs = self->picked ? self->inputs : made;
    if (!wfx_instance_can_be_dry(self) && wfx_level_gain(&self->entry->host[WFX_KEY_DRY]) > 0)
        return wfx_fail(
            err, WFX_ERR_CONTENT,
            "turns %u channels into %u, so the dry sound cannot be mixed in; set dry=off",
            self->inputs, self->outputs);
    return WFX_OK;
}

/* An old effect plays its tail at its own level, which may be far below that of the new one. */
static bool keeps_mix(const wfx_instance *old, const wfx_instance *self)
{
    const wfx_value *was = old->entry->host, *is = self->entry->host;
    return wfx_values_equal(&was[WFX_KEY_ON], &is[WFX_KEY_ON]) &&
           (old->serial == self->serial || wfx_values_equal(&was[WFX_KEY_WET], &is[WFX_KEY_WET]));
}

static wfx_status open_series(const opening *work, wfx_entry *entry, unsigned depth,
                              wfx_backend inherited, wfx_instance **link,
                              wfx_signal_format *signal);

/* Turns the format of the instance's input into that of its output. */
static wfx_status open_instance(const opening *work, wfx_instance *self, wfx_backend inherited,
                                wfx_signal_format *signal)
{
    wfx_entry *entry = self->entry;
    const wfx_backend backend = wfx_instance_backend(self, inherited);
    const wfx_instance *old =
        work->previous ? wfx_graph_find(work->previous, wfx_entry_id(entry)) : NULL;
    if (old && (old->bypassed || old->entry->effect != entry->effect))
        old = NULL;

    wfx_status status = pick_channels(self, work->err);
    /* Channels that `on` picked go back to the speakers that they came from. */
    wfx_signal_format picked = {wfx_instance_sends(self), signal->layout};
    if (self->picked)
        picked.layout = wfx_layout_pick(&signal->layout, self->picked->channels, picked.channels);
    wfx_signal_format *wet = self->picked ? &picked : signal;

    if (status == WFX_OK && entry->effect) {
        status = wfx_is_routing(entry->effect) ? open_routing(work, self, wet)
                                               : open_effect(work, self, old, backend, wet);
    } else if (status == WFX_OK) {
        status = open_series(work, entry->members, self->depth + 1, backend, &self->members, wet);
        if (status != WFX_OK)
            return status;
        self->shape.outputs = wet->channels;
    }
    if (status == WFX_OK)
        status = join_outputs(self, work->err);
    self->mix_serial = old && keeps_mix(old, self) ? old->mix_serial : wfx_graph_new_serial();
    return wfx_instance_blame(self, status, work->err);
}

static wfx_status open_series(const opening *work, wfx_entry *entry, unsigned depth,
                              wfx_backend inherited, wfx_instance **link, wfx_signal_format *signal)
{
    wfx_status status = WFX_OK;
    for (; entry && status == WFX_OK; entry = entry->next) {
        wfx_instance *self = *link = &work->graph->instances[work->graph->count];
        link = &self->next;
        *self = (wfx_instance){.entry = entry,
                               .index = work->graph->count++,
                               .depth = depth,
                               .bypassed = entry->host[WFX_KEY_BYPASS].number != 0,
                               .inputs = signal->channels,
                               .outputs = signal->channels,
                               .bus = WFX_NO_BUS};
        if (!self->bypassed)
            status = open_instance(work, self, inherited, signal);
    }
    return status;
}

static wfx_status open_graph(const opening *work)
{
    wfx_graph *graph = work->graph;
    const wfx_graph_options *options = graph->options;
    const size_t count = count_entries(graph->spec->first);
    graph->member_room = may_have_members(graph->spec->first) ? WFX_MAX_MEMBERS : 0;
    graph->instances = calloc(count + graph->member_room + 1, sizeof *graph->instances);
    graph->buses = calloc(count + options->input_count, sizeof *graph->buses);
    if (!graph->instances || !graph->buses)
        return wfx_out_of_memory(work->err);
    for (; graph->bus_count < options->input_count; graph->bus_count++)
        graph->buses[graph->bus_count] = options->inputs[graph->bus_count];

    wfx_instance *first;
    graph->output = options->inputs[0].format;
    wfx_status status =
        open_series(work, graph->spec->first, 0, options->backend, &first, &graph->output);
    for (size_t i = 0; i < options->output_count && status == WFX_OK; i++)
        status = find_bus(graph, NULL, options->outputs[i], &graph->output_buses[i], work->err);
    return status;
}

wfx_status wfx_graph_open(wfx_graph_spec *spec, const wfx_graph_options *options,
                          const wfx_services *services, const wfx_graph *previous,
                          const char *reread_id, wfx_graph **out, wfx_error *err)
{
    *out = NULL;
    wfx_graph *graph = malloc(sizeof *graph);
    if (!graph) {
        wfx_spec_destroy(spec);
        return wfx_out_of_memory(err);
    }
    *graph = (wfx_graph){options, .spec = spec};
    const wfx_status status = open_graph(&(opening){graph, services, previous, reread_id, err});
    if (status == WFX_OK)
        *out = graph;
    else
        wfx_graph_destroy(graph);
    return status;
}

void wfx_graph_destroy(wfx_graph *graph)
{
    if (!graph)
        return;
    for (const wfx_instance *each = graph->instances; each < graph->instances + graph->count;
         each++) {
        if (wfx_instance_is_effects_member(each))
            free(each->entry);
        wfx_open_effect_release(wfx_instance_effect(each));
    }
    free(graph->instances);
    free(graph->buses);
    wfx_spec_destroy(graph->spec);
    free(graph);
}
