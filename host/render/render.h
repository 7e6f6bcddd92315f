/* File to file: reading, processing and writing overlapped, in memory that does not grow. */
#ifndef WFX_RENDER_RENDER_H
#define WFX_RENDER_RENDER_H

#include <warpfx/warpfx.h>

#include "host/io/inputs.h"
#include "host/render/loudness.h"

typedef struct wfx_render_job {
    wfx_inputs inputs;
    wfx_processor *processor; /* offline, steady, started, and not yet fed */
    wfx_context *shared;      /* its context, whose threads read and write too */
    wfx_listener listener;
    wfx_outputs outputs;  /* the chain's own, and then those of its buses */
    uint64_t tail_frames; /* that follow the longest input's last */
    /* Those are the plan's whole tail, which is to end sooner if the sound does. */
    bool ends_with_sound;

    /* If it has a ceiling, the writers must hold, and there is a result for each. */
    wfx_loudness_target target;
    wfx_loudness_result *results;

    /* Called on the caller's thread after each block; false cancels the render. May be NULL. */
    bool (*progress)(void *context, uint64_t frames_done);
    void *context;
} wfx_render_job;

/* Writes the latency-compensated result; the caller finishes and publishes it. If it would clip, it
 * may start again, so that the writers can turn all of it down. Errors: WFX_ERR_CANCELLED,
 * WFX_ERR_MEMORY, and those of the reader, the processor, the writer and wfx_loudness_deliver(). */
wfx_status wfx_render(const wfx_render_job *job, wfx_error *err);

#endif
