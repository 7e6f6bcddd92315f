/* Renders a list of files on every core and GPU, leaving out those that are already done. */
#ifndef WFX_BATCH_BATCH_H
#define WFX_BATCH_BATCH_H

#include "host/batch/fleet.h"
#include "host/batch/list.h"
#include "host/io/writer.h"

/* What `render` takes, and all that can change an output besides its input and chain. */
typedef struct wfx_batch_sound {
    const char *version; /* the program's */
    wfx_backend backend;
    uint32_t block_frames; /* 0 for the fastest */
    uint32_t rate_hz;      /* 0 for each input's own */
    wfx_output_choices choices;
    bool whole_tail;
    double tail_seconds; /* without whole_tail */
} wfx_batch_sound;

/* Called one at a time, on any of the batch's threads. */
typedef struct wfx_batch_observer {
    wfx_listener listener;
    /* For each failure, unless another file has failed for the same cause in the chain. */
    void (*failed)(void *context, const char *message);
    /* Several times a second: how much of the rendering is done, from 0 to 1. False cancels. */
    bool (*progress)(void *context, double fraction);
    void *context;
} wfx_batch_observer;

typedef struct wfx_batch_options {
    wfx_batch_sound sound;
    int gpu;          /* an index, or WFX_EVERY_GPU */
    unsigned threads; /* in all; 0 for one per core */
    unsigned jobs;    /* files at once; 0 for as many as pay */
    uint32_t shard, shard_count;
    bool force;   /* redoes what is done */
    bool replace; /* even files that the records do not show as its own */
    wfx_batch_observer observer;
} wfx_batch_options;

/* Cuts the list down to the shard, sorts it by output, and gives each item its outcome: pending
 * only after a cancellation or once every GPU has failed. A file that fails is no error of the
 * batch's. *backend is the one in use, which is still auto if that had nothing to choose for.
 * Errors: WFX_ERR_ARGUMENT (outputs that clash), WFX_ERR_FILE (the output folder), WFX_ERR_DEVICE,
 * WFX_ERR_MEMORY, WFX_ERR_CANCELLED. */
wfx_status wfx_batch_run(wfx_list *list, const wfx_batch_options *options, wfx_backend *backend,
                         wfx_error *err);

/* The input that this thread is rendering, or NULL: what to name after a crash. */
extern _Thread_local const char *wfx_batch_input;

#endif
