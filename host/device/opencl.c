/* wfx_device on OpenCL 1.2. */
#include <stdlib.h>

#include <warpfx/counts.h>

#include "host/device/opencl_driver.h"

enum { MAX_FILL_BYTES = 1 << 30 }; /* NVIDIA's driver hangs or fails on a fill of 2 GiB */

typedef struct opencl {
    wfx_device device;
    wfx_opencl_driver cl;
    cl_context context;
    cl_command_queue queues[WFX_QUEUE_COUNT];
    wfx_gpu_kernel *kernels;
} opencl;

struct wfx_gpu_event {
    cl_event marker; /* NULL until recorded */
};

/* A result of our own, for a device that is hung. OpenCL's errors are negative. */
enum { HUNG = 1 };

static wfx_status check(const opencl *self, cl_int result, const char *doing, wfx_error *err)
{
    return result == HUNG ? wfx_device_hung(&self->device, err)
                          : wfx_opencl_check(result, doing, err);
}

typedef struct query {
    const wfx_opencl_driver *cl;
    cl_event event;
} query;

static bool is_over(void *context)
{
    const query *self = context;
    cl_int state = CL_COMPLETE; /* below it are the errors */
    return self->cl->clGetEventInfo(self->event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state,
                                    &state, NULL) != CL_SUCCESS ||
           state <= CL_COMPLETE;
}

/* Seeing that an event is over is not enough: only a wait makes its writes visible. */
static cl_int await(opencl *self, cl_event event)
{
    return wfx_device_await(&self->device, is_over, &(query){&self->cl, event})
               ? self->cl.clWaitForEvents(1, &event)
               : HUNG;
}

/* Another queue may wait for a marker, and the host poll it, only once its own has been flushed. */
static cl_int mark_end(opencl *self, wfx_queue queue, cl_event *marker)
{
    if (*self->device.hung)
        return HUNG;
    const cl_int result =
        self->cl.clEnqueueMarkerWithWaitList(self->queues[queue], 0, NULL, marker);
    return result == CL_SUCCESS ? self->cl.clFlush(self->queues[queue]) : result;
}

static cl_int await_queue(opencl *self, wfx_queue queue)
{
    cl_event marker = NULL;
    cl_int result = mark_end(self, queue, &marker);
    if (result == CL_SUCCESS)
        result = await(self, marker);
    if (marker)
        self->cl.clReleaseEvent(marker);
    return result;
}

/* False if the device is hung. Whoever releases has no use for any other error. */
static bool drain(opencl *self)
{
    for (wfx_queue queue = 0; queue < WFX_QUEUE_COUNT; queue++)
        if (self->queues[queue])
            await_queue(self, queue);
    return self->context && !*self->device.hung;
}

/* NULL if it fails. OpenCL has no empty buffers. */
static cl_mem create_buffer(opencl *self, cl_mem_flags flags, size_t bytes, cl_int *result)
{
    if (bytes > self->device.info.max_buffer_bytes) {
        *result = CL_MEM_OBJECT_ALLOCATION_FAILURE;
        return NULL;
    }
    *result = HUNG;
    return *self->device.hung
               ? NULL
               : self->cl.clCreateBuffer(self->context, flags, bytes ? bytes : 1, NULL, result);
}

static wfx_status check_allocation(opencl *self, cl_int result, size_t bytes, const char *kind,
                                   wfx_error *err)
{
    const wfx_device_info *info = &self->device.info;
    if (bytes > info->max_buffer_bytes && bytes <= info->memory_bytes)
        return wfx_fail(err, WFX_ERR_MEMORY,
                        "OpenCL allows %s %.0f MiB of memory in one block, and the job needs %.0f; "
                        "shrink it, or use option 'backend=cuda' or cpu",
                        info->name, (double)info->max_buffer_bytes / 0x1p20,
                        (double)bytes / 0x1p20);
    if (result == CL_MEM_OBJECT_ALLOCATION_FAILURE || result == CL_OUT_OF_RESOURCES ||
        result == CL_MAP_FAILURE || result == CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST)
        return wfx_device_full(&self->device, bytes, kind, err);
    return check(self, result, "allocate a buffer", err);
}

static void release(wfx_gpu *gpu, wfx_gpu_buffer *buffer)
{
    opencl *self = (opencl *)gpu;
    if (buffer && buffer->object && drain(self))
        self->cl.clReleaseMemObject(buffer->object);
    free(buffer);
}

