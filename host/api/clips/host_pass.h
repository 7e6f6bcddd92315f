/* Takes clips in host memory through a chain, or a section of one. Each thread has a lane, which
 * takes the next clip whenever it has finished one. */
#ifndef WFX_API_CLIPS_HOST_PASS_H
#define WFX_API_CLIPS_HOST_PASS_H

#include "host/api/clips/chain.h"

typedef struct wfx_host_pass wfx_host_pass;

/* A clip's size after one of several sections: its length including the whole chain's tail, and the
 * latency that stays in it. The latency stays because later sections need the samples before time
 * zero. */
typedef struct wfx_clip_extent {
    uint64_t frames, latency_frames;
} wfx_clip_extent;

typedef struct wfx_host_job {
    wfx_clip_chain *chain;
    wfx_array in;
    wfx_clip_request request; /* without the per-clip fields and the thread count */
    wfx_clip_extent *extents; /* NULL for the whole chain; a pass may lower their latency */
} wfx_host_job;

/* What the job points to is borrowed. Destroy *out even after a failure.
 * Errors: those of making a processor. */
wfx_status wfx_host_pass_create(wfx_host_job job, wfx_host_pass **out, wfx_error *err);

/* Works until the clock of wfx_seconds() reaches the deadline. Once it is done, *result is the
 * caller's to release; until then it is left as it is. Errors: those of making a processor. */
wfx_status wfx_host_pass_run(wfx_host_pass *pass, double deadline, wfx_array *result,
                             wfx_error *err);

/* Accepts NULL. */
void wfx_host_pass_destroy(wfx_host_pass *pass);

#endif
