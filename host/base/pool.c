#include "host/base/pool.h"

#include <math.h>
#include <sched.h>
#include <stdlib.h>

#include <warpfx/limits.h>

#include "host/base/clock.h"
#include "host/base/denormals.h"
#include "host/base/thread.h"

/* Loops follow each other within microseconds. A sleeping thread takes far longer to wake, and may
 * wake on its waker's core, which the two then share for milliseconds. So a thread spins before it
 * sleeps: between these limits, for as long as it has just worked on a loop. With more threads than
 * cores it keeps to the least, since it would be taking a core from one that has work. */
static const double least_spin_seconds = 100e-6, most_spin_seconds = 2e-3;

typedef struct worker {
    wfx_pool *pool;
    pthread_t thread;
} worker;

struct wfx_pool {
    pthread_mutex_t lock;
    pthread_cond_t offered, finished;
    atomic_size_t generation; /* incremented whenever there is new work */
    bool closing;
    wfx_job *jobs; /* not yet taken, oldest first */

    /* The present loop, which changes only under the lock and while it has no helpers. */
    wfx_task *task;
    void *context;
    size_t count;
    uint32_t float_mode; /* the owner's, so that a result does not depend on who computes it */
    atomic_size_t next_index;
    atomic_size_t helpers;

    bool oversubscribed; /* it has more threads than there are cores */
    unsigned worker_count;
    worker workers[];
};

unsigned wfx_core_count(void)
{
    cpu_set_t cores;
    const int count = sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
    return count < WFX_MAX_THREADS ? (unsigned)count : WFX_MAX_THREADS;
}

static double spin_deadline(const wfx_pool *pool, double worked_seconds)
{
    const double spin_seconds = pool->oversubscribed ? 0 : fmin(worked_seconds, most_spin_seconds);
    return wfx_seconds() + fmax(spin_seconds, least_spin_seconds);
}

static void relax(void)
{
#if defined(__x86_64__)
    __builtin_ia32_pause();
#endif
}

/* With the lock held. */
static void wake_workers(wfx_pool *pool)
{
    pool->generation++;
    pthread_cond_broadcast(&pool->offered);
}

/* With the lock held. */
static void await_work(wfx_pool *pool, double deadline)
{
    const size_t seen = pool->generation;
    pthread_mutex_unlock(&pool->lock);
    while (pool->generation == seen && wfx_seconds() < deadline)
        relax();
    pthread_mutex_lock(&pool->lock);
    while (pool->generation == seen)
        pthread_cond_wait(&pool->offered, &pool->lock);
}

/* Called without the lock, and returns with it. */
static void lock_when_zero(wfx_pool *pool, const atomic_size_t *counter, double deadline)
{
    while (*counter && wfx_seconds() < deadline)
        relax();
    pthread_mutex_lock(&pool->lock);
    while (*counter)
        pthread_cond_wait(&pool->finished, &pool->lock);
}

/* Returns how long it worked. */
static double run_tasks(wfx_pool *pool, unsigned thread)
{
    const double started = wfx_seconds();
    for (size_t index; (index = pool->next_index++) < pool->count;)
        pool->task(pool->context, index, thread);
    return wfx_seconds() - started;
}

static void *work(void *context)
{
    const worker *self = context;
    wfx_pool *pool = self->pool;
    const uint32_t own_float_mode = wfx_float_mode();
    double worked_seconds = 0;

    pthread_mutex_lock(&pool->lock);
    while (!pool->closing) {
        wfx_job *job = pool->jobs;
        if (job) {
            pool->jobs = job->next;
            pthread_mutex_unlock(&pool->lock);
            job->run(job->context);
            pthread_mutex_lock(&pool->lock);
            job->unfinished = 0;
            pthread_cond_signal(&pool->finished);
        } else if (pool->next_index < pool->count) {
            pool->helpers++;
            pthread_mutex_unlock(&pool->lock);
            wfx_set_float_mode(pool->float_mode);
            worked_seconds += run_tasks(pool, (unsigned)(self - pool->workers) + 1);
            wfx_set_float_mode(own_float_mode);
            pthread_mutex_lock(&pool->lock);
            pool->helpers--;
            pthread_cond_signal(&pool->finished);
        } else {
            await_work(pool, spin_deadline(pool, worked_seconds));
            worked_seconds = 0;
        }
    }
    pthread_mutex_unlock(&pool->lock);
    return NULL;
}