/* `first`, unless it is NULL, gets the event of the first fill, if there is one. */
static cl_int queue_zeros(opencl *self, const wfx_gpu_buffer *buffer, cl_event *first)
{
    const cl_uint zero = 0;
    const size_t pattern_bytes = buffer->bytes % sizeof zero ? 1 : sizeof zero;
    cl_int result = CL_SUCCESS;
    for (size_t done = 0; done < buffer->bytes && result == CL_SUCCESS; done += MAX_FILL_BYTES)
        result = self->cl.clEnqueueFillBuffer(
            self->queues[WFX_QUEUE_COMPUTE], buffer->object, &zero, pattern_bytes, done,
            wfx_min(buffer->bytes - done, MAX_FILL_BYTES), 0, NULL, done == 0 ? first : NULL);
    return result;
}

/* Drivers find the memory on first use, so the first fill is what tells whether there is any. Only
 * its event says so: a later marker may succeed even if a command has failed. */
static cl_int claim_memory(opencl *self, const wfx_gpu_buffer *buffer)
{
    cl_event first = NULL;
    cl_int result = queue_zeros(self, buffer, &first);
    if (result == CL_SUCCESS)
        result = await_queue(self, WFX_QUEUE_COMPUTE);
    if (result == CL_SUCCESS && first)
        result = await(self, first);
    if (first)
        self->cl.clReleaseEvent(first);
    return result;
}

static wfx_status allocate(wfx_gpu *gpu, size_t bytes, wfx_gpu_buffer **out, wfx_error *err)
{
    opencl *self = (opencl *)gpu;
    *out = NULL;
    wfx_gpu_buffer *buffer = calloc(1, sizeof *buffer);
    if (!buffer)
        return wfx_out_of_memory(err);

    cl_int result = CL_SUCCESS;
    buffer->bytes = bytes;
    buffer->object = create_buffer(self, CL_MEM_READ_WRITE, bytes, &result);
    if (result == CL_SUCCESS)
        result = claim_memory(self, buffer);
    if (result == CL_SUCCESS)
        *out = buffer;
    else
        release(gpu, buffer);
    return check_allocation(self, result, bytes, "device", err);
}

static wfx_status write_buffer(wfx_gpu *gpu, wfx_gpu_buffer *to, size_t offset_bytes,
                               const void *from, size_t bytes, wfx_error *err)
{
    opencl *self = (opencl *)gpu;
    cl_command_queue queue = self->queues[WFX_QUEUE_COMPUTE];
    const wfx_status status = wfx_check_span(to, offset_bytes, bytes, err);
    if (status != WFX_OK || bytes == 0)
        return status;

    /* A blocking write has no time-out, and promises only that `from` is free again, not that other
     * queues see it. Hence a wait on either side. */
    cl_int result = await_queue(self, WFX_QUEUE_COMPUTE);
    if (result == CL_SUCCESS)
        result = self->cl.clEnqueueWriteBuffer(queue, to->object, CL_TRUE, offset_bytes, bytes,
                                               from, 0, NULL, NULL);
    if (result == CL_SUCCESS)
        result = await_queue(self, WFX_QUEUE_COMPUTE);
    return check(self, result, "write a buffer", err);
}

static wfx_status read_buffer(wfx_gpu *gpu, void *to, wfx_gpu_buffer *from, size_t offset_bytes,
                              size_t bytes, wfx_error *err)
{
    opencl *self = (opencl *)gpu;
    const wfx_status status = wfx_check_span(from, offset_bytes, bytes, err);
    if (status != WFX_OK || bytes == 0)
        return status;

    cl_int result = await_queue(self, WFX_QUEUE_COMPUTE);
    if (result == CL_SUCCESS)
        result = self->cl.clEnqueueReadBuffer(self->queues[WFX_QUEUE_COMPUTE], from->object,
                                              CL_TRUE, offset_bytes, bytes, to, 0, NULL, NULL);
    return check(self, result, "read a buffer", err);
}

static wfx_status clear(wfx_gpu *gpu, wfx_gpu_buffer *buffer, wfx_error *err)
{
    return wfx_opencl_check(queue_zeros((opencl *)gpu, buffer, NULL), "clear a buffer", err);
}

