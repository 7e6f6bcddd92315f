/* The slow jobs that an LV2 plugin hands off. They are done at the end of each run, on the same
 * thread, until the worker is given a thread of its own. */
#ifndef WFX_PLUGINS_LV2_WORKER_H
#define WFX_PLUGINS_LV2_WORKER_H

#include <lilv/lilv.h>
#include <lv2/worker/worker.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdalign.h>
#include <stdatomic.h>
#include <stddef.h>

#include <warpfx/status.h>

enum { WFX_LV2_QUEUE_BYTES = 1 << 16 };

/* Messages from one thread to one other, neither of which waits. */
typedef struct wfx_lv2_queue {
    _Atomic size_t put_bytes, taken_bytes;
    unsigned char ring[WFX_LV2_QUEUE_BYTES];
    alignas(max_align_t) unsigned char taken[WFX_LV2_QUEUE_BYTES]; /* the last one, in one piece */
} wfx_lv2_queue;

typedef struct wfx_lv2_worker {
    LV2_Worker_Schedule schedule;
    const LV2_Worker_Interface *interface; /* NULL if the plugin has no worker */
    LV2_Handle plugin;
    wfx_lv2_queue requests, responses;
    size_t noted_bytes; /* of the requests, by wfx_lv2_worker_was_asked() */
    atomic_bool job_failed, stopping;
    bool threaded;
    sem_t wake;
    pthread_t thread;
} wfx_lv2_worker;

/* Prepares `schedule`, which a plugin is instantiated with; then the worker is attached to it. */
void wfx_lv2_worker_init(wfx_lv2_worker *worker);
void wfx_lv2_worker_attach(wfx_lv2_worker *worker, const LilvInstance *instance);

/* Errors: WFX_ERR_MEMORY. */
wfx_status wfx_lv2_worker_start_thread(wfx_lv2_worker *worker, wfx_error *err);

/* Call it after every run. [audio-thread] */
void wfx_lv2_worker_end_run(wfx_lv2_worker *worker);

/* Whether the plugin has handed off a job since the last call. [set-up] */
bool wfx_lv2_worker_was_asked(wfx_lv2_worker *worker);

/* Ends the thread, and does the jobs that are left, which often free memory. */
void wfx_lv2_worker_stop(wfx_lv2_worker *worker);

#endif
