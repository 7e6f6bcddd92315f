/* Takes one block to a GPU and back, through pinned memory. Sending only queues the upload, the
 * kernels and the download, so the host is free until it receives. */
#ifndef WFX_ENGINE_FERRY_H
#define WFX_ENGINE_FERRY_H

#include "host/engine/nodes/node.h"

typedef struct wfx_ferry {
    wfx_node *work; /* on the device; a block is its longest call */
    wfx_bus device_in, device_out;
    wfx_pinned in, out;
    wfx_event *done[WFX_QUEUE_COUNT];
    bool live;
    wfx_graph *graph; /* of a live ferry; may be NULL */
} wfx_ferry;

/* Reserves the owner's buses `index` and index + 1 for a ferry to `work`, and adds its cost. */
void wfx_ferry_reserve(wfx_node *owner, size_t index, const wfx_node *work);

/* Until a block is sent, it delivers silence. Call wfx_ferry_stop() even after a failure. */
wfx_status wfx_ferry_start(wfx_ferry *ferry, const wfx_node *owner, size_t index, wfx_node *work,
                           bool live, wfx_error *err);

/* The last block must have been received. */
wfx_status wfx_ferry_send(const wfx_ferry *ferry, wfx_bus in, wfx_error *err);

/* Waits for the block. */
wfx_status wfx_ferry_receive(const wfx_ferry *ferry, wfx_bus out, wfx_error *err);

/* Accepts a zeroed ferry. */
void wfx_ferry_stop(wfx_ferry *ferry);

#endif
