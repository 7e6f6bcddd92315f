/* Each block is queued whole (upload, kernels, download) before the one before it is collected.
 * So the device works on one side's buffers while the host empties and fills the other's. */
#include <string.h>

#include "host/engine/nodes/mixer.h"
#include "host/engine/nodes/nodes.h"

enum { SIDES = 2, DEVICE_IN = 0, DEVICE_OUT = SIDES };

typedef struct side {
    wfx_pinned in, out;
    wfx_event *done[WFX_QUEUE_COUNT];
} side;

typedef struct offload_node {
    wfx_node node;
    uint32_t block_frames;
    side sides[SIDES];
    size_t turn;
} offload_node;

static size_t block_bytes(const offload_node *self, uint32_t channels)
{
    return (size_t)channels * self->block_frames * sizeof(float);
}

static wfx_bus pinned_bus(const offload_node *self, wfx_pinned pinned, uint32_t channels)
{
    return (wfx_bus){.domain = WFX_DOMAIN_F32,
                     .channels = channels,
                     .stride = self->block_frames,
                     .f32 = pinned.memory};
}

static wfx_status start_side(const offload_node *self, side *own, wfx_error *err)
{
    wfx_device *device = self->node.device;
    wfx_status status = device->pin(device, block_bytes(self, self->node.inputs), &own->in, err);
    if (status == WFX_OK)
        status = device->pin(device, block_bytes(self, self->node.outputs), &own->out, err);
    for (size_t queue = 0; queue < WFX_QUEUE_COUNT && status == WFX_OK; queue++)
        status = device->create_event(device, &own->done[queue], err);
    return status;
}

static wfx_status start(wfx_node *node, wfx_error *err)
{
    offload_node *self = (offload_node *)node;
    wfx_status status = WFX_OK;
    for (size_t i = 0; i < SIDES && status == WFX_OK; i++)
        status = start_side(self, &self->sides[i], err);
    /* The first block collects this. */
    if (status == WFX_OK)
        memset(self->sides[1].out.memory, 0, block_bytes(self, node->outputs));
    return status;
}

/* Makes the next queue's work wait for what has just been put on this one. */
static wfx_status hand_on(wfx_device *device, const side *own, wfx_queue queue, wfx_error *err)
{
    const wfx_status status = device->record(device, queue, own->done[queue], err);
    return status == WFX_OK ? device->follow(device, queue + 1, own->done[queue], err) : status;
}

/* All of this side's buffers are free, since its last block has been collected. */
static wfx_status submit(const offload_node *self, wfx_bus in, wfx_error *err)
{
    const wfx_node *node = &self->node;
    wfx_device *device = node->device;
    const side *own = &self->sides[self->turn];
    const wfx_bus device_in = node->buses[DEVICE_IN + self->turn];
    const wfx_bus device_out = node->buses[DEVICE_OUT + self->turn];

    wfx_bus_copy(node->host, pinned_bus(self, own->in, node->inputs), in, self->block_frames);
    wfx_status status =
        device->upload(device, device_in.gpu, own->in, block_bytes(self, node->inputs), err);
    if (status == WFX_OK)
        status = hand_on(device, own, WFX_QUEUE_UPLOAD, err);
    if (status == WFX_OK)
        status = wfx_node_process(node->child, device_in, device_out, self->block_frames, err);
    if (status == WFX_OK)
        status = hand_on(device, own, WFX_QUEUE_COMPUTE, err);
    if (status == WFX_OK)
        status = device->download(device, own->out, device_out.gpu,
                                  block_bytes(self, node->outputs), err);
    if (status == WFX_OK)
        status = device->record(device, WFX_QUEUE_DOWNLOAD, own->done[WFX_QUEUE_DOWNLOAD], err);
    return status;
}

static wfx_status collect(const offload_node *self, wfx_bus out, wfx_error *err)
{
    const wfx_node *node = &self->node;
    const side *own = &self->sides[self->turn];
    const wfx_status status = node->device->wait(node->device, own->done[WFX_QUEUE_DOWNLOAD], err);
    if (status == WFX_OK)
        wfx_bus_copy(node->host, out, pinned_bus(self, own->out, node->outputs),
                     self->block_frames);
    return status;
}

static wfx_status process(wfx_node *node, wfx_bus in, wfx_bus out, uint32_t frames, wfx_error *err)
{
    offload_node *self = (offload_node *)node;
    wfx_status status = WFX_OK;
    for (size_t done = 0; done < frames && status == WFX_OK; done += self->block_frames) {
        status = submit(self, wfx_bus_skip(in, done), err);
        self->turn ^= 1;
        if (status == WFX_OK)
            status = collect(self, wfx_bus_skip(out, done), err);
    }
    return status;
}

static void stop(wfx_node *node)
{
    const offload_node *self = (offload_node *)node;
    wfx_device *device = node->device;
    for (size_t i = 0; device && i < SIDES; i++) {
        device->unpin(device, self->sides[i].in);
        device->unpin(device, self->sides[i].out);
        for (size_t queue = 0; queue < WFX_QUEUE_COUNT; queue++)
            device->destroy_event(device, self->sides[i].done[queue]);
    }
}

wfx_node *wfx_offload_node(wfx_site site, wfx_node *child)
{
    static const wfx_node_class class = {start, process, stop};
    offload_node *self = child ? wfx_node_create(sizeof *self, &class, site, child) : NULL;
    if (!self)
        return NULL;
    self->block_frames = child->site.max_frames;

    wfx_node *node = &self->node;
    node->latency_frames += self->block_frames;
    node->cost.host_bytes = SIDES * block_bytes(self, node->inputs + node->outputs);
    node->cost.transfer_bytes = (double)(node->inputs + node->outputs) * sizeof(float);
    for (size_t i = 0; i < SIDES; i++) {
        wfx_node_reserve(node, DEVICE_IN + i, WFX_DOMAIN_GPU, node->inputs, self->block_frames);
        wfx_node_reserve(node, DEVICE_OUT + i, WFX_DOMAIN_GPU, node->outputs, self->block_frames);
    }
    return node;
}
