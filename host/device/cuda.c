/* wfx_device on the CUDA driver API. A wfx_event is a CUevent. */
#include <stdlib.h>

#include "host/device/cuda_graph.h"

typedef struct cuda {
    wfx_device device;
    wfx_cuda_driver cu;
    CUcontext context;
    CUstream streams[WFX_QUEUE_COUNT];
    wfx_gpu_kernel *kernels;
    wfx_graph *collecting; /* between begin_graph() and end_graph() */
} cuda;

/* The current context belongs to the thread. Any thread may call, and a program that links the
 * library may have a context of its own there, so every entry sets ours and puts that one back. */
static CUresult enter(cuda *self, CUcontext *callers)
{
    *callers = NULL;
    self->cu.cuCtxGetCurrent(callers); /* if this fails, so does the next */
    return *self->device.hung ? CUDA_ERROR_TIMEOUT : self->cu.cuCtxSetCurrent(self->context);
}

/* Returns `result`, unless that was a success and leaving is not. */
static CUresult leave(cuda *self, CUcontext callers, CUresult result)
{
    const CUresult left = self->cu.cuCtxSetCurrent(callers);
    return result == CUDA_SUCCESS ? left : result;
}

/* An event or, without one, a stream. */
typedef struct query {
    const wfx_cuda_driver *cu;
    CUevent event;
    CUstream stream;
    CUresult result;
} query;

static bool is_over(void *context)
{
    query *self = context;
    self->result =
        self->event ? self->cu->cuEventQuery(self->event) : self->cu->cuStreamQuery(self->stream);
    return self->result != CUDA_ERROR_NOT_READY;
}

static CUresult await(cuda *self, query asked)
{
    asked.cu = &self->cu;
    return wfx_device_await(&self->device, is_over, &asked) ? asked.result : CUDA_ERROR_TIMEOUT;
}

static CUresult await_launches(cuda *self)
{
    return await(self, (query){.stream = self->streams[WFX_QUEUE_COMPUTE]});
}

/* False if the device is hung. Whoever releases has no use for any other error, and a failed
 * context still wants its objects back. */
static bool enter_and_drain(cuda *self, CUcontext *callers)
{
    enter(self, callers);
    for (int q = 0; q < WFX_QUEUE_COUNT; q++)
        if (self->streams[q])
            await(self, (query){.stream = self->streams[q]});
    return !*self->device.hung;
}

static wfx_status check(cuda *self, CUresult result, const char *doing, wfx_error *err)
{
    return result == CUDA_ERROR_TIMEOUT ? wfx_device_hung(&self->device, err)
                                        : wfx_cuda_check(&self->cu, result, doing, err);
}

static wfx_status finish(cuda *self, CUcontext callers, CUresult result, const char *doing,
                         wfx_error *err)
{
    return check(self, leave(self, callers, result), doing, err);
}

static wfx_status check_allocation(cuda *self, CUresult result, size_t bytes, const char *kind,
                                   wfx_error *err)
{
    if (result == CUDA_ERROR_OUT_OF_MEMORY)
        return wfx_device_full(&self->device, bytes, kind, err);
    return check(self, result, "allocate memory", err);
}

static void release(wfx_gpu *gpu, wfx_gpu_buffer *buffer)
{
    cuda *self = (cuda *)gpu;
    if (buffer && buffer->address) {
        CUcontext callers;
        if (enter_and_drain(self, &callers))
            self->cu.cuMemFree_v2(buffer->address);
        leave(self, callers, CUDA_SUCCESS);
    }
    free(buffer);
}

