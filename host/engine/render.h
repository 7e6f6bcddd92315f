/* File to file: reading, processing and writing overlapped, in memory that does not grow. */
#ifndef WFX_ENGINE_RENDER_H
#define WFX_ENGINE_RENDER_H

#include "host/engine/chain.h"
#include "host/io/writer.h"

typedef struct wfx_render_job {
    wfx_reader *reader;
    wfx_chain *chain; /* started, and not yet fed */
    wfx_writer *writer;
    /* So many frames follow the input's last, less what is silent at the end of the plan's
     * unknown_tail_frames. */
    uint64_t tail_frames;

    /* Called on the caller's thread after each block; false cancels the render. May be NULL. */
    bool (*progress)(void *context, uint64_t frames_done);
    /* Stands in for wfx_chain_reset(), if that needs a lock. May be NULL. */
    wfx_status (*reset_chain)(void *context, wfx_error *err);
    void *context;
} wfx_render_job;

/* Writes the latency-compensated result; the caller commits it. If it would clip, it may
 * start again, so that the writer can turn all of it down.
 * Errors: WFX_ERR_CANCELLED, WFX_ERR_MEMORY, and those of the reader, chain and writer. */
wfx_status wfx_render(const wfx_render_job *job, wfx_error *err);

#endif
