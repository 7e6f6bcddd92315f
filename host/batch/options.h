/* How a batch is to run, and whom it reports to. */
#ifndef WFX_BATCH_OPTIONS_H
#define WFX_BATCH_OPTIONS_H

#include "host/base/backend.h"
#include "host/io/writer.h"

/* What `render` takes, and all that can change an output besides its input and chain. */
typedef struct wfx_batch_sound {
    const char *version; /* the program's */
    wfx_backend backend;
    uint32_t block_frames; /* 0 for the fastest */
    uint32_t rate_hz;      /* 0 for each input's own */
    double tempo_bpm;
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
    unsigned jobs;    /* files at once; 0 chooses a count */
    uint32_t shard, shard_count;
    bool force;   /* redoes what is done */
    bool replace; /* even files that no batch wrote */
    wfx_batch_observer observer;
} wfx_batch_options;

#endif
