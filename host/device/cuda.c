/* wfx_device on the CUDA driver API. A wfx_gpu_event is a CUevent. */
#include <stdlib.h>
#include <string.h>

#include <warpfx/counts.h>

#include "host/base/clock.h"
#include "host/device/cuda_graph.h"
#include "host/device/memory_pool.h"

enum { MAX_STAGING_BYTES = 4 << 20 };

static wfx_status finish(wfx_device *device, wfx_error *err)
{
    wfx_cuda *self = (wfx_cuda *)device;
    if (!self->may_be_busy && !*device->hung)
        return WFX_OK;
    CUcontext callers;
    CUresult result = wfx_cuda_enter(self, &callers);
    /* Even after an error, since memory may be released next. */
    for (int q = 0; q < WFX_QUEUE_COUNT; q++) {
        const CUresult own =
            self->streams[q] ? wfx_cuda_await_stream(self, self->streams[q]) : CUDA_SUCCESS;
        result = result == CUDA_SUCCESS ? own : result;
    }
    self->may_be_busy = result != CUDA_SUCCESS;
    return wfx_cuda_return(self, callers, result, "finish its work", err);
}

static wfx_status create_block(wfx_device *device, wfx_gpu_block *block, wfx_error *err)
{
    wfx_cuda *self = (wfx_cuda *)device;
    wfx_gpu_block made = *block;
    CUcontext callers;
    CUresult result = wfx_cuda_enter(self, &callers);
    if (result == CUDA_SUCCESS)
        result = block->pinned ? self->cu.cuMemHostAlloc(&made.memory, block->bytes, 0)
                               : self->cu.cuMemAlloc_v2(&made.address, block->bytes);
    if (result == CUDA_SUCCESS)
        *block = made;
    result = wfx_cuda_leave(self, callers, result);
    if (result == CUDA_ERROR_OUT_OF_MEMORY)
        return wfx_device_full(device, block, err);
    return wfx_cuda_status(self, result, "allocate memory", err);
}

static void destroy_block(wfx_device *device, const wfx_gpu_block *block)
{
    wfx_cuda *self = (wfx_cuda *)device;
    if (!block->memory && !block->address)
        return;
    CUcontext callers;
    const bool answers = wfx_cuda_enter_to_free(self, &callers);
    if (answers && block->pinned)
        self->cu.cuMemFreeHost(block->memory);
    else if (answers)
        self->cu.cuMemFree_v2(block->address);
    wfx_cuda_leave(self, callers, CUDA_SUCCESS);
}

/* A graph holds only kernels, so a run of launches that is interrupted by this goes without one. */
static wfx_status clear(wfx_gpu *gpu, wfx_gpu_buffer *buffer, wfx_error *err)
{
    wfx_cuda *self = (wfx_cuda *)gpu;
    CUcontext callers;
    CUresult result = wfx_cuda_enter_queue(self, WFX_QUEUE_COMPUTE, &callers);
    if (result == CUDA_SUCCESS)
        result = wfx_cuda_graph_spill(self);
    if (result == CUDA_SUCCESS && buffer->bytes > 0)
        result = self->cu.cuMemsetD8Async(buffer->block->address, 0, buffer->bytes,
                                          self->streams[WFX_QUEUE_COMPUTE]);
    return wfx_cuda_return(self, callers, result, "clear a buffer", err);
}

/* On a caller's stream there is no other queue to wait for. */
static wfx_status zero(wfx_device *device, wfx_gpu_buffer *buffer, wfx_error *err)
{
    const wfx_status status = clear(&device->gpu, buffer, err);
    return status == WFX_OK && !((wfx_cuda *)device)->borrows_stream ? finish(device, err) : status;
}

static wfx_status grow_staging(wfx_cuda *self, size_t bytes, wfx_error *err)
{
    wfx_device *device = &self->handle.device;
    if (bytes <= self->staging_bytes)
        return WFX_OK;
    device->unpin(device, self->staging);
    const wfx_status status = device->pin(device, bytes, &self->staging, err);
    self->staging_bytes = status == WFX_OK ? bytes : 0;
    return status;
}

/* Writes the buffer from `from`, or reads it to `to`. The driver's own copies of pageable memory
 * use the legacy stream or block, so these go through pinned memory, on the handle's stream. */
