/* What the threads of one run share. Private to host/batch. */
#ifndef WFX_BATCH_BATCH_RUN_H
#define WFX_BATCH_BATCH_RUN_H

#include "host/batch/gpus.h"
#include "host/batch/list.h"
#include "host/batch/options.h"

typedef struct wfx_batch_run {
    wfx_list *list;
    const wfx_batch_options *options;
    unsigned cores, jobs;
    wfx_backend backend;
    wfx_context *context;
    wfx_batch_gpus gpus;
    wfx_hashed_files hashed;

    atomic_bool cancelled;
    uint64_t total_samples; /* of the pending inputs */
    _Atomic uint64_t done_samples;

    pthread_mutex_t lock;          /* of the rest, and of the observer */
    uint64_t turns, planned_turns; /* that workers have begun, and have planned in that order */
    pthread_cond_t planned;
    size_t next; /* the item that the present stage takes next */
    wfx_variant *next_variant;
    uint64_t untaken_samples;
    void *told; /* a tsearch() tree of digests */
} wfx_batch_run;

/* Runs `work` on each of `count` workers, and reports progress until all have returned.
 * Errors: WFX_ERR_MEMORY, WFX_ERR_CANCELLED. */
wfx_status wfx_run_spread(wfx_batch_run *run, unsigned count,
                          void (*work)(wfx_batch_run *run, unsigned worker), wfx_error *err);

/* With the lock held: the next item that is pending, or NULL at the end or once cancelled. */
wfx_item *wfx_run_take(wfx_batch_run *run);

/* Marks an item as failed, because of its own files or of a chain that other items may share. */
void wfx_run_fail(wfx_batch_run *run, wfx_item *item, const char *cause);

/* Forwards messages about chains: each distinct warning once, and the notes of the first chain. */
wfx_listener wfx_run_chain_listener(wfx_batch_run *run, bool first);

/* Plans an item as `render` would, so that the bytes are the same, and does not start it. The
 * listener may be NULL, and otherwise must outlive the processor. Errors: those of
 * wfx_processor_create_offline(). */
wfx_status wfx_run_plan(const wfx_batch_run *run, const wfx_item *item, wfx_backend backend,
                        unsigned gpu, unsigned threads, const wfx_listener *listener,
                        wfx_processor **out, wfx_error *err);

/* Forwards messages about files: every warning, and each kind of note once. */
wfx_listener wfx_run_file_listener(wfx_batch_run *run);

/* An item's share of the work. */
static inline uint64_t wfx_item_samples(const wfx_item *item)
{
    return (item->frames + 1) * item->stream.channels;
}

static inline uint64_t wfx_tail_frames(const wfx_batch_sound *sound, uint32_t rate_hz,
                                       uint64_t whole_frames)
{
    return sound->whole_tail ? whole_frames : (uint64_t)(sound->tail_seconds * rate_hz + 0.5);
}

/* prescan.c: the checks that run before any rendering. */

/* An input that stands for the whole list, with the frames of all of them. Its variant is NULL if
 * none of those that it tries can be read. */
wfx_item wfx_prescan_typical(const wfx_list *list, uint32_t rate_hz);

/* Skips the items that are done, fails those that cannot be opened, and measures the rest.
 * Errors: those of wfx_run_spread(). */
wfx_status wfx_prescan_items(wfx_batch_run *run, wfx_error *err);

/* Opens an item's inputs, and notes its stream and frames. Close them even after a failure.
 * Errors: those of wfx_inputs_open(). */
wfx_status wfx_item_open(const wfx_list *list, wfx_item *item, uint32_t rate_hz, wfx_inputs *out,
                         wfx_error *err);

/* worker.c: renders items until none is left. */
void wfx_worker_run(wfx_batch_run *run, unsigned index);

#endif
