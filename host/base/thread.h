/* Starting the library's threads. */
#ifndef WFX_BASE_THREAD_H
#define WFX_BASE_THREAD_H

#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <sys/resource.h>
#include <unistd.h>

/* The new thread blocks all signals, so that the program handles them, except those of its own
 * faults. Blocking these would bypass the program's handlers. Since glibc 2.41 that holds for
 * abort() too. */
static inline bool wfx_thread_start(pthread_t *thread, void *(*run)(void *), void *context)
{
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    static const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT};
    for (size_t i = 0; i < sizeof faults / sizeof *faults; i++)
        sigdelset(&all, faults[i]);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    const bool started = pthread_create(thread, NULL, run, context) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return started;
}

/* For a thread whose work can wait: it gives way to the others, even to an audio thread that has no
 * real-time priority. */
static inline void wfx_thread_lower_priority(void)
{
    pthread_setschedparam(pthread_self(), SCHED_OTHER, &(struct sched_param){0});
    setpriority(PRIO_PROCESS, (id_t)gettid(), getpriority(PRIO_PROCESS, 0) + 5);
}

#endif
