/* In a schedule that is on a GPU throughout: takes the sound to the host for one effect. Offline
 * only, since it waits for the GPU. */
#include "host/run/nodes.h"

enum { IN, OUT };

static size_t byte_of(wfx_bus bus, size_t channel)
{
    return (bus.offset + channel * bus.stride) * sizeof(float);
}

static wfx_status process(wfx_node *node, const wfx_call *call)
{
    wfx_gpu *gpu = &call->device->gpu;
    const size_t bytes = call->frames * sizeof(float);
    wfx_call on_host = *call;
    on_host.in = node->buses[IN];
    on_host.out = node->buses[OUT];
    on_host.device = NULL;

    wfx_status status = WFX_OK;
    for (size_t channel = 0; channel < node->inputs && status == WFX_OK; channel++)
        status = gpu->read(gpu, wfx_bus_f32(on_host.in, channel), call->in.gpu,
                           byte_of(call->in, channel), bytes, call->err);
    if (status == WFX_OK)
        status = wfx_node_process(node->child, &on_host);
    for (size_t channel = 0; channel < node->outputs && status == WFX_OK; channel++)
        status = gpu->write(gpu, call->out.gpu, byte_of(call->out, channel),
                            wfx_bus_f32(on_host.out, channel), bytes, call->err);
    return status;
}

static wfx_status reset(wfx_node *node, const wfx_call *call)
{
    return wfx_node_reset(node->child, &(wfx_call){.err = call->err});
}

wfx_node *wfx_host_visit_node(wfx_site site, wfx_node *child)
{
    static const wfx_node_class class = {.process = process, .reset = reset};
    wfx_node *node = child ? wfx_node_create(sizeof *node, &class, site, child) : NULL;
    if (!node)
        return NULL;
    wfx_node_reserve(node, IN, WFX_DOMAIN_F32, node->inputs, site.max_frames);
    wfx_node_reserve(node, OUT, WFX_DOMAIN_F32, node->outputs, site.max_frames);
    return node;
}
