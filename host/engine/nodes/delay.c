#include "host/engine/nodes/mixer.h"
#include "host/engine/nodes/nodes.h"

typedef struct delay_node {
    wfx_node node;
    wfx_mixer copy;
    size_t ring_frames, position;
} delay_node;

static wfx_status start(wfx_node *node, wfx_error *err)
{
    return wfx_mixer_start(&((delay_node *)node)->copy, node, node->outputs, wfx_copy_row, err);
}

/* Copies between a plain bus and the ring, in two pieces where the ring wraps. */
static wfx_status copy_ring(const delay_node *self, size_t position, wfx_bus plain, size_t frames,
                            bool into_ring, wfx_error *err)
{
    wfx_status status = WFX_OK;
    for (size_t done = 0, count; done < frames && status == WFX_OK; done += count) {
        const size_t at = (position + done) % self->ring_frames;
        count = frames - done < self->ring_frames - at ? frames - done : self->ring_frames - at;
        const wfx_bus ring = wfx_bus_skip(self->node.buses[0], at);
        const wfx_bus piece = wfx_bus_skip(plain, done);
        status = into_ring ? wfx_mixer_run(&self->copy, ring, piece, piece, count, err)
                           : wfx_mixer_run(&self->copy, piece, ring, ring, count, err);
    }
    return status;
}

/* While nobody listens, `out` may have no channels: it then only remembers its input. */
static wfx_status process(wfx_node *node, wfx_bus in, wfx_bus out, uint32_t frames, wfx_error *err)
{
    delay_node *self = (delay_node *)node;
    if (node->latency_frames == 0)
        return wfx_mixer_run(&self->copy, out, in, in, frames, err);

    const size_t position = self->position;
    self->position = (position + frames) % self->ring_frames;
    const wfx_status status =
        copy_ring(self, position + node->latency_frames, in, frames, true, err);
    if (status != WFX_OK || out.channels == 0)
        return status;
    return copy_ring(self, position, out, frames, false, err);
}

static void stop(wfx_node *node)
{
    wfx_mixer_stop(&((delay_node *)node)->copy);
}

static wfx_status reset(wfx_node *node, wfx_error *err)
{
    return wfx_node_silence(node, 0, err);
}

wfx_node *wfx_delay_node(wfx_site site, uint32_t channels, uint64_t frames)
{
    static const wfx_node_class class = {start, process, stop, .reset = reset};
    delay_node *self = wfx_node_create(sizeof *self, &class, site, NULL);
    if (!self)
        return NULL;
    wfx_node *node = &self->node;
    node->inputs = node->outputs = channels;
    node->latency_frames = frames;
    self->ring_frames = frames + site.max_frames;
    if (frames)
        wfx_node_reserve(node, 0, wfx_domain_of(site.backend), channels, self->ring_frames);
    return node;
}
