/* The threads that a plugin starts for itself. No format reports their work, so Linux's /proc is
 * asked whether they are idle. Without /proc, none is found. [set-up] */
#ifndef WFX_PLUGINS_OWN_THREADS_H
#define WFX_PLUGINS_OWN_THREADS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

enum { WFX_MAX_OWN_THREADS = 256, WFX_THREAD_NAME_BYTES = 16 };

typedef struct wfx_own_thread {
    pid_t id;
    uint64_t cpu_ns;         /* when it was last seen */
    uint64_t sleeps;         /* how often it had gone to sleep by then */
    double patience_seconds; /* for its present sleep to end by itself */
    bool sleeps_long;        /* too long for a thread that polls for work */
} wfx_own_thread;

/* Start it zeroed. It may be copied. */
typedef struct wfx_own_threads {
    wfx_own_thread list[WFX_MAX_OWN_THREADS];
    size_t count;
} wfx_own_threads;

typedef struct wfx_thread_watch {
    pid_t *older; /* the threads that it began with */
    size_t older_count;
    char caller_name[WFX_THREAD_NAME_BYTES];
} wfx_thread_watch;

/* Goes around calls into a plugin, on the same thread and under the formats' lock. */
void wfx_thread_watch_begin(wfx_thread_watch *watch);
void wfx_thread_watch_end(wfx_thread_watch *watch);

/* Adds the threads that the plugin has started since the watch began. */
void wfx_thread_watch_collect(const wfx_thread_watch *watch, wfx_own_threads *threads);

/* Waits until all are asleep. With `await_polls`, each that wakes by a timer must also have woken
 * once, and so have seen any work that it was given. Returns whether one has done work since the
 * last call. It gives up once *budget_seconds is spent; time in which a thread only waits for a
 * core is not counted, so that a loaded machine gives the same result. */
bool wfx_own_threads_wait(wfx_own_threads *threads, bool await_polls, double *budget_seconds);

#endif
