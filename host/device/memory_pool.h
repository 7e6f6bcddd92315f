/* A GPU's device and pinned memory. Freeing either makes a driver wait for the whole GPU. So while
 * a live stage plays, or once a caller's stream has been used, released blocks are kept and used
 * again; otherwise they are freed at once. */
#ifndef WFX_DEVICE_MEMORY_POOL_H
#define WFX_DEVICE_MEMORY_POOL_H

#include "host/device/driver.h"

/* The members of wfx_gpu and wfx_device, for both back ends. */
wfx_status wfx_memory_pool_allocate(wfx_gpu *gpu, size_t bytes, wfx_gpu_buffer **out,
                                    wfx_error *err);
void wfx_memory_pool_release(wfx_gpu *gpu, wfx_gpu_buffer *buffer);
wfx_status wfx_memory_pool_pin(wfx_device *device, size_t bytes, wfx_pinned *out, wfx_error *err);
void wfx_memory_pool_unpin(wfx_device *device, wfx_pinned pinned);

/* Counts a live stage in, with 1, or out, with -1 and drained queues. The last empties the pool. */
void wfx_memory_pool_count_stage(wfx_handle *handle, int change);

/* The same for a handle on a caller's stream. It frees what the last few batches have not used. */
void wfx_memory_pool_count_stream(wfx_handle *handle, int change);

/* Frees the idle blocks; false if there were none. The handle's queues must be drained. */
bool wfx_memory_pool_empty(wfx_handle *handle);

#endif
