/* Plain copies: late, to compensate a latency, or in another precision. */
#include <warpfx/counts.h>

#include "host/run/mixer.h"
#include "host/run/nodes.h"

typedef struct delay_node {
    wfx_node node;
    size_t ring_frames, position;
} delay_node;

/* Copies between the call and the ring, in two pieces where the ring wraps. */
static wfx_status copy_ring(const delay_node *self, const wfx_call *call, size_t position,
                            bool into_ring)
{
    wfx_status status = WFX_OK;
    for (uint32_t done = 0, count; done < call->frames && status == WFX_OK; done += count) {
        const size_t at = (position + done) % self->ring_frames;
        count = (uint32_t)wfx_min(call->frames - done, self->ring_frames - at);
        const wfx_bus ring = wfx_bus_skip(self->node.buses[0], at);
        const wfx_bus plain = wfx_bus_skip(into_ring ? call->in : call->out, done);
        status = wfx_mix(&self->node, call, NULL, into_ring ? ring : plain,
                         wfx_whole_term(into_ring ? plain : ring), WFX_NO_TERM, count);
    }
    return status;
}

static wfx_status process(wfx_node *node, const wfx_call *call)
{
    delay_node *self = (delay_node *)node;
    const size_t position = self->position;
    self->position = (position + call->frames) % self->ring_frames;
    const wfx_status status = copy_ring(self, call, position + node->latency_frames, true);
    return status == WFX_OK && call->out.channels ? copy_ring(self, call, position, false) : status;
}

static wfx_status reset(wfx_node *node, const wfx_call *call)
{
    return wfx_node_clear_bus(node, 0, call);
}

wfx_node *wfx_delay_node(wfx_site site, uint32_t channels, uint64_t frames)
{
    static const wfx_node_class class = {
        .process = process, .reset = reset, .may_go_unheard = true};
    delay_node *self = wfx_node_create(sizeof *self, &class, site, NULL);
    if (!self)
        return NULL;
    wfx_node *node = &self->node;
    node->inputs = node->outputs = channels;
    node->latency_frames = frames;
    self->ring_frames = frames + site.max_frames;
    wfx_node_reserve(node, 0, wfx_domain_of(site.backend), channels, self->ring_frames);
    return node;
}

static wfx_status convert(wfx_node *node, const wfx_call *call)
{
    wfx_bus_copy(&node->runtime->services.host, call->out, call->in, call->frames);
    return WFX_OK;
}

wfx_node *wfx_convert_node(wfx_site site, uint32_t channels)
{
    static const wfx_node_class class = {.process = convert};
    wfx_node *node = wfx_node_create(sizeof *node, &class, site, NULL);
    if (node)
        node->inputs = node->outputs = channels;
    return node;
}
