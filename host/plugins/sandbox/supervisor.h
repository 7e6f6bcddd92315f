/* Keeps one running state of a plugin in a child. Its thread finds out when the child dies or
 * hangs and, live, starts another with the latest settings. */
#ifndef WFX_PLUGINS_SANDBOX_SUPERVISOR_H
#define WFX_PLUGINS_SANDBOX_SUPERVISOR_H

#include <pthread.h>

#include "host/plugins/sandbox/child.h"
#include "host/plugins/sandbox/exchange.h"

enum { WFX_MAX_NEWS = 4 };

typedef struct wfx_supervisor {
    const wfx_adapted *adapted;
    wfx_exchange exchange;
    _Atomic pid_t audio_thread; /* the child's, or 0 while there is none */
    wfx_phrase exit_cause;      /* offline, once there is none */

    /* Written by the host's audio thread. */
    _Atomic double *numbers; /* the latest of each control; NaN until it has glided */
    _Atomic double tempo_bpm;
    atomic_bool has_deadline; /* so a hang is known sooner */
    atomic_bool is_waiting;   /* for an answer, whatever the shared memory says */

    /* supervisor.c's own. */
    int memory_file, stop_file;
    pthread_t thread;
    bool has_thread;
    atomic_bool is_stopping;
    pthread_mutex_t lock; /* guards the fields below */
    wfx_child *child;
    wfx_sandbox_news news[WFX_MAX_NEWS];
    size_t news_count;
} wfx_supervisor;

/* Starts the plugin's instances, for calls of up to `max_frames`. Stop it even after a failure.
 * Errors: those of the path's start() and of wfx_child_ask(). [set-up] */
wfx_status wfx_supervisor_start(wfx_supervisor *self, const wfx_adapted *adapted,
                                uint32_t max_frames, wfx_error *err);

/* Errors: those of wfx_child_ask(), and WFX_ERR_CONTENT while there is no child. [control-thread]
 */
wfx_status wfx_supervisor_ask(wfx_supervisor *self, wfx_child_request *request, wfx_error *err);

/* As in wfx_sandbox_path. */
bool wfx_supervisor_take_news(wfx_supervisor *self, wfx_sandbox_news *out);

/* [set-up, processing stopped] */
void wfx_supervisor_stop(wfx_supervisor *self);

#endif