static wfx_status allocate(wfx_gpu *gpu, size_t bytes, wfx_gpu_buffer **out, wfx_error *err)
{
    cuda *self = (cuda *)gpu;
    CUstream stream = self->streams[WFX_QUEUE_COMPUTE];
    *out = NULL;
    wfx_gpu_buffer *buffer = calloc(1, sizeof *buffer);
    if (!buffer)
        return wfx_out_of_memory(err);

    /* CUDA has no empty buffers. The wait keeps the zeros from landing on top of an upload. */
    const size_t held_bytes = bytes ? bytes : 1;
    CUdeviceptr address = 0;
    CUcontext callers;
    CUresult result = enter(self, &callers);
    if (result == CUDA_SUCCESS)
        result = self->cu.cuMemAlloc_v2(&address, held_bytes);
    if (result == CUDA_SUCCESS) {
        *buffer = (wfx_gpu_buffer){.bytes = bytes, .address = address};
        result = self->cu.cuMemsetD8Async(address, 0, held_bytes, stream);
    }
    if (result == CUDA_SUCCESS)
        result = await_launches(self);
    result = leave(self, callers, result);
    if (result == CUDA_SUCCESS)
        *out = buffer;
    else
        release(gpu, buffer);
    return check_allocation(self, result, bytes, "device", err);
}

static wfx_status write_buffer(wfx_gpu *gpu, wfx_gpu_buffer *to, size_t offset_bytes,
                               const void *from, size_t bytes, wfx_error *err)
{
    cuda *self = (cuda *)gpu;
    const wfx_status status = wfx_check_span(to, offset_bytes, bytes, err);
    if (status != WFX_OK || bytes == 0)
        return status;

    /* This copy runs on the legacy stream, which has no order with ours, and from pageable memory
     * it may return once the data is staged. Hence a wait on either side. */
    CUcontext callers;
    CUresult result = enter(self, &callers);
    if (result == CUDA_SUCCESS)
        result = await_launches(self);
    if (result == CUDA_SUCCESS)
        result = self->cu.cuMemcpyHtoD_v2(to->address + offset_bytes, from, bytes);
    if (result == CUDA_SUCCESS)
        result = await(self, (query){.stream = NULL});
    return finish(self, callers, result, "write a buffer", err);
}

static wfx_status read_buffer(wfx_gpu *gpu, void *to, wfx_gpu_buffer *from, size_t offset_bytes,
                              size_t bytes, wfx_error *err)
{
    cuda *self = (cuda *)gpu;
    const wfx_status status = wfx_check_span(from, offset_bytes, bytes, err);
    if (status != WFX_OK || bytes == 0)
        return status;

    /* This too runs on the legacy stream, but it returns only once the data has arrived. */
    CUcontext callers;
    CUresult result = enter(self, &callers);
    if (result == CUDA_SUCCESS)
        result = await_launches(self);
    if (result == CUDA_SUCCESS)
        result = self->cu.cuMemcpyDtoH_v2(to, from->address + offset_bytes, bytes);
    return finish(self, callers, result, "read a buffer", err);
}

/* A graph holds only kernels, so a run of launches that is interrupted by this goes without one. */
static wfx_status clear(wfx_gpu *gpu, wfx_gpu_buffer *buffer, wfx_error *err)
{
    cuda *self = (cuda *)gpu;
    CUstream stream = self->streams[WFX_QUEUE_COMPUTE];
    CUcontext callers;
    CUresult result = enter(self, &callers);
    if (result == CUDA_SUCCESS && self->collecting)
        result = wfx_cuda_graph_spill(&self->cu, self->collecting, stream);
    self->collecting = NULL;
    if (result == CUDA_SUCCESS && buffer->bytes > 0)
        result = self->cu.cuMemsetD8Async(buffer->address, 0, buffer->bytes, stream);
    return finish(self, callers, result, "clear a buffer", err);
}

static wfx_status find_kernel(wfx_gpu *gpu, const wfx_gpu_program *program, const char *name,
                              wfx_gpu_kernel **out, wfx_error *err)
{
    cuda *self = (cuda *)gpu;
    *out = NULL;
    wfx_gpu_kernel *kernel = wfx_kernel_entry(&self->kernels, program, name);
    if (!kernel)
        return wfx_out_of_memory(err);
    CUcontext callers;
    wfx_status status = check(self, enter(self, &callers), "load a kernel", err);
    if (status == WFX_OK && !kernel->function)
        status = wfx_cuda_load_kernel(&self->cu, kernel, err);
    const CUresult left = leave(self, callers, CUDA_SUCCESS);
    if (status == WFX_OK)
        status = check(self, left, "load a kernel", err);
    if (status == WFX_OK)
        *out = kernel;
    return status;
}

