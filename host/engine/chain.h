/* A spec at work on a stream: opened and planned, then started, then fed.
 * One thread at a time. */
#ifndef WFX_ENGINE_CHAIN_H
#define WFX_ENGINE_CHAIN_H

#include "host/base/listener.h"
#include "host/base/pool.h"
#include "host/engine/plan.h"
#include "host/engine/runtime.h"
#include "host/engine/timing.h"

typedef struct wfx_chain wfx_chain;

/* What offline chains can share, in place of opening their own. It outlives them. */
typedef struct wfx_loan {
    const struct wfx_rack *rack; /* for the same spec and input */
    wfx_device *const *devices;  /* by back end: each that the plan may need */
} wfx_loan;

typedef struct wfx_chain_options {
    wfx_stream input;
    wfx_layout layout;           /* all zero if nothing names it */
    uint64_t input_frames;       /* how long the job is; 0 if unknown */
    const uint64_t *tail_frames; /* how much follows the input; NULL for the chain's whole tail */
    wfx_backend backend;
    unsigned gpu_index;
    uint32_t block_frames;    /* 0 for the fastest */
    unsigned threads;         /* 0 for one per core */
    wfx_listener listener;    /* hears the effects' notes and warnings */
    const wfx_timing *timing; /* for live use, where block_frames is ignored; NULL offline */
    /* Live: the timing's budget is a latency that is already fixed. A quicker chain is delayed to
     * it, and refusing a slower one is left to the caller. */
    bool fills_budget;
    const wfx_loan *loan; /* may be NULL; with one, the back end is not auto */
    /* The spec's effects for this input, which the chain takes over, leaving the rack empty. If
     * it is NULL or empty, the chain opens its own. */
    struct wfx_rack *opened;
} wfx_chain_options;

/* Opens the effects, plans the job and opens its GPU. The spec must outlive the chain. Release
 * the chain with wfx_chain_destroy(). On failure *out is NULL. Errors: WFX_ERR_FILE,
 * WFX_ERR_CONTENT, WFX_ERR_DEVICE, WFX_ERR_MEMORY. */
wfx_status wfx_chain_create(const wfx_graph_spec *spec, const wfx_chain_options *options,
                            wfx_chain **out, wfx_error *err);

const wfx_plan *wfx_chain_plan(const wfx_chain *chain);

/* The chain's threads, for work that should share them. */
wfx_pool *wfx_chain_pool(wfx_chain *chain);

/* Has the effects do what waited for a back end. wfx_chain_start() does this for a chain with no
 * loan; a lent rack needs it once, through any of its chains. Errors: those of the effects. */
wfx_status wfx_chain_prepare(wfx_chain *chain, wfx_error *err);

/* Allocates and prepares every stage. Call it once. Errors: WFX_ERR_DEVICE, WFX_ERR_MEMORY. */
wfx_status wfx_chain_start(wfx_chain *chain, wfx_error *err);

/* Overwrites `out`, which may not overlap `in`, waiting for devices offline and never live. The
 * output is latency_frames late. Errors: WFX_ERR_DEVICE. */
wfx_status wfx_chain_process(wfx_chain *chain, wfx_bus in, wfx_bus out, uint32_t frames,
                             wfx_error *err);

/* Names, once each, the plugins that have misbehaved; `finished` says that no more sound will come.
 * Returns how many samples were silenced since the last call. [main-thread] */
uint64_t wfx_chain_report(wfx_chain *chain, bool finished);

wfx_listener wfx_chain_listener(const wfx_chain *chain);

/* Offline: adds to the clock from now on, or stops for NULL. Meanwhile each upload, run of kernels
 * and download is waited for, so that none overlaps another and the chain is slower. */
void wfx_chain_clock_queues(wfx_chain *chain, wfx_queue_clock *clock);

/* Offline: forgets all input, so that it goes on as it would have after its start. After a failure
 * it can only be destroyed. Errors: those of wfx_chain_start(). */
wfx_status wfx_chain_reset(wfx_chain *chain, wfx_error *err);

/* Live: glides to an edit of the chain's spec; false if that takes a new chain. [main-thread] */
bool wfx_chain_glide(wfx_chain *chain, const wfx_edit *edit);

/* Live: each member says which thread may use it. */
wfx_health *wfx_chain_health(wfx_chain *chain);

/* Live: the stages that workers have yet to bring up to date. [any thread] */
uint64_t wfx_chain_backlog(const wfx_chain *chain);

/* Accepts NULL. */
void wfx_chain_destroy(wfx_chain *chain);

#endif
