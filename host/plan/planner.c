#include "host/plan/planner.h"

#include <math.h>
#include <stdlib.h>

#include <warpfx/counts.h>

#include "host/base/hash.h"
#include "host/graph/crossover.h"
#include "host/graph/keys.h"
#include "host/graph/tail_length.h"
#include "host/plan/buffers.h"
#include "host/plan/call_length.h"
#include "host/plan/place.h"
#include "host/plan/signals.h"
#include "host/plan/split.h"
#include "host/run/async.h"
#include "host/run/nan_guard.h"
#include "host/run/nodes.h"

typedef struct planner {
    const wfx_graph *graph;
    wfx_plan_request request;
    wfx_placement *placements;
    wfx_signal *buses;
    size_t bypass_end;
    bool failed;
} planner;

static const wfx_signal none;

static wfx_step *last_step(const wfx_steps *steps)
{
    return &steps->schedule->steps[steps->schedule->count - 1];
}

static bool may_change(const planner *self, const wfx_instance *instance)
{
    return self->graph->options->takes_edits || instance->entry->automation;
}

/* The channels of the side chain follow the effect's own. */
static wfx_signal join_sidechain(const planner *self, const wfx_steps *steps, wfx_signal signal)
{
    const wfx_signal bus = self->buses[steps->instance->bus];
    const uint32_t own = signal.channels;
    mix_row *rows;
    signal = wfx_add_mix(
        steps, WFX_ROLE_COPY, "side chain", self->placements[steps->instance->index].backend,
        (wfx_mix_request){.outputs = own + bus.channels, .gains = {1, 1}}, signal, bus, &rows);
    for (uint32_t i = 0; rows && i < own + bus.channels; i++)
        rows[i] = i < own ? (mix_row){(int)i, MIX_NONE} : (mix_row){MIX_NONE, (int)(i - own)};
    return signal;
}

/* A merge may keep a node only if its parts have the same sizes, for the same callbacks. */
static uint64_t identity_of_parts(const planner *self, const wfx_placement *placement,
                                  uint64_t hash)
{
    for (const wfx_tier *tier = placement->tiers; tier < placement->tiers + placement->tier_count;
         tier++) {
        const uint32_t facts[] = {tier->block_frames, tier->backend, tier->slices,
                                  self->request.callback_frames, self->request.steady};
        hash = wfx_hash(hash, facts, sizeof facts);
    }
    return wfx_hash(hash, &placement->backend, sizeof placement->backend);
}

static wfx_signal add_effect(planner *self, wfx_steps steps, wfx_signal signal)
{
    const wfx_instance *instance = steps.instance;
    wfx_placement *placement = &self->placements[instance->index];
    const wfx_site site = wfx_steps_site(&steps, placement->backend);
    const bool leaves_gpu =
        wfx_backend_is_gpu(site.backend) &&
        (placement->backend != site.backend || instance->shape.rate_hz != site.rate_hz);
    const bool on_host = leaves_gpu || !wfx_backend_is_gpu(site.backend);
    wfx_site own_site = site;
    if (leaves_gpu)
        own_site.backend = placement->backend = WFX_BACKEND_CPU;
    steps.serial = instance->serial;
    if (instance->bus != WFX_NO_BUS)
        signal = join_sidechain(self, &steps, signal);
    signal = wfx_signal_as(&steps, "input", signal, site.backend, 0);

    wfx_node *node = wfx_plan_effect(&self->request, instance, own_site, placement);
    if (on_host && (instance->entry->plugin || instance->entry->effect->cpu->reset))
        node = wfx_nan_guard_node(instance, node);
    if (leaves_gpu)
        node = wfx_host_visit_node(site, node);
    steps.serial = identity_of_parts(self, placement, instance->serial);
    signal = wfx_add_step(&steps, WFX_ROLE_EFFECT, "effect", node, signal, none);
    if (self->failed || !node)
        return signal;
    const wfx_tail_length tail = wfx_instance_tail(instance);
    node->tail_frames = wfx_tail_total(tail);
    node->saturates = instance->shape.saturates;
    node->gap_frames = wfx_tail_gap(tail, site.rate_hz);
    placement->latency_frames += (uint32_t)node->latency_frames;
    signal.own_latency += instance->shape.rate_hz == site.rate_hz ? instance->shape.latency_frames
                                                                  : (int64_t)node->latency_frames;
    return signal;
}

