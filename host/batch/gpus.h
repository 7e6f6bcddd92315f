/* The GPUs that a batch's workers are shared among, and the memory that their processors may take
 * there and on the host. */
#ifndef WFX_BATCH_GPUS_H
#define WFX_BATCH_GPUS_H

#include "host/context/context.h"

enum { WFX_MAX_BATCH_GPUS = 64, WFX_EVERY_GPU = -1 };

typedef struct wfx_batch_gpu {
    unsigned index;
    wfx_device_info info;
    uint64_t claimed_bytes;
} wfx_batch_gpu;

typedef struct wfx_batch_gpus {
    wfx_batch_gpu all[WFX_MAX_BATCH_GPUS];
    unsigned count;
    uint64_t claimed_host_bytes;
    pthread_mutex_t lock;
    pthread_cond_t freed;
} wfx_batch_gpus;

/* Whether a further device, beside those that are listed, is worth a share of the work. */
bool wfx_batch_gpus_should_add(const wfx_batch_gpus *gpus, const wfx_device_info *info);

/* Opens a device in the context and, unless `gpus` is NULL, lists it.
 * Errors: WFX_ERR_DEVICE, WFX_ERR_MEMORY. */
wfx_status wfx_batch_gpus_open(wfx_batch_gpus *gpus, wfx_context *context, wfx_backend backend,
                               unsigned index, wfx_error *err);

/* A worker's GPU; with none, an empty one. */
static inline wfx_batch_gpu *wfx_batch_gpu_of(wfx_batch_gpus *gpus, unsigned worker)
{
    return &gpus->all[gpus->count ? worker % gpus->count : 0];
}

/* Whether a worker's processor fits beside the others', or would be alone. With the lock held. */
bool wfx_batch_gpus_have_room(wfx_batch_gpus *gpus, unsigned worker, const wfx_plan *plan);

/* Waits until it does. The worker must hold no other claim. [any thread] */
void wfx_batch_gpus_claim(wfx_batch_gpus *gpus, unsigned worker, const wfx_plan *plan);
void wfx_batch_gpus_unclaim(wfx_batch_gpus *gpus, unsigned worker, const wfx_plan *plan);

#endif
