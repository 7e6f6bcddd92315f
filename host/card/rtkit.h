/* RealtimeKit, the D-Bus service by which a desktop grants real-time priority. [main-thread] */
#ifndef WFX_CARD_RTKIT_H
#define WFX_CARD_RTKIT_H

#include <stdbool.h>
#include <sys/types.h>

/* Returns the priority that the thread got, which is at most the one asked for, or else 0. It asks
 * only once for each thread. */
int wfx_rtkit_promote(pid_t thread, int priority);

/* The kernel kills a process if such a thread works for too long with no pause. Before that
 * happens, all of them drop their priority permanently. */
bool wfx_rtkit_has_given_up(void);

#endif