static wfx_signal add_routing(planner *self, const wfx_steps *steps, wfx_signal signal)
{
    const wfx_instance *instance = steps->instance;
    const wfx_entry *entry = instance->entry;
    if (entry->effect == &wfx_effect_tap)
        self->buses[instance->bus] = signal;
    const wfx_signal bus = self->buses[instance->bus];
    if (entry->effect != &wfx_effect_mix)
        return bus;

    const wfx_mix_request request = {
        .outputs = instance->outputs,
        .gains = {wfx_level_gain(&entry->values[WFX_ROUTING_LEVEL]), 1},
        .takes_events = may_change(self, instance)};
    mix_row *rows;
    const wfx_signal sum =
        wfx_add_mix(steps, WFX_ROLE_MIX, "mix", self->placements[instance->index].backend, request,
                    bus, signal, &rows);
    for (uint32_t i = 0; rows && i < instance->outputs; i++)
        rows[i] = (mix_row){(int)(i % bus.channels), (int)(i % signal.channels)};
    return sum;
}

static wfx_signal pick_channels(const planner *self, const wfx_steps *steps, wfx_signal signal)
{
    const wfx_value *picked = steps->instance->picked;
    mix_row *rows;
    signal =
        wfx_add_mix(steps, WFX_ROLE_COPY, "pick", self->placements[steps->instance->index].backend,
                    (wfx_mix_request){.outputs = (uint32_t)picked->count, .gains = {1, 0}}, signal,
                    none, &rows);
    for (size_t i = 0; rows && i < picked->count; i++)
        rows[i] = (mix_row){(int)picked->channels[i], MIX_NONE};
    return signal;
}

/* If the levels may change, the mix is added even where they now make it needless. A channel that
 * `on` leaves out passes as it is. */
static wfx_signal mix_wet_and_dry(const planner *self, const wfx_steps *steps, wfx_signal wet,
                                  wfx_signal dry)
{
    const wfx_instance *instance = steps->instance;
    const wfx_value *picked = instance->picked, *keys = instance->entry->host;
    const wfx_mix_request request = {
        .outputs = instance->outputs,
        .gains = {wfx_level_gain(&keys[WFX_KEY_WET]), wfx_level_gain(&keys[WFX_KEY_DRY])},
        .takes_events = may_change(self, instance)};
    const bool has_dry = picked || request.gains[1] > 0 ||
                         (request.takes_events && wfx_instance_can_be_dry(instance));
    if (!has_dry && !request.takes_events && request.gains[0] == 1)
        return wet;

    mix_row *rows;
    const wfx_backend backend = self->placements[instance->index].backend;
    const wfx_signal sum =
        wfx_add_mix(steps, WFX_ROLE_MIX, "mix", backend, request, wet, has_dry ? dry : none, &rows);
    for (uint32_t i = 0; rows && i < instance->outputs; i++)
        rows[i] =
            (mix_row){picked ? MIX_PASS : (int)i, has_dry ? (int)(i % dry.channels) : MIX_NONE};
    for (size_t i = 0; rows && picked && i < picked->count; i++)
        rows[picked->channels[i]].a_channel = (int)i;
    return sum;
}

static wfx_signal add_series(planner *self, wfx_schedule *schedule, const wfx_instance *first,
                             const wfx_instance *end, wfx_signal signal);

static wfx_signal add_instance(planner *self, wfx_schedule *schedule, const wfx_instance *instance,
                               wfx_signal signal)
{
    const wfx_steps steps = {schedule, &self->failed, instance, instance->mix_serial};
    if (wfx_is_routing(instance->entry->effect))
        return add_routing(self, &steps, signal);
    wfx_signal wet = instance->picked ? pick_channels(self, &steps, signal) : signal;
    wet = instance->open ? add_effect(self, steps, wet)
                         : add_series(self, schedule, instance->members, NULL, wet);
    if (!instance->open && !wfx_backend_is_gpu(schedule->node.site.backend) &&
        wfx_backend_is_gpu(self->placements[instance->index].backend))
        self->placements[instance->index].backend = WFX_BACKEND_CPU;
    return mix_wet_and_dry(self, &steps, wet, signal);
}

static wfx_signal add_port(const wfx_steps *steps, wfx_role role, size_t first_channel,
                           uint32_t channels, wfx_signal signal)
{
    wfx_steps own = {steps->schedule, steps->failed, .serial = first_channel};
    const wfx_site site = steps->schedule->node.site;
    signal = wfx_add_step(&own, role, "port", wfx_port_node(site, channels), signal, none);
    if (!*steps->failed)
        last_step(steps)->first_channel = first_channel;
    return signal;
}

