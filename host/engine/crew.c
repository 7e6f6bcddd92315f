#include "host/engine/crew.h"

#include <semaphore.h>
#include <stdlib.h>

#include "host/base/denormals.h"
#include "host/base/thread.h"

struct wfx_crew {
    wfx_duty *duties;
    sem_t calls;
    atomic_bool closing;
    unsigned workers, started;
    pthread_t threads[];
};

/* Initial-exec, because the other models may allocate when the audio thread first looks. */
static _Thread_local __attribute__((tls_model("initial-exec"))) struct {
    wfx_crew *crew;
    uint64_t due_frame; /* of the block in hand */
} worker;

wfx_status wfx_crew_create(unsigned workers, wfx_crew **out, wfx_error *err)
{
    wfx_crew *crew = *out = calloc(1, sizeof *crew + workers * sizeof(pthread_t));
    if (!crew)
        return wfx_out_of_memory(err);
    crew->workers = workers;
    sem_init(&crew->calls, 0, 0);
    return WFX_OK;
}

void wfx_crew_assign(wfx_crew *crew, wfx_duty *duty)
{
    duty->next = crew->duties;
    crew->duties = duty;
}

/* Takes the duty that is due soonest, if that is before `limit`. */
static wfx_duty *take_soonest(wfx_crew *crew, uint64_t limit)
{
    while (!crew->closing) {
        wfx_duty *soonest = NULL;
        uint64_t soonest_frame = limit;
        for (wfx_duty *duty = crew->duties; duty; duty = duty->next) {
            const uint64_t frame = duty->taken ? WFX_NOT_DUE : duty->due_frame(duty);
            if (frame < soonest_frame) {
                soonest = duty;
                soonest_frame = frame;
            }
        }
        if (!soonest)
            break;
        if (atomic_exchange(&soonest->taken, true))
            continue;
        /* Another worker may have done that block in the meantime. */
        if (soonest->due_frame(soonest) < limit)
            return soonest;
        soonest->taken = false;
    }
    return NULL;
}

/* Returns the duty if it is left on a device. */
static wfx_duty *begin(wfx_duty *duty)
{
    const uint64_t interrupted = worker.due_frame;
    worker.due_frame = duty->due_frame(duty);
    const bool on_device = duty->begin(duty);
    worker.due_frame = interrupted;
    if (on_device)
        return duty;
    duty->taken = false;
    return NULL;
}

static void finish(wfx_duty *duty)
{
    if (!duty)
        return;
    duty->finish(duty);
    duty->taken = false;
}

void wfx_crew_yield(void)
{
    for (wfx_duty *duty; worker.crew && (duty = take_soonest(worker.crew, worker.due_frame));)
        finish(begin(duty));
}

static void *work(void *context)
{
    wfx_crew *crew = worker.crew = context;
    wfx_flush_denormals();

    wfx_duty *on_device = NULL;
    while (!crew->closing || on_device) {
        wfx_duty *duty = take_soonest(crew, WFX_NOT_DUE);
        if (!duty && !on_device)
            sem_wait(&crew->calls);
        duty = duty ? begin(duty) : NULL;
        finish(on_device);
        on_device = duty;
    }
    return NULL;
}

wfx_status wfx_crew_start(wfx_crew *crew, int priority, wfx_error *err)
{
    for (; crew->duties && crew->started < crew->workers; crew->started++) {
        pthread_t *thread = &crew->threads[crew->started];
        if (!wfx_thread_start(thread, work, crew))
            return wfx_fail(err, WFX_ERR_MEMORY,
                            "cannot start %u workers; ask for fewer with --threads", crew->workers);
        pthread_setname_np(*thread, "warpfx-worker");
        if (priority)
            pthread_setschedparam(*thread, SCHED_FIFO, &(struct sched_param){priority});
    }
    return WFX_OK;
}

void wfx_crew_call(wfx_crew *crew)
{
    /* More calls than workers would only make them look again for nothing. */
    int unanswered;
    sem_getvalue(&crew->calls, &unanswered);
    if (unanswered < (int)crew->workers)
        sem_post(&crew->calls);
}

uint64_t wfx_crew_backlog(const wfx_crew *crew)
{
    uint64_t count = 0;
    for (const wfx_duty *duty = crew->duties; duty; duty = duty->next)
        count += duty->due_frame(duty) != WFX_NOT_DUE || duty->taken;
    return count;
}

void wfx_crew_destroy(wfx_crew *crew)
{
    if (!crew)
        return;
    crew->closing = true;
    for (unsigned i = 0; i < crew->started; i++)
        sem_post(&crew->calls);
    for (unsigned i = 0; i < crew->started; i++)
        pthread_join(crew->threads[i], NULL);
    sem_destroy(&crew->calls);
    free(crew);
}