static wfx_status launch_kernel(wfx_gpu *gpu, const wfx_gpu_launch *launch, wfx_error *err)
{
    cuda *self = (cuda *)gpu;
    const wfx_status status = wfx_check_launch(launch, err);
    if (status != WFX_OK)
        return status;
    if (self->collecting)
        return wfx_cuda_graph_collect(self->collecting, launch, err);

    CUcontext callers;
    CUresult result = enter(self, &callers);
    if (result == CUDA_SUCCESS)
        result = wfx_cuda_launch(&self->cu, launch, self->streams[WFX_QUEUE_COMPUTE]);
    return finish(self, callers, result, "launch a kernel", err);
}

static void unpin(wfx_device *device, wfx_pinned pinned)
{
    cuda *self = (cuda *)device;
    if (!pinned.memory)
        return;
    CUcontext callers;
    if (enter_and_drain(self, &callers))
        self->cu.cuMemFreeHost(pinned.memory);
    leave(self, callers, CUDA_SUCCESS);
}

static wfx_status pin(wfx_device *device, size_t bytes, wfx_pinned *out, wfx_error *err)
{
    cuda *self = (cuda *)device;
    void *memory = NULL;
    CUcontext callers;
    CUresult result = enter(self, &callers);
    if (result == CUDA_SUCCESS)
        result = self->cu.cuMemHostAlloc(&memory, bytes ? bytes : 1, 0);
    *out = (wfx_pinned){.memory = result == CUDA_SUCCESS ? memory : NULL};
    result = leave(self, callers, result);
    if (result != CUDA_SUCCESS) {
        unpin(device, *out);
        *out = (wfx_pinned){0};
    }
    return check_allocation(self, result, bytes, "pinned", err);
}

static wfx_status upload(wfx_device *device, wfx_queue queue, wfx_gpu_buffer *to, const void *from,
                         size_t bytes, wfx_error *err)
{
    cuda *self = (cuda *)device;
    const wfx_status status = wfx_check_span(to, 0, bytes, err);
    if (status != WFX_OK || bytes == 0)
        return status;
    CUcontext callers;
    CUresult result = enter(self, &callers);
    if (result == CUDA_SUCCESS)
        result = self->cu.cuMemcpyHtoDAsync_v2(to->address, from, bytes, self->streams[queue]);
    return finish(self, callers, result, "upload", err);
}

static wfx_status download(wfx_device *device, wfx_queue queue, void *to, wfx_gpu_buffer *from,
                           size_t bytes, wfx_error *err)
{
    cuda *self = (cuda *)device;
    const wfx_status status = wfx_check_span(from, 0, bytes, err);
    if (status != WFX_OK || bytes == 0)
        return status;
    CUcontext callers;
    CUresult result = enter(self, &callers);
    if (result == CUDA_SUCCESS)
        result = self->cu.cuMemcpyDtoHAsync_v2(to, from->address, bytes, self->streams[queue]);
    return finish(self, callers, result, "download", err);
}

static void destroy_event(wfx_device *device, wfx_event *event)
{
    cuda *self = (cuda *)device;
    if (!event)
        return;
    CUcontext callers;
    if (enter(self, &callers) != CUDA_ERROR_TIMEOUT)
        self->cu.cuEventDestroy_v2((CUevent)event);
    leave(self, callers, CUDA_SUCCESS);
}

static wfx_status create_event(wfx_device *device, wfx_event **out, wfx_error *err)
{
    cuda *self = (cuda *)device;
    CUevent event = NULL;
    CUcontext callers;
    CUresult result = enter(self, &callers);
    if (result == CUDA_SUCCESS)
        result = self->cu.cuEventCreate(&event, CU_EVENT_DISABLE_TIMING);
    *out = result == CUDA_SUCCESS ? (wfx_event *)event : NULL;
    result = leave(self, callers, result);
    if (result != CUDA_SUCCESS) {
        destroy_event(device, *out);
        *out = NULL;
    }
    return check(self, result, "create an event", err);
}

static wfx_status record(wfx_device *device, wfx_queue queue, wfx_event *event, wfx_error *err)
{
    cuda *self = (cuda *)device;
    CUcontext callers;
    CUresult result = enter(self, &callers);
    if (result == CUDA_SUCCESS)
        result = self->cu.cuEventRecord((CUevent)event, self->streams[queue]);
    return finish(self, callers, result, "record an event", err);
}

