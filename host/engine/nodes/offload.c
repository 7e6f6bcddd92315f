/* Transfers take turns, and each block is sent before the oldest is received. So the device works
 * on one side's buffers while the host empties and fills another's. */
#include "host/engine/nodes/gpu_transfer.h"
#include "host/engine/nodes/mixer.h"
#include "host/engine/nodes/nodes.h"

enum { SIDES = 2 };

/* Its buses: a block for each side in pinned memory, and then each side's pair on the device. */
enum { PINNED_IN, PINNED_OUT, DEVICE_BUSES };

typedef struct offload_node {
    wfx_node node;
    wfx_gpu_transfer sides[SIDES];
    size_t turn;
} offload_node;

static wfx_status start(wfx_node *node, wfx_error *err)
{
    offload_node *self = (offload_node *)node;
    wfx_status status = WFX_OK;
    for (size_t i = 0; i < SIDES && status == WFX_OK; i++)
        status = wfx_gpu_transfer_start(&self->sides[i], node, DEVICE_BUSES + 2 * i, node->child,
                                        true, err);
    return status;
}

/* The block of the side whose turn it is. */
static wfx_bus pinned_block(const offload_node *self, size_t index)
{
    wfx_bus bus = self->node.buses[index];
    bus.channels /= SIDES;
    bus.offset = self->turn * bus.channels * bus.stride;
    return bus;
}

static wfx_status process(wfx_node *node, wfx_bus in, wfx_bus out, uint32_t frames, wfx_error *err)
{
    offload_node *self = (offload_node *)node;
    const size_t block = node->child->site.max_frames;
    wfx_status status = WFX_OK;
    for (size_t done = 0; done < frames && status == WFX_OK; done += block) {
        wfx_bus_copy(node->host, pinned_block(self, PINNED_IN), wfx_bus_skip(in, done), block);
        pthread_mutex_lock(&node->device->turn);
        status = wfx_gpu_transfer_send(&self->sides[self->turn], pinned_block(self, PINNED_IN),
                                       pinned_block(self, PINNED_OUT), err);
        pthread_mutex_unlock(&node->device->turn);

        self->turn = (self->turn + 1) % SIDES;
        if (status == WFX_OK)
            status = wfx_gpu_transfer_wait(&self->sides[self->turn], err);
        if (status == WFX_OK)
            wfx_bus_copy(node->host, wfx_bus_skip(out, done), pinned_block(self, PINNED_OUT),
                         block);
    }
    return status;
}

static void stop(wfx_node *node)
{
    for (size_t i = 0; i < SIDES; i++)
        wfx_gpu_transfer_stop(&((offload_node *)node)->sides[i]);
}

static wfx_status reset(wfx_node *node, wfx_error *err)
{
    const offload_node *self = (offload_node *)node;
    wfx_status status = WFX_OK;
    for (size_t i = 0; i < SIDES && status == WFX_OK; i++)
        status = wfx_gpu_transfer_wait(&self->sides[i], err);
    return status == WFX_OK ? wfx_node_silence(node, PINNED_OUT, err) : status;
}

wfx_node *wfx_offload_node(wfx_site site, wfx_node *child)
{
    static const wfx_node_class class = {start, process, stop, .reset = reset};
    wfx_node *node = child ? wfx_node_create(sizeof(offload_node), &class, site, child) : NULL;
    if (!node)
        return NULL;
    const uint32_t block = child->site.max_frames;
    node->latency_frames += (uint64_t)(SIDES - 1) * block;
    node->pins_buses = true;
    wfx_node_reserve(node, PINNED_IN, WFX_DOMAIN_F32, SIDES * child->inputs, block);
    wfx_node_reserve(node, PINNED_OUT, WFX_DOMAIN_F32, SIDES * child->outputs, block);
    for (size_t i = 0; i < SIDES; i++)
        wfx_gpu_transfer_reserve(node, DEVICE_BUSES + 2 * i, child);
    return node;
}
