/* Real-time scheduling and locked memory. */
#ifndef WFX_CARD_REALTIME_H
#define WFX_CARD_REALTIME_H

#include <pthread.h>
#include <stdbool.h>

#include "host/base/listener.h"

/* Puts the audio thread under SCHED_FIFO, unless a sound server already has. Returns the priority
 * for wfx_timing, which is below that thread's, or 0 where that is not allowed. [any thread] */
int wfx_realtime_promote(pthread_t audio_thread);

/* Keeps the pages that are in use, and later ones if no limit can make them fail, from being
 * swapped out. Call it once the chain is warm. Returns whether it is allowed. */
bool wfx_realtime_lock_memory(void);

/* One note that says how to get whichever of the two was refused. */
void wfx_realtime_advise(bool promoted, bool locked, wfx_listener listener);

#endif
