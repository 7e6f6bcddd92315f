#include "host/context/scheduler.h"

#include <math.h>
#include <sched.h>
#include <semaphore.h>
#include <stdlib.h>

#include <warpfx/counts.h>
#include <warpfx/limits.h>

#include "host/base/clock.h"
#include "host/base/denormals.h"
#include "host/base/thread.h"

/* Loops follow each other within microseconds. A sleeping thread takes far longer to wake, and may
 * wake on its waker's core, which the two then share for milliseconds. So a thread spins before it
 * sleeps: between these limits, for as long as it has just worked on a loop. With more threads than
 * cores it keeps to the least, since it would be taking a core from one that has work. */
static const double least_spin_seconds = 100e-6, most_spin_seconds = 2e-3;

struct wfx_scheduler {
    pthread_mutex_t lock;
    pthread_cond_t released; /* a worker has let go of a job or a loop */
    sem_t wakes;
    atomic_uint generation; /* counts the times that there may have been new work */
    atomic_int sleepers;
    atomic_bool oversubscribed; /* it has more threads than there are cores */
    bool closing;
    wfx_job *jobs;
    wfx_loop *loops; /* oldest first */
    int priority;
    unsigned worker_count;
    pthread_t workers[WFX_MAX_THREADS];
};

/* GCC takes the model from the definition, whatever the declaration says. */
_Thread_local bool wfx_has_deadline __attribute__((tls_model("initial-exec")));

/* Initial-exec, because the other models may allocate when the audio thread first looks. */
static _Thread_local __attribute__((tls_model("initial-exec"))) struct {
    wfx_scheduler *scheduler;
    const wfx_job *job; /* the one in hand */
    unsigned seen_generation;
} worker;

unsigned wfx_core_count(void)
{
    cpu_set_t cores;
    const int count = sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
    return count < WFX_MAX_THREADS ? (unsigned)count : WFX_MAX_THREADS;
}

static void init_locks(wfx_scheduler *self)
{
    /* A worker with a deadline may find the lock held by a thread of ordinary priority. */
    pthread_mutexattr_t inherits;
    pthread_mutexattr_init(&inherits);
    pthread_mutexattr_setprotocol(&inherits, PTHREAD_PRIO_INHERIT);
    if (pthread_mutex_init(&self->lock, &inherits) != 0)
        pthread_mutex_init(&self->lock, NULL);
    pthread_mutexattr_destroy(&inherits);
    pthread_cond_init(&self->released, NULL);
    sem_init(&self->wakes, 0, 0);
}

wfx_scheduler *wfx_scheduler_create(void)
{
    wfx_scheduler *self = calloc(1, sizeof *self);
    if (self)
        init_locks(self);
    return self;
}

static void wake(wfx_scheduler *self, unsigned workers)
{
    self->generation++;
    /* Read once and first: a worker that wakes meanwhile would otherwise be counted twice. */
    const int sleepers = self->sleepers;
    int woken;
    sem_getvalue(&self->wakes, &woken);
    for (; workers > 0 && woken < sleepers; workers--, woken++)
        sem_post(&self->wakes);
}

void wfx_scheduler_wake(wfx_scheduler *scheduler)
{
    wake(scheduler, 1);
}

static double spin_deadline(const wfx_scheduler *self, double worked_seconds)
{
    const double earned_seconds =
        self->oversubscribed ? 0 : fmin(worked_seconds, most_spin_seconds);
    return wfx_seconds() + fmax(earned_seconds, least_spin_seconds);
}

static void relax(void)
{
#if defined(__x86_64__)
    __builtin_ia32_pause();
#endif
}

/* With the lock held: takes the job that is due soonest, if that is before `limit`. */
static wfx_job *take_job(const wfx_scheduler *self, double limit)
{
    wfx_job *soonest = NULL;
    for (wfx_job *job = self->jobs; job; job = job->next) {
        const double due = job->taken ? INFINITY : job->due_seconds(job);
        if (due < limit) {
            soonest = job;
            limit = due;
        }
    }
    if (soonest)
        soonest->taken = true;
    return soonest;
}

/* With the lock held, which it lets go of meanwhile. Begins `job` and then finishes `queued`,
 * either of which may be NULL. Returns the job if it is left on a GPU. */
static wfx_job *serve(wfx_scheduler *self, wfx_job *job, wfx_job *queued)
{
    pthread_mutex_unlock(&self->lock);
    const wfx_job *interrupted = worker.job;
    const uint32_t float_mode = wfx_flush_denormals();
    worker.job = job;
    wfx_has_deadline = true;
    const bool on_gpu = job && job->begin(job);
    if (queued)
        queued->finish(queued);
    worker.job = interrupted;
    wfx_has_deadline = interrupted != NULL;
    wfx_set_float_mode(float_mode);

    pthread_mutex_lock(&self->lock);
    if (queued)
        queued->taken = false;
    if (job && !on_gpu)
        job->taken = false;
    pthread_cond_broadcast(&self->released);
    return on_gpu ? job : NULL;
}

