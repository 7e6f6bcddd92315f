/* A CUDA handle's share of its GPU's context: entering it, and waiting for it with a time-out.
 * CUDA_ERROR_TIMEOUT means that the GPU is hung. */
#ifndef WFX_DEVICE_CUDA_CONTEXT_H
#define WFX_DEVICE_CUDA_CONTEXT_H

#include "host/device/cuda_driver.h"

typedef struct wfx_cuda {
    wfx_handle handle;
    wfx_cuda_driver cu;
    CUcontext context;
    _Atomic(CUstream) streams[WFX_QUEUE_COUNT]; /* NULL until they are used */
    bool borrows_stream;                        /* they are all one stream of the caller's */
    bool may_be_busy;                           /* something was queued since the last finish() */
    bool stays_current;                         /* on the thread that it has to itself */
    wfx_pinned staging;                         /* for write() and read() */
    size_t staging_bytes;
    wfx_gpu_graph *collecting; /* between begin_graph() and end_graph() */
    uint32_t launches;         /* that may still be queued */
    struct wfx_cuda *next;     /* among the open handles */
} wfx_cuda;

/* For a GPU's first handle. The context is to be released if it is set, even after a failure. */
wfx_status wfx_cuda_take_context(wfx_cuda *self, wfx_error *err);

/* Gives a handle the context that is taken, and lists it for wfx_cuda_enter_to_free(). */
void wfx_cuda_attach(wfx_cuda *self, CUcontext context);

/* Undoes that, and destroys its streams, which must have been drained. */
void wfx_cuda_detach(wfx_cuda *self);

/* Destroys its own streams, which must have been drained, and uses this one, or none for NULL. */
void wfx_cuda_replace_streams(wfx_cuda *self, CUstream borrowed);

/* The current context belongs to the thread. Any thread may call, and a program that links the
 * library may have a context of its own there, so every entry sets ours and puts that one back.
 * On a handle's own thread, the first entry sets it for good. */
CUresult wfx_cuda_enter(wfx_cuda *self, CUcontext *callers);

/* The same, before queuing work. It creates the queue's stream if need be. */
CUresult wfx_cuda_enter_queue(wfx_cuda *self, wfx_queue queue, CUcontext *callers);

/* The same, before freeing, with the handle's own streams drained. The driver would wait there for
 * the other handles too, with no time-out. False if the GPU is hung, and nothing may be freed. */
bool wfx_cuda_enter_to_free(wfx_cuda *self, CUcontext *callers);

/* Returns `result`, unless that was a success and leaving is not. */
CUresult wfx_cuda_leave(wfx_cuda *self, CUcontext callers, CUresult result);

/* wfx_cuda_check(), which also knows a hung GPU. */
wfx_status wfx_cuda_status(wfx_cuda *self, CUresult result, const char *doing, wfx_error *err);

/* Leaves, and returns the status. */
wfx_status wfx_cuda_return(wfx_cuda *self, CUcontext callers, CUresult result, const char *doing,
                           wfx_error *err);

/* Between entering and leaving. */
CUresult wfx_cuda_await_stream(wfx_cuda *self, CUstream stream);
CUresult wfx_cuda_await_event(wfx_cuda *self, CUevent event);
CUresult wfx_cuda_await_block(wfx_cuda *self);

#endif