/* Neighbours on one GPU, from `first` to `last`. */
typedef struct visit {
    const wfx_instance *first, *last;
    uint32_t block_frames; /* offline: the longest that one of them takes */
    unsigned effects;      /* that are worth a visit of their own */
    bool needs_latency;
} visit;

static void add_to_visit(const planner *self, const wfx_instance *instance, visit *out)
{
    const wfx_backend backend = self->placements[instance->index].backend;
    for (const wfx_instance *member = instance->members; member; member = member->next)
        add_to_visit(self, member, out);
    if (!instance->open)
        return;
    const bool counts = instance->entry->effect->gpu->reset != NULL;
    out->effects += counts;
    if (self->request.callback_frames)
        out->needs_latency =
            out->needs_latency || (counts && wfx_needs_latency(&self->request, instance));
    else
        out->block_frames = (uint32_t)wfx_max(
            out->block_frames, wfx_whole_stage(&self->request, instance, backend).block_frames);
}

/* A plugin ends a visit, since its output is checked for NaN on the host. */
static visit find_visit(const planner *self, const wfx_instance *first)
{
    const wfx_backend backend = self->placements[first->index].backend;
    visit found = {first, .block_frames = 1};
    for (const wfx_instance *each = first; each; each = each->next) {
        if (each->bypassed)
            continue;
        if (!wfx_can_share_visit(each, self->placements) ||
            self->placements[each->index].backend != backend ||
            (found.last && found.last->entry->plugin))
            break;
        found.last = each;
        add_to_visit(self, each, &found);
    }
    return found;
}

/* Live, an effect that is alone keeps its dry sound in the callback, where it is never late. */
static bool is_worth_making(const planner *self, const visit *found, wfx_stage_timing timing)
{
    const wfx_plan_request *request = &self->request;
    if (!request->callback_frames)
        return true;
    return found->effects > 1 && !request->lost[self->placements[found->first->index].backend] &&
           (found->needs_latency || timing.slack_frames <= request->spare_frames);
}

static wfx_signal add_visit(planner *self, wfx_schedule *schedule, const visit *found,
                            wfx_stage_timing timing, wfx_signal signal)
{
    wfx_placement *placement = &self->placements[found->first->index];
    wfx_steps steps = {schedule, &self->failed, found->last, .serial = timing.callback_frames};
    const wfx_site site = wfx_steps_site(&steps, WFX_BACKEND_CPU);
    signal = wfx_signal_as(&steps, "input", signal, site.backend, 0);
    wfx_schedule *inner = wfx_schedule_create(
        (wfx_site){placement->backend, site.rate_hz, timing.block_frames, timing.block_frames});
    self->failed = self->failed || !inner;
    if (!inner)
        return signal;

    const wfx_steps within = {inner, .failed = &self->failed};
    wfx_signal sound = add_port(&within, WFX_ROLE_INPUT, 0, signal.channels,
                                (wfx_signal){.latency = signal.latency, signal.own_latency});
    sound = add_series(self, inner, found->first, found->last->next, sound);
    add_port(&within, WFX_ROLE_OUTPUT, 0, sound.channels, sound);
    inner->node.inputs = signal.channels;
    inner->node.outputs = sound.channels;
    self->failed = self->failed || !wfx_plan_buffers(inner);

    const wfx_async_request stage = {timing.slack_frames, timing.callback_frames,
                                     .in_callback = !timing.callback_frames};
    wfx_node *node = wfx_async_node(site, stage, &inner->node, false);
    if (node)
        node->latency_frames = timing.slack_frames + (uint64_t)(sound.latency - signal.latency);
    signal = wfx_add_step(&steps, WFX_ROLE_VISIT, "visit", wfx_nan_guard_node(found->last, node),
                          signal, none);
    if (self->failed) {
        wfx_node_release(&inner->node);
        return signal;
    }
    /* The identity leaves out its effects: a merge keeps a visit that has any of the same ones. */
    last_step(&steps)->inner = inner;
    last_step(&steps)->identity =
        wfx_hash(timing.block_frames + ((uint64_t)timing.callback_frames << 32),
                 &self->graph->visit_serial, sizeof self->graph->visit_serial);
    placement->latency_frames += timing.slack_frames;
    self->request.spare_frames -=
        found->needs_latency || !timing.callback_frames ? 0 : timing.slack_frames;
    signal.own_latency = sound.own_latency;
    return signal;
}

