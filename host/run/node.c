#include "host/run/node.h"

#include <stdlib.h>
#include <string.h>

#include <warpfx/counts.h>

#include "host/base/memory.h"
#include "kernels/gpu/programs.h"

void *wfx_node_create(size_t bytes, const wfx_node_class *class, wfx_site site, wfx_node *child)
{
    wfx_node *node = calloc(1, bytes);
    if (!node) {
        wfx_node_release(child);
        return NULL;
    }
    *node = (wfx_node){.class = class, .site = site, .child = child, .users = 1};
    if (child) {
        node->inputs = child->inputs;
        node->outputs = child->outputs;
        node->latency_frames = child->latency_frames;
        node->cost = child->cost;
        node->queues = child->queues;
    }
    return node;
}

void wfx_cost_add(wfx_cost *total, wfx_cost more)
{
    total->host_bytes += more.host_bytes;
    total->device_bytes += more.device_bytes;
    total->largest_buffer_bytes = wfx_max(total->largest_buffer_bytes, more.largest_buffer_bytes);
    total->gpu_visits += more.gpu_visits;
    total->cpu_seconds += more.cpu_seconds;
    total->worker_seconds += more.worker_seconds;
    total->gpu_flops += more.gpu_flops;
    total->gpu_bytes += more.gpu_bytes;
    total->gpu_calls += more.gpu_calls;
    total->gpu_trips += more.gpu_trips;
    total->transfer_bytes += more.transfer_bytes;
}

wfx_bus wfx_cost_add_bus(wfx_cost *total, wfx_domain domain, uint32_t channels, size_t frames)
{
    const wfx_bus bus = {.domain = domain, .channels = channels, .stride = frames};
    const uint64_t bytes = wfx_bus_bytes(bus);
    wfx_cost_add(total, domain == WFX_DOMAIN_GPU
                            ? (wfx_cost){.device_bytes = bytes, .largest_buffer_bytes = bytes}
                            : (wfx_cost){.host_bytes = bytes});
    return bus;
}

void wfx_node_reserve(wfx_node *node, size_t index, wfx_domain domain, uint32_t channels,
                      size_t frames)
{
    node->buses[index] = wfx_cost_add_bus(&node->cost, domain, channels, frames);
}

wfx_device *wfx_node_device(const wfx_node *node)
{
    return node->runtime->gpus[node->pins_for ? node->pins_for : node->site.backend].device;
}

wfx_status wfx_node_allocate_bus(const wfx_node *node, wfx_bus *bus, wfx_error *err)
{
    if (bus->domain != WFX_DOMAIN_GPU) {
        *bus = wfx_memory_bus(bus->domain, bus->channels, bus->stride);
        /* Touches the pages now, so that the audio thread has no page faults. */
        if (bus->f32 && node->runtime->live)
            memset(bus->f32, 0, wfx_bus_bytes(*bus));
        return bus->f32 ? WFX_OK : wfx_out_of_memory(err);
    }
    /* Kernels count samples in 32 bits. */
    if (bus->channels * bus->stride > UINT32_MAX)
        return wfx_fail(err, WFX_ERR_MEMORY,
                        "%u channels of %zu frames are too many for a GPU at once; lower option "
                        "'block'",
                        bus->channels, bus->stride);
    wfx_gpu *gpu = &wfx_node_device(node)->gpu;
    return gpu->allocate(gpu, wfx_bus_bytes(*bus), &bus->gpu, err);
}

void wfx_node_release_bus(const wfx_node *node, wfx_bus bus)
{
    if (bus.domain != WFX_DOMAIN_GPU)
        wfx_memory_release(bus.f32);
    else if (bus.gpu)
        wfx_node_device(node)->gpu.release(&wfx_node_device(node)->gpu, bus.gpu);
}

static wfx_status start_bus(wfx_node *node, size_t index, wfx_error *err)
{
    wfx_bus *bus = &node->buses[index];
    if (!node->pins_for || bus->domain == WFX_DOMAIN_GPU)
        return wfx_node_allocate_bus(node, bus, err);
    wfx_device *device = wfx_node_device(node);
    const wfx_status status = device->pin(device, wfx_bus_bytes(*bus), &node->pinned[index], err);
    bus->f32 = node->pinned[index].memory;
    if (status == WFX_OK)
        memset(bus->f32, 0, wfx_bus_bytes(*bus));
    return status;
}

