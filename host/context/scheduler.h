/* Worker threads, and the two kinds of work that they share: jobs, which recur with deadlines, and
 * parallel loops. A worker always takes the job that is due soonest, and otherwise helps the oldest
 * loop. Threads start when they are first needed. [any thread, unless it says otherwise] */
#ifndef WFX_CONTEXT_SCHEDULER_H
#define WFX_CONTEXT_SCHEDULER_H

#include <stdatomic.h>

#include <warpfx/host.h>

typedef struct wfx_scheduler wfx_scheduler;

/* One worker at a time has a job, from begin() to finish(). */
typedef struct wfx_job wfx_job;
struct wfx_job {
    /* How soon its next block is needed, or INFINITY if it has none to do. */
    double (*due_seconds)(const wfx_job *job);

    /* Returns true if the block is now on a GPU, and needs finish(). Meanwhile the worker begins
     * another job, so that the GPU has its next block queued. */
    bool (*begin)(wfx_job *job);
    void (*finish)(wfx_job *job);

    /* The scheduler's own. */
    atomic_bool taken;
    wfx_job *next;
};

/* Runs `task` for each index below `count`, on at most `threads`, of which its owner is one. */
typedef struct wfx_loop wfx_loop;
struct wfx_loop {
    wfx_task *task;
    void *context;
    size_t count;
    unsigned threads;

    /* The scheduler's own. */
    uint32_t float_mode; /* the owner's, so that a result does not depend on who computes it */
    unsigned joined;
    atomic_size_t next_index, helpers;
    wfx_loop *next;
};

/* While it is set, this thread's loops neither lock nor wait: it runs them alone. */
extern _Thread_local bool wfx_has_deadline __attribute__((tls_model("initial-exec")));

/* The cores that this process may use. */
unsigned wfx_core_count(void);

/* NULL if memory ran out. */
wfx_scheduler *wfx_scheduler_create(void);

/* Makes sure of so many workers, and returns how many there are. */
unsigned wfx_scheduler_reserve(wfx_scheduler *scheduler, unsigned workers);

/* Offers a loop to idle workers. It must be awaited before it is reused or freed. */
void wfx_scheduler_submit(wfx_scheduler *scheduler, wfx_loop *loop);

/* Runs the tasks that no worker has taken, and returns when all are done. */
void wfx_scheduler_await(wfx_scheduler *scheduler, wfx_loop *loop);

/* Both at once. Between the tasks, a worker turns to any job that is due sooner than its own. */
void wfx_scheduler_run(wfx_scheduler *scheduler, wfx_loop loop);

/* While there are jobs, the workers run at the highest SCHED_FIFO priority that one has asked for,
 * if that is allowed. Errors: WFX_ERR_MEMORY if no worker can start. */
wfx_status wfx_scheduler_add(wfx_scheduler *scheduler, wfx_job *job, unsigned workers, int priority,
                             wfx_error *err);

/* Waits until no worker has the job. */
void wfx_scheduler_remove(wfx_scheduler *scheduler, wfx_job *job);

/* Says that a job has become due. It neither locks nor waits. [audio-thread] */
void wfx_scheduler_wake(wfx_scheduler *scheduler);

/* Around fork(). The child has none of the threads, and starts its own. */
void wfx_scheduler_before_fork(wfx_scheduler *scheduler);
void wfx_scheduler_after_fork(wfx_scheduler *scheduler, bool is_child);

/* Accepts NULL. It has no jobs or loops left. */
void wfx_scheduler_destroy(wfx_scheduler *scheduler);

#endif