static wfx_status copy(wfx_cuda *self, const wfx_gpu_buffer *buffer, size_t offset_bytes, char *to,
                       const char *from, size_t bytes, wfx_error *err)
{
    wfx_status status = wfx_check_span(buffer, offset_bytes, bytes, err);
    if (status == WFX_OK)
        status = grow_staging(self, wfx_min(bytes, MAX_STAGING_BYTES), err);
    if (status != WFX_OK)
        return status;

    void *staging = self->staging.memory;
    CUcontext callers;
    CUresult result = wfx_cuda_enter_queue(self, WFX_QUEUE_COMPUTE, &callers);
    CUstream stream = self->streams[WFX_QUEUE_COMPUTE];
    for (size_t done = 0; done < bytes && result == CUDA_SUCCESS; done += MAX_STAGING_BYTES) {
        const size_t piece = wfx_min(bytes - done, MAX_STAGING_BYTES);
        const CUdeviceptr address = buffer->block->address + offset_bytes + done;
        result = from ? self->cu.cuMemcpyHtoDAsync_v2(address, memcpy(staging, from + done, piece),
                                                      piece, stream)
                      : self->cu.cuMemcpyDtoHAsync_v2(staging, address, piece, stream);
        if (result == CUDA_SUCCESS)
            result = wfx_cuda_await_stream(self, stream);
        if (result == CUDA_SUCCESS && to)
            memcpy(to + done, staging, piece);
    }
    return wfx_cuda_return(self, callers, result, from ? "write a buffer" : "read a buffer", err);
}

static wfx_status write_buffer(wfx_gpu *gpu, wfx_gpu_buffer *to, size_t offset_bytes,
                               const void *from, size_t bytes, wfx_error *err)
{
    return copy((wfx_cuda *)gpu, to, offset_bytes, NULL, from, bytes, err);
}

static wfx_status read_buffer(wfx_gpu *gpu, void *to, wfx_gpu_buffer *from, size_t offset_bytes,
                              size_t bytes, wfx_error *err)
{
    return copy((wfx_cuda *)gpu, from, offset_bytes, to, NULL, bytes, err);
}

static wfx_status load_kernel(wfx_device *device, wfx_gpu_kernel *kernel, wfx_error *err)
{
    wfx_cuda *self = (wfx_cuda *)device;
    CUcontext callers;
    wfx_status status = wfx_cuda_status(self, wfx_cuda_enter(self, &callers), "load a kernel", err);
    if (status == WFX_OK)
        status = wfx_cuda_load_kernel(&self->cu, kernel, err);
    const CUresult left = wfx_cuda_leave(self, callers, CUDA_SUCCESS);
    return status == WFX_OK ? wfx_cuda_status(self, left, "load a kernel", err) : status;
}

static void unload_kernel(wfx_device *device, const wfx_gpu_kernel *kernel)
{
    wfx_cuda *self = (wfx_cuda *)device;
    if (!kernel->module || !kernel->owns_module)
        return;
    CUcontext callers;
    if (wfx_cuda_enter_to_free(self, &callers))
        self->cu.cuModuleUnload(kernel->module);
    wfx_cuda_leave(self, callers, CUDA_SUCCESS);
}

static wfx_status launch_kernel(wfx_gpu *gpu, const wfx_gpu_launch *launch, wfx_error *err)
{
    wfx_cuda *self = (wfx_cuda *)gpu;
    const wfx_status status = wfx_check_launch(launch, err);
    if (status != WFX_OK || wfx_cuda_graph_collect(self, launch))
        return status;

    CUcontext callers;
    CUresult result = wfx_cuda_enter_queue(self, WFX_QUEUE_COMPUTE, &callers);
    if (result == CUDA_SUCCESS)
        result = wfx_cuda_launch(self, launch);
    return wfx_cuda_return(self, callers, result, "launch a kernel", err);
}

static wfx_status upload(wfx_device *device, wfx_queue queue, wfx_gpu_buffer *to, const void *from,
                         size_t bytes, wfx_error *err)
{
    wfx_cuda *self = (wfx_cuda *)device;
    const wfx_status status = wfx_check_span(to, 0, bytes, err);
    if (status != WFX_OK || bytes == 0)
        return status;
    CUcontext callers;
    CUresult result = wfx_cuda_enter_queue(self, queue, &callers);
    if (result == CUDA_SUCCESS)
        result =
            self->cu.cuMemcpyHtoDAsync_v2(to->block->address, from, bytes, self->streams[queue]);
    return wfx_cuda_return(self, callers, result, "upload", err);
}

