/* wfx_device on the CUDA driver API. A wfx_gpu_event is a CUevent. */
#include <stdlib.h>

#include "host/device/cuda_context.h"
#include "host/device/cuda_graph.h"

/* The driver holds about a thousand, and then a launch waits for room with no time-out. */
enum { MAX_QUEUED_LAUNCHES = 256 };

static wfx_status check_allocation(wfx_cuda *self, CUresult result, size_t bytes, const char *kind,
                                   wfx_error *err)
{
    if (result == CUDA_ERROR_OUT_OF_MEMORY)
        return wfx_device_full(&self->device, bytes, kind, err);
    return wfx_cuda_status(self, result, "allocate memory", err);
}

static void release(wfx_gpu *gpu, wfx_gpu_buffer *buffer)
{
    wfx_cuda *self = (wfx_cuda *)gpu;
    if (buffer && buffer->address) {
        CUcontext callers;
        if (wfx_cuda_enter_and_drain(self, &callers))
            self->cu.cuMemFree_v2(buffer->address);
        wfx_cuda_leave(self, callers, CUDA_SUCCESS);
    }
    free(buffer);
}

static wfx_status allocate(wfx_gpu *gpu, size_t bytes, wfx_gpu_buffer **out, wfx_error *err)
{
    wfx_cuda *self = (wfx_cuda *)gpu;
    CUstream stream = self->streams[WFX_QUEUE_COMPUTE];
    *out = NULL;
    wfx_gpu_buffer *buffer = calloc(1, sizeof *buffer);
    if (!buffer)
        return wfx_out_of_memory(err);

    /* CUDA has no empty buffers. The wait keeps the zeros from landing on top of an upload. */
    const size_t held_bytes = bytes ? bytes : 1;
    CUdeviceptr address = 0;
    CUcontext callers;
    CUresult result = wfx_cuda_enter(self, &callers);
    if (result == CUDA_SUCCESS)
        result = self->cu.cuMemAlloc_v2(&address, held_bytes);
    if (result == CUDA_SUCCESS) {
        *buffer = (wfx_gpu_buffer){.bytes = bytes, .address = address};
        result = self->cu.cuMemsetD8Async(address, 0, held_bytes, stream);
    }
    if (result == CUDA_SUCCESS)
        result = wfx_cuda_await_stream(self, self->streams[WFX_QUEUE_COMPUTE]);
    result = wfx_cuda_leave(self, callers, result);
    if (result == CUDA_SUCCESS)
        *out = buffer;
    else
        release(gpu, buffer);
    return check_allocation(self, result, bytes, "device", err);
}

static wfx_status write_buffer(wfx_gpu *gpu, wfx_gpu_buffer *to, size_t offset_bytes,
                               const void *from, size_t bytes, wfx_error *err)
{
    wfx_cuda *self = (wfx_cuda *)gpu;
    const wfx_status status = wfx_check_span(to, offset_bytes, bytes, err);
    if (status != WFX_OK || bytes == 0)
        return status;

    /* This copy runs on the legacy stream, which has no order with ours, and from pageable memory
     * it may return once the data is staged. Hence a wait on either side. */
    CUcontext callers;
    CUresult result = wfx_cuda_enter(self, &callers);
    if (result == CUDA_SUCCESS)
        result = wfx_cuda_await_stream(self, self->streams[WFX_QUEUE_COMPUTE]);
    if (result == CUDA_SUCCESS)
        result = self->cu.cuMemcpyHtoD_v2(to->address + offset_bytes, from, bytes);
    if (result == CUDA_SUCCESS)
        result = wfx_cuda_await_stream(self, NULL);
    return wfx_cuda_finish(self, callers, result, "write a buffer", err);
}

static wfx_status read_buffer(wfx_gpu *gpu, void *to, wfx_gpu_buffer *from, size_t offset_bytes,
                              size_t bytes, wfx_error *err)
{
    wfx_cuda *self = (wfx_cuda *)gpu;
    const wfx_status status = wfx_check_span(from, offset_bytes, bytes, err);
    if (status != WFX_OK || bytes == 0)
        return status;

    /* This too runs on the legacy stream, but it returns only once the data has arrived. */
    CUcontext callers;
    CUresult result = wfx_cuda_enter(self, &callers);
    if (result == CUDA_SUCCESS)
        result = wfx_cuda_await_stream(self, self->streams[WFX_QUEUE_COMPUTE]);
    if (result == CUDA_SUCCESS)
        result = self->cu.cuMemcpyDtoH_v2(to, from->address + offset_bytes, bytes);
    return wfx_cuda_finish(self, callers, result, "read a buffer", err);
}

