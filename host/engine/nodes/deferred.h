/* The deferred stage, as its two halves share it. The audio thread (deferred.c) writes input to one
 * ring and reads output `slack` frames later from another; a worker (deferred_work.c) fills it in
 * between. Positions count frames since the stage last started from silence. */
#ifndef WFX_ENGINE_DEFERRED_H
#define WFX_ENGINE_DEFERRED_H

#include <semaphore.h>

#include "host/engine/nodes/concealer.h"
#include "host/engine/nodes/gpu_transfer.h"

/* Its buses. A ring is a whole number of blocks, each with all its channels together, so that a
 * callback of thousands of channels touches one stretch of memory, and a GPU copies a block
 * straight from and to the rings. */
enum { WFX_IN_RING, WFX_OUT_RING, WFX_TRANSFER_BUSES };

typedef enum wfx_deferred_state {
    WFX_RUNNING,
    WFX_OVERRUN, /* the input ring was full; the worker is to clear the stage */
    WFX_CLEARED, /* the worker has let go; the audio thread is to restart the stage */
    WFX_MUTED,   /* for good */
} wfx_deferred_state;

typedef struct wfx_deferred {
    wfx_node node;
    uint32_t block_frames, slack_frames;
    size_t ring_frames[WFX_TRANSFER_BUSES];
    uint32_t first_input, first_output;
    /* Where the output ring starts in its bus, in blocks. The spare has a ring of its own, as a GPU
     * that was given up may yet write a block. */
    size_t first_out_block;
    bool in_callback; /* then the audio thread is its own worker */

    _Atomic wfx_deferred_state state;
    _Atomic uint64_t origin_frame; /* the chain's frame at position 0 */
    _Atomic uint64_t written;      /* the audio thread's position in the input */
    _Atomic uint64_t done;         /* the worker's, in both input and output */
    sem_t progress;                /* posted only for a callback that may wait */

    /* The audio thread's own. */
    uint64_t chain_frame;
    wfx_concealer concealer;

    /* The worker's own. */
    wfx_duty duty;
    wfx_node *work;  /* the child, or the spare once that has taken over */
    wfx_node *spare; /* the same part on the CPU, unstarted; NULL if the child is one */
    wfx_gpu_transfer transfer;
} wfx_deferred;

/* A ring, from a position to the end of that position's block. */
static inline wfx_bus wfx_deferred_ring(const wfx_deferred *self, size_t ring, uint64_t position)
{
    wfx_bus bus = self->node.buses[ring];
    const size_t at = position % self->ring_frames[ring];
    bus.channels = ring == WFX_IN_RING ? self->node.inputs : self->node.outputs;
    const size_t block =
        at / self->block_frames + (ring == WFX_IN_RING ? 0 : self->first_out_block);
    bus.offset = block * bus.channels * bus.stride + at % self->block_frames;
    return bus;
}

/* Readies the worker's half, and runs it on silence so that the first sound finds it warm. */
wfx_status wfx_deferred_start_work(wfx_deferred *self, wfx_error *err);

#endif
