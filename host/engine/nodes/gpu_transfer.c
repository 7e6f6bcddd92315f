#include "host/engine/nodes/gpu_transfer.h"

#include "host/base/clock.h"
#include "host/base/memory.h"

void wfx_gpu_transfer_reserve(wfx_node *owner, size_t index, const wfx_node *work)
{
    wfx_node_reserve(owner, index, WFX_DOMAIN_GPU, work->inputs, work->site.max_frames);
    wfx_node_reserve(owner, index + 1, WFX_DOMAIN_GPU, work->outputs, work->site.max_frames);
    owner->cost.transfer_bytes = (double)(work->inputs + work->outputs) * sizeof(float);
    owner->cost.gpu_trips = 1.0 / work->site.max_frames;
}

/* Far longer than the slowest device needs for a block. A plugin may state no cost, so it is given
 * the length of the sound as well. */
static uint64_t longest_block_ms(const wfx_node *work)
{
    const double operations_per_second = work->device->info.is_gpu ? 1e9 : 1e7;
    const wfx_cost cost = wfx_node_total_cost(work);
    const double frame_seconds = (cost.gpu_flops + cost.gpu_bytes) / operations_per_second +
                                 (cost.plugin_calls > 0 ? 1.0 / work->runtime->rate_hz : 0);
    return (uint64_t)(1000 * frame_seconds * work->site.max_frames);
}

wfx_status wfx_gpu_transfer_start(wfx_gpu_transfer *self, const wfx_node *owner, size_t index,
                                  wfx_node *work, bool overlaps, wfx_error *err)
{
    wfx_device *device = work->device;
    *self = (wfx_gpu_transfer){work, owner->buses[index], owner->buses[index + 1], overlaps,
                               .timeout_ms = longest_block_ms(work)};
    *device->timeout_ms += self->timeout_ms;

    wfx_status status = WFX_OK;
    for (size_t step = 0; step < WFX_QUEUE_COUNT && status == WFX_OK; step++)
        status = device->create_event(device, &self->done[step], err);
    if (status == WFX_OK && !overlaps)
        status = device->create_graph(device, &self->graph, err);
    return status;
}

static wfx_status launch(const wfx_gpu_transfer *self, wfx_error *err)
{
    wfx_node *work = self->work;
    if (self->graph)
        work->device->begin_graph(work->device, self->graph);
    const wfx_status status =
        wfx_node_process(work, self->device_in, self->device_out, work->site.max_frames, err);
    if (!self->graph)
        return status;

    wfx_error lesser;
    const wfx_status ended =
        work->device->end_graph(work->device, self->graph, status == WFX_OK ? err : &lesser);
    return status == WFX_OK ? ended : status;
}

/* Queues one of the block's three steps, which are named after the queues that they overlap on. */
static wfx_status submit(const wfx_gpu_transfer *self, wfx_queue step, wfx_bus in, wfx_bus out,
                         wfx_error *err)
{
    wfx_device *device = self->work->device;
    const wfx_queue queue = self->overlaps ? step : WFX_QUEUE_COMPUTE;
    const bool is_last = step == WFX_QUEUE_DOWNLOAD;
    wfx_status status;
    if (step == WFX_QUEUE_UPLOAD)
        status = device->upload(device, queue, self->device_in.gpu, wfx_bus_f32(in, 0),
                                wfx_bus_bytes(self->device_in), err);
    else if (step == WFX_QUEUE_COMPUTE)
        status = launch(self, err);
    else
        status = device->download(device, queue, wfx_bus_f32(out, 0), self->device_out.gpu,
                                  wfx_bus_bytes(self->device_out), err);
    if (status == WFX_OK && (self->overlaps || is_last))
        status = device->record(device, queue, self->done[step], err);
    if (status == WFX_OK && self->overlaps && !is_last)
        status = device->follow(device, queue + 1, self->done[step], err);
    return status;
}

wfx_status wfx_gpu_transfer_send(const wfx_gpu_transfer *self, wfx_bus in, wfx_bus out,
                                 wfx_error *err)
{
    wfx_device *device = self->work->device;
    wfx_queue_clock *clock = self->work->runtime->queue_clock;
    wfx_status status = WFX_OK;
    for (wfx_queue step = 0; step < WFX_QUEUE_COUNT && status == WFX_OK; step++) {
        const double started = clock ? wfx_seconds() : 0;
        status = submit(self, step, in, out, err);
        if (clock && status == WFX_OK) {
            status = device->wait(device, self->done[step], err);
            clock->seconds[step] += wfx_seconds() - started;
        }
    }
    return status;
}

wfx_status wfx_gpu_transfer_wait(const wfx_gpu_transfer *self, wfx_error *err)
{
    return self->work->device->wait(self->work->device, self->done[WFX_QUEUE_DOWNLOAD], err);
}

void wfx_gpu_transfer_stop(wfx_gpu_transfer *self)
{
    if (!self->work)
        return;
    wfx_device *device = self->work->device;
    /* A block may still be on its way, and needs its share of the time-out until then. */
    wfx_error unwanted;
    if (self->done[WFX_QUEUE_DOWNLOAD])
        wfx_gpu_transfer_wait(self, &unwanted);
    *device->timeout_ms -= self->timeout_ms;
    if (self->graph)
        device->destroy_graph(device, self->graph);
    for (size_t step = 0; step < WFX_QUEUE_COUNT; step++)
        device->destroy_event(device, self->done[step]);
}
