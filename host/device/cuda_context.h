/* A CUDA device's share of its GPU's context: entering it, and waiting for it with a time-out.
 * CUDA_ERROR_TIMEOUT means that the GPU is hung. */
#ifndef WFX_DEVICE_CUDA_CONTEXT_H
#define WFX_DEVICE_CUDA_CONTEXT_H

#include "host/device/cuda_driver.h"

typedef struct wfx_cuda {
    wfx_device device;
    wfx_cuda_driver cu;
    CUcontext context;
    CUstream streams[WFX_QUEUE_COUNT];
    CUevent marker; /* for waiting on other devices' streams */
    wfx_gpu_kernel *kernels;
    wfx_gpu_graph *collecting; /* between begin_graph() and end_graph() */
    uint32_t launches;
    struct wfx_cuda *next; /* among the open devices */
} wfx_cuda;

/* Call wfx_cuda_release_context() if this has set `context`, even after a failure. */
wfx_status wfx_cuda_take_context(wfx_cuda *self, wfx_error *err);
void wfx_cuda_release_context(wfx_cuda *self);

/* The current context belongs to the thread. Any thread may call, and a program that links the
 * library may have a context of its own there, so every entry sets ours and puts that one back. */
CUresult wfx_cuda_enter(wfx_cuda *self, CUcontext *callers);

/* The same, before freeing. The driver would wait there for all the context's work, that of other
 * devices too, and with no time-out. False if the GPU is hung, and nothing may be freed. */
bool wfx_cuda_enter_and_drain(wfx_cuda *self, CUcontext *callers);

/* Returns `result`, unless that was a success and leaving is not. */
CUresult wfx_cuda_leave(wfx_cuda *self, CUcontext callers, CUresult result);

/* wfx_cuda_check(), which also knows a hung GPU. */
wfx_status wfx_cuda_status(wfx_cuda *self, CUresult result, const char *doing, wfx_error *err);

/* Leaves, and returns the status. */
wfx_status wfx_cuda_finish(wfx_cuda *self, CUcontext callers, CUresult result, const char *doing,
                           wfx_error *err);

/* Between entering and leaving. */
CUresult wfx_cuda_await_stream(wfx_cuda *self, CUstream stream);
CUresult wfx_cuda_await_event(wfx_cuda *self, CUevent event);

#endif
