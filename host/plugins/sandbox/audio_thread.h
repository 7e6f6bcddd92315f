/* In a child: the thread that takes the host's calls to one state of the adapter's path. */
#ifndef WFX_PLUGINS_SANDBOX_AUDIO_THREAD_H
#define WFX_PLUGINS_SANDBOX_AUDIO_THREAD_H

#include <pthread.h>

#include "host/plugins/sandbox/exchange.h"

typedef struct wfx_audio_thread {
    const wfx_adapted *adapted;
    void *state;
    wfx_exchange exchange;

    /* Set once it has started. */
    _Atomic pid_t id;
    pthread_t handle;
    atomic_bool is_stopping;
} wfx_audio_thread;

/* Errors: WFX_ERR_MEMORY. */
wfx_status wfx_audio_thread_start(wfx_audio_thread *self, wfx_error *err);

/* It need not have started. */
void wfx_audio_thread_stop(wfx_audio_thread *self);

#endif
