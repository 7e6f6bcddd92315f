/* An effect with its files read, for one stream and one set of values. It never changes, so all the
 * graphs of a context that ask for the same share one. [set-up] */
#ifndef WFX_GRAPH_OPEN_EFFECT_H
#define WFX_GRAPH_OPEN_EFFECT_H

#include "host/context/services.h"
#include "host/graph/entry.h"

typedef struct wfx_open_effect {
    wfx_opening opening; /* its values are words and numbers alone, unless they glide */
    void *effect;
    wfx_shape shape;
    uint64_t files;       /* as wfx_files_identity() found them */
    pthread_mutex_t lock; /* held to prepare it, and to start or stop a plugin */

    /* One for each member of the shape. A member's users count as users of its parent, `whole`. */
    struct wfx_open_effect **members, *whole;

    /* open_effect.c's own. */
    wfx_services services;
    char *messages; /* the messages that open() gave */
    size_t said_bytes;
    bool prepared;
    wfx_value values[];
} wfx_open_effect;

/* A hash that changes when any file that the entry reads is written or replaced. */
uint64_t wfx_files_identity(const wfx_entry *entry);

/* Opens the entry's effect or shares it, and passes the messages of its open() to the services'
 * listener. An effect with a prepare() is shared only within one `backend`. The caller leaves the
 * opening's `host` unset. On failure *out is NULL. Errors: the effect's. */
wfx_status wfx_open_effect_get(const wfx_services *services, const wfx_entry *entry,
                               wfx_opening opening, wfx_backend backend, wfx_open_effect **out,
                               wfx_error *err);

/* Calls the effect's prepare(), unless that has been done. Errors: the effect's. */
wfx_status wfx_open_effect_prepare(wfx_open_effect *open, const wfx_host *host, wfx_domain domain,
                                   wfx_gpu *gpu, wfx_error *err);

/* Adds a user, and returns it. */
wfx_open_effect *wfx_open_effect_retain(wfx_open_effect *open);

/* The last user's call closes it. Accepts NULL. */
void wfx_open_effect_release(wfx_open_effect *open);

#endif
