/* A one-shot timer that epoll can wait for. */
#ifndef WFX_CONTROL_TIMER_H
#define WFX_CONTROL_TIMER_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/timerfd.h>
#include <unistd.h>

/* Negative on failure. close() it. */
static inline int wfx_timer_open(void)
{
    return timerfd_create(CLOCK_MONOTONIC, TFD_NONBLOCK | TFD_CLOEXEC);
}

/* Starts it afresh, for under a second; 0 stops it. */
static inline void wfx_timer_set(int timer, long delay_ms)
{
    timerfd_settime(timer, 0, &(struct itimerspec){.it_value.tv_nsec = delay_ms * 1000000}, NULL);
}

/* True once for each time that it runs out. */
static inline bool wfx_timer_expired(int timer)
{
    uint64_t count;
    return read(timer, &count, sizeof count) > 0;
}

#endif
