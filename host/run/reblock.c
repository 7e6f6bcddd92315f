/* Gathers calls of any length into whole blocks. */
#include <warpfx/counts.h>

#include "host/run/mixer.h"
#include "host/run/nodes.h"

enum { PENDING, READY };

/* Between calls, the pending and the ready frames add up to the node's own latency. */
typedef struct reblock_node {
    wfx_node node;
    size_t pending_frames;
    size_t ready_first, ready_frames;
} reblock_node;

uint32_t wfx_leftover_frames(wfx_site site, uint32_t block_frames)
{
    return block_frames - wfx_common_divisor(block_frames, site.quantum_frames);
}

wfx_site wfx_reblocked_site(wfx_site site, uint32_t block_frames)
{
    const uint32_t blocks =
        (site.max_frames + wfx_leftover_frames(site, block_frames)) / block_frames;
    return (wfx_site){site.backend, site.rate_hz, block_frames, blocks * block_frames};
}

static size_t deliver(reblock_node *self, wfx_bus out, size_t wanted)
{
    const size_t frames = wanted < self->ready_frames ? wanted : self->ready_frames;
    wfx_bus_copy(&self->node.runtime->services.host, out,
                 wfx_bus_skip(self->node.buses[READY], self->ready_first), frames);
    self->ready_first += frames;
    self->ready_frames -= frames;
    return frames;
}

static wfx_status process(wfx_node *node, const wfx_call *call)
{
    reblock_node *self = (reblock_node *)node;
    const wfx_host *host = &node->runtime->services.host;
    wfx_call whole = *call;
    whole.in = node->buses[PENDING];
    whole.out = node->buses[READY];
    whole.clock -= (int64_t)self->pending_frames;
    wfx_bus_copy(host, wfx_bus_skip(whole.in, self->pending_frames), call->in, call->frames);
    self->pending_frames += call->frames;

    /* The ready frames run short in exactly those calls that complete a block. */
    const size_t delivered = deliver(self, call->out, call->frames);
    if (delivered == call->frames)
        return WFX_OK;

    const size_t left = self->pending_frames % node->child->site.quantum_frames;
    whole.frames = (uint32_t)(self->pending_frames - left);
    const wfx_status status = wfx_node_process(node->child, &whole);
    wfx_bus_copy(host, whole.in, wfx_bus_skip(whole.in, whole.frames), left);
    self->pending_frames = left;
    self->ready_first = 0;
    self->ready_frames = whole.frames;
    deliver(self, wfx_bus_skip(call->out, delivered), call->frames - delivered);
    return status;
}

/* Frames that are pending keep their place, so that blocks stay where a live plan has them. */
static wfx_status reset(wfx_node *node, const wfx_call *call)
{
    reblock_node *self = (reblock_node *)node;
    if (!node->runtime->live) {
        self->ready_frames += self->pending_frames;
        self->pending_frames = self->ready_first = 0;
    }
    wfx_node_clear_bus(node, PENDING, call);
    wfx_node_clear_bus(node, READY, call);
    return wfx_node_reset(node->child, call);
}

wfx_node *wfx_reblock_node(wfx_site site, wfx_node *child)
{
    const uint32_t leftover = child ? wfx_leftover_frames(site, child->site.quantum_frames) : 0;
    if (leftover == 0)
        return child;

    static const wfx_node_class class = {.process = process, .reset = reset};
    reblock_node *self = wfx_node_create(sizeof *self, &class, site, child);
    if (!self)
        return NULL;
    self->ready_frames = leftover;

    wfx_node *node = &self->node;
    const wfx_domain domain = wfx_domain_of(site.backend);
    node->latency_frames += leftover;
    wfx_node_reserve(node, PENDING, domain, node->inputs, leftover + site.max_frames);
    wfx_node_reserve(node, READY, domain, node->outputs, child->site.max_frames);
    return node;
}
