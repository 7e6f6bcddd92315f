/* A worker reuses its started processor while each next item has the same plan. Items are sorted so
 * that this happens often. */
#ifndef WFX_BATCH_WORKER_PROCESSOR_H
#define WFX_BATCH_WORKER_PROCESSOR_H

#include "host/batch/batch_run.h"

typedef struct wfx_worker_processor {
    wfx_batch_run *run;
    unsigned worker;
    wfx_listener listener;    /* the worker may change it between calls of the processor */
    wfx_processor *processor; /* with its memory claimed; or NULL */
    wfx_item planned_for;
    bool may_have_failed; /* as when a plugin has crashed, and it cannot be reset */
} wfx_worker_processor;

/* Takes over `next`, which has been planned for the item, and leaves a processor that is started
 * and fresh for it. Errors: those of wfx_processor_reset() and wfx_processor_start(). */
wfx_status wfx_worker_processor_ready(wfx_worker_processor *self, const wfx_item *item,
                                      wfx_processor *next, wfx_error *err);

/* Does nothing if there is no processor. */
void wfx_worker_processor_drop(wfx_worker_processor *self);

#endif
