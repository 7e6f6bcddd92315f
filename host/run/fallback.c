#include "host/run/fallback.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include <warpfx/counts.h>

#include "host/base/memory.h"
#include "host/graph/crossover.h"
#include "host/run/concealer.h"
#include "host/run/nodes.h"

/* The node's buses. */
enum { HISTORY, WET };

/* The plugin's gain is averaged over this time. */
static const double level_seconds = 2;

typedef struct fallback_node {
    wfx_node node;
    const wfx_sandbox_path *sandbox;
    uint32_t channels; /* of the input, less any side chain */
    uint32_t delay_frames;
    atomic_bool may_pass;

    size_t position; /* in the history, a ring, of the present call's first frame */
    wfx_concealer concealer;
    uint32_t dry_frames; /* how far the input has faded in */
    float dry_gain;
    double in_energy, out_energy; /* of a channel, lately */
    char id[];
} fallback_node;

static wfx_status start(wfx_node *node, wfx_error *err)
{
    fallback_node *self = (fallback_node *)node;
    return wfx_concealer_init(&self->concealer, node->outputs, node->site.rate_hz, false)
               ? WFX_OK
               : wfx_out_of_memory(err);
}

static void stop(wfx_node *node)
{
    free(((fallback_node *)node)->concealer.channels);
}

static void record_input(const fallback_node *self, const wfx_call *call)
{
    const wfx_bus ring = self->node.buses[HISTORY];
    const size_t at = (self->position + self->delay_frames) % ring.stride;
    const size_t first = wfx_min(call->frames, ring.stride - at);
    for (size_t channel = 0; channel < self->channels; channel++) {
        const float *in = wfx_bus_f32(call->in, channel);
        memcpy(wfx_bus_f32(ring, channel) + at, in, first * sizeof *in);
        memcpy(wfx_bus_f32(ring, channel), in + first, (call->frames - first) * sizeof *in);
    }
}

static double mean_energy(wfx_bus bus, uint32_t channels, size_t first, size_t frames)
{
    float sum = 0;
    for (size_t channel = 0; channel < channels; channel++)
        for (const float *at = wfx_bus_f32(bus, channel) + first, *end = at + frames; at < end;
             at++)
            sum += *at * *at;
    return sum / (float)channels;
}

/* Silent input is skipped, so the average is that of the latest sound. */
static void follow_gain(fallback_node *self, wfx_bus wet, uint32_t frames)
{
    const wfx_bus ring = self->node.buses[HISTORY];
    const size_t first = wfx_min(frames, ring.stride - self->position);
    const double in = mean_energy(ring, self->channels, self->position, first) +
                      mean_energy(ring, self->channels, 0, frames - first);
    const double out = mean_energy(wet, wet.channels, 0, frames);
    if (!(in > 0 && in + out <= FLT_MAX))
        return;
    const double kept = fmax(0, 1 - frames / (level_seconds * self->node.site.rate_hz));
    self->in_energy = kept * self->in_energy + in;
    self->out_energy = kept * self->out_energy + out;
}

/* The input goes around at no more than the plugin's gain: that may be a volume control. */
static float safe_gain(const fallback_node *self)
{
    return self->out_energy < self->in_energy ? (float)sqrt(self->out_energy / self->in_energy) : 1;
}

/* Fades the delayed input in or out. A mono one feeds every output. */
static void add_dry(fallback_node *self, wfx_bus out, uint32_t frames, bool rises)
{
    const wfx_bus ring = self->node.buses[HISTORY];
    if (rises && self->dry_frames == 0)
        self->dry_gain = safe_gain(self);
    for (size_t i = 0; i < frames && (rises || self->dry_frames > 0); i++) {
        self->dry_frames =
            rises ? (uint32_t)wfx_min(self->dry_frames + 1, self->concealer.fade_frames)
                  : self->dry_frames - 1;
        const float gain = self->dry_gain * wfx_concealer_rise(&self->concealer, self->dry_frames);
        const size_t at = (self->position + i) % ring.stride;
        for (size_t channel = 0; channel < out.channels; channel++)
            wfx_bus_f32(out, channel)[i] += gain * wfx_bus_f32(ring, channel % self->channels)[at];
    }
}

