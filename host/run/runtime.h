/* What the nodes of one processor share. */
#ifndef WFX_RUN_RUNTIME_H
#define WFX_RUN_RUNTIME_H

#include "host/context/services.h"

typedef struct wfx_runtime {
    wfx_services services;
    uint32_t rate_hz;
    uint32_t fade_frames; /* of a cross-fade; at least 1 */
    bool live;
    atomic_bool sync; /* the callback waits for late stages */
    int priority;     /* SCHED_FIFO for the workers, if it is allowed; 0 for none */
    atomic_bool meters;

    /* By back end. The handles are the control thread's, for building and freeing. */
    wfx_gpu_handle gpus[WFX_BACKEND_COUNT];
    wfx_gpu_kernel *mix_kernels[WFX_BACKEND_COUNT];
    double *gpu_seconds; /* by wfx_queue, while those are being timed; or NULL */

    /* Live: a worker sets a GPU's `lost`, once it has written the first cause. */
    atomic_bool lost[WFX_BACKEND_COUNT], has_cause[WFX_BACKEND_COUNT];
    wfx_error causes[WFX_BACKEND_COUNT];

    bool has_seen_not_finite; /* the audio thread's own: guards then check every sample */

    /* The audio thread's own, for the present call. */
    double deadline_seconds; /* for the answers of sandboxed plugins; INFINITY with `sync` */
    bool late;               /* a stage missed it */
    bool muted;              /* a stage has lost its GPU */
    bool restarted;          /* a stage was told to forget its input */
} wfx_runtime;

/* Live work has one worker fewer than threads, since the callback needs a core too. */
static inline unsigned wfx_worker_count(unsigned threads)
{
    return threads > 1 ? threads - 1 : 1;
}

#endif