wfx_status wfx_node_start(wfx_node *node, wfx_runtime *runtime, wfx_error *err)
{
    if (node->runtime)
        return WFX_OK;
    node->runtime = runtime;
    wfx_device *device = runtime->gpus[node->site.backend].device;
    wfx_gpu_kernel **mix = &runtime->mix_kernels[node->site.backend];
    wfx_status status =
        device && !*mix ? device->gpu.find_kernel(&device->gpu, &wfx_gpu_mix, "mix_rows", mix, err)
                        : WFX_OK;
    if (status == WFX_OK && node->queues == &node->events &&
        !wfx_event_queue_init(&node->events, (double)node->site.rate_hz / runtime->rate_hz))
        status = wfx_out_of_memory(err);
    for (size_t i = 0; i < WFX_NODE_BUSES && status == WFX_OK; i++)
        if (node->buses[i].channels)
            status = start_bus(node, i, err);
    for (wfx_node *child = node->child; child && status == WFX_OK; child = child->next)
        status = wfx_node_start(child, runtime, err);
    if (status == WFX_OK && node->class->start)
        status = node->class->start(node, err);
    /* It will run on a stage's queue, which would not wait for this set-up. */
    return status == WFX_OK && device ? device->finish(device, err) : status;
}

static int64_t frames_until(const wfx_event *event, const wfx_call *call)
{
    return event->frame + call->latency - call->clock;
}

wfx_status wfx_node_process(wfx_node *node, const wfx_call *call)
{
    const wfx_event *event = wfx_events_peek(&node->events);
    if (!event)
        return node->class->process(node, call);

    if (call->device)
        call->device->transient = true;
    wfx_status status = WFX_OK;
    for (wfx_call rest = *call; rest.frames > 0 && status == WFX_OK;) {
        const uint32_t window = node->event_window;
        const int64_t ahead = window ? (int64_t)wfx_min(window, rest.frames) : 1;
        for (; event && frames_until(event, &rest) < ahead;
             event = wfx_events_peek(&node->events)) {
            node->class->glide(node, event);
            node->events.popped++;
        }
        wfx_call piece = rest;
        if (event) {
            const uint64_t until = (uint64_t)frames_until(event, &rest);
            piece.frames = (uint32_t)wfx_min(
                rest.frames, window ? wfx_max(until / window, 1) * window
                                    : wfx_round_up(until, node->site.quantum_frames));
        }
        status = node->class->process(node, &piece);
        rest = wfx_call_skip(rest, piece.frames);
    }
    return status;
}

bool wfx_node_passes(const wfx_node *node, int64_t until)
{
    const wfx_event *event = wfx_events_peek(&node->events);
    return node->class->passes(node) && (!event || event->frame >= until);
}

wfx_status wfx_node_reset(wfx_node *node, const wfx_call *call)
{
    if (node->class->reset)
        return node->class->reset(node, call);
    wfx_status status = WFX_OK;
    for (wfx_node *child = node->child; child && status == WFX_OK; child = child->next)
        status = wfx_node_reset(child, call);
    return status;
}

bool wfx_node_set(wfx_node *node, size_t param, double number)
{
    bool taken = node->class->set ? node->class->set(node, param, number) : node->child != NULL;
    for (wfx_node *child = node->child; child && taken; child = child->next)
        taken = wfx_node_set(child, param, number);
    return taken;
}

void wfx_node_lengthen_tail(wfx_node *node, uint64_t tail_frames, uint64_t gap_frames)
{
    node->tail_frames = wfx_max(node->tail_frames, tail_frames);
    node->gap_frames = wfx_max(node->gap_frames, gap_frames);
}

wfx_status wfx_node_clear_bus(wfx_node *node, size_t index, const wfx_call *call)
{
    const wfx_bus bus = node->buses[index];
    if (bus.domain == WFX_DOMAIN_GPU)
        return call->device->gpu.clear(&call->device->gpu, bus.gpu, call->err);
    if (bus.channels)
        memset(bus.f32, 0, wfx_bus_bytes(bus));
    return WFX_OK;
}

void wfx_node_release(wfx_node *node)
{
    if (!node || --node->users > 0)
        return;
    if (node->class->stop)
        node->class->stop(node);
    for (size_t i = 0; i < WFX_NODE_BUSES; i++) {
        if (node->pinned[i].memory)
            wfx_node_device(node)->unpin(wfx_node_device(node), node->pinned[i]);
        else
            wfx_node_release_bus(node, node->buses[i]);
    }
    wfx_node_release(node->child);
    wfx_node_release(node->next);
    free(node->events.events);
    free(node);
}
