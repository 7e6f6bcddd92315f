#include "host/control/wakeup.h"

#include <errno.h>
#include <poll.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "host/base/thread.h"

enum { REST_MS = 5 };

struct wfx_wakeup {
    int fd;
    sem_t posts;
    atomic_bool is_posted, ends;
    pthread_t thread;
};

static void *relay(void *context)
{
    wfx_wakeup *self = context;
    for (sem_wait(&self->posts); !self->ends; sem_wait(&self->posts)) {
        self->is_posted = false;
        eventfd_write(self->fd, 1);
        poll(NULL, 0, REST_MS);
    }
    return NULL;
}

wfx_status wfx_wakeup_create(wfx_wakeup **out, wfx_error *err)
{
    wfx_wakeup *self = *out = calloc(1, sizeof *self);
    if (!self)
        return wfx_out_of_memory(err);
    sem_init(&self->posts, 0, 0);
    self->fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (self->fd >= 0 && wfx_thread_start(&self->thread, relay, self))
        return WFX_OK;
    const wfx_status status =
        wfx_fail(err, WFX_ERR_FILE, "cannot wait for MIDI: %s; raise 'ulimit -n' and 'ulimit -u'",
                 strerror(self->fd < 0 ? errno : EAGAIN));
    if (self->fd >= 0)
        close(self->fd);
    free(self);
    *out = NULL;
    return status;
}

void wfx_wakeup_post(wfx_wakeup *wakeup)
{
    if (!atomic_exchange(&wakeup->is_posted, true))
        sem_post(&wakeup->posts);
}

int wfx_wakeup_fd(const wfx_wakeup *wakeup)
{
    return wakeup->fd;
}

void wfx_wakeup_clear(wfx_wakeup *wakeup)
{
    eventfd_read(wakeup->fd, &(eventfd_t){0});
}

void wfx_wakeup_destroy(wfx_wakeup *wakeup)
{
    if (!wakeup)
        return;
    wakeup->ends = true;
    sem_post(&wakeup->posts);
    pthread_join(wakeup->thread, NULL);
    sem_destroy(&wakeup->posts);
    close(wakeup->fd);
    free(wakeup);
}