static wfx_status find_kernel(wfx_gpu *gpu, const wfx_gpu_program *program, const char *name,
                              wfx_gpu_kernel **out, wfx_error *err)
{
    opencl *self = (opencl *)gpu;
    *out = NULL;
    wfx_gpu_kernel *kernel = wfx_kernel_entry(&self->kernels, program, name);
    if (!kernel)
        return wfx_out_of_memory(err);
    const wfx_status status =
        kernel->function ? WFX_OK : wfx_opencl_load_kernel(&self->cl, self->context, kernel, err);
    if (status == WFX_OK)
        *out = kernel;
    return status;
}

static cl_int set_argument(opencl *self, cl_kernel function, cl_uint index, const wfx_gpu_arg *arg)
{
    if (arg->type != WFX_ARG_BUFFER)
        return self->cl.clSetKernelArg(function, index, sizeof arg->u32, &arg->u32);
    cl_mem object = arg->buffer ? arg->buffer->object : NULL;
    return self->cl.clSetKernelArg(function, index, sizeof(cl_mem), &object);
}

static wfx_status launch_kernel(wfx_gpu *gpu, const wfx_gpu_launch *launch, wfx_error *err)
{
    opencl *self = (opencl *)gpu;
    const wfx_status status = wfx_check_launch(launch, err);
    if (status != WFX_OK)
        return status;

    cl_kernel function = launch->kernel->function;
    const size_t grid[] = {(size_t)launch->groups[0] * launch->threads, launch->groups[1]};
    const size_t group[] = {launch->threads, 1};
    cl_int result = CL_SUCCESS;
    for (cl_uint i = 0; i < launch->arg_count && result == CL_SUCCESS; i++)
        result = set_argument(self, function, i, &launch->args[i]);
    if (result == CL_SUCCESS)
        result = self->cl.clEnqueueNDRangeKernel(self->queues[WFX_QUEUE_COMPUTE], function, 2, NULL,
                                                 grid, group, 0, NULL, NULL);
    return wfx_opencl_check(result, "launch a kernel", err);
}

static void unpin(wfx_device *device, wfx_pinned pinned)
{
    opencl *self = (opencl *)device;
    if (!pinned.handle || !drain(self))
        return;
    if (pinned.memory) {
        self->cl.clEnqueueUnmapMemObject(self->queues[WFX_QUEUE_UPLOAD], pinned.handle,
                                         pinned.memory, 0, NULL, NULL);
        await_queue(self, WFX_QUEUE_UPLOAD);
    }
    self->cl.clReleaseMemObject(pinned.handle);
}

/* OpenCL has no call for pinning; drivers pin a host-side buffer, which we keep mapped. */
static wfx_status pin(wfx_device *device, size_t bytes, wfx_pinned *out, wfx_error *err)
{
    opencl *self = (opencl *)device;
    cl_int result = CL_SUCCESS;
    *out = (wfx_pinned){
        .handle = create_buffer(self, CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR, bytes, &result)};
    if (result == CL_SUCCESS)
        result = await_queue(self, WFX_QUEUE_UPLOAD);
    if (result == CL_SUCCESS)
        out->memory = self->cl.clEnqueueMapBuffer(self->queues[WFX_QUEUE_UPLOAD], out->handle,
                                                  CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0,
                                                  bytes ? bytes : 1, 0, NULL, NULL, &result);
    if (result != CL_SUCCESS) {
        unpin(device, *out);
        *out = (wfx_pinned){0};
    }
    return check_allocation(self, result, bytes, "pinned", err);
}

static wfx_status upload(wfx_device *device, wfx_queue queue, wfx_gpu_buffer *to, const void *from,
                         size_t bytes, wfx_error *err)
{
    opencl *self = (opencl *)device;
    const wfx_status status = wfx_check_span(to, 0, bytes, err);
    if (status != WFX_OK || bytes == 0)
        return status;
    const cl_int result = self->cl.clEnqueueWriteBuffer(self->queues[queue], to->object, CL_FALSE,
                                                        0, bytes, from, 0, NULL, NULL);
    return wfx_opencl_check(result, "upload", err);
}

static wfx_status download(wfx_device *device, wfx_queue queue, void *to, wfx_gpu_buffer *from,
                           size_t bytes, wfx_error *err)
{
    opencl *self = (opencl *)device;
    const wfx_status status = wfx_check_span(from, 0, bytes, err);
    if (status != WFX_OK || bytes == 0)
        return status;
    const cl_int result = self->cl.clEnqueueReadBuffer(self->queues[queue], from->object, CL_FALSE,
                                                       0, bytes, to, 0, NULL, NULL);
    return wfx_opencl_check(result, "download", err);
}

