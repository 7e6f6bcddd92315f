/* Takes one block from pinned memory to a GPU, and its result back. Sending only queues the upload,
 * the kernels and the download, so the host is free until it waits.
 *
 * Live, all three go on one queue, which is soonest back and takes the fewest calls of the driver.
 * Offline each has its own, so that the copies run beside another transfer's kernels. */
#ifndef WFX_RUN_GPU_TRANSFER_H
#define WFX_RUN_GPU_TRANSFER_H

#include "host/run/node.h"

typedef struct wfx_gpu_transfer {
    wfx_device *device;
    wfx_bus device_in, device_out;
    bool is_live;
    bool in_place;                        /* those two buses are the rings, and nothing is copied */
    wfx_gpu_graph *graph;                 /* live; may be NULL */
    wfx_gpu_event *done[WFX_QUEUE_COUNT]; /* offline */
} wfx_gpu_transfer;

/* `on_device` are two buses, for its input and its output. Live, `rings` are the two pinned buses
 * in which all blocks will lie; offline it is NULL. Call wfx_gpu_transfer_stop() even after a
 * failure. */
wfx_status wfx_gpu_transfer_start(wfx_gpu_transfer *self, wfx_device *device,
                                  const wfx_bus *on_device, const wfx_bus *rings, wfx_error *err);

/* The call's buses are pinned, have a stride of one block, and are the device's until the wait is
 * over. The last block must have been waited for. */
wfx_status wfx_gpu_transfer_send(const wfx_gpu_transfer *self, wfx_node *work, wfx_call call);

wfx_status wfx_gpu_transfer_wait(const wfx_gpu_transfer *self, wfx_error *err);

/* Accepts a zeroed transfer. */
void wfx_gpu_transfer_stop(wfx_gpu_transfer *self);

#endif
