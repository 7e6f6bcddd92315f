/* What the main thread waits for with epoll: readable descriptors, and one-shot timers. */
#ifndef WFX_CONTROL_EVENTS_H
#define WFX_CONTROL_EVENTS_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/epoll.h>
#include <sys/timerfd.h>
#include <unistd.h>

/* False on failure, which includes a negative `fd`. */
static inline bool wfx_epoll_add(int epoll, int fd)
{
    return fd >= 0 &&
           epoll_ctl(epoll, EPOLL_CTL_ADD, fd, &(struct epoll_event){.events = EPOLLIN}) == 0;
}

/* Negative on failure. close() it. */
static inline int wfx_timer_open(void)
{
    return timerfd_create(CLOCK_MONOTONIC, TFD_NONBLOCK | TFD_CLOEXEC);
}

/* Restarts the timer. The delay is under a second, and 0 stops the timer. */
static inline void wfx_timer_set(int timer, long delay_ms)
{
    timerfd_settime(timer, 0, &(struct itimerspec){.it_value.tv_nsec = delay_ms * 1000000}, NULL);
}

/* True once after each expiry. */
static inline bool wfx_timer_expired(int timer)
{
    uint64_t count;
    return read(timer, &count, sizeof count) > 0;
}

#endif
