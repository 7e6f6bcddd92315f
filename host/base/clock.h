/* Clocks, in seconds. [any thread] */
#ifndef WFX_BASE_CLOCK_H
#define WFX_BASE_CLOCK_H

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

#endif
