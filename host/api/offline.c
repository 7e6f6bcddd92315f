/* An offline processor. Its chain takes whole quanta, so calls of any length are gathered into
 * those, for one frame less than a quantum of latency. */
#include <math.h>
#include <string.h>

#include <warpfx/counts.h>

#include "host/api/processor.h"
#include "host/base/memory.h"

/* All that a change of a key replaces. Between calls, the frames that are pending in `in` and those
 * that are ready in `out` add up to one less than a quantum. */
typedef struct machine {
    wfx_graph_spec *spec;
    wfx_chain *chain;
    wfx_bus in, out;
    size_t pending_frames;
    size_t ready_first, ready_frames;
} machine;

typedef struct offline {
    wfx_processor processor;
    wfx_chain_options options;
    machine machine;
    uint64_t frames, not_finite;
    wfx_status failure;
    wfx_error cause;
} offline;

static void dismantle(const machine *old)
{
    wfx_chain_destroy(old->chain);
    wfx_spec_destroy(old->spec);
    wfx_memory_release(old->in.f32);
    wfx_memory_release(old->out.f32);
}

static wfx_status assemble(machine *next, const wfx_chain_options *options, wfx_error *err)
{
    const wfx_status status = wfx_chain_create(next->spec, options, &next->chain, err);
    if (status != WFX_OK)
        return status;
    const wfx_plan *plan = wfx_chain_plan(next->chain);
    next->in = wfx_memory_bus(plan->domain, options->input.channels, plan->block_frames);
    next->out = wfx_memory_bus(plan->domain, plan->outputs, plan->block_frames);
    next->ready_frames = plan->quantum_frames - 1;
    return next->in.f32 && next->out.f32 ? wfx_chain_start(next->chain, err)
                                         : wfx_out_of_memory(err);
}

/* Takes over the spec. After a failure the old chain stays. */
static wfx_status load(offline *self, wfx_graph_spec *spec, wfx_error *err)
{
    machine next = {.spec = spec};
    const wfx_status status = assemble(&next, &self->options, err);
    dismantle(status == WFX_OK ? &self->machine : &next);
    if (status == WFX_OK) {
        self->machine = next;
        self->processor.outputs = next.out.channels;
    }
    return status;
}

static wfx_status open_chain(wfx_processor *processor, const wfx_order *order, wfx_graph_spec *spec,
                             wfx_error *err)
{
    offline *self = (offline *)processor;
    self->options = wfx_config_offline(order->config, order->input);
    self->options.input_frames = order->frames;
    self->options.listener = wfx_audience_listener(&processor->audience);
    return load(self, spec, err);
}

/* Returns how many samples it replaced. It works on bits, which is the form that vectorises. */
static size_t copy_finite(float *restrict to, const float *restrict from, size_t count)
{
    const uint32_t exponent = 0x7f800000;
    uint32_t replaced = 0;
    for (size_t i = 0; i < count; i++) {
        uint32_t bits;
        memcpy(&bits, &from[i], sizeof bits);
        const bool finite = (bits & exponent) != exponent;
        replaced += !finite;
        bits = finite ? bits : 0;
        memcpy(&to[i], &bits, sizeof bits);
    }
    return replaced;
}

/* For the float64 buses of the reference, and of a chain that does nothing. */
static float finite_or_zero(offline *self, float sample)
{
    self->not_finite += isfinite(sample) ? 0u : 1u;
    return isfinite(sample) ? sample : 0;
}

static void gather(offline *self, const float *const *in, size_t first, size_t frames)
{
    const wfx_bus to = wfx_bus_skip(self->machine.in, self->machine.pending_frames);
    for (size_t channel = 0; channel < to.channels; channel++) {
        const float *from = in[channel] + first;
        if (to.domain == WFX_DOMAIN_F32)
            self->not_finite += copy_finite(wfx_bus_f32(to, channel), from, frames);
        else
            for (size_t i = 0; i < frames; i++)
                wfx_bus_f64(to, channel)[i] = finite_or_zero(self, from[i]);
    }
    self->machine.pending_frames += frames;
}

