/* The asynchronous stage, as its two halves share it. The caller (async.c) writes input to one ring
 * and reads output from another; a worker (async_work.c) fills that in between. Positions count
 * frames since the stage last started from silence. */
#ifndef WFX_RUN_ASYNC_WORK_H
#define WFX_RUN_ASYNC_WORK_H

#include <semaphore.h>

#include "host/run/concealer.h"
#include "host/run/gpu_transfer.h"

/* Its buses. A ring is a whole number of blocks, each with all its channels together, so that a
 * callback of thousands of channels touches one stretch of memory, and a GPU copies a block
 * straight from and to the rings. */
enum { WFX_IN_RING, WFX_OUT_RING, WFX_TRANSFER_BUSES };

/* Offline, a GPU works on one block while the host empties and fills the other. */
enum { WFX_MAX_TRANSFERS = 2 };

typedef enum wfx_async_state {
    WFX_RUNNING,
    WFX_CLEARING, /* input was lost, or the sound is not finite; the worker is to clear the stage */
    WFX_CLEARED,  /* the worker has let go; the audio thread is to restart the stage */
    WFX_MUTED,    /* for good */
} wfx_async_state;

typedef struct wfx_async {
    wfx_node node;
    uint32_t block_frames, slack_frames;
    size_t ring_frames[WFX_TRANSFER_BUSES];
    uint32_t first_input, first_output;
    bool in_callback, is_part;

    _Atomic wfx_async_state state;
    _Atomic(wfx_node *) work;
    _Atomic int64_t origin;         /* the clock at position 0 */
    _Atomic int64_t latency, onset; /* of the latest call */
    _Atomic uint64_t written;       /* the caller's position in the input */
    _Atomic uint64_t done;          /* the worker's, in both input and output */
    uint64_t
        in_ring_start; /* the position at that ring's start; it moves while the worker is idle */
    sem_t progress;    /* posted only for a callback that may wait */

    /* The caller's own. */
    bool has_restarted;
    wfx_concealer concealer;

    /* The worker's own. */
    wfx_job job;
    wfx_scheduler *scheduler; /* that has the job, or NULL */
    wfx_device *device;       /* a handle of its own, or NULL on the CPU */
    wfx_gpu_transfer transfers[WFX_MAX_TRANSFERS];
    size_t transfer_count;
    uint64_t sent; /* the position after the last block that was begun */
    _Atomic(wfx_node *) in_use[WFX_MAX_TRANSFERS];
} wfx_async;

/* A ring, from a position to the end of that position's block. */
static inline wfx_bus wfx_async_ring(const wfx_async *self, size_t ring, uint64_t position)
{
    wfx_bus bus = self->node.buses[ring];
    const uint64_t start = ring == WFX_IN_RING ? self->in_ring_start : 0;
    const size_t at = (position - start) % self->ring_frames[ring];
    bus.channels = ring == WFX_IN_RING ? self->node.inputs : self->node.outputs;
    bus.offset = at / self->block_frames * bus.channels * bus.stride + at % self->block_frames;
    return bus;
}

/* Sets up the worker's half. Live, it also runs the work on silence, to warm it up. */
wfx_status wfx_async_start_work(wfx_async *self, wfx_error *err);

/* Offline: sends each whole block, and then waits for the one before it. */
wfx_status wfx_async_work_now(wfx_async *self, wfx_error *err);

/* Waits for the blocks in hand, and has the work forget its input. */
wfx_status wfx_async_clear_work(wfx_async *self, wfx_error *err);

void wfx_async_stop_work(wfx_async *self);

#endif
