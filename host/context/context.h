/* What processors share: worker threads, open GPUs, and the cache. [any thread] */
#ifndef WFX_CONTEXT_CONTEXT_H
#define WFX_CONTEXT_CONTEXT_H

#include <warpfx/warpfx.h>

#include "host/context/cache.h"
#include "host/context/scheduler.h"
#include "host/device/device.h"

enum { WFX_MAX_TESTED_PROGRAMS = 16 };

/* A GPU of the context. Its users have handles of their own, beside the first. */
typedef struct wfx_shared_gpu wfx_shared_gpu;
struct wfx_shared_gpu {
    wfx_backend backend;
    unsigned index;
    wfx_scheduler *scheduler; /* of one worker, which feeds it and waits for it */
    wfx_shared_gpu *next;

    pthread_mutex_t lock; /* of the rest */
    wfx_device *device;   /* NULL until it is needed, and once it has been lost */
    const wfx_gpu_program *tested[WFX_MAX_TESTED_PROGRAMS]; /* those that it runs right */
};

struct wfx_context {
    wfx_scheduler *scheduler;
    wfx_cache cache;
    struct wfx_lent_sounds *lent_sounds; /* under the cache's lock */

    /* context.c's own. */
    wfx_shared_gpu *gpus;
    size_t users;
    wfx_context *next;
};

/* One user's hold on a GPU. All zero while it has none. */
typedef struct wfx_gpu_handle {
    wfx_shared_gpu *shared;
    wfx_device *device; /* release it with wfx_device_close() */
} wfx_gpu_handle;

/* A context with one user; NULL if memory ran out. */
wfx_context *wfx_context_make(void);

/* Adds a user. NULL stands for the process's default context, which lasts while it has any.
 * Returns the context, or NULL if memory ran out. */
wfx_context *wfx_context_retain(wfx_context *context);

/* The last user's call destroys it. Accepts NULL. */
void wfx_context_release(wfx_context *context);

/* Opens the GPU unless it is open. `opened` is NULL, or that GPU as the caller has opened it, which
 * the context takes over. Errors: those of wfx_device_open(). */
wfx_status wfx_context_open_gpu(wfx_context *context, wfx_backend backend, unsigned index,
                                wfx_device *opened, wfx_gpu_handle *out, wfx_error *err);

/* For a GPU that has failed: whoever wants it next opens it anew. */
void wfx_shared_gpu_forget(wfx_shared_gpu *gpu);

#endif
