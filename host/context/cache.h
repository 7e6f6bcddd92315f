/* Things that are made once and shared for as long as anyone uses them. [any thread] */
#ifndef WFX_CONTEXT_CACHE_H
#define WFX_CONTEXT_CACHE_H

#include <pthread.h>

#include <warpfx/host.h>

typedef struct wfx_cache {
    pthread_mutex_t lock;
    pthread_cond_t made;
    struct wfx_cache_item *items;
} wfx_cache;

#define WFX_EMPTY_CACHE                                           \
    {                                                             \
        PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, NULL \
    }

/* As the host's share(). A thread that wants what another is making waits for it. */
wfx_status wfx_cache_share(wfx_cache *cache, const void *key, size_t key_bytes, wfx_maker *make,
                           void *argument, void **out, wfx_error *err);

/* Adds a user to what is already shared. */
void wfx_cache_retain(wfx_cache *cache, const void *shared);

/* As the host's unshare(). */
bool wfx_cache_unshare(wfx_cache *cache, const void *shared);

/* In the child of a fork() that held the lock: forgets what the other threads were making. */
void wfx_cache_after_fork(wfx_cache *cache);

#endif
