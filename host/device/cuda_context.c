#include "host/device/cuda_context.h"

static wfx_cuda *open_handles;
static pthread_mutex_t open_handles_lock = PTHREAD_MUTEX_INITIALIZER;

CUresult wfx_cuda_enter(wfx_cuda *self, CUcontext *callers)
{
    const wfx_device *device = &self->handle.device;
    *callers = NULL;
    if (!device->has_own_thread)
        self->cu.cuCtxGetCurrent(callers); /* if this fails, so does the next */
    if (*device->hung)
        return CUDA_ERROR_TIMEOUT;
    if (device->has_own_thread && self->stays_current)
        return CUDA_SUCCESS;
    const CUresult result = self->cu.cuCtxSetCurrent(self->context);
    self->stays_current = device->has_own_thread && result == CUDA_SUCCESS;
    return result;
}

CUresult wfx_cuda_enter_queue(wfx_cuda *self, wfx_queue queue, CUcontext *callers)
{
    CUresult result = wfx_cuda_enter(self, callers);
    self->may_be_busy = true;
    if (result != CUDA_SUCCESS || self->streams[queue])
        return result;
    CUstream stream = NULL;
    result = self->cu.cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING);
    if (result == CUDA_SUCCESS)
        self->streams[queue] = stream;
    return result;
}

CUresult wfx_cuda_leave(wfx_cuda *self, CUcontext callers, CUresult result)
{
    if (self->handle.device.has_own_thread)
        return result;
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

static CUresult await_query(wfx_cuda *self, query asked)
{
    return wfx_device_await(&self->handle.device, is_over, &asked) ? asked.result
                                                                   : CUDA_ERROR_TIMEOUT;
}

CUresult wfx_cuda_await_stream(wfx_cuda *self, CUstream stream)
{
    return await_query(self, (query){&self->cu, .stream = stream});
}

CUresult wfx_cuda_await_event(wfx_cuda *self, CUevent event)
{
    return await_query(self, (query){&self->cu, .event = event});
}

CUresult wfx_cuda_await_block(wfx_cuda *self)
{
    query asked = {&self->cu, .stream = self->streams[WFX_QUEUE_COMPUTE]};
    return wfx_handle_await_block(&self->handle, is_over, &asked) ? asked.result
                                                                  : CUDA_ERROR_TIMEOUT;
}

/* Another handle's stream may never be idle, so an event marks what it holds now. */
static void drain(wfx_cuda *owner, CUstream stream)
{
    CUevent marker = NULL;
    if (!stream || *owner->handle.device.hung)
        return;
    const bool marks = owner->cu.cuEventCreate(&marker, CU_EVENT_DISABLE_TIMING) == CUDA_SUCCESS;
    if (marks && owner->cu.cuEventRecord(marker, stream) == CUDA_SUCCESS)
        wfx_cuda_await_event(owner, marker);
    else
        wfx_cuda_await_stream(owner, stream);
    if (marks && !*owner->handle.device.hung)
        owner->cu.cuEventDestroy_v2(marker);
}

/* Errors are ignored: the objects of a failed context must still be freed. */
bool wfx_cuda_enter_to_free(wfx_cuda *self, CUcontext *callers)
{
    wfx_cuda_enter(self, callers);
    pthread_mutex_lock(&open_handles_lock);
    for (wfx_cuda *owner = open_handles; owner; owner = owner->next)
        if (owner != self && owner->context == self->context)
            for (int q = 0; q < WFX_QUEUE_COUNT; q++)
                drain(owner, owner->streams[q]);
    pthread_mutex_unlock(&open_handles_lock);
    return !*self->handle.device.hung;
}

wfx_status wfx_cuda_status(wfx_cuda *self, CUresult result, const char *doing, wfx_error *err)
{
    return result == CUDA_ERROR_TIMEOUT ? wfx_device_hung(&self->handle.device, err)
                                        : wfx_cuda_check(&self->cu, result, doing, err);
}

wfx_status wfx_cuda_return(wfx_cuda *self, CUcontext callers, CUresult result, const char *doing,
                           wfx_error *err)
{
    return wfx_cuda_status(self, wfx_cuda_leave(self, callers, result), doing, err);
}

/* The primary context is the one that a plugin using CUDA's runtime would share with us. */
wfx_status wfx_cuda_take_context(wfx_cuda *self, wfx_error *err)
{
    CUcontext context = NULL;
    CUresult result = self->cu.cuDevicePrimaryCtxRetain(&context, self->cu.device);
    if (result != CUDA_SUCCESS)
        return wfx_cuda_check(&self->cu, result, "open the device", err);
    wfx_cuda_attach(self, context);

    CUcontext callers;
    size_t free_bytes = 0, all_bytes = 0;
    result = wfx_cuda_enter(self, &callers);
    if (result == CUDA_SUCCESS)
        result = self->cu.cuMemGetInfo_v2(&free_bytes, &all_bytes);
    self->handle.device.info.free_bytes = free_bytes;
    return wfx_cuda_return(self, callers, result, "open the device", err);
}

void wfx_cuda_attach(wfx_cuda *self, CUcontext context)
{
    self->context = context;
    pthread_mutex_lock(&open_handles_lock);
    self->next = open_handles;
    open_handles = self;
    pthread_mutex_unlock(&open_handles_lock);
}

/* Under the lock, since whoever frees memory looks at every handle's streams. */
void wfx_cuda_replace_streams(wfx_cuda *self, CUstream borrowed)
{
    CUcontext callers;
    const bool answers = wfx_cuda_enter(self, &callers) != CUDA_ERROR_TIMEOUT;
    pthread_mutex_lock(&open_handles_lock);
    for (int q = 0; q < WFX_QUEUE_COUNT; q++) {
        if (answers && self->streams[q] && !self->borrows_stream)
            self->cu.cuStreamDestroy_v2(self->streams[q]);
        self->streams[q] = borrowed;
    }
    self->borrows_stream = borrowed;
    pthread_mutex_unlock(&open_handles_lock);
    wfx_cuda_leave(self, callers, CUDA_SUCCESS);
}

void wfx_cuda_detach(wfx_cuda *self)
{
    pthread_mutex_lock(&open_handles_lock);
    wfx_cuda **link = &open_handles;
    while (*link != self)
        link = &(*link)->next;
    *link = self->next;
    pthread_mutex_unlock(&open_handles_lock);
    wfx_cuda_replace_streams(self, NULL);
}
