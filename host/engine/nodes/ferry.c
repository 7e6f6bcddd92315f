#include "host/engine/nodes/ferry.h"

#include <string.h>

#include "host/base/clock.h"

#include "host/engine/nodes/mixer.h"

static size_t block_bytes(const wfx_node *work, uint32_t channels)
{
    return (size_t)channels * work->site.max_frames * sizeof(float);
}

static wfx_bus pinned_bus(const wfx_node *work, wfx_pinned pinned, uint32_t channels)
{
    return (wfx_bus){.domain = WFX_DOMAIN_F32,
                     .channels = channels,
                     .stride = work->site.max_frames,
                     .f32 = pinned.memory};
}

void wfx_ferry_reserve(wfx_node *owner, size_t index, const wfx_node *work)
{
    wfx_node_reserve(owner, index, WFX_DOMAIN_GPU, work->inputs, work->site.max_frames);
    wfx_node_reserve(owner, index + 1, WFX_DOMAIN_GPU, work->outputs, work->site.max_frames);
    owner->cost.host_bytes += block_bytes(work, work->inputs + work->outputs);
    owner->cost.transfer_bytes = (double)(work->inputs + work->outputs) * sizeof(float);
    owner->cost.gpu_trips = 1.0 / work->site.max_frames;
}

wfx_status wfx_ferry_start(wfx_ferry *ferry, const wfx_node *owner, size_t index, wfx_node *work,
                           bool as_graph, wfx_error *err)
{
    wfx_device *device = work->device;
    *ferry = (wfx_ferry){work, owner->buses[index], .device_out = owner->buses[index + 1]};

    wfx_status status = device->pin(device, block_bytes(work, work->inputs), &ferry->in, err);
    if (status == WFX_OK)
        status = device->pin(device, block_bytes(work, work->outputs), &ferry->out, err);
    for (size_t queue = 0; queue < WFX_QUEUE_COUNT && status == WFX_OK; queue++)
        status = device->create_event(device, &ferry->done[queue], err);
    if (status == WFX_OK && as_graph)
        status = device->create_graph(device, &ferry->graph, err);
    if (status == WFX_OK)
        memset(ferry->out.memory, 0, block_bytes(work, work->outputs));
    return status;
}

static wfx_status launch(const wfx_ferry *ferry, wfx_error *err)
{
    wfx_node *work = ferry->work;
    if (ferry->graph)
        work->device->begin_graph(work->device, ferry->graph);
    const wfx_status status =
        wfx_node_process(work, ferry->device_in, ferry->device_out, work->site.max_frames, err);
    if (!ferry->graph)
        return status;

    wfx_error lesser;
    const wfx_status ended =
        work->device->end_graph(work->device, ferry->graph, status == WFX_OK ? err : &lesser);
    return status == WFX_OK ? ended : status;
}

/* Puts the block's work on one queue, and makes the next queue wait for it. */
static wfx_status submit(const wfx_ferry *ferry, wfx_queue queue, wfx_error *err)
{
    const wfx_node *work = ferry->work;
    wfx_device *device = work->device;
    wfx_status status;
    if (queue == WFX_QUEUE_UPLOAD)
        status = device->upload(device, ferry->device_in.gpu, ferry->in,
                                block_bytes(work, work->inputs), err);
    else if (queue == WFX_QUEUE_COMPUTE)
        status = launch(ferry, err);
    else
        status = device->download(device, ferry->out, ferry->device_out.gpu,
                                  block_bytes(work, work->outputs), err);
    if (status == WFX_OK)
        status = device->record(device, queue, ferry->done[queue], err);
    if (status == WFX_OK && queue != WFX_QUEUE_DOWNLOAD)
        status = device->follow(device, queue + 1, ferry->done[queue], err);
    return status;
}

static wfx_status submit_and_clock(const wfx_ferry *ferry, wfx_queue queue, wfx_queue_clock *clock,
                                   wfx_error *err)
{
    wfx_device *device = ferry->work->device;
    const double started = wfx_seconds();
    wfx_status status = submit(ferry, queue, err);
    if (status == WFX_OK)
        status = device->wait(device, ferry->done[queue], err);
    clock->seconds[queue] += wfx_seconds() - started;
    return status;
}

wfx_status wfx_ferry_send(const wfx_ferry *ferry, wfx_bus in, wfx_error *err)
{
    const wfx_node *work = ferry->work;
    wfx_queue_clock *clock = work->runtime->queue_clock;
    wfx_bus_copy(work->host, pinned_bus(work, ferry->in, work->inputs), in, work->site.max_frames);
    wfx_status status = WFX_OK;
    for (wfx_queue queue = 0; queue < WFX_QUEUE_COUNT && status == WFX_OK; queue++)
        status = clock ? submit_and_clock(ferry, queue, clock, err) : submit(ferry, queue, err);
    return status;
}

wfx_status wfx_ferry_receive(const wfx_ferry *ferry, wfx_bus out, wfx_error *err)
{
    const wfx_node *work = ferry->work;
    const wfx_status status =
        work->device->wait(work->device, ferry->done[WFX_QUEUE_DOWNLOAD], err);
    if (status == WFX_OK)
        wfx_bus_copy(work->host, out, pinned_bus(work, ferry->out, work->outputs),
                     work->site.max_frames);
    return status;
}

wfx_status wfx_ferry_discard(const wfx_ferry *ferry, wfx_error *err)
{
    const wfx_node *work = ferry->work;
    const wfx_status status =
        work->device->wait(work->device, ferry->done[WFX_QUEUE_DOWNLOAD], err);
    if (status == WFX_OK)
        memset(ferry->out.memory, 0, block_bytes(work, work->outputs));
    return status;
}

void wfx_ferry_stop(wfx_ferry *ferry)
{
    if (!ferry->work)
        return;
    wfx_device *device = ferry->work->device;
    if (ferry->graph)
        device->destroy_graph(device, ferry->graph);
    device->unpin(device, ferry->in);
    device->unpin(device, ferry->out);
    for (size_t queue = 0; queue < WFX_QUEUE_COUNT; queue++)
        device->destroy_event(device, ferry->done[queue]);
}