/* A graph holds only kernels, so a run of launches that is interrupted by this goes without one. */
static wfx_status clear(wfx_gpu *gpu, wfx_gpu_buffer *buffer, wfx_error *err)
{
    wfx_cuda *self = (wfx_cuda *)gpu;
    CUstream stream = self->streams[WFX_QUEUE_COMPUTE];
    CUcontext callers;
    CUresult result = wfx_cuda_enter(self, &callers);
    if (result == CUDA_SUCCESS && self->collecting)
        result = wfx_cuda_graph_spill(&self->cu, self->collecting, stream);
    self->collecting = NULL;
    if (result == CUDA_SUCCESS && buffer->bytes > 0)
        result = self->cu.cuMemsetD8Async(buffer->address, 0, buffer->bytes, stream);
    return wfx_cuda_finish(self, callers, result, "clear a buffer", err);
}

static wfx_status find_kernel(wfx_gpu *gpu, const wfx_gpu_program *program, const char *name,
                              wfx_gpu_kernel **out, wfx_error *err)
{
    wfx_cuda *self = (wfx_cuda *)gpu;
    *out = NULL;
    wfx_gpu_kernel *kernel = wfx_kernel_entry(&self->kernels, program, name);
    if (!kernel)
        return wfx_out_of_memory(err);
    CUcontext callers;
    wfx_status status = wfx_cuda_status(self, wfx_cuda_enter(self, &callers), "load a kernel", err);
    if (status == WFX_OK && !kernel->function)
        status = wfx_cuda_load_kernel(&self->cu, kernel, err);
    const CUresult left = wfx_cuda_leave(self, callers, CUDA_SUCCESS);
    if (status == WFX_OK)
        status = wfx_cuda_status(self, left, "load a kernel", err);
    if (status == WFX_OK)
        *out = kernel;
    return status;
}

static wfx_status launch_kernel(wfx_gpu *gpu, const wfx_gpu_launch *launch, wfx_error *err)
{
    wfx_cuda *self = (wfx_cuda *)gpu;
    const wfx_status status = wfx_check_launch(launch, err);
    if (status != WFX_OK)
        return status;
    if (self->collecting)
        return wfx_cuda_graph_collect(self->collecting, launch, err);

    CUcontext callers;
    CUresult result = wfx_cuda_enter(self, &callers);
    if (result == CUDA_SUCCESS && ++self->launches % MAX_QUEUED_LAUNCHES == 0)
        result = wfx_cuda_await_stream(self, self->streams[WFX_QUEUE_COMPUTE]);
    if (result == CUDA_SUCCESS)
        result = wfx_cuda_launch(&self->cu, launch, self->streams[WFX_QUEUE_COMPUTE]);
    return wfx_cuda_finish(self, callers, result, "launch a kernel", err);
}

static void unpin(wfx_device *device, wfx_pinned pinned)
{
    wfx_cuda *self = (wfx_cuda *)device;
    if (!pinned.memory)
        return;
    CUcontext callers;
    if (wfx_cuda_enter_and_drain(self, &callers))
        self->cu.cuMemFreeHost(pinned.memory);
    wfx_cuda_leave(self, callers, CUDA_SUCCESS);
}

static wfx_status pin(wfx_device *device, size_t bytes, wfx_pinned *out, wfx_error *err)
{
    wfx_cuda *self = (wfx_cuda *)device;
    void *memory = NULL;
    CUcontext callers;
    CUresult result = wfx_cuda_enter(self, &callers);
    if (result == CUDA_SUCCESS)
        result = self->cu.cuMemHostAlloc(&memory, bytes ? bytes : 1, 0);
    *out = (wfx_pinned){.memory = result == CUDA_SUCCESS ? memory : NULL};
    result = wfx_cuda_leave(self, callers, result);
    if (result != CUDA_SUCCESS) {
        unpin(device, *out);
        *out = (wfx_pinned){0};
    }
    return check_allocation(self, result, bytes, "pinned", err);
}

static wfx_status upload(wfx_device *device, wfx_queue queue, wfx_gpu_buffer *to, const void *from,
                         size_t bytes, wfx_error *err)
{
    wfx_cuda *self = (wfx_cuda *)device;
    const wfx_status status = wfx_check_span(to, 0, bytes, err);
    if (status != WFX_OK || bytes == 0)
        return status;
    CUcontext callers;
    CUresult result = wfx_cuda_enter(self, &callers);
    if (result == CUDA_SUCCESS)
        result = self->cu.cuMemcpyHtoDAsync_v2(to->address, from, bytes, self->streams[queue]);
    return wfx_cuda_finish(self, callers, result, "upload", err);
}

static wfx_status download(wfx_device *device, wfx_queue queue, void *to, wfx_gpu_buffer *from,
                           size_t bytes, wfx_error *err)
{
    wfx_cuda *self = (wfx_cuda *)device;
    const wfx_status status = wfx_check_span(from, 0, bytes, err);
    if (status != WFX_OK || bytes == 0)
        return status;
    CUcontext callers;
    CUresult result = wfx_cuda_enter(self, &callers);
    if (result == CUDA_SUCCESS)
        result = self->cu.cuMemcpyDtoHAsync_v2(to, from->address, bytes, self->streams[queue]);
    return wfx_cuda_finish(self, callers, result, "download", err);
}

