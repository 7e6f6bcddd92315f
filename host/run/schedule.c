#include "host/run/schedule.h"

#include <math.h>
#include <stdlib.h>

#include <warpfx/counts.h>

#include "host/base/silence.h"
#include "host/run/meters.h"
#include "host/run/mixer.h"

wfx_link wfx_link_at(wfx_link link, int64_t swap_clock, uint32_t fade_frames)
{
    link.opens = wfx_clock_of(link.opens, swap_clock);
    link.closes = wfx_clock_of(link.closes, swap_clock);
    if (link.closes < link.opens + fade_frames)
        link.closes = link.opens + fade_frames;
    return link;
}

static wfx_status start(wfx_node *node, wfx_error *err)
{
    const wfx_schedule *self = (wfx_schedule *)node;
    wfx_status status = WFX_OK;
    for (size_t i = 0; i < self->buffer_count && status == WFX_OK; i++)
        status = wfx_node_allocate_bus(node, &self->buffers[i], err);
    for (const wfx_step *step = self->steps; step < self->steps + self->count; step++) {
        if (status == WFX_OK && step->inner)
            status = wfx_node_start(&step->inner->node, node->runtime, err);
        if (status == WFX_OK)
            status = wfx_node_start(step->node, node->runtime, err);
    }
    return status;
}

static wfx_bus buffer_of(const wfx_schedule *self, size_t index, uint32_t channels)
{
    return index == WFX_NONE ? (wfx_bus){0} : wfx_bus_slice(self->buffers[index], 0, channels);
}

/* A step whose reader would only copy writes straight to that reader's output, so this goes from
 * the last step back. */
static void place_outputs(wfx_schedule *self, const wfx_call *call)
{
    for (wfx_step *step = self->steps + self->count; step-- > self->steps;) {
        const uint32_t channels = step->node->outputs;
        const wfx_step *reader =
            step->sole_reader == WFX_NONE ? NULL : &self->steps[step->sole_reader];
        if (step->role == WFX_ROLE_INPUT || step->role == WFX_ROLE_OUTPUT)
            step->out = wfx_bus_slice(step->role == WFX_ROLE_INPUT ? call->in : call->out,
                                      step->first_channel, channels);
        else if (reader && reader->passes)
            step->out = step->sole_port == 0 ? reader->out : (wfx_bus){0};
        else
            step->out = buffer_of(self, step->buffer, channels);

        /* Events are delayed as the sound is, so the reader knows by now whether it will want this
         * call's input. After an edit, new links open no sooner. */
        step->rests = reader && reader->passes && step->sole_port == 1 &&
                      wfx_node_passes(reader->node, call->clock + call->frames - step->latency);
        step->passes = step->link_count > 0 &&
                       self->steps[self->links[step->first_link].from].sole_reader ==
                           (size_t)(step - self->steps) &&
                       self->links[step->first_link].port == 0 &&
                       wfx_node_passes(step->node, call->clock + call->frames - step->latency);
    }
}

/* Adds a link's sound to `sum`, or overwrites that if it is the first. */
static wfx_status add_link(const wfx_schedule *self, const wfx_call *call, wfx_link link,
                           wfx_bus sum, bool is_first)
{
    const int64_t fade = self->node.runtime->fade_frames, until_closing = link.closes - call->clock;
    const uint32_t open_frames =
        until_closing <= 0 ? 0 : (uint32_t)wfx_min(call->frames, (uint64_t)until_closing);
    if (call->device)
        call->device->transient = true;
    const wfx_bus sound = self->steps[link.from].out, rest = wfx_bus_skip(sum, open_frames);
    const wfx_term rising = {sound, 1, 1.0 / (double)fade, link.opens + fade - 1 - call->clock,
                             fade};
    const wfx_term falling = {wfx_bus_skip(sound, open_frames), 0, -rising.step,
                              until_closing + fade - 1 - open_frames, fade};
    wfx_status status = WFX_OK;
    if (open_frames > 0)
        status = wfx_mix(&self->node, call, NULL, sum, rising,
                         is_first ? WFX_NO_TERM : wfx_whole_term(sum), open_frames);
    if (status == WFX_OK && open_frames < call->frames)
        status = wfx_mix(&self->node, call, NULL, rest, falling,
                         is_first ? WFX_NO_TERM : wfx_whole_term(rest), call->frames - open_frames);
    return status;
}

/* Sums a port's links into *bus. A port with one steady link has no bus of its own, and *bus then
 * becomes that link's source. */
static wfx_status gather(const wfx_schedule *self, const wfx_step *step, size_t port,
                         const wfx_call *call, wfx_bus *bus)
{
    const uint32_t fade = self->node.runtime->fade_frames;
    const int64_t end = call->clock + call->frames;
    wfx_status status = WFX_OK;
    size_t summed = 0;
    for (size_t i = 0; i < step->link_count && status == WFX_OK; i++) {
        wfx_link link = self->links[step->first_link + i];
        if (link.opens != WFX_ALWAYS || link.closes != WFX_NEVER)
            link = wfx_link_at(link, self->swap_clock, fade);
        if (link.port != port || link.opens >= end || link.closes + fade <= call->clock)
            continue;
        if (bus->channels == 0) {
            *bus = self->steps[link.from].out;
            return WFX_OK;
        }
        status = add_link(self, call, link, *bus, summed++ == 0);
    }
    if (summed == 0 && bus->channels > 0)
        status = wfx_mix(&self->node, call, NULL, *bus, WFX_NO_TERM, WFX_NO_TERM, call->frames);
    return status;
}

