#include "host/run/gpu_transfer.h"

#include "host/base/clock.h"
#include "host/base/memory.h"

wfx_status wfx_gpu_transfer_start(wfx_gpu_transfer *self, wfx_device *device, const wfx_bus *buses,
                                  bool overlaps, wfx_error *err)
{
    *self = (wfx_gpu_transfer){device, buses[0], buses[1], .overlaps = overlaps};
    wfx_status status = WFX_OK;
    for (size_t step = 0; step < WFX_QUEUE_COUNT && status == WFX_OK; step++)
        status = device->create_event(device, &self->done[step], err);
    if (status == WFX_OK && !overlaps)
        status = device->create_graph(device, &self->graph, err);
    return status;
}

static wfx_status launch(const wfx_gpu_transfer *self, wfx_node *work, wfx_call call)
{
    call.in = self->device_in;
    call.out = self->device_out;
    self->device->transient = false;
    if (self->graph)
        self->device->begin_graph(self->device, self->graph);
    const wfx_status status = wfx_node_process(work, &call);
    if (!self->graph)
        return status;

    wfx_error lesser;
    const wfx_status ended =
        self->device->end_graph(self->device, self->graph, status == WFX_OK ? call.err : &lesser);
    return status == WFX_OK ? ended : status;
}

/* Queues one of the block's three steps, which are named after the queues that they overlap on. */
static wfx_status submit(const wfx_gpu_transfer *self, wfx_queue step, wfx_node *work,
                         const wfx_call *call)
{
    wfx_device *device = self->device;
    const wfx_queue queue = self->overlaps ? step : WFX_QUEUE_COMPUTE;
    const bool is_last = step == WFX_QUEUE_DOWNLOAD;
    wfx_status status;
    if (step == WFX_QUEUE_UPLOAD)
        status = device->upload(device, queue, self->device_in.gpu, wfx_bus_f32(call->in, 0),
                                wfx_bus_bytes(self->device_in), call->err);
    else if (step == WFX_QUEUE_COMPUTE)
        status = launch(self, work, *call);
    else
        status = device->download(device, queue, wfx_bus_f32(call->out, 0), self->device_out.gpu,
                                  wfx_bus_bytes(self->device_out), call->err);
    if (status == WFX_OK && (self->overlaps || is_last))
        status = device->record(device, queue, self->done[step], call->err);
    if (status == WFX_OK && self->overlaps && !is_last)
        status = device->follow(device, queue + 1, self->done[step], call->err);
    return status;
}

wfx_status wfx_gpu_transfer_send(const wfx_gpu_transfer *self, wfx_node *work, wfx_call call)
{
    double *seconds = self->overlaps ? work->runtime->gpu_seconds : NULL;
    wfx_status status = WFX_OK;
    for (wfx_queue step = 0; step < WFX_QUEUE_COUNT && status == WFX_OK; step++) {
        const double started = seconds ? wfx_seconds() : 0;
        status = submit(self, step, work, &call);
        if (seconds && status == WFX_OK) {
            status = self->device->wait(self->device, self->done[step], call.err);
            seconds[step] += wfx_seconds() - started;
        }
    }
    return status;
}

wfx_status wfx_gpu_transfer_wait(const wfx_gpu_transfer *self, wfx_error *err)
{
    return self->device->wait(self->device, self->done[WFX_QUEUE_DOWNLOAD], err);
}

void wfx_gpu_transfer_stop(wfx_gpu_transfer *self)
{
    wfx_device *device = self->device;
    if (!device)
        return;
    /* A block may still be on its way. */
    wfx_error unwanted;
    device->finish(device, &unwanted);
    if (self->graph)
        device->destroy_graph(device, self->graph);
    for (size_t step = 0; step < WFX_QUEUE_COUNT; step++)
        device->destroy_event(device, self->done[step]);
}
