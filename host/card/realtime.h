/* Real-time scheduling and locked memory. */
#ifndef WFX_CARD_REALTIME_H
#define WFX_CARD_REALTIME_H

#include <stdbool.h>
#include <sys/types.h>

#include "host/base/listener.h"

/* Gives the audio thread real-time priority, unless a sound server already has, and by rtkit if
 * need be. Returns the workers' priority, which is below that thread's, or 0 where that is not
 * allowed. [one thread at a time] */
int wfx_realtime_promote(pid_t audio_thread);

/* The library cannot ask rtkit for its workers, so this does. Call it whenever a chain has been
 * planned. Returns whether they all have real-time priority. */
bool wfx_realtime_promote_workers(int priority);

/* Keeps the pages that are in use, and later ones if no limit can make them fail, from being
 * swapped out. Call it once the chain has run. Returns whether it is allowed. */
bool wfx_realtime_lock_memory(void);

/* One note that says how to get whichever of the two was refused. */
void wfx_realtime_advise(bool promoted, bool locked, wfx_listener listener);

#endif