static wfx_status run_step(const wfx_schedule *self, wfx_step *step, wfx_call call)
{
    wfx_node *node = step->node;
    if (step->role == WFX_ROLE_OUTPUT)
        return gather(self, step, 0, &call, &step->out);
    call.in = buffer_of(self, step->sums[0], node->inputs);
    call.side = buffer_of(self, step->sums[1], node->side_inputs);
    call.out = step->out;
    call.latency = step->latency;
    call.onset = wfx_clock_of(step->onset, self->swap_clock);
    wfx_status status = gather(self, step, 0, &call, &call.in);
    if (status == WFX_OK && node->side_inputs)
        status = gather(self, step, 1, &call, &call.side);
    if (status == WFX_OK)
        status = wfx_node_process(node, &call);
    if (wfx_step_is_retired(step) &&
        (call.out.domain == WFX_DOMAIN_GPU || wfx_bus_sounds(call.out, call.frames)))
        node->sound_clock = call.clock + call.frames;
    return status;
}

/* A visit to a GPU brings back only the output of its last effect. */
static bool is_metered(const wfx_step *step)
{
    return (step->role == WFX_ROLE_MIX || step->role == WFX_ROLE_VISIT) &&
           !wfx_step_is_retired(step) && wfx_domain_of(step->node->site.backend) == WFX_DOMAIN_F32;
}

static wfx_status process(wfx_node *node, const wfx_call *call)
{
    wfx_schedule *self = (wfx_schedule *)node;
    place_outputs(self, call);
    const bool meters = wfx_meters_are_on(node);
    bool is_finite = true;
    wfx_status status = WFX_OK;
    for (wfx_step *step = self->steps; step < self->steps + self->count && status == WFX_OK;
         step++) {
        const bool runs = step->role != WFX_ROLE_INPUT && !step->passes && !step->rests &&
                          call->clock < wfx_clock_of(step->end, self->swap_clock);
        if (runs)
            status = run_step(self, step, *call);
        step->is_finite = step->passes ? self->steps[self->links[step->first_link].from].is_finite
                                       : runs && step->node->is_finite;
        is_finite = is_finite && (step->role != WFX_ROLE_OUTPUT || step->is_finite);
        if (meters && is_metered(step))
            wfx_meter_output(step->node, step->out, call->frames);
    }
    node->is_finite = is_finite && status == WFX_OK;
    return status;
}

void wfx_schedule_take_meters(const wfx_schedule *schedule, wfx_effect_meter *meters, size_t count)
{
    for (size_t i = 0; i < count; i++)
        meters[i] = (wfx_effect_meter){NAN, NAN};
    for (const wfx_step *step = schedule->steps; step < schedule->steps + schedule->count; step++) {
        if (!step->instance || step->instance->index >= count)
            continue;
        wfx_effect_meter *meter = &meters[step->instance->index];
        if (is_metered(step))
            meter->peak = atomic_exchange(&step->node->peak, 0);
        if (step->role == WFX_ROLE_EFFECT)
            meter->reduction_db = wfx_meter_take_reduction_db(step->node);
    }
}

/* The stage is released first, as its worker may be running the inner schedule. */
static void release_step(const wfx_step *step)
{
    wfx_node_release(step->node);
    wfx_node_release(step->inner ? &step->inner->node : NULL);
}

static void stop(wfx_node *node)
{
    wfx_schedule *self = (wfx_schedule *)node;
    for (size_t i = 0; i < self->count; i++)
        release_step(&self->steps[i]);
    for (size_t i = 0; i < self->buffer_count; i++)
        wfx_node_release_bus(node, self->buffers[i]);
    free(self->steps);
    free(self->links);
    free(self->buffers);
}

static wfx_status reset(wfx_node *node, const wfx_call *call)
{
    const wfx_schedule *self = (wfx_schedule *)node;
    wfx_status status = WFX_OK;
    for (size_t i = 0; i < self->count && status == WFX_OK; i++)
        status = wfx_node_reset(self->steps[i].node, call);
    return status;
}

wfx_schedule *wfx_schedule_create(wfx_site site)
{
    static const wfx_node_class class = {start, process, stop, .reset = reset};
    return wfx_node_create(sizeof(wfx_schedule), &class, site, NULL);
}

/* Room for one more, in an array that doubles whenever its count is a power of two. */
static void *make_room(void *items, size_t count, size_t item_bytes)
{
    return count & (count - 1) ? items : realloc(items, wfx_max(2 * count, 1) * item_bytes);
}

bool wfx_schedule_add_step(wfx_schedule *schedule, wfx_step step)
{
    wfx_step *steps = step.node ? make_room(schedule->steps, schedule->count, sizeof step) : NULL;
    if (!steps) {
        release_step(&step);
        return false;
    }
    step.first_link = schedule->link_count;
    step.link_count = 0;
    schedule->steps = steps;
    steps[schedule->count++] = step;
    wfx_cost_add(&schedule->node.cost, step.node->cost);
    return true;
}

bool wfx_schedule_add_link(wfx_schedule *schedule, wfx_link link)
{
    wfx_link *links = make_room(schedule->links, schedule->link_count, sizeof link);
    if (!links)
        return false;
    schedule->links = links;
    links[schedule->link_count++] = link;
    schedule->steps[schedule->count - 1].link_count++;
    return true;
}

static bool always(const wfx_node *node)
{
    (void)node;
    return true;
}

wfx_node *wfx_port_node(wfx_site site, uint32_t channels)
{
    static const wfx_node_class class = {.passes = always};
    wfx_node *node = wfx_node_create(sizeof *node, &class, site, NULL);
    if (node)
        node->inputs = node->outputs = channels;
    return node;
}