/* Between tasks, a worker does whatever has come up that is due sooner than what it has in hand. */
static void yield(void)
{
    wfx_scheduler *self = worker.scheduler;
    if (!self || self->generation == worker.seen_generation)
        return;
    worker.seen_generation = self->generation;
    pthread_mutex_lock(&self->lock);
    for (wfx_job *job;
         (job = take_job(self, worker.job ? worker.job->due_seconds(worker.job) : INFINITY));)
        if (serve(self, job, NULL))
            serve(self, NULL, job);
    pthread_mutex_unlock(&self->lock);
}

/* Returns how long it worked. */
static double run_tasks(wfx_loop *loop, unsigned thread)
{
    const double started = wfx_seconds();
    for (size_t index; (index = loop->next_index++) < loop->count; yield())
        loop->task(loop->context, index, thread);
    return wfx_seconds() - started;
}

/* With the lock held. A task may be long, so while there are jobs the first worker takes none. */
static wfx_loop *find_loop(const wfx_scheduler *self)
{
    if (self->jobs && pthread_equal(pthread_self(), self->workers[0]))
        return NULL;
    wfx_loop *loop = self->loops;
    while (loop && (loop->next_index >= loop->count || loop->joined + 1 >= loop->threads))
        loop = loop->next;
    return loop;
}

/* With the lock held, which it lets go of meanwhile. Returns how long it worked. */
static double help(wfx_scheduler *self, wfx_loop *loop)
{
    const unsigned thread = ++loop->joined;
    const uint32_t own_float_mode = wfx_float_mode();
    loop->helpers++;
    pthread_mutex_unlock(&self->lock);
    wfx_set_float_mode(loop->float_mode);
    const double seconds = run_tasks(loop, thread);
    wfx_set_float_mode(own_float_mode);
    pthread_mutex_lock(&self->lock);
    loop->helpers--;
    pthread_cond_broadcast(&self->released);
    return seconds;
}

/* With the lock held, which it lets go of meanwhile. While there are jobs it does not spin, since
 * those come a whole callback apart. */
static void await_work(wfx_scheduler *self, unsigned seen, double worked_seconds)
{
    const bool spins = !self->jobs;
    pthread_mutex_unlock(&self->lock);
    const double deadline = spins ? spin_deadline(self, worked_seconds) : 0;
    while (spins && self->generation == seen && wfx_seconds() < deadline)
        relax();
    self->sleepers++;
    if (self->generation == seen)
        sem_wait(&self->wakes);
    self->sleepers--;
    pthread_mutex_lock(&self->lock);
}

static void *work(void *context)
{
    wfx_scheduler *self = worker.scheduler = context;
    wfx_job *queued = NULL;
    double worked_seconds = 0;
    pthread_mutex_lock(&self->lock);
    while (!self->closing) {
        const unsigned seen = worker.seen_generation = self->generation;
        wfx_job *job = take_job(self, INFINITY);
        wfx_loop *loop = job || queued ? NULL : find_loop(self);
        if (job || queued) {
            queued = serve(self, job, queued);
        } else if (loop) {
            worked_seconds += help(self, loop);
        } else {
            await_work(self, seen, worked_seconds);
            worked_seconds = 0;
        }
    }
    pthread_mutex_unlock(&self->lock);
    return NULL;
}

/* With the lock held. */
static void apply_priority(const wfx_scheduler *self, unsigned first_worker)
{
    for (unsigned i = first_worker; i < self->worker_count; i++)
        pthread_setschedparam(self->workers[i], self->priority ? SCHED_FIFO : SCHED_OTHER,
                              &(struct sched_param){self->priority});
}

/* With the lock held. The workers that do start share the work of any that cannot. */
static void start_workers(wfx_scheduler *self, unsigned count)
{
    const unsigned first = self->worker_count;
    if (first >= count)
        return;
    while (self->worker_count < wfx_min(count, WFX_MAX_THREADS) &&
           wfx_thread_start(&self->workers[self->worker_count], work, self))
        pthread_setname_np(self->workers[self->worker_count++], "warpfx-worker");
    self->oversubscribed = self->worker_count >= wfx_core_count();
    if (self->priority)
        apply_priority(self, first);
}

