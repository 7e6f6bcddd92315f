/* Takes one block from pinned memory to a GPU, and its result back. Sending only queues the upload,
 * the kernels and the download, so the host is free until it waits. */
#ifndef WFX_RUN_GPU_TRANSFER_H
#define WFX_RUN_GPU_TRANSFER_H

#include "host/run/node.h"

typedef struct wfx_gpu_transfer {
    wfx_device *device;
    wfx_bus device_in, device_out;
    bool overlaps;
    wfx_gpu_event *done[WFX_QUEUE_COUNT];
    wfx_gpu_graph *graph; /* may be NULL */
} wfx_gpu_transfer;

/* `buses` are its input and output on the device. If it `overlaps`, its copies have queues of their
 * own, and run beside other transfers' kernels. If not, a block is back sooner. Call
 * wfx_gpu_transfer_stop() even after a failure. */
wfx_status wfx_gpu_transfer_start(wfx_gpu_transfer *self, wfx_device *device, const wfx_bus *buses,
                                  bool overlaps, wfx_error *err);

/* The call's buses are pinned, have a stride of one block, and are the device's until the wait is
 * over. The last block must have been waited for. */
wfx_status wfx_gpu_transfer_send(const wfx_gpu_transfer *self, wfx_node *work, wfx_call call);

wfx_status wfx_gpu_transfer_wait(const wfx_gpu_transfer *self, wfx_error *err);

/* Accepts a zeroed transfer. */
void wfx_gpu_transfer_stop(wfx_gpu_transfer *self);

#endif
