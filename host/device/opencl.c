/* wfx_device on OpenCL 1.2. */
#include <stdlib.h>

#include <warpfx/counts.h>

#include "host/device/memory_pool.h"
#include "host/device/opencl_driver.h"

enum { MAX_FILL_BYTES = 1 << 30 }; /* NVIDIA's driver hangs or fails on a fill of 2 GiB */

struct wfx_gpu_event {
    cl_event marker; /* NULL until recorded */
};

typedef struct opencl {
    wfx_handle handle;
    wfx_opencl_driver cl;
    cl_context context;
    cl_command_queue queues[WFX_QUEUE_COUNT]; /* NULL until they are used */
    wfx_gpu_event block_end;
} opencl;

/* A result of our own, for a device that is hung. OpenCL's errors are negative. */
enum { HUNG = 1 };

static wfx_status check(const opencl *self, cl_int result, const char *doing, wfx_error *err)
{
    return result == HUNG ? wfx_device_hung(&self->handle.device, err)
                          : wfx_opencl_check(result, doing, err);
}

/* NULL if it cannot be created, which the call that is given it then reports. */
static cl_command_queue queue_of(opencl *self, wfx_queue queue)
{
    if (!self->queues[queue])
        self->queues[queue] =
            self->cl.clCreateCommandQueue(self->context, self->cl.device, 0, NULL);
    return self->queues[queue];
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
    return wfx_device_await(&self->handle.device, is_over, &(query){&self->cl, event})
               ? self->cl.clWaitForEvents(1, &event)
               : HUNG;
}

