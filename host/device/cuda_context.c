#include "host/device/cuda_context.h"

#include <stdlib.h>

static wfx_cuda *open_devices;
static pthread_mutex_t open_devices_lock = PTHREAD_MUTEX_INITIALIZER;

CUresult wfx_cuda_enter(wfx_cuda *self, CUcontext *callers)
{
    *callers = NULL;
    self->cu.cuCtxGetCurrent(callers); /* if this fails, so does the next */
    return *self->device.hung ? CUDA_ERROR_TIMEOUT : self->cu.cuCtxSetCurrent(self->context);
}

CUresult wfx_cuda_leave(wfx_cuda *self, CUcontext callers, CUresult result)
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

static CUresult await_query(wfx_cuda *self, query asked)
{
    return wfx_device_await(&self->device, is_over, &asked) ? asked.result : CUDA_ERROR_TIMEOUT;
}

CUresult wfx_cuda_await_stream(wfx_cuda *self, CUstream stream)
{
    return await_query(self, (query){&self->cu, .stream = stream});
}

CUresult wfx_cuda_await_event(wfx_cuda *self, CUevent event)
{
    return await_query(self, (query){&self->cu, .event = event});
}

/* Another device's streams may never be idle, so an event marks what they hold now. */
static void drain(wfx_cuda *self, wfx_cuda *owner)
{
    for (int q = 0; q < WFX_QUEUE_COUNT && owner->streams[q] && !*self->device.hung; q++) {
        if (owner != self && self->marker &&
            self->cu.cuEventRecord(self->marker, owner->streams[q]) == CUDA_SUCCESS)
            wfx_cuda_await_event(owner, self->marker);
        else
            wfx_cuda_await_stream(owner, owner->streams[q]);
    }
}

/* Whoever releases has no use for an error, and a failed context still wants its objects back. */
bool wfx_cuda_enter_and_drain(wfx_cuda *self, CUcontext *callers)
{
    wfx_cuda_enter(self, callers);
    drain(self, self);
    pthread_mutex_lock(&open_devices_lock);
    for (wfx_cuda *other = open_devices; other; other = other->next)
        if (other != self && other->context == self->context)
            drain(self, other);
    pthread_mutex_unlock(&open_devices_lock);
    return !*self->device.hung;
}

wfx_status wfx_cuda_status(wfx_cuda *self, CUresult result, const char *doing, wfx_error *err)
{
    return result == CUDA_ERROR_TIMEOUT ? wfx_device_hung(&self->device, err)
                                        : wfx_cuda_check(&self->cu, result, doing, err);
}

wfx_status wfx_cuda_finish(wfx_cuda *self, CUcontext callers, CUresult result, const char *doing,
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
    self->context = context;

    CUcontext callers;
    size_t free_bytes = 0, all_bytes = 0;
    result = wfx_cuda_enter(self, &callers);
    if (result == CUDA_SUCCESS)
        result = self->cu.cuMemGetInfo_v2(&free_bytes, &all_bytes);
    self->device.info.free_bytes = free_bytes;
    for (int q = 0; q < WFX_QUEUE_COUNT && result == CUDA_SUCCESS; q++) {
        CUstream stream = NULL;
        result = self->cu.cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING);
        if (result == CUDA_SUCCESS)
            self->streams[q] = stream;
    }
    CUevent marker = NULL;
    if (result == CUDA_SUCCESS)
        result = self->cu.cuEventCreate(&marker, CU_EVENT_DISABLE_TIMING);
    if (result == CUDA_SUCCESS) {
        self->marker = marker;
        pthread_mutex_lock(&open_devices_lock);
        self->next = open_devices;
        open_devices = self;
        pthread_mutex_unlock(&open_devices_lock);
    }
    return wfx_cuda_finish(self, callers, result, "open the device", err);
}

void wfx_cuda_release_context(wfx_cuda *self)
{
    CUcontext callers;
    const bool answers = wfx_cuda_enter_and_drain(self, &callers);
    pthread_mutex_lock(&open_devices_lock);
    for (wfx_cuda **link = &open_devices; *link; link = &(*link)->next) {
        if (*link == self) {
            *link = self->next;
            break;
        }
    }
    pthread_mutex_unlock(&open_devices_lock);

    if (answers && self->marker)
        self->cu.cuEventDestroy_v2(self->marker);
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
    wfx_cuda_leave(self, callers, CUDA_SUCCESS);
    if (answers)
        self->cu.cuDevicePrimaryCtxRelease_v2(self->cu.device);
}
