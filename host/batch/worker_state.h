/* One thread of a batch, as worker.c and worker_chain.c share it. */
#ifndef WFX_BATCH_WORKER_STATE_H
#define WFX_BATCH_WORKER_STATE_H

#include "host/batch/shift.h"
#include "host/engine/render.h"

typedef struct wfx_worker {
    wfx_shift *shift;
    unsigned index;
    wfx_device *devices[WFX_BACKEND_COUNT];
    wfx_kit *kit;
    wfx_chain *chain; /* on that kit, with its memory claimed; or NULL */

    /* The last kit's chain, kept until the next has started, which then finds the spectra of the
     * IRs that they share. Both may be NULL. */
    wfx_kit *old_kit;
    wfx_chain *old_chain;

    /* Of the present item. */
    wfx_item *item;
    unsigned threads;
    bool rendering;
    uint64_t reported_samples;
    wfx_render_job job;
    uint64_t out_frames;
    bool replaces_own;
    wfx_digest replaced;
} wfx_worker;

/* Leaves `chain` started and fresh for the present item, or NULL after a failure.
 * Errors: those of wfx_chain_create(), wfx_chain_reset() and wfx_kit_start(). */
wfx_status wfx_worker_ready_chain(wfx_worker *self, wfx_error *err);

/* wfx_chain_reset(), under the locks that it needs. */
wfx_status wfx_worker_reset_chain(void *worker, wfx_error *err);

/* Before `kit` changes: drops the chain, or keeps it as the old one. `next` may be NULL. */
void wfx_worker_leave_kit(wfx_worker *self, const wfx_kit *next);

/* Neither needs there to be one. */
void wfx_worker_drop_chain(wfx_worker *self);
void wfx_worker_drop_old_chain(wfx_worker *self);

#endif
