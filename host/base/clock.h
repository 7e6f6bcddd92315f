/* Clocks, in seconds. [any thread] */
#ifndef WFX_BASE_CLOCK_H
#define WFX_BASE_CLOCK_H

#include <semaphore.h>
#include <stdbool.h>
#include <time.h>

static inline double wfx_clock_seconds(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

/* A steady clock. */
static inline double wfx_seconds(void)
{
    return wfx_clock_seconds(CLOCK_MONOTONIC);
}

/* Not for negative times. */
static inline struct timespec wfx_timespec(double seconds)
{
    const time_t whole = (time_t)seconds;
    return (struct timespec){whole, (long)(1e9 * (seconds - (double)whole))};
}

/* False if the time ran out, or a signal came. */
static inline bool wfx_sem_wait_for(sem_t *semaphore, double seconds)
{
    const struct timespec until = wfx_timespec(wfx_seconds() + seconds);
    return sem_clockwait(semaphore, CLOCK_MONOTONIC, &until) == 0;
}

#endif
