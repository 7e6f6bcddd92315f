#include "host/lv2/control_thread.h"

#include <semaphore.h>

#include "host/base/clock.h"
#include "host/base/thread.h"
#include "host/lv2/chain.h"

static const double poll_seconds = 0.1;

static pthread_mutex_t start_lock = PTHREAD_MUTEX_INITIALIZER; /* taken before the list's */
static pthread_t thread;
static bool is_running;
static sem_t wakes;

static pthread_mutex_t list_lock = PTHREAD_MUTEX_INITIALIZER;
static daw_instance *instances;

/* Returns whether there are any. An instance that the host has locked is left to the next poll. */
static bool update_instances(bool polls)
{
    pthread_mutex_lock(&list_lock);
    for (daw_instance *each = instances; each; each = each->next) {
        if ((!polls && each->requests == each->served) || pthread_mutex_trylock(&each->lock) != 0)
            continue;
        daw_chain_update(each);
        pthread_mutex_unlock(&each->lock);
    }
    const bool has_instances = instances != NULL;
    pthread_mutex_unlock(&list_lock);
    return has_instances;
}

static void *serve(void *unused)
{
    /* The host may have started it from a real-time thread. */
    pthread_setschedparam(pthread_self(), SCHED_OTHER, &(struct sched_param){0});
    pthread_setname_np(pthread_self(), "warpfx-control");
    for (double due = 0;;) {
        const bool polls = wfx_seconds() >= due;
        if (!update_instances(polls))
            return unused;
        due = polls ? wfx_seconds() + poll_seconds : due;
        sem_clockwait(&wakes, CLOCK_MONOTONIC,
                      &(struct timespec){(time_t)due, (long)(1e9 * (due - floor(due)))});
    }
}

void daw_control_thread_add(daw_instance *instance)
{
    /* Some hosts activate again on their audio thread, which should not wait for another's load. */
    if (instance->is_listed)
        return;
    pthread_mutex_lock(&start_lock);
    pthread_mutex_lock(&list_lock);
    if (!is_running && sem_init(&wakes, 0, 0) == 0)
        is_running = wfx_thread_start(&thread, serve, NULL);
    if (is_running) {
        instance->next = instances;
        instances = instance;
        instance->is_listed = true;
    }
    pthread_mutex_unlock(&list_lock);
    pthread_mutex_unlock(&start_lock);
}

void daw_control_thread_remove(daw_instance *instance)
{
    if (!instance->is_listed)
        return;
    pthread_mutex_lock(&start_lock);
    pthread_mutex_lock(&list_lock);
    daw_instance **link = &instances;
    while (*link != instance)
        link = &(*link)->next;
    *link = instance->next;
    instance->is_listed = false;
    is_running = instances != NULL;
    pthread_mutex_unlock(&list_lock);
    if (!is_running) {
        sem_post(&wakes);
        pthread_join(thread, NULL);
    }
    pthread_mutex_unlock(&start_lock);
}

void daw_control_thread_ask(daw_instance *instance)
{
    instance->requests++;
    if (instance->is_listed)
        sem_post(&wakes);
}

void daw_control_thread_await(daw_instance *instance)
{
    while (instance->is_listed && instance->processor && instance->requests != instance->served) {
        instance->is_awaited = true;
        if (instance->requests != instance->served)
            sem_wait(&instance->progress);
    }
}