static void destroy_event(wfx_device *device, wfx_gpu_event *event)
{
    wfx_cuda *self = (wfx_cuda *)device;
    if (!event)
        return;
    CUcontext callers;
    if (wfx_cuda_enter(self, &callers) != CUDA_ERROR_TIMEOUT)
        self->cu.cuEventDestroy_v2((CUevent)event);
    wfx_cuda_leave(self, callers, CUDA_SUCCESS);
}

static wfx_status create_event(wfx_device *device, wfx_gpu_event **out, wfx_error *err)
{
    wfx_cuda *self = (wfx_cuda *)device;
    CUevent event = NULL;
    CUcontext callers;
    CUresult result = wfx_cuda_enter(self, &callers);
    if (result == CUDA_SUCCESS)
        result = self->cu.cuEventCreate(&event, CU_EVENT_DISABLE_TIMING);
    *out = result == CUDA_SUCCESS ? (wfx_gpu_event *)event : NULL;
    result = wfx_cuda_leave(self, callers, result);
    if (result != CUDA_SUCCESS) {
        destroy_event(device, *out);
        *out = NULL;
    }
    return wfx_cuda_status(self, result, "create an event", err);
}

static wfx_status record(wfx_device *device, wfx_queue queue, wfx_gpu_event *event, wfx_error *err)
{
    wfx_cuda *self = (wfx_cuda *)device;
    CUcontext callers;
    CUresult result = wfx_cuda_enter(self, &callers);
    if (result == CUDA_SUCCESS)
        result = self->cu.cuEventRecord((CUevent)event, self->streams[queue]);
    return wfx_cuda_finish(self, callers, result, "record an event", err);
}

static wfx_status follow(wfx_device *device, wfx_queue queue, wfx_gpu_event *event, wfx_error *err)
{
    wfx_cuda *self = (wfx_cuda *)device;
    CUcontext callers;
    CUresult result = wfx_cuda_enter(self, &callers);
    if (result == CUDA_SUCCESS)
        result = self->cu.cuStreamWaitEvent(self->streams[queue], (CUevent)event, 0);
    return wfx_cuda_finish(self, callers, result, "order its streams", err);
}

static wfx_status wait_for(wfx_device *device, wfx_gpu_event *event, wfx_error *err)
{
    wfx_cuda *self = (wfx_cuda *)device;
    CUcontext callers;
    CUresult result = wfx_cuda_enter(self, &callers);
    if (result == CUDA_SUCCESS)
        result = wfx_cuda_await_event(self, (CUevent)event);
    return wfx_cuda_finish(self, callers, result, "finish its work", err);
}

static wfx_status create_graph(wfx_device *device, wfx_gpu_graph **out, wfx_error *err)
{
    (void)device;
    return wfx_cuda_graph_create(out, err);
}

static void destroy_graph(wfx_device *device, wfx_gpu_graph *graph)
{
    wfx_cuda *self = (wfx_cuda *)device;
    if (!graph)
        return;
    CUcontext callers;
    if (wfx_cuda_enter_and_drain(self, &callers))
        wfx_cuda_graph_destroy(&self->cu, graph);
    wfx_cuda_leave(self, callers, CUDA_SUCCESS);
}

static void begin_graph(wfx_device *device, wfx_gpu_graph *graph)
{
    ((wfx_cuda *)device)->collecting = graph;
}

static wfx_status end_graph(wfx_device *device, wfx_gpu_graph *graph, wfx_error *err)
{
    wfx_cuda *self = (wfx_cuda *)device;
    self->collecting = NULL;
    CUcontext callers;
    CUresult result = wfx_cuda_enter(self, &callers);
    if (result == CUDA_SUCCESS)
        result = wfx_cuda_graph_submit(&self->cu, graph, self->streams[WFX_QUEUE_COMPUTE]);
    return wfx_cuda_finish(self, callers, result, "launch a graph", err);
}

static void close_device(wfx_device *device)
{
    wfx_cuda *self = (wfx_cuda *)device;
    if (self->context)
        wfx_cuda_release_context(self);
    free(self);
}

wfx_status wfx_cuda_open(unsigned index, wfx_device **out, wfx_error *err)
{
    wfx_cuda *self = calloc(1, sizeof *self);
    if (!self)
        return wfx_out_of_memory(err);
    self->device = (wfx_device){
        .gpu = {allocate, release, write_buffer, read_buffer, clear, find_kernel, launch_kernel},
        .pin = pin,
        .unpin = unpin,
        .upload = upload,
        .download = download,
        .create_event = create_event,
        .destroy_event = destroy_event,
        .record = record,
        .follow = follow,
        .wait = wait_for,
        .create_graph = create_graph,
        .destroy_graph = destroy_graph,
        .begin_graph = begin_graph,
        .end_graph = end_graph,
        .close = close_device,
    };

    wfx_status status = wfx_cuda_find(index, &self->cu, &self->device.info, err);
    if (status == WFX_OK)
        status = wfx_device_admit(&self->device, WFX_BACKEND_CUDA, index, err);
    if (status == WFX_OK)
        status = wfx_cuda_take_context(self, err);
    if (status == WFX_OK)
        *out = &self->device;
    else
        close_device(&self->device);
    return status;
}