unsigned wfx_scheduler_reserve(wfx_scheduler *scheduler, unsigned workers)
{
    pthread_mutex_lock(&scheduler->lock);
    start_workers(scheduler, workers);
    const unsigned count = scheduler->worker_count;
    pthread_mutex_unlock(&scheduler->lock);
    return count;
}

/* With the lock held: the link that points to the loop, or the list's end. */
static wfx_loop **find_link(wfx_scheduler *self, const wfx_loop *loop)
{
    wfx_loop **link = &self->loops;
    while (*link && *link != loop)
        link = &(*link)->next;
    return link;
}

void wfx_scheduler_submit(wfx_scheduler *scheduler, wfx_loop *loop)
{
    *loop = (wfx_loop){loop->task, loop->context, loop->count, loop->threads,
                       .float_mode = wfx_float_mode()};
    if (loop->threads == 1)
        return;
    pthread_mutex_lock(&scheduler->lock);
    start_workers(scheduler, loop->threads - 1);
    *find_link(scheduler, NULL) = loop;
    pthread_mutex_unlock(&scheduler->lock);
    wake(scheduler, (unsigned)wfx_min(loop->count + 1, loop->threads));
}

void wfx_scheduler_await(wfx_scheduler *scheduler, wfx_loop *loop)
{
    const double deadline = spin_deadline(scheduler, run_tasks(loop, 0));
    if (loop->threads == 1)
        return;
    while (loop->helpers && wfx_seconds() < deadline)
        relax();
    pthread_mutex_lock(&scheduler->lock);
    *find_link(scheduler, loop) = loop->next;
    while (loop->helpers)
        pthread_cond_wait(&scheduler->released, &scheduler->lock);
    pthread_mutex_unlock(&scheduler->lock);
}

void wfx_scheduler_run(wfx_scheduler *scheduler, wfx_loop loop)
{
    if (wfx_has_deadline || loop.count == 1 || loop.threads == 1) {
        for (size_t index = 0; index < loop.count; index++, yield())
            loop.task(loop.context, index, 0);
        return;
    }
    wfx_scheduler_submit(scheduler, &loop);
    wfx_scheduler_await(scheduler, &loop);
}

wfx_status wfx_scheduler_add(wfx_scheduler *scheduler, wfx_job *job, unsigned workers, int priority,
                             wfx_error *err)
{
    pthread_mutex_lock(&scheduler->lock);
    start_workers(scheduler, workers);
    const bool has_worker = scheduler->worker_count > 0;
    job->next = scheduler->jobs;
    scheduler->jobs = job;
    if (priority > scheduler->priority) {
        scheduler->priority = priority;
        apply_priority(scheduler, 0);
    }
    pthread_mutex_unlock(&scheduler->lock);
    return has_worker
               ? WFX_OK
               : wfx_fail(err, WFX_ERR_MEMORY, "cannot start a thread; close other programs");
}

void wfx_scheduler_remove(wfx_scheduler *scheduler, wfx_job *job)
{
    pthread_mutex_lock(&scheduler->lock);
    wfx_job **link = &scheduler->jobs;
    while (*link != job)
        link = &(*link)->next;
    *link = job->next;
    while (job->taken)
        pthread_cond_wait(&scheduler->released, &scheduler->lock);
    if (!scheduler->jobs && scheduler->priority) {
        scheduler->priority = 0;
        apply_priority(scheduler, 0);
    }
    pthread_mutex_unlock(&scheduler->lock);
}

void wfx_scheduler_before_fork(wfx_scheduler *scheduler)
{
    pthread_mutex_lock(&scheduler->lock);
}

void wfx_scheduler_after_fork(wfx_scheduler *scheduler, bool is_child)
{
    if (!is_child) {
        pthread_mutex_unlock(&scheduler->lock);
        return;
    }
    init_locks(scheduler);
    scheduler->loops = NULL;
    scheduler->worker_count = 0;
    scheduler->sleepers = 0;
    for (wfx_job *job = scheduler->jobs; job; job = job->next)
        job->taken = false;
    worker.scheduler = NULL;
}

void wfx_scheduler_destroy(wfx_scheduler *scheduler)
{
    if (!scheduler)
        return;
    pthread_mutex_lock(&scheduler->lock);
    scheduler->closing = true;
    pthread_mutex_unlock(&scheduler->lock);
    for (unsigned i = 0; i < scheduler->worker_count; i++)
        sem_post(&scheduler->wakes);
    scheduler->generation++;
    for (unsigned i = 0; i < scheduler->worker_count; i++)
        pthread_join(scheduler->workers[i], NULL);
    sem_destroy(&scheduler->wakes);
    pthread_cond_destroy(&scheduler->released);
    pthread_mutex_destroy(&scheduler->lock);
    free(scheduler);
}