static wfx_status download(wfx_device *device, wfx_queue queue, void *to, wfx_gpu_buffer *from,
                           size_t bytes, wfx_error *err)
{
    wfx_cuda *self = (wfx_cuda *)device;
    const wfx_status status = wfx_check_span(from, 0, bytes, err);
    if (status != WFX_OK || bytes == 0)
        return status;
    CUcontext callers;
    CUresult result = wfx_cuda_enter_queue(self, queue, &callers);
    if (result == CUDA_SUCCESS)
        result =
            self->cu.cuMemcpyDtoHAsync_v2(to, from->block->address, bytes, self->streams[queue]);
    return wfx_cuda_return(self, callers, result, "download", err);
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
    CUresult result = wfx_cuda_enter_queue(self, queue, &callers);
    if (result == CUDA_SUCCESS)
        result = self->cu.cuEventRecord((CUevent)event, self->streams[queue]);
    return wfx_cuda_return(self, callers, result, "record an event", err);
}

static wfx_status follow(wfx_device *device, wfx_queue queue, wfx_gpu_event *event, wfx_error *err)
{
    wfx_cuda *self = (wfx_cuda *)device;
    CUcontext callers;
    CUresult result = wfx_cuda_enter_queue(self, queue, &callers);
    if (result == CUDA_SUCCESS)
        result = self->cu.cuStreamWaitEvent(self->streams[queue], (CUevent)event, 0);
    return wfx_cuda_return(self, callers, result, "order its streams", err);
}

static wfx_status wait_for(wfx_device *device, wfx_gpu_event *event, wfx_error *err)
{
    wfx_cuda *self = (wfx_cuda *)device;
    CUcontext callers;
    CUresult result = wfx_cuda_enter(self, &callers);
    if (result == CUDA_SUCCESS)
        result = wfx_cuda_await_event(self, (CUevent)event);
    return wfx_cuda_return(self, callers, result, "finish its work", err);
}

/* A stream runs as soon as it has work. */
static wfx_status send_block(wfx_device *device, wfx_error *err)
{
    (void)device;
    (void)err;
    return WFX_OK;
}

static wfx_status wait_for_block(wfx_device *device, wfx_error *err)
{
    wfx_cuda *self = (wfx_cuda *)device;
    CUcontext callers;
    CUresult result = wfx_cuda_enter_queue(self, WFX_QUEUE_COMPUTE, &callers);
    if (result == CUDA_SUCCESS)
        result = wfx_cuda_await_block(self);
    return wfx_cuda_return(self, callers, result, "finish its work", err);
}

/* The stream is created now, so that the stage's first block need not. */
static wfx_status create_graph(wfx_device *device, wfx_gpu_graph **out, wfx_error *err)
{
    wfx_cuda *self = (wfx_cuda *)device;
    *out = NULL;
    CUcontext callers;
    const CUresult result = wfx_cuda_enter_queue(self, WFX_QUEUE_COMPUTE, &callers);
    wfx_status status = wfx_cuda_return(self, callers, result, "create a stream", err);
    if (status == WFX_OK)
        status = wfx_cuda_graph_create(out, err);
    if (status == WFX_OK)
        wfx_memory_pool_count_stage(&self->handle, 1);
    return status;
}

static void destroy_graph(wfx_device *device, wfx_gpu_graph *graph)
{
    wfx_cuda *self = (wfx_cuda *)device;
    if (!graph)
        return;
    wfx_handle_drain(&self->handle);
    CUcontext callers;
    if (wfx_cuda_enter(self, &callers) != CUDA_ERROR_TIMEOUT)
        wfx_cuda_graph_destroy(&self->cu, graph);
    wfx_cuda_leave(self, callers, CUDA_SUCCESS);
    wfx_memory_pool_count_stage(&self->handle, -1);
}

static void begin_graph(wfx_device *device, wfx_gpu_graph *graph)
{
    wfx_cuda *self = (wfx_cuda *)device;
    self->collecting = graph;
    self->launches = 0;
}

static wfx_status end_graph(wfx_device *device, wfx_gpu_graph *graph, wfx_error *err)
{
    wfx_cuda *self = (wfx_cuda *)device;
    self->collecting = NULL;
    CUcontext callers;
    CUresult result = wfx_cuda_enter_queue(self, WFX_QUEUE_COMPUTE, &callers);
    if (result == CUDA_SUCCESS)
        result = wfx_cuda_graph_submit(self, graph);
    return wfx_cuda_return(self, callers, result, "launch a graph", err);
}

static void use_stream(wfx_device *device, void *stream)
{
    wfx_cuda *self = (wfx_cuda *)device;
    wfx_handle_drain(&self->handle);
    if (!self->borrows_stream)
        wfx_memory_pool_count_stream(&self->handle, 1);
    wfx_cuda_replace_streams(self, stream ? stream : CU_STREAM_LEGACY);
}