static wfx_status follow(wfx_device *device, wfx_queue queue, wfx_event *event, wfx_error *err)
{
    cuda *self = (cuda *)device;
    CUcontext callers;
    CUresult result = enter(self, &callers);
    if (result == CUDA_SUCCESS)
        result = self->cu.cuStreamWaitEvent(self->streams[queue], (CUevent)event, 0);
    return finish(self, callers, result, "order its streams", err);
}

static wfx_status wait_for(wfx_device *device, wfx_event *event, wfx_error *err)
{
    cuda *self = (cuda *)device;
    CUcontext callers;
    CUresult result = enter(self, &callers);
    if (result == CUDA_SUCCESS)
        result = await(self, (query){.event = (CUevent)event});
    return finish(self, callers, result, "finish its work", err);
}

static wfx_status create_graph(wfx_device *device, wfx_graph **out, wfx_error *err)
{
    (void)device;
    return wfx_cuda_graph_create(out, err);
}

static void destroy_graph(wfx_device *device, wfx_graph *graph)
{
    cuda *self = (cuda *)device;
    if (!graph)
        return;
    CUcontext callers;
    if (enter_and_drain(self, &callers))
        wfx_cuda_graph_destroy(&self->cu, graph);
    leave(self, callers, CUDA_SUCCESS);
}

static void begin_graph(wfx_device *device, wfx_graph *graph)
{
    ((cuda *)device)->collecting = graph;
}

static wfx_status end_graph(wfx_device *device, wfx_graph *graph, wfx_error *err)
{
    cuda *self = (cuda *)device;
    self->collecting = NULL;
    CUcontext callers;
    CUresult result = enter(self, &callers);
    if (result == CUDA_SUCCESS)
        result = wfx_cuda_graph_submit(&self->cu, graph, self->streams[WFX_QUEUE_COMPUTE]);
    return finish(self, callers, result, "launch a graph", err);
}

static void release_context(cuda *self)
{
    CUcontext callers;
    const bool answers = enter_and_drain(self, &callers);
    while (self->kernels) {
        wfx_gpu_kernel *kernel = self->kernels;
        self->kernels = kernel->next;
        if (answers && kernel->module && kernel->owns_module)
            self->cu.cuModuleUnload(kernel->module);
        free(kernel);
    }
    for (int q = 0; q < WFX_QUEUE_COUNT; q++)
        if (answers && self->streams[q])
            self->cu.cuStreamDestroy_v2(self->streams[q]);
    leave(self, callers, CUDA_SUCCESS);
    if (answers)
        self->cu.cuDevicePrimaryCtxRelease_v2(self->cu.device);
}

static void close_device(wfx_device *device)
{
    cuda *self = (cuda *)device;
    if (self->context)
        release_context(self);
    free(self);
}

/* The primary context is the one that a plugin using CUDA's runtime would share with us. */
static wfx_status take_context(cuda *self, wfx_error *err)
{
    CUcontext context = NULL;
    CUresult result = self->cu.cuDevicePrimaryCtxRetain(&context, self->cu.device);
    if (result != CUDA_SUCCESS)
        return wfx_cuda_check(&self->cu, result, "open the device", err);
    self->context = context;

    CUcontext callers;
    size_t free_bytes = 0, all_bytes = 0;
    result = enter(self, &callers);
    if (result == CUDA_SUCCESS)
        result = self->cu.cuMemGetInfo_v2(&free_bytes, &all_bytes);
    self->device.info.free_bytes = free_bytes;
    for (int q = 0; q < WFX_QUEUE_COUNT && result == CUDA_SUCCESS; q++) {
        CUstream stream = NULL;
        result = self->cu.cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING);
        if (result == CUDA_SUCCESS)
            self->streams[q] = stream;
    }
    return finish(self, callers, result, "open the device", err);
}

wfx_status wfx_cuda_open(unsigned index, wfx_device **out, wfx_error *err)
{
    cuda *self = calloc(1, sizeof *self);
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
        status = take_context(self, err);
    if (status == WFX_OK)
        *out = &self->device;
    else
        close_device(&self->device);
    return status;
}