/* Returns how many of the wanted frames were ready. */
static size_t scatter(offline *self, float *const *out, size_t first, size_t wanted)
{
    const size_t frames = wfx_min(wanted, self->machine.ready_frames);
    const wfx_bus from = wfx_bus_skip(self->machine.out, self->machine.ready_first);
    for (size_t channel = 0; channel < from.channels; channel++) {
        float *to = out[channel] + first;
        if (from.domain == WFX_DOMAIN_F32)
            self->not_finite += copy_finite(to, wfx_bus_f32(from, channel), frames);
        else
            for (size_t i = 0; i < frames; i++)
                to[i] = finite_or_zero(self, (float)wfx_bus_f64(from, channel)[i]);
    }
    self->machine.ready_first += frames;
    self->machine.ready_frames -= frames;
    return frames;
}

static wfx_status run_whole_quanta(machine *now, wfx_error *err)
{
    const size_t left = now->pending_frames % wfx_chain_plan(now->chain)->quantum_frames;
    const size_t whole = now->pending_frames - left;
    const wfx_status status =
        wfx_chain_process(now->chain, now->in, now->out, (uint32_t)whole, err);

    const size_t sample_bytes = wfx_sample_bytes(now->in.domain);
    for (size_t channel = 0; channel < now->in.channels; channel++) {
        char *samples = (char *)now->in.f32 + channel * now->in.stride * sample_bytes;
        memcpy(samples, samples + whole * sample_bytes, left * sample_bytes);
    }
    now->pending_frames = left;
    now->ready_first = 0;
    now->ready_frames = whole;
    return status;
}

static const wfx_plan *plan(const wfx_processor *processor)
{
    return wfx_chain_plan(((const offline *)processor)->machine.chain);
}

static wfx_status process(wfx_processor *processor, const float *const *in, float *const *out,
                          size_t frames, wfx_error *err)
{
    offline *self = (offline *)processor;
    for (size_t done = 0, count; done < frames && self->failure == WFX_OK; done += count) {
        count =
            wfx_min(frames - done, plan(processor)->block_frames - self->machine.pending_frames);
        gather(self, in, done, count);
        self->frames += count;

        /* The ready frames run short exactly when a quantum is complete. */
        const size_t ready = scatter(self, out, done, count);
        if (ready < count) {
            self->failure = run_whole_quanta(&self->machine, &self->cause);
            scatter(self, out, done + ready, count - ready);
        }
    }
    if (self->failure != WFX_OK)
        *err = self->cause;
    return self->failure;
}

static wfx_status set(wfx_processor *processor, const char *assignment, wfx_error *err)
{
    offline *self = (offline *)processor;
    if (self->frames > 0)
        return wfx_fail(err, WFX_ERR_ARGUMENT,
                        "%.200s: an offline processor is fixed from its first frame; for changes "
                        "on the way, make a real-time one with the option sync on",
                        assignment);
    wfx_graph_spec *spec;
    const wfx_status status = wfx_spec_edit(self->machine.spec, assignment, &spec, err);
    return status == WFX_OK ? load(self, spec, err) : status;
}

static wfx_figures poll_chain(wfx_processor *processor)
{
    offline *self = (offline *)processor;
    const wfx_plan *planned = plan(processor);
    self->not_finite += wfx_chain_report(self->machine.chain, false);
    return (wfx_figures){{
        [WFX_FIGURE_OUTPUTS] = processor->outputs,
        [WFX_FIGURE_LATENCY_FRAMES] = planned->latency_frames + planned->quantum_frames - 1,
        [WFX_FIGURE_TAIL_FRAMES] = planned->tail_frames,
        [WFX_FIGURE_FRAMES] = self->frames,
        [WFX_FIGURE_NOT_FINITE] = self->not_finite,
    }};
}

static void close_chain(wfx_processor *processor)
{
    dismantle(&((offline *)processor)->machine);
}

const wfx_processor_class wfx_offline_class = {
    sizeof(offline), open_chain, process, set, poll_chain, plan, close_chain,
};