/* Mono feeds every output. Inputs that have no output of their own are shared among all, at a gain
 * that cannot clip. */
static wfx_signal fit_channels(const wfx_steps *steps, wfx_signal in, uint32_t outputs)
{
    if (in.channels == outputs || in.channels == 0)
        return in;
    const uint32_t extra = in.channels > outputs ? in.channels - outputs : 0;
    const wfx_mix_request first = {.outputs = outputs,
                                   .gains = {extra ? (double)outputs / in.channels : 1, 0}};
    const wfx_mix_request more = {.outputs = outputs, .gains = {1, 1.0 / in.channels}};
    wfx_signal sum = in;
    for (uint32_t step = 0; step <= extra; step++) {
        mix_row *rows;
        const wfx_steps own = {steps->schedule, steps->failed, steps->instance, step};
        sum = wfx_add_mix(&own, WFX_ROLE_COPY, "channels", in.backend, step ? more : first, sum,
                          step ? in : none, &rows);
        for (uint32_t i = 0; rows && i < outputs; i++)
            rows[i] = step ? (mix_row){(int)i, (int)(outputs + step - 1)}
                           : (mix_row){(int)(i % in.channels), MIX_NONE};
    }
    return sum;
}

static size_t last_index(const wfx_instance *instance)
{
    size_t index = instance->index;
    for (const wfx_instance *member = instance->members; member; member = member->next)
        index = last_index(member);
    return index;
}

/* Replaces `sound` with the dry signal, at the same latency and channels. The effects that made it
 * keep running. */
static wfx_signal bypass(const wfx_steps *steps, wfx_signal dry, wfx_signal sound)
{
    dry = fit_channels(steps, wfx_signal_as(steps, "bypass", dry, sound.backend, sound.latency),
                       sound.channels);
    dry.own_latency = sound.own_latency;
    return dry;
}

/* If a bypass ends within a group or a visit, both this series and that one skip their share. */
static wfx_signal add_series(planner *self, wfx_schedule *schedule, const wfx_instance *first,
                             const wfx_instance *end, wfx_signal signal)
{
    const wfx_signal dry = signal;
    bool bypasses = self->request.bypass && first != end && first->index < self->bypass_end;
    const wfx_site site = schedule->node.site;
    for (const wfx_instance *each = first; each != end && !self->failed; each = each->next) {
        if (each->bypassed)
            continue;
        const visit found =
            wfx_backend_is_gpu(site.backend) ? (visit){.block_frames = 1} : find_visit(self, each);
        const wfx_stage_timing timing =
            wfx_stage_timing_at(&self->request, site, found.block_frames);
        const bool visits = found.last && is_worth_making(self, &found, timing);
        if (bypasses && last_index(visits ? found.last : each) >= self->bypass_end) {
            signal = bypass(&(wfx_steps){schedule, &self->failed, .instance = each}, dry, signal);
            bypasses = false;
        }
        if (visits) {
            signal = add_visit(self, schedule, &found, timing, signal);
            each = found.last;
        } else {
            signal = add_instance(self, schedule, each, signal);
        }
    }
    return signal;
}

/* All the outputs are equally late. In a bypass the chain runs on, unheard. */
static void add_outputs(planner *self, wfx_schedule *schedule, wfx_signal sound, wfx_plan *plan)
{
    const wfx_graph *graph = self->graph;
    const wfx_backend backend = schedule->node.site.backend;
    int64_t latency = (int64_t)wfx_max(self->request.min_latency_frames, (uint64_t)sound.latency);
    for (size_t i = 0; i < graph->options->output_count; i++)
        if (self->buses[graph->output_buses[i]].latency > latency)
            latency = self->buses[graph->output_buses[i]].latency;
    plan->latency_frames = (uint64_t)latency;
    plan->outputs = sound.channels;
    plan->layout = graph->output.layout;
    plan->all_outputs =
        sound.channels == 1 ? (uint32_t)wfx_max(self->request.outputs, 1) : sound.channels;

    wfx_steps steps = {schedule, .failed = &self->failed};
    const bool is_dry = self->request.bypass && self->bypass_end == graph->count;
    sound = wfx_signal_as(&steps, is_dry ? "bypass" : "output", is_dry ? self->buses[0] : sound,
                          backend, latency);
    add_port(&steps, WFX_ROLE_OUTPUT, 0, plan->all_outputs,
             fit_channels(&steps, sound, plan->all_outputs));
    for (size_t i = 0; i < graph->options->output_count; i++) {
        const size_t bus = graph->output_buses[i];
        const wfx_signal_format format = graph->buses[bus].format;
        steps.serial = i + 1;
        add_port(&steps, WFX_ROLE_OUTPUT, plan->all_outputs, format.channels,
                 wfx_signal_as(&steps, "output", self->buses[bus], backend, latency));
        plan->bus_outputs[i] = (wfx_bus_output){plan->all_outputs, format.channels, format.layout};
        plan->all_outputs += format.channels;
    }
}