/* Another queue may wait for a marker, and the host poll it, only once its own has been flushed. */
static cl_int mark_end(opencl *self, wfx_queue queue, cl_event *marker)
{
    if (*self->handle.device.hung)
        return HUNG;
    const cl_int result =
        self->cl.clEnqueueMarkerWithWaitList(queue_of(self, queue), 0, NULL, marker);
    return result == CL_SUCCESS ? self->cl.clFlush(queue_of(self, queue)) : result;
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

static wfx_status finish(wfx_device *device, wfx_error *err)
{
    opencl *self = (opencl *)device;
    cl_int result = *device->hung ? HUNG : CL_SUCCESS;
    /* Even after an error, since memory may be released next. */
    for (wfx_queue queue = 0; queue < WFX_QUEUE_COUNT; queue++) {
        const cl_int own = self->queues[queue] ? await_queue(self, queue) : CL_SUCCESS;
        result = result == CL_SUCCESS ? own : result;
    }
    return check(self, result, "finish its work", err);
}

static wfx_status check_allocation(opencl *self, cl_int result, const wfx_gpu_block *block,
                                   wfx_error *err)
{
    const wfx_device_info *info = &self->handle.device.info;
    if (block->bytes > info->max_buffer_bytes && block->bytes <= info->memory_bytes)
        return wfx_fail(err, WFX_ERR_MEMORY,
                        "OpenCL allows %s %.0f MiB of memory in one block, and the job needs %.0f; "
                        "shrink it, or use option 'backend=cuda' or cpu",
                        info->name, (double)info->max_buffer_bytes / 0x1p20,
                        (double)block->bytes / 0x1p20);
    if (result == CL_MEM_OBJECT_ALLOCATION_FAILURE || result == CL_OUT_OF_RESOURCES ||
        result == CL_MAP_FAILURE || result == CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST)
        return wfx_device_full(&self->handle.device, block, err);
    return check(self, result, "allocate a buffer", err);
}

/* OpenCL has no call for pinning; drivers pin a host-side buffer, which we keep mapped. */
static wfx_status create_block(wfx_device *device, wfx_gpu_block *block, wfx_error *err)
{
    opencl *self = (opencl *)device;
    const cl_mem_flags flags = CL_MEM_READ_WRITE | (block->pinned ? CL_MEM_ALLOC_HOST_PTR : 0);
    cl_int result = CL_MEM_OBJECT_ALLOCATION_FAILURE;
    if (block->bytes <= device->info.max_buffer_bytes)
        block->object = self->cl.clCreateBuffer(self->context, flags, block->bytes, NULL, &result);
    if (result == CL_SUCCESS && block->pinned)
        result = await_queue(self, WFX_QUEUE_COMPUTE);
    if (result == CL_SUCCESS && block->pinned)
        block->memory = self->cl.clEnqueueMapBuffer(
            queue_of(self, WFX_QUEUE_COMPUTE), block->object, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE,
            0, block->bytes, 0, NULL, NULL, &result);
    return check_allocation(self, result, block, err);
}

static void destroy_block(wfx_device *device, const wfx_gpu_block *block)
{
    opencl *self = (opencl *)device;
    if (block->memory && !*device->hung) {
        self->cl.clEnqueueUnmapMemObject(queue_of(self, WFX_QUEUE_COMPUTE), block->object,
                                         block->memory, 0, NULL, NULL);
        await_queue(self, WFX_QUEUE_COMPUTE);
    }
    if (block->object && !*device->hung)
        self->cl.clReleaseMemObject(block->object);
}

/* `first`, unless it is NULL, gets the event of the first fill, if there is one. */
static cl_int queue_zeros(opencl *self, const wfx_gpu_buffer *buffer, cl_event *first)
{
    const cl_uint pattern = 0;
    const size_t pattern_bytes = buffer->bytes % sizeof pattern ? 1 : sizeof pattern;
    cl_int result = CL_SUCCESS;
    for (size_t done = 0; done < buffer->bytes && result == CL_SUCCESS; done += MAX_FILL_BYTES)
        result = self->cl.clEnqueueFillBuffer(
            queue_of(self, WFX_QUEUE_COMPUTE), buffer->block->object, &pattern, pattern_bytes, done,
            wfx_min(buffer->bytes - done, MAX_FILL_BYTES), 0, NULL, done == 0 ? first : NULL);
    return result;
}

/* Drivers find the memory on first use, so the first fill is what tells whether there is any. Only
 * its event says so: a later marker may succeed even if a command has failed. */
static wfx_status zero(wfx_device *device, wfx_gpu_buffer *buffer, wfx_error *err)
{
    opencl *self = (opencl *)device;
    cl_event first = NULL;
    cl_int result = queue_zeros(self, buffer, &first);
    if (result == CL_SUCCESS)
        result = await_queue(self, WFX_QUEUE_COMPUTE);
    if (result == CL_SUCCESS && first)
        result = await(self, first);
    if (first)
        self->cl.clReleaseEvent(first);
    return check_allocation(self, result, buffer->block, err);
}

static wfx_status write_buffer(wfx_gpu *gpu, wfx_gpu_buffer *to, size_t offset_bytes,
                               const void *from, size_t bytes, wfx_error *err)
{
    opencl *self = (opencl *)gpu;
    cl_command_queue queue = queue_of(self, WFX_QUEUE_COMPUTE);
    const wfx_status status = wfx_check_span(to, offset_bytes, bytes, err);
    if (status != WFX_OK || bytes == 0)
        return status;

    /* A blocking write has no time-out, and promises only that `from` is free again, not that other
     * queues see it. Hence a wait on either side. */
    cl_int result = await_queue(self, WFX_QUEUE_COMPUTE);
    if (result == CL_SUCCESS)
        result = self->cl.clEnqueueWriteBuffer(queue, to->block->object, CL_TRUE, offset_bytes,
                                               bytes, from, 0, NULL, NULL);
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
        result =
            self->cl.clEnqueueReadBuffer(queue_of(self, WFX_QUEUE_COMPUTE), from->block->object,
                                         CL_TRUE, offset_bytes, bytes, to, 0, NULL, NULL);
    return check(self, result, "read a buffer", err);
}

static wfx_status clear(wfx_gpu *gpu, wfx_gpu_buffer *buffer, wfx_error *err)
{
    return wfx_opencl_check(queue_zeros((opencl *)gpu, buffer, NULL), "clear a buffer", err);
}

/* A stage's worker has real-time priority, and a thread that holds the lock may have none. */
static wfx_status load_kernel(wfx_device *device, wfx_gpu_kernel *kernel, wfx_error *err)
{
    opencl *self = (opencl *)device;
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_setprotocol(&attributes, PTHREAD_PRIO_INHERIT);
    pthread_mutex_init(&kernel->arguments_lock, &attributes);
    pthread_mutexattr_destroy(&attributes);
    return wfx_opencl_load_kernel(&self->cl, self->context, kernel, err);
}

static void unload_kernel(wfx_device *device, const wfx_gpu_kernel *kernel)
{
    opencl *self = (opencl *)device;
    if (kernel->function)
        self->cl.clReleaseKernel(kernel->function);
    if (kernel->module && kernel->owns_module)
        self->cl.clReleaseProgram(kernel->module);
}

static cl_int set_argument(opencl *self, cl_kernel function, cl_uint index, const wfx_gpu_arg *arg)
{
    if (arg->type != WFX_ARG_BUFFER)
        return self->cl.clSetKernelArg(function, index, sizeof arg->u32, &arg->u32);
    cl_mem object = arg->buffer ? arg->buffer->block->object : NULL;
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
    cl_command_queue queue = queue_of(self, WFX_QUEUE_COMPUTE);
    cl_int result = CL_SUCCESS;
    pthread_mutex_lock(&launch->kernel->arguments_lock);
    for (cl_uint i = 0; i < launch->arg_count && result == CL_SUCCESS; i++)
        result = set_argument(self, function, i, &launch->args[i]);
    if (result == CL_SUCCESS)
        result =
            self->cl.clEnqueueNDRangeKernel(queue, function, 2, NULL, grid, group, 0, NULL, NULL);
    pthread_mutex_unlock(&launch->kernel->arguments_lock);
    return wfx_opencl_check(result, "launch a kernel", err);
}

static wfx_status upload(wfx_device *device, wfx_queue queue, wfx_gpu_buffer *to, const void *from,
                         size_t bytes, wfx_error *err)
{
    opencl *self = (opencl *)device;
    const wfx_status status = wfx_check_span(to, 0, bytes, err);
    if (status != WFX_OK || bytes == 0)
        return status;
    const cl_int result = self->cl.clEnqueueWriteBuffer(queue_of(self, queue), to->block->object,
                                                        CL_FALSE, 0, bytes, from, 0, NULL, NULL);
    return wfx_opencl_check(result, "upload", err);
}

static wfx_status download(wfx_device *device, wfx_queue queue, void *to, wfx_gpu_buffer *from,
                           size_t bytes, wfx_error *err)
{
    opencl *self = (opencl *)device;
    const wfx_status status = wfx_check_span(from, 0, bytes, err);
    if (status != WFX_OK || bytes == 0)
        return status;
    const cl_int result = self->cl.clEnqueueReadBuffer(queue_of(self, queue), from->block->object,
                                                       CL_FALSE, 0, bytes, to, 0, NULL, NULL);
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
        self->cl.clEnqueueBarrierWithWaitList(queue_of(self, queue), 1, &event->marker, NULL);
    return wfx_opencl_check(result, "order its queues", err);
}

static wfx_status wait_for(wfx_device *device, wfx_gpu_event *event, wfx_error *err)
{
    opencl *self = (opencl *)device;
    return event->marker ? check(self, await(self, event->marker), "finish its work", err) : WFX_OK;
}

static wfx_status send_block(wfx_device *device, wfx_error *err)
{
    return record(device, WFX_QUEUE_COMPUTE, &((opencl *)device)->block_end, err);
}

static wfx_status wait_for_block(wfx_device *device, wfx_error *err)
{
    opencl *self = (opencl *)device;
    cl_event marker = self->block_end.marker;
    const cl_int result =
        wfx_handle_await_block(&self->handle, is_over, &(query){&self->cl, marker})
            ? self->cl.clWaitForEvents(1, &marker)
            : HUNG;
    return check(self, result, "finish its work", err);
}

/* OpenCL 1.2 has no graphs, so launches go straight to the queue and any pointer will do. */
static wfx_status create_graph(wfx_device *device, wfx_gpu_graph **out, wfx_error *err)
{
    opencl *self = (opencl *)device;
    *out = NULL;
    const wfx_status status =
        check(self, await_queue(self, WFX_QUEUE_COMPUTE), "create a queue", err);
    if (status == WFX_OK) {
        *out = (wfx_gpu_graph *)device;
        wfx_memory_pool_count_stage(&self->handle, 1);
    }
    return status;
}

static void destroy_graph(wfx_device *device, wfx_gpu_graph *graph)
{
    if (!graph)
        return;
    wfx_handle_drain((wfx_handle *)device);
    wfx_memory_pool_count_stage((wfx_handle *)device, -1);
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

/* A queue holds its context, so another handle may release that meanwhile. */
static void close_device(wfx_device *device)
{
    opencl *self = (opencl *)device;
    if (self->context)
        wfx_handle_drain(&self->handle);
    drop_marker(self, &self->block_end);
    const bool is_last = self->handle.shared && --self->handle.shared->handles == 0;
    if (is_last) {
        wfx_memory_pool_empty(&self->handle);
        wfx_handle_free_shared(&self->handle);
    }
    for (int q = 0; q < WFX_QUEUE_COUNT; q++)
        if (self->queues[q] && !*device->hung)
            self->cl.clReleaseCommandQueue(self->queues[q]);
    if (is_last && self->context && !*device->hung)
        self->cl.clReleaseContext(self->context);
    free(self);
}

static wfx_status create_context(opencl *self, wfx_error *err)
{
    const cl_context_properties properties[] = {CL_CONTEXT_PLATFORM,
                                                (cl_context_properties)self->cl.platform, 0};
    cl_int result = CL_SUCCESS;
    self->context = self->cl.clCreateContext(properties, 1, &self->cl.device, NULL, NULL, &result);
    return wfx_opencl_check(result, "open the device", err);
}

static wfx_status open_beside(wfx_device *device, wfx_device **out, wfx_error *err);

static opencl *create_handle(void)
{
    static const wfx_driver_ops ops = {create_block, destroy_block, zero, load_kernel,
                                       unload_kernel};
    opencl *self = calloc(1, sizeof *self);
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
    };
    return self;
}

static wfx_status open_beside(wfx_device *device, wfx_device **out, wfx_error *err)
{
    const opencl *other = (opencl *)device;
    opencl *self = create_handle();
    *out = (wfx_device *)self;
    if (!self)
        return wfx_out_of_memory(err);
    wfx_handle_join(&self->handle, &other->handle);
    self->cl = other->cl;
    self->context = other->context;
    return WFX_OK;
}

wfx_status wfx_opencl_open(unsigned index, wfx_device **out, wfx_error *err)
{
    opencl *self = create_handle();
    if (!self)
        return wfx_out_of_memory(err);
    wfx_device *device = &self->handle.device;
    wfx_status status = wfx_opencl_find(index, &self->cl, &device->info, err);
    if (status == WFX_OK)
        status = wfx_device_admit(&self->handle, WFX_BACKEND_OPENCL, index, err);
    if (status == WFX_OK)
        status = create_context(self, err);
    if (status == WFX_OK)
        *out = device;
    else
        close_device(device);
    return status;
}
