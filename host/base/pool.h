/* A fixed set of threads that share parallel loops and background jobs, so that a render keeps
 * every core busy without ever having more threads than cores. One thread owns the pool, counts as
 * its thread 0, and makes every call. */
#ifndef WFX_BASE_POOL_H
#define WFX_BASE_POOL_H

#include <stdatomic.h>

#include <warpfx/host.h>

typedef struct wfx_pool wfx_pool;

typedef struct wfx_job {
    void (*run)(void *context);
    void *context;
    /* The pool's own. */
    struct wfx_job *next;
    atomic_size_t unfinished;
} wfx_job;

/* The cores that this process may use. */
unsigned wfx_core_count(void);

/* Release it with wfx_pool_destroy(). On failure *out is NULL. Errors: WFX_ERR_MEMORY. */
wfx_status wfx_pool_create(unsigned threads, wfx_pool **out, wfx_error *err);

/* Runs task for each index below count, on this thread and any idle ones, and waits for all. */
void wfx_pool_loop(wfx_pool *pool, size_t count, wfx_task *task, void *context);

/* Offers a job to the next idle thread. It must be awaited before it is reused or freed. */
void wfx_pool_submit(wfx_pool *pool, wfx_job *job);

/* Returns when the job is done, and runs it here if no thread has taken it. */
void wfx_pool_await(wfx_pool *pool, wfx_job *job);

/* Accepts NULL. */
void wfx_pool_destroy(wfx_pool *pool);

#endif