static void describe(const wfx_graph *graph, const wfx_schedule *schedule, wfx_plan *plan)
{
    const wfx_site site = schedule->node.site;
    const wfx_cost cost = schedule->node.cost;
    plan->domain = wfx_domain_of(site.backend);
    plan->block_frames = site.max_frames;
    plan->quantum_frames = site.quantum_frames;
    plan->is_crossover = wfx_is_crossover(graph);
    plan->first_filter = wfx_crossover_first_filter(graph);
    wfx_graph_describe_tail(graph, plan);
    plan->device_bytes = cost.device_bytes;
    plan->largest_buffer_bytes = cost.largest_buffer_bytes;
    plan->gpu_visits = cost.gpu_visits;
    /* Whoever feeds the chain needs a pair of buses at each end. */
    plan->host_bytes = cost.host_bytes + 2 * wfx_sample_bytes(plan->domain) * site.max_frames *
                                             (plan->all_inputs + plan->all_outputs);
    for (size_t i = 0; i < graph->count; i++) {
        plan->host_bytes += graph->instances[i].shape.held_bytes;
        plan->alters = plan->alters || !graph->instances[i].bypassed;
    }
    if (graph->options->callback_frames) {
        plan->callback_load = fmax(0, cost.cpu_seconds - cost.worker_seconds) * site.rate_hz;
        plan->worker_load = cost.worker_seconds * site.rate_hz;
    }
}

static void add_graph(planner *self, wfx_planned *out)
{
    const wfx_graph *graph = self->graph;
    wfx_place(graph, &self->request, self->placements);
    if (!self->request.site.max_frames)
        self->request.site = wfx_size_calls(graph, &self->request, self->placements);
    wfx_schedule *schedule = out->schedule = wfx_schedule_create(self->request.site);
    self->failed = !schedule;
    if (!schedule)
        return;
    const wfx_steps steps = {schedule, .failed = &self->failed};
    for (size_t i = 0; i < graph->options->input_count; i++) {
        const uint32_t channels = graph->buses[i].format.channels;
        self->buses[i] = add_port(&steps, WFX_ROLE_INPUT, out->plan.all_inputs, channels, none);
        out->plan.all_inputs += channels;
    }
    const wfx_signal sound =
        add_series(self, schedule, graph->count ? graph->instances : NULL, NULL, self->buses[0]);
    if (!self->failed)
        add_outputs(self, schedule, sound, &out->plan);
    self->failed = self->failed || !wfx_plan_buffers(schedule);
    describe(graph, schedule, &out->plan);
}

wfx_status wfx_plan_graph(const wfx_graph *graph, wfx_plan_request request, wfx_planned *out,
                          wfx_error *err)
{
    wfx_planned_release(out);
    wfx_error refusal;
    refusal.message[0] = 0;
    request.split_error = &refusal;
    out->plan = (wfx_plan){.backend = request.backend,
                           .threads = request.threads,
                           .placements = calloc(graph->count + 1, sizeof(wfx_placement)),
                           .placement_count = graph->count};
    planner self = {graph,
                    request,
                    out->plan.placements,
                    calloc(graph->bus_count, sizeof(wfx_signal)),
                    wfx_bypass_end(graph),
                    .failed = true};
    if (self.placements && self.buses)
        add_graph(&self, out);
    free(self.buses);
    if (self.failed && *refusal.message)
        return wfx_fail(err, WFX_ERR_CONTENT, "%s", refusal.message);
    return self.failed ? wfx_out_of_memory(err) : WFX_OK;
}

void wfx_planned_release(wfx_planned *planned)
{
    wfx_node_release(planned->schedule ? &planned->schedule->node : NULL);
    free(planned->plan.placements);
    *planned = (wfx_planned){0};
}
