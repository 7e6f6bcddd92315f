#include "host/engine/nodes/node.h"

#include <stdlib.h>
#include <string.h>

#include <warpfx/counts.h>

#include "host/base/memory.h"

wfx_domain wfx_domain_of(wfx_backend backend)
{
    if (wfx_backend_is_gpu(backend))
        return WFX_DOMAIN_GPU;
    return backend == WFX_BACKEND_REFERENCE ? WFX_DOMAIN_F64 : WFX_DOMAIN_F32;
}

void *wfx_node_create(size_t bytes, const wfx_node_class *class, wfx_site site, wfx_node *child)
{
    wfx_node *node = calloc(1, bytes);
    if (!node) {
        wfx_node_destroy(child);
        return NULL;
    }
    *node = (wfx_node){.class = class, .site = site, .child = child};
    if (child) {
        node->inputs = child->inputs;
        node->outputs = child->outputs;
        node->latency_frames = child->latency_frames;
    }
    return node;
}

void wfx_node_reserve(wfx_node *node, size_t index, wfx_domain domain, uint32_t channels,
                      size_t frames)
{
    node->buses[index] = (wfx_bus){.domain = domain, .channels = channels, .stride = frames};
    const uint64_t bytes = wfx_bus_bytes(node->buses[index]);
    *(domain == WFX_DOMAIN_GPU ? &node->cost.device_bytes : &node->cost.host_bytes) += bytes;
    if (domain == WFX_DOMAIN_GPU)
        node->cost.largest_buffer_bytes = wfx_max(node->cost.largest_buffer_bytes, bytes);
}

wfx_cost wfx_node_total_cost(const wfx_node *node)
{
    wfx_cost total = node->cost;
    for (const wfx_node *child = node->child; child; child = child->next) {
        const wfx_cost cost = wfx_node_total_cost(child);
        total.host_bytes += cost.host_bytes;
        total.device_bytes += cost.device_bytes;
        total.largest_buffer_bytes = wfx_max(total.largest_buffer_bytes, cost.largest_buffer_bytes);
        total.cpu_seconds += cost.cpu_seconds;
        total.worker_seconds += cost.worker_seconds;
        total.spare_seconds += cost.spare_seconds;
        total.gpu_flops += cost.gpu_flops;
        total.gpu_bytes += cost.gpu_bytes;
        total.gpu_calls += cost.gpu_calls;
        total.plugin_calls += cost.plugin_calls;
        total.gpu_trips += cost.gpu_trips;
        total.transfer_bytes += cost.transfer_bytes;
    }
    return total;
}

static wfx_status pin_bus(wfx_node *node, size_t index, wfx_error *err)
{
    wfx_bus *bus = &node->buses[index];
    const wfx_status status =
        node->device->pin(node->device, wfx_bus_bytes(*bus), &node->pinned[index], err);
    bus->f32 = node->pinned[index].memory;
    return status == WFX_OK ? wfx_node_silence(node, index, err) : status;
}

static wfx_status allocate_bus(wfx_node *node, size_t index, wfx_error *err)
{
    wfx_bus *bus = &node->buses[index];
    if (bus->domain != WFX_DOMAIN_GPU && !node->pins_buses) {
        *bus = wfx_memory_bus(bus->domain, bus->channels, bus->stride);
        return bus->f32 ? WFX_OK : wfx_out_of_memory(err);
    }
    if (!node->device)
        return wfx_fail(err, WFX_ERR_DEVICE, "the GPU is not open");
    if (bus->domain != WFX_DOMAIN_GPU)
        return pin_bus(node, index, err);
    /* Kernels count samples in 32 bits. */
    if (bus->channels * bus->stride > UINT32_MAX)
        return wfx_fail(err, WFX_ERR_MEMORY,
                        "%u channels of %zu frames are too many for a GPU at once; lower --block",
                        bus->channels, bus->stride);
    return node->device->gpu.allocate(&node->device->gpu, wfx_bus_bytes(*bus), &bus->gpu, err);
}

wfx_status wfx_node_start(wfx_node *node, wfx_runtime *runtime, wfx_error *err)
{
    node->runtime = runtime;
    node->host = runtime->host;
    node->device = runtime->devices[node->site.backend];
    if (!node->device && node->child)
        node->device = runtime->devices[node->child->site.backend];

    wfx_status status = WFX_OK;
    for (size_t i = 0; i < WFX_NODE_BUSES && status == WFX_OK; i++)
        if (node->buses[i].channels)
            status = allocate_bus(node, i, err);
    for (wfx_node *child = node->child; child && status == WFX_OK; child = child->next)
        status = wfx_node_start(child, runtime, err);
    return status == WFX_OK && node->class->start ? node->class->start(node, err) : status;
}

wfx_status wfx_node_reset(wfx_node *node, wfx_error *err)
{
    wfx_status status = node->class->reset ? node->class->reset(node, err) : WFX_OK;
    for (wfx_node *child = node->child; child && status == WFX_OK; child = child->next)
        status = wfx_node_reset(child, err);
    return status;
}

wfx_status wfx_node_silence(wfx_node *node, size_t index, wfx_error *err)
{
    const wfx_bus bus = node->buses[index];
    if (bus.domain == WFX_DOMAIN_GPU)
        return node->device->gpu.clear(&node->device->gpu, bus.gpu, err);
    if (bus.channels)
        memset(bus.f32, 0, wfx_bus_bytes(bus));
    return WFX_OK;
}

bool wfx_node_glide(wfx_node *node, const wfx_edit *edit)
{
    bool taken = node->class->glide && node->class->glide(node, edit);
    for (wfx_node *child = node->child; child && !taken; child = child->next)
        taken = wfx_node_glide(child, edit);
    return taken;
}

void wfx_node_destroy(wfx_node *node)
{
    if (!node)
        return;
    if (node->class->stop)
        node->class->stop(node);
    for (size_t i = 0; i < WFX_NODE_BUSES; i++) {
        if (node->pinned[i].memory)
            node->device->unpin(node->device, node->pinned[i]);
        else if (node->buses[i].domain != WFX_DOMAIN_GPU)
            wfx_memory_release(node->buses[i].f32);
        else if (node->buses[i].gpu)
            node->device->gpu.release(&node->device->gpu, node->buses[i].gpu);
    }
    wfx_node_destroy(node->child);
    wfx_node_destroy(node->next);
    free(node);
}
