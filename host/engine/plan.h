/* What the planners decided: where each effect runs, and what the whole takes. */
#ifndef WFX_ENGINE_PLAN_H
#define WFX_ENGINE_PLAN_H

#include "host/base/backend.h"
#include "host/graph/spec.h"

enum { WFX_MAX_TIERS = 8 };

/* Live: an effect's parts of one block size. */
typedef struct wfx_tier {
    uint32_t block_frames; /* 1 for work that is done frame by frame */
    uint32_t partitions;
    wfx_backend backend;
    bool deferred;   /* to a worker; if not, it runs in the callback */
    uint32_t slices; /* how many parts share it out */
} wfx_tier;

/* Where one effect or group runs. */
typedef struct wfx_placement {
    const wfx_entry *entry;
    unsigned depth; /* in groups */
    bool bypassed;  /* then it is left out, and nothing below is set */
    wfx_backend backend;
    uint32_t inputs, outputs;
    uint32_t partitions; /* 0 if it has none */
    uint32_t partition_frames;
    wfx_tier tiers[WFX_MAX_TIERS]; /* live, in place of the two above */
    size_t tier_count;
} wfx_placement;

typedef struct wfx_plan {
    wfx_backend backend; /* of effects that name none; never auto */
    char reason[512];    /* why auto chose it; empty if the user did */
    char device[256];    /* the name of the GPU in use; empty if none is */
    unsigned threads;
    wfx_domain domain; /* of the buses that wfx_chain_process() takes: float32 or float64 */
    bool alters;       /* false if no effect is at work, so that the output is the input */
    uint32_t outputs;
    wfx_layout layout;       /* of the output; all zero if nothing names it */
    uint32_t block_frames;   /* the longest call */
    uint32_t quantum_frames; /* every call is a multiple of this */
    uint64_t latency_frames;
    uint64_t tail_frames;
    uint64_t unknown_tail_frames; /* the share of that which is only a cap; 0 if a tail was given */
    uint64_t host_bytes, device_bytes;
    uint64_t largest_buffer_bytes;     /* on the device */
    double callback_load, worker_load; /* live: estimates, in cores */
    wfx_placement *placements;         /* in the spec's order */
    size_t placement_count;
} wfx_plan;

#endif
