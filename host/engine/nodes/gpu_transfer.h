/* Takes one block from pinned memory to a GPU, and its result back. Sending only queues the upload,
 * the kernels and the download, so the host is free until it waits. */
#ifndef WFX_ENGINE_GPU_TRANSFER_H
#define WFX_ENGINE_GPU_TRANSFER_H

#include "host/engine/nodes/node.h"

typedef struct wfx_gpu_transfer {
    wfx_node *work; /* on the device; a block is its longest call */
    wfx_bus device_in, device_out;
    bool overlaps;
    wfx_gpu_event *done[WFX_QUEUE_COUNT];
    wfx_gpu_graph *graph; /* may be NULL */
    uint64_t timeout_ms;  /* what it has added to the device's */
} wfx_gpu_transfer;

/* Reserves the owner's buses `index` and index + 1 for a transfer to `work`, and sets its cost. */
void wfx_gpu_transfer_reserve(wfx_node *owner, size_t index, const wfx_node *work);

/* If it `overlaps`, its copies have queues of their own, and run beside other transfers' kernels.
 * If not, a block is back sooner. Call wfx_gpu_transfer_stop() even after a failure. */
wfx_status wfx_gpu_transfer_start(wfx_gpu_transfer *self, const wfx_node *owner, size_t index,
                                  wfx_node *work, bool overlaps, wfx_error *err);

/* Both buses are pinned, have a stride of one block, and are the device's until the wait is over.
 * The last block must have been waited for. */
wfx_status wfx_gpu_transfer_send(const wfx_gpu_transfer *self, wfx_bus in, wfx_bus out,
                                 wfx_error *err);

wfx_status wfx_gpu_transfer_wait(const wfx_gpu_transfer *self, wfx_error *err);

/* Accepts a zeroed transfer. */
void wfx_gpu_transfer_stop(wfx_gpu_transfer *self);

#endif
