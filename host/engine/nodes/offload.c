/* Two ferries take turns, and each block is sent before the one before it is received. So the
 * device works on one side's buffers while the host empties and fills the other's. */
#include "host/engine/nodes/ferry.h"
#include "host/engine/nodes/nodes.h"

enum { SIDES = 2 };

typedef struct offload_node {
    wfx_node node;
    wfx_ferry sides[SIDES];
    size_t turn;
} offload_node;

static wfx_status start(wfx_node *node, wfx_error *err)
{
    offload_node *self = (offload_node *)node;
    wfx_status status = WFX_OK;
    for (size_t i = 0; i < SIDES && status == WFX_OK; i++)
        status = wfx_ferry_start(&self->sides[i], node, 2 * i, node->child, false, err);
    return status;
}

static wfx_status process(wfx_node *node, wfx_bus in, wfx_bus out, uint32_t frames, wfx_error *err)
{
    offload_node *self = (offload_node *)node;
    wfx_status status = WFX_OK;
    for (size_t done = 0; done < frames && status == WFX_OK; done += node->child->site.max_frames) {
        pthread_mutex_lock(&node->device->turn);
        status = wfx_ferry_send(&self->sides[self->turn], wfx_bus_skip(in, done), err);
        pthread_mutex_unlock(&node->device->turn);
        self->turn ^= 1;
        if (status == WFX_OK)
            status = wfx_ferry_receive(&self->sides[self->turn], wfx_bus_skip(out, done), err);
    }
    return status;
}

static void stop(wfx_node *node)
{
    for (size_t i = 0; i < SIDES; i++)
        wfx_ferry_stop(&((offload_node *)node)->sides[i]);
}

/* The side whose turn it is has been received, and the other has the last block on its way. */
static wfx_status reset(wfx_node *node, wfx_error *err)
{
    const offload_node *self = (offload_node *)node;
    return wfx_ferry_discard(&self->sides[self->turn ^ 1], err);
}

wfx_node *wfx_offload_node(wfx_site site, wfx_node *child)
{
    static const wfx_node_class class = {start, process, stop, .reset = reset};
    wfx_node *node = child ? wfx_node_create(sizeof(offload_node), &class, site, child) : NULL;
    if (!node)
        return NULL;
    node->latency_frames += child->site.max_frames;
    for (size_t i = 0; i < SIDES; i++)
        wfx_ferry_reserve(node, 2 * i, child);
    return node;
}