static void start_workers(wfx_pool *pool, unsigned count)
{
    for (; pool->worker_count < count; pool->worker_count++) {
        worker *next = &pool->workers[pool->worker_count];
        next->pool = pool;
        if (!wfx_thread_start(&next->thread, work, next))
            return;
    }
}

wfx_status wfx_pool_create(unsigned threads, wfx_pool **out, wfx_error *err)
{
    *out = NULL;
    wfx_pool *pool = calloc(1, sizeof *pool + (threads - 1) * sizeof(worker));
    if (!pool)
        return wfx_out_of_memory(err);
    pthread_mutex_init(&pool->lock, NULL);
    pthread_cond_init(&pool->offered, NULL);
    pthread_cond_init(&pool->finished, NULL);
    pool->oversubscribed = threads > wfx_core_count();

    start_workers(pool, threads - 1);
    if (pool->worker_count < threads - 1) {
        wfx_pool_destroy(pool);
        return wfx_fail(err, WFX_ERR_MEMORY,
                        "cannot start %u threads; ask for fewer with option 'threads'", threads);
    }
    *out = pool;
    return WFX_OK;
}

void wfx_pool_loop(wfx_pool *pool, size_t count, wfx_task *task, void *context)
{
    if (count == 1) {
        task(context, 0, 0);
        return;
    }
    pthread_mutex_lock(&pool->lock);
    pool->task = task;
    pool->context = context;
    pool->count = count;
    pool->float_mode = wfx_float_mode();
    pool->next_index = 0;
    wake_workers(pool);
    pthread_mutex_unlock(&pool->lock);

    const double worked_seconds = run_tasks(pool, 0);
    lock_when_zero(pool, &pool->helpers, spin_deadline(pool, worked_seconds));
    pthread_mutex_unlock(&pool->lock);
}

/* With the lock held: the link that points to the job, or the list's end. */
static wfx_job **find_link(wfx_pool *pool, const wfx_job *job)
{
    wfx_job **link = &pool->jobs;
    while (*link && *link != job)
        link = &(*link)->next;
    return link;
}

void wfx_pool_submit(wfx_pool *pool, wfx_job *job)
{
    job->next = NULL;
    job->unfinished = 1;
    pthread_mutex_lock(&pool->lock);
    *find_link(pool, NULL) = job;
    wake_workers(pool);
    pthread_mutex_unlock(&pool->lock);
}

void wfx_pool_await(wfx_pool *pool, wfx_job *job)
{
    pthread_mutex_lock(&pool->lock);
    wfx_job **link = find_link(pool, job);
    const bool untaken = *link != NULL;
    if (untaken)
        *link = job->next;
    pthread_mutex_unlock(&pool->lock);

    if (untaken) {
        job->run(job->context);
        return;
    }
    lock_when_zero(pool, &job->unfinished, spin_deadline(pool, 0));
    pthread_mutex_unlock(&pool->lock);
}

void wfx_pool_destroy(wfx_pool *pool)
{
    if (!pool)
        return;
    pthread_mutex_lock(&pool->lock);
    pool->closing = true;
    wake_workers(pool);
    pthread_mutex_unlock(&pool->lock);
    for (unsigned i = 0; i < pool->worker_count; i++)
        pthread_join(pool->workers[i].thread, NULL);

    pthread_cond_destroy(&pool->finished);
    pthread_cond_destroy(&pool->offered);
    pthread_mutex_destroy(&pool->lock);
    free(pool);
}
