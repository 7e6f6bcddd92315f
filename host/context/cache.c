#include "host/context/cache.h"

#include <stdlib.h>
#include <string.h>

typedef struct wfx_cache_item item;
struct wfx_cache_item {
    item *next;
    wfx_maker *make;
    void *value; /* NULL while it is being made */
    size_t users;
    size_t key_bytes;
    char key[];
};

static item *find(const wfx_cache *cache, const void *key, size_t key_bytes, wfx_maker *make)
{
    item *found = cache->items;
    while (found && (found->make != make || found->key_bytes != key_bytes ||
                     memcmp(found->key, key, key_bytes) != 0))
        found = found->next;
    return found;
}

static void drop(wfx_cache *cache, item *old)
{
    item **link = &cache->items;
    while (*link != old)
        link = &(*link)->next;
    *link = old->next;
    free(old);
}

wfx_status wfx_cache_share(wfx_cache *cache, const void *key, size_t key_bytes, wfx_maker *make,
                           void *argument, void **out, wfx_error *err)
{
    pthread_mutex_lock(&cache->lock);
    item *found;
    while ((found = find(cache, key, key_bytes, make)) && !found->value)
        pthread_cond_wait(&cache->made, &cache->lock);
    item *added = found ? NULL : malloc(sizeof *added + key_bytes);
    if (added) {
        *added = (item){cache->items, make, NULL, 1, key_bytes};
        memcpy(added->key, key, key_bytes);
        cache->items = added;
    }
    if (found)
        found->users++;
    *out = found ? found->value : NULL;
    pthread_mutex_unlock(&cache->lock);
    if (!added)
        return found ? WFX_OK : wfx_out_of_memory(err);

    void *value = NULL;
    const wfx_status status = make(argument, &value, err);
    pthread_mutex_lock(&cache->lock);
    if (status == WFX_OK)
        *out = added->value = value;
    else
        drop(cache, added);
    pthread_cond_broadcast(&cache->made);
    pthread_mutex_unlock(&cache->lock);
    return status;
}

static item *holder_of(const wfx_cache *cache, const void *shared)
{
    item *found = cache->items;
    while (found->value != shared)
        found = found->next;
    return found;
}

void wfx_cache_retain(wfx_cache *cache, const void *shared)
{
    pthread_mutex_lock(&cache->lock);
    holder_of(cache, shared)->users++;
    pthread_mutex_unlock(&cache->lock);
}

bool wfx_cache_unshare(wfx_cache *cache, const void *shared)
{
    if (!shared)
        return false;
    pthread_mutex_lock(&cache->lock);
    item *found = holder_of(cache, shared);
    const bool last = --found->users == 0;
    if (last)
        drop(cache, found);
    pthread_mutex_unlock(&cache->lock);
    return last;
}

void wfx_cache_after_fork(wfx_cache *cache)
{
    cache->made = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
    for (item *each = cache->items, *next; each; each = next) {
        next = each->next;
        if (!each->value)
            drop(cache, each);
    }
}