static wfx_status create_event(wfx_device *device, wfx_gpu_event **out, wfx_error *err)
{
    (void)device;
    *out = calloc(1, sizeof **out);
    return *out ? WFX_OK : wfx_out_of_memory(err);
}

static void drop_marker(opencl *self, wfx_gpu_event *event)
{
    if (event->marker)
        self->cl.clReleaseEvent(event->marker);
    event->marker = NULL;
}

static void destroy_event(wfx_device *device, wfx_gpu_event *event)
{
    if (event)
        drop_marker((opencl *)device, event);
    free(event);
}

static wfx_status record(wfx_device *device, wfx_queue queue, wfx_gpu_event *event, wfx_error *err)
{
    opencl *self = (opencl *)device;
    drop_marker(self, event);
    return check(self, mark_end(self, queue, &event->marker), "record an event", err);
}

static wfx_status follow(wfx_device *device, wfx_queue queue, wfx_gpu_event *event, wfx_error *err)
{
    opencl *self = (opencl *)device;
    if (!event->marker)
        return WFX_OK;
    const cl_int result =
        self->cl.clEnqueueBarrierWithWaitList(self->queues[queue], 1, &event->marker, NULL);
    return wfx_opencl_check(result, "order its queues", err);
}

static wfx_status wait_for(wfx_device *device, wfx_gpu_event *event, wfx_error *err)
{
    opencl *self = (opencl *)device;
    return event->marker ? check(self, await(self, event->marker), "finish its work", err) : WFX_OK;
}

/* OpenCL 1.2 has no graphs, so launches go straight to the queue and any handle will do. */
static wfx_status create_graph(wfx_device *device, wfx_gpu_graph **out, wfx_error *err)
{
    (void)err;
    *out = (wfx_gpu_graph *)device;
    return WFX_OK;
}

static void destroy_graph(wfx_device *device, wfx_gpu_graph *graph)
{
    if (graph)
        drain((opencl *)device);
}

static void begin_graph(wfx_device *device, wfx_gpu_graph *graph)
{
    (void)device;
    (void)graph;
}

static wfx_status end_graph(wfx_device *device, wfx_gpu_graph *graph, wfx_error *err)
{
    (void)device;
    (void)graph;
    (void)err;
    return WFX_OK;
}

static void close_device(wfx_device *device)
{
    opencl *self = (opencl *)device;
    const bool answers = drain(self);
    while (self->kernels) {
        wfx_gpu_kernel *kernel = self->kernels;
        self->kernels = kernel->next;
        if (answers && kernel->function)
            self->cl.clReleaseKernel(kernel->function);
        if (answers && kernel->module && kernel->owns_module)
            self->cl.clReleaseProgram(kernel->module);
        free(kernel);
    }
    for (int q = 0; q < WFX_QUEUE_COUNT; q++)
        if (answers && self->queues[q])
            self->cl.clReleaseCommandQueue(self->queues[q]);
    if (answers)
        self->cl.clReleaseContext(self->context);
    free(self);
}

static wfx_status create_queues(opencl *self, wfx_error *err)
{
    const cl_context_properties properties[] = {CL_CONTEXT_PLATFORM,
                                                (cl_context_properties)self->cl.platform, 0};
    cl_int result = CL_SUCCESS;
    self->context = self->cl.clCreateContext(properties, 1, &self->cl.device, NULL, NULL, &result);
    for (int q = 0; q < WFX_QUEUE_COUNT && result == CL_SUCCESS; q++)
        self->queues[q] = self->cl.clCreateCommandQueue(self->context, self->cl.device, 0, &result);
    return wfx_opencl_check(result, "open the device", err);
}

wfx_status wfx_opencl_open(unsigned index, wfx_device **out, wfx_error *err)
{
    opencl *self = calloc(1, sizeof *self);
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

    wfx_status status = wfx_opencl_find(index, &self->cl, &self->device.info, err);
    if (status == WFX_OK)
        status = wfx_device_admit(&self->device, WFX_BACKEND_OPENCL, index, err);
    if (status == WFX_OK)
        status = create_queues(self, err);
    if (status == WFX_OK)
        *out = &self->device;
    else
        close_device(&self->device);
    return status;
}
