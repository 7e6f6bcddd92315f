/* What the planner is asked for, besides the graph. */
#ifndef WFX_PLAN_REQUEST_H
#define WFX_PLAN_REQUEST_H

#include "host/graph/graph.h"
#include "host/run/node.h"

#define WFX_NO_BUDGET UINT32_MAX

typedef struct wfx_plan_request {
    wfx_backend backend; /* of effects that name none; not auto */
    unsigned threads;
    bool steady; /* every call is the longest or, offline, whole quanta */
    /* The calls that the schedule takes. Offline it is all zero until the planner has chosen. */
    wfx_site site;
    uint32_t outputs; /* that a chain with one feeds; 0 for one */
    uint64_t min_latency_frames;
    bool bypass;

    /* Offline. */
    uint32_t block_frames; /* 0 for the fastest */
    uint64_t job_frames;   /* with the tail; 0 if unknown */
    /* Over all channels: the longest call that memory allows, for an effect on a GPU that asks for
     * more than the usual. See call_length.h. */
    uint32_t gpu_call_samples;

    /* Live, where callback_frames is the longest, and otherwise 0. Effects take a block of latency
     * each, while spare_frames last, to leave the callback altogether: those on a GPU always, and
     * those on the CPU if `relieve_callback`. */
    uint32_t callback_frames, spare_frames;
    bool relieve_callback;

    /* GPUs that have failed. If `covers`, the CPU takes over their work; otherwise it is muted. */
    bool lost[WFX_BACKEND_COUNT], covers;

    wfx_error *split_error; /* the planner's own: why an effect could not be split */
} wfx_plan_request;

#endif