static wfx_status process(wfx_node *node, const wfx_call *call)
{
    fallback_node *self = (fallback_node *)node;
    wfx_call inner = *call;
    inner.out = node->buses[WET];
    self->sandbox->set_deadline(wfx_node_running_path(node).state, node->runtime->deadline_seconds);
    const bool answered = wfx_node_process(node->child, &inner) == WFX_OK;

    record_input(self, call);
    if (answered) {
        follow_gain(self, inner.out, call->frames);
        wfx_concealer_play(&self->concealer, call->out, inner.out, call->frames);
    } else {
        node->runtime->late = true;
        wfx_concealer_miss(&self->concealer, call->out, call->frames);
    }
    add_dry(self, call->out, call->frames, !answered && self->may_pass);
    self->position = (self->position + call->frames) % node->buses[HISTORY].stride;
    return WFX_OK;
}

static const wfx_node_class class = {start, process, .stop = stop};

wfx_node *wfx_fallback_node(const wfx_instance *instance, wfx_node *child)
{
    const size_t id_bytes = strlen(wfx_entry_id(instance->entry)) + 1;
    fallback_node *self =
        child ? wfx_node_create(sizeof *self + id_bytes, &class, child->site, child) : NULL;
    if (!self)
        return NULL;
    memcpy(self->id, wfx_entry_id(instance->entry), id_bytes);
    self->sandbox = wfx_instance_sandbox(instance);
    self->channels = instance->open->opening.input.channels;
    self->delay_frames = instance->shape.latency_frames;
    wfx_node *node = &self->node;
    wfx_node_reserve(node, HISTORY, WFX_DOMAIN_F32, self->channels,
                     (size_t)self->delay_frames + node->site.max_frames);
    wfx_node_reserve(node, WET, WFX_DOMAIN_F32, node->outputs, node->site.max_frames);
    return node;
}

static fallback_node *find(wfx_node *node)
{
    while (node && node->class != &class)
        node = node->child;
    return (fallback_node *)node;
}

static bool may_pass(const fallback_node *self, const wfx_graph *graph,
                     const wfx_instance *instance)
{
    const wfx_value *keys = instance->entry->host;
    const bool has_place = self->channels == 1 || self->channels == self->node.outputs;
    const bool may_be_filter = instance->index >= wfx_crossover_first_filter(graph);
    const bool goes_around_already = wfx_level_gain(&keys[WFX_KEY_DRY]) > 0;
    return has_place && !may_be_filter && !goes_around_already && keys[WFX_KEY_KEEP].number == 0;
}

void wfx_fallbacks_update(const wfx_schedule *schedule, const wfx_graph *graph)
{
    for (const wfx_step *step = schedule->steps; step < schedule->steps + schedule->count; step++) {
        fallback_node *self = find(step->node);
        if (self && step->instance)
            self->may_pass = may_pass(self, graph, &graph->instances[step->instance->index]);
    }
}

static void report(const fallback_node *self)
{
    const wfx_listener listener = self->node.runtime->services.listener;
    void *state = wfx_node_running_path(&self->node).state;
    for (wfx_sandbox_news news; state && self->sandbox->take_news(state, &news);) {
        if (news.is_back)
            wfx_tell(listener, WFX_NOTE, "%s: the plugin has restarted", self->id);
        else
            wfx_tell(listener, WFX_WARNING, "%s: %s; %s until it has restarted", self->id,
                     news.loss.message,
                     self->may_pass ? "the sound goes around it" : "it is silent");
    }
}

void wfx_fallbacks_report(const wfx_schedule *schedule)
{
    for (const wfx_step *step = schedule->steps; step < schedule->steps + schedule->count; step++) {
        const fallback_node *self = find(step->node);
        if (self && self->node.runtime)
            report(self);
    }
}
