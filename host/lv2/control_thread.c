#include "host/lv2/control_thread.h"

#include <semaphore.h>

#include "host/base/thread.h"
#include "host/lv2/chain.h"

enum { POLL_NS = 100000000, SECOND_NS = 1000000000 };

static pthread_mutex_t start_lock = PTHREAD_MUTEX_INITIALIZER; /* taken before the list's */
static pthread_t thread;
static bool is_running;
static sem_t wakes;

static pthread_mutex_t list_lock = PTHREAD_MUTEX_INITIALIZER;
static daw_instance *instances;

/* Returns whether there are any. One that is locked is being brought up to date already. */
static bool update_instances(void)
{
    pthread_mutex_lock(&list_lock);
    for (daw_instance *each = instances; each; each = each->next) {
        if (pthread_mutex_trylock(&each->lock) != 0)
            continue;
        daw_chain_update(each);
        pthread_mutex_unlock(&each->lock);
    }
    const bool has_instances = instances != NULL;
    pthread_mutex_unlock(&list_lock);
    return has_instances;
}

static void await_wake(void)
{
    struct timespec due;
    clock_gettime(CLOCK_MONOTONIC, &due);
    due.tv_sec += (due.tv_nsec + POLL_NS) / SECOND_NS;
    due.tv_nsec = (due.tv_nsec + POLL_NS) % SECOND_NS;
    sem_clockwait(&wakes, CLOCK_MONOTONIC, &due);
    while (sem_trywait(&wakes) == 0)
        ;
}

static void *serve(void *unused)
{
    /* The host may have started it from a real-time thread. */
    pthread_setschedparam(pthread_self(), SCHED_OTHER, &(struct sched_param){0});
    pthread_setname_np(pthread_self(), "warpfx-control");
    while (update_instances())
        await_wake();
    return unused;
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

void daw_control_thread_wake(void)
{
    sem_post(&wakes);
}