static wfx_status borrow(wfx_device *device, const void *address, wfx_gpu_buffer **out,
                         wfx_error *err)
{
    (void)device;
    wfx_gpu_block *block = malloc(sizeof *block);
    *out = block ? malloc(sizeof **out) : NULL;
    if (!*out) {
        free(block);
        return wfx_out_of_memory(err);
    }
    *block = (wfx_gpu_block){.address = (uintptr_t)address};
    **out = (wfx_gpu_buffer){.block = block, .is_borrowed = true};
    return WFX_OK;
}

static wfx_status wait_until(wfx_device *device, wfx_gpu_event *event, double deadline,
                             bool *has_passed, wfx_error *err)
{
    static const struct timespec nap = {.tv_nsec = 50000};
    wfx_cuda *self = (wfx_cuda *)device;
    CUcontext callers;
    CUresult result = wfx_cuda_enter(self, &callers);
    if (result == CUDA_SUCCESS)
        while ((result = self->cu.cuEventQuery((CUevent)event)) == CUDA_ERROR_NOT_READY &&
               wfx_seconds() < deadline)
            nanosleep(&nap, NULL);
    *has_passed = result == CUDA_SUCCESS;
    /* Nothing that is queued is ours, so closing need not wait for it. */
    self->may_be_busy = false;
    return wfx_cuda_return(self, callers, result == CUDA_ERROR_NOT_READY ? CUDA_SUCCESS : result,
                           "finish the caller's work", err);
}

static void close_device(wfx_device *device)
{
    wfx_cuda *self = (wfx_cuda *)device;
    if (self->context) {
        wfx_handle_drain(&self->handle);
        device->unpin(device, self->staging);
        if (self->borrows_stream)
            wfx_memory_pool_count_stream(&self->handle, -1);
        wfx_cuda_detach(self);
    }
    if (self->handle.shared && --self->handle.shared->handles == 0) {
        wfx_memory_pool_empty(&self->handle);
        wfx_handle_free_shared(&self->handle);
        if (self->context && !*device->hung)
            self->cu.cuDevicePrimaryCtxRelease_v2(self->cu.device);
    }
    free(self);
}

static wfx_status open_beside(wfx_device *device, wfx_device **out, wfx_error *err);

static wfx_cuda *create_handle(void)
{
    static const wfx_driver_ops ops = {create_block, destroy_block, zero, load_kernel,
                                       unload_kernel};
    wfx_cuda *self = calloc(1, sizeof *self);
    if (!self)
        return NULL;
    self->handle.ops = &ops;
    self->handle.device = (wfx_device){
        .gpu = {wfx_memory_pool_allocate, wfx_memory_pool_release, write_buffer, read_buffer, clear,
                wfx_handle_find_kernel, launch_kernel},
        .open_beside = open_beside,
        .finish = finish,
        .pin = wfx_memory_pool_pin,
        .unpin = wfx_memory_pool_unpin,
        .upload = upload,
        .download = download,
        .create_event = create_event,
        .destroy_event = destroy_event,
        .record = record,
        .follow = follow,
        .wait = wait_for,
        .send_block = send_block,
        .wait_for_block = wait_for_block,
        .create_graph = create_graph,
        .destroy_graph = destroy_graph,
        .begin_graph = begin_graph,
        .end_graph = end_graph,
        .close = close_device,
        .use_stream = use_stream,
        .borrow = borrow,
        .wait_until = wait_until,
    };
    return self;
}

static wfx_status open_beside(wfx_device *device, wfx_device **out, wfx_error *err)
{
    const wfx_cuda *other = (wfx_cuda *)device;
    wfx_cuda *self = create_handle();
    *out = (wfx_device *)self;
    if (!self)
        return wfx_out_of_memory(err);
    wfx_handle_join(&self->handle, &other->handle);
    self->cu = other->cu;
    wfx_cuda_attach(self, other->context);
    return WFX_OK;
}

wfx_status wfx_cuda_open(unsigned index, wfx_device **out, wfx_error *err)
{
    wfx_cuda *self = create_handle();
    if (!self)
        return wfx_out_of_memory(err);
    wfx_device *device = &self->handle.device;
    wfx_status status = wfx_cuda_find(index, &self->cu, &device->info, err);
    if (status == WFX_OK)
        status = wfx_device_admit(&self->handle, WFX_BACKEND_CUDA, index, err);
    if (status == WFX_OK)
        status = wfx_cuda_take_context(self, err);
    if (status == WFX_OK)
        *out = device;
    else
        close_device(device);
    return status;
}
