#include "host/plugins/sandbox/main_thread.h"

#include <semaphore.h>
#include <sys/eventfd.h>

static struct {
    int fd;
    void (*_Atomic job)(void *);
    void *_Atomic argument;
    sem_t done;
} waiting;

int wfx_main_thread_open(void)
{
    sem_init(&waiting.done, 0, 0);
    return waiting.fd = eventfd(0, EFD_CLOEXEC);
}

void wfx_main_thread_work(void)
{
    if (eventfd_read(waiting.fd, &(eventfd_t){0}) != 0)
        return;
    waiting.job(waiting.argument);
    sem_post(&waiting.done);
}

void wfx_main_thread_call(void (*job)(void *), void *argument)
{
    waiting.job = job;
    waiting.argument = argument;
    eventfd_write(waiting.fd, 1);
    while (sem_wait(&waiting.done) != 0)
        continue;
}
