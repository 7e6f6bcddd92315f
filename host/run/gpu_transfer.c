#include "host/run/gpu_transfer.h"

#include "host/base/clock.h"
#include "host/base/memory.h"

/* Kernels count samples in 32 bits. */
static bool is_addressable(wfx_bus ring)
{
    return ring.channels * ring.stride <= UINT32_MAX;
}

/* An integrated GPU has the host's memory, so its kernels work in the rings. */
static wfx_status use_rings(wfx_gpu_transfer *self, const wfx_bus *rings, wfx_error *err)
{
    wfx_device *device = self->device;
    self->in_place = true;
    self->device_in.gpu = self->device_out.gpu = NULL;
    const wfx_status status = device->borrow(device, rings[0].f32, &self->device_in.gpu, err);
    return status == WFX_OK ? device->borrow(device, rings[1].f32, &self->device_out.gpu, err)
                            : status;
}

wfx_status wfx_gpu_transfer_start(wfx_gpu_transfer *self, wfx_device *device,
                                  const wfx_bus *on_device, const wfx_bus *rings, wfx_error *err)
{
    *self = (wfx_gpu_transfer){device, on_device[0], on_device[1], .is_live = rings != NULL};
    wfx_status status = WFX_OK;
    if (!rings) {
        for (size_t step = 0; step < WFX_QUEUE_COUNT && status == WFX_OK; step++)
            status = device->create_event(device, &self->done[step], err);
        return status;
    }
    if (device->info.is_integrated && is_addressable(rings[0]) && is_addressable(rings[1]))
        status = use_rings(self, rings, err);
    return status == WFX_OK ? device->create_graph(device, &self->graph, err) : status;
}

static wfx_status upload(const wfx_gpu_transfer *self, wfx_queue queue, const wfx_call *call)
{
    return self->device->upload(self->device, queue, self->device_in.gpu, wfx_bus_f32(call->in, 0),
                                wfx_bus_bytes(self->device_in), call->err);
}

static wfx_status download(const wfx_gpu_transfer *self, wfx_queue queue, const wfx_call *call)
{
    return self->device->download(self->device, queue, wfx_bus_f32(call->out, 0),
                                  self->device_out.gpu, wfx_bus_bytes(self->device_out), call->err);
}

static wfx_status launch(const wfx_gpu_transfer *self, wfx_node *work, wfx_call call)
{
    call.in = wfx_bus_skip(self->device_in, self->in_place ? call.in.offset : 0);
    call.out = wfx_bus_skip(self->device_out, self->in_place ? call.out.offset : 0);
    self->device->transient = false;
    if (!self->graph)
        return wfx_node_process(work, &call);

    self->device->begin_graph(self->device, self->graph);
    const wfx_status status = wfx_node_process(work, &call);
    wfx_error unwanted;
    const wfx_status ended =
        self->device->end_graph(self->device, self->graph, status == WFX_OK ? call.err : &unwanted);
    return status == WFX_OK ? ended : status;
}

static wfx_status send_live(const wfx_gpu_transfer *self, wfx_node *work, const wfx_call *call)
{
    wfx_status status = self->in_place ? WFX_OK : upload(self, WFX_QUEUE_COMPUTE, call);
    if (status == WFX_OK)
        status = launch(self, work, *call);
    if (status == WFX_OK && !self->in_place)
        status = download(self, WFX_QUEUE_COMPUTE, call);
    return status == WFX_OK ? self->device->send_block(self->device, call->err) : status;
}

/* Gives a queue its step of the block, and has the next queue follow that. */
static wfx_status queue_step(const wfx_gpu_transfer *self, wfx_queue queue, wfx_node *work,
                             const wfx_call *call)
{
    wfx_device *device = self->device;
    wfx_status status = queue == WFX_QUEUE_UPLOAD    ? upload(self, queue, call)
                        : queue == WFX_QUEUE_COMPUTE ? launch(self, work, *call)
                                                     : download(self, queue, call);
    if (status == WFX_OK)
        status = device->record(device, queue, self->done[queue], call->err);
    if (status == WFX_OK && queue != WFX_QUEUE_DOWNLOAD)
        status = device->follow(device, queue + 1, self->done[queue], call->err);
    return status;
}

static wfx_status send_offline(const wfx_gpu_transfer *self, wfx_node *work, const wfx_call *call)
{
    double *seconds = work->runtime->gpu_seconds;
    wfx_status status = WFX_OK;
    for (wfx_queue queue = 0; queue < WFX_QUEUE_COUNT && status == WFX_OK; queue++) {
        const double started = seconds ? wfx_seconds() : 0;
        status = queue_step(self, queue, work, call);
        if (seconds && status == WFX_OK) {
            status = self->device->wait(self->device, self->done[queue], call->err);
            seconds[queue] += wfx_seconds() - started;
        }
    }
    return status;
}

wfx_status wfx_gpu_transfer_send(const wfx_gpu_transfer *self, wfx_node *work, wfx_call call)
{
    return self->is_live ? send_live(self, work, &call) : send_offline(self, work, &call);
}

wfx_status wfx_gpu_transfer_wait(const wfx_gpu_transfer *self, wfx_error *err)
{
    wfx_device *device = self->device;
    return self->is_live ? device->wait_for_block(device, err)
                         : device->wait(device, self->done[WFX_QUEUE_DOWNLOAD], err);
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
    if (self->in_place) {
        device->gpu.release(&device->gpu, self->device_in.gpu);
        device->gpu.release(&device->gpu, self->device_out.gpu);
    }
}
