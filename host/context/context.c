#include "host/context/context.h"

#include <stdlib.h>
#include <string.h>

/* Of both lists, of each context's GPUs, and of its count of users. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static wfx_context *contexts, *default_context;

static void before_fork(void)
{
    pthread_mutex_lock(&lock);
    for (wfx_context *context = contexts; context; context = context->next) {
        pthread_mutex_lock(&context->cache.lock);
        wfx_scheduler_before_fork(context->scheduler);
        for (wfx_shared_gpu *gpu = context->gpus; gpu; gpu = gpu->next)
            wfx_scheduler_before_fork(gpu->scheduler);
    }
}

/* A driver's state does not survive a fork, so the child may not even close its GPUs. */
static void after_fork(bool is_child)
{
    for (wfx_context *context = contexts; context; context = context->next) {
        for (wfx_shared_gpu *gpu = context->gpus; gpu; gpu = gpu->next) {
            wfx_scheduler_after_fork(gpu->scheduler, is_child);
            if (is_child)
                *gpu = (wfx_shared_gpu){gpu->backend, gpu->index, gpu->scheduler, gpu->next,
                                        .lock = PTHREAD_MUTEX_INITIALIZER};
        }
        wfx_scheduler_after_fork(context->scheduler, is_child);
        if (is_child)
            wfx_cache_after_fork(&context->cache);
        pthread_mutex_unlock(&context->cache.lock);
    }
    pthread_mutex_unlock(&lock);
}

static void in_parent(void)
{
    after_fork(false);
}

static void in_child(void)
{
    after_fork(true);
}

static void watch_forks(void)
{
    pthread_atfork(before_fork, in_parent, in_child);
}

/* Returns *place with one more user, having made it if it was NULL. */
static wfx_context *retain(wfx_context **place)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, watch_forks);
    pthread_mutex_lock(&lock);
    wfx_context *context = *place;
    wfx_scheduler *scheduler = context ? NULL : wfx_scheduler_create();
    if (scheduler && (context = malloc(sizeof *context))) {
        *context = (wfx_context){scheduler, WFX_EMPTY_CACHE, .next = contexts};
        *place = contexts = context;
    }
    if (context)
        context->users++;
    else
        wfx_scheduler_destroy(scheduler);
    pthread_mutex_unlock(&lock);
    return context;
}

wfx_context *wfx_context_make(void)
{
    return retain(&(wfx_context *){NULL});
}

wfx_context *wfx_context_retain(wfx_context *context)
{
    return retain(context ? &context : &default_context);
}

static bool unlist_if_unused(wfx_context *context)
{
    pthread_mutex_lock(&lock);
    const bool unused = --context->users == 0;
    wfx_context **link = &contexts;
    while (*link != context)
        link = &(*link)->next;
    if (unused)
        *link = context->next;
    if (unused && context == default_context)
        default_context = NULL;
    pthread_mutex_unlock(&lock);
    return unused;
}

void wfx_context_release(wfx_context *context)
{
    if (!context || !unlist_if_unused(context))
        return;
    for (wfx_shared_gpu *gpu = context->gpus, *next; gpu; gpu = next) {
        next = gpu->next;
        wfx_scheduler_destroy(gpu->scheduler);
        wfx_device_close(gpu->device);
        free(gpu);
    }
    wfx_scheduler_destroy(context->scheduler);
    free(context);
}

/* NULL if memory ran out. */
static wfx_shared_gpu *find_gpu(wfx_context *context, wfx_backend backend, unsigned index)
{
    pthread_mutex_lock(&lock);
    wfx_shared_gpu *gpu = context->gpus;
    while (gpu && (gpu->backend != backend || gpu->index != index))
        gpu = gpu->next;
    wfx_scheduler *scheduler = gpu ? NULL : wfx_scheduler_create();
    if (scheduler && (gpu = malloc(sizeof *gpu))) {
        *gpu = (wfx_shared_gpu){backend, index, scheduler, context->gpus,
                                .lock = PTHREAD_MUTEX_INITIALIZER};
        context->gpus = gpu;
    }
    if (!gpu)
        wfx_scheduler_destroy(scheduler);
    pthread_mutex_unlock(&lock);
    return gpu;
}

wfx_status wfx_context_open_gpu(wfx_context *context, wfx_backend backend, unsigned index,
                                wfx_device *opened, wfx_gpu_handle *out, wfx_error *err)
{
    wfx_shared_gpu *gpu = find_gpu(context, backend, index);
    *out = (wfx_gpu_handle){gpu, NULL};
    if (!gpu) {
        wfx_device_close(opened);
        return wfx_out_of_memory(err);
    }
    pthread_mutex_lock(&gpu->lock);
    if (gpu->device)
        wfx_device_close(opened);
    else
        gpu->device = opened;
    wfx_status status = gpu->device ? WFX_OK : wfx_device_open(backend, index, &gpu->device, err);
    if (status == WFX_OK)
        status = gpu->device->open_beside(gpu->device, &out->device, err);
    pthread_mutex_unlock(&gpu->lock);
    return status;
}

void wfx_shared_gpu_forget(wfx_shared_gpu *gpu)
{
    pthread_mutex_lock(&gpu->lock);
    wfx_device_close(gpu->device);
    gpu->device = NULL;
    memset(gpu->tested, 0, sizeof gpu->tested);
    pthread_mutex_unlock(&gpu->lock);
}
