/* Runs an effect at a rate of its own. */
#include <math.h>

#include "host/run/nodes.h"
#include "kernels/cpu/resampler_pair.h"
#include "kernels/cpu/resampling_filter.h"

typedef struct resample_node {
    wfx_node node;
    wfx_resampler_pair_setup setup;
    wfx_resampler_pair *pair;
    bool has_clock;
    int64_t clock; /* in the child's frames */
} resample_node;

static wfx_resampler_pair_setup setup_for(wfx_site site, uint32_t rate_hz)
{
    return (wfx_resampler_pair_setup){site.rate_hz, rate_hz, .max_frames = site.max_frames,
                                      .domain = wfx_domain_of(site.backend)};
}

wfx_site wfx_resampled_site(wfx_site site, uint32_t rate_hz)
{
    const wfx_resampler_pair_setup setup = setup_for(site, rate_hz);
    return (wfx_site){site.backend, rate_hz, 1,
                      (uint32_t)wfx_resampler_pair_max_inner_frames(&setup)};
}

static wfx_status start(wfx_node *node, wfx_error *err)
{
    resample_node *self = (resample_node *)node;
    return wfx_resampler_pair_create(&self->setup, &self->pair, err);
}

static int64_t to_inner(const resample_node *self, int64_t frames)
{
    return llround((double)frames * self->setup.inner_hz / self->setup.outer_hz);
}

/* The child's input is later than the node's by half a filter, and so are its events. */
static int64_t inner_latency(const resample_node *self, int64_t latency)
{
    const wfx_resampler_pair_setup *setup = &self->setup;
    const uint32_t lower_hz = setup->inner_hz < setup->outer_hz ? setup->inner_hz : setup->outer_hz;
    const double filter_seconds = (double)wfx_resampling_filter_frames(lower_hz) / lower_hz;
    return llround(((double)latency / setup->outer_hz + filter_seconds / 2) * setup->inner_hz);
}

static wfx_status process(wfx_node *node, const wfx_call *call)
{
    resample_node *self = (resample_node *)node;
    if (!self->has_clock)
        self->clock = to_inner(self, call->clock);
    self->has_clock = true;
    wfx_call inner = {.out = node->buses[0],
                      .clock = self->clock,
                      .latency = inner_latency(self, call->latency),
                      .onset = to_inner(self, call->onset),
                      .err = call->err};
    inner.frames = (uint32_t)wfx_resampler_pair_down(self->pair, call->in, call->frames, &inner.in);
    self->clock += inner.frames;
    const wfx_status status = inner.frames ? wfx_node_process(node->child, &inner) : WFX_OK;
    wfx_resampler_pair_up(self->pair, inner.out, call->out);
    return status;
}

static void stop(wfx_node *node)
{
    wfx_resampler_pair_destroy(((resample_node *)node)->pair);
}

static wfx_status reset(wfx_node *node, const wfx_call *call)
{
    resample_node *self = (resample_node *)node;
    wfx_resampler_pair_reset(self->pair);
    self->has_clock = false;
    return wfx_node_reset(node->child, call);
}

wfx_node *wfx_resample_node(wfx_site site, wfx_node *child)
{
    static const wfx_node_class class = {start, process, stop, .reset = reset};
    resample_node *self = child ? wfx_node_create(sizeof *self, &class, site, child) : NULL;
    if (!self)
        return NULL;
    self->setup = setup_for(site, child->site.rate_hz);
    self->setup.inputs = child->inputs;
    self->setup.outputs = child->outputs;
    self->setup.inner_latency_frames = child->latency_frames;
    self->node.latency_frames = wfx_resampler_pair_latency_frames(&self->setup);
    wfx_node_reserve(&self->node, 0, self->setup.domain, child->outputs,
                     wfx_resampler_pair_max_inner_frames(&self->setup));
    return &self->node;
}
