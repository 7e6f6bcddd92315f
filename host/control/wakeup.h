/* Lets the audio thread wake a main thread that waits in poll(). The audio thread may only post a
 * semaphore, so a thread in between writes to a descriptor. [main-thread, unless it says otherwise]
 */
#ifndef WFX_CONTROL_WAKEUP_H
#define WFX_CONTROL_WAKEUP_H

#include <warpfx/status.h>

typedef struct wfx_wakeup wfx_wakeup;

/* Release it with wfx_wakeup_destroy(). On failure *out is NULL.
 * Errors: WFX_ERR_FILE, WFX_ERR_MEMORY. */
wfx_status wfx_wakeup_create(wfx_wakeup **out, wfx_error *err);

/* Makes the descriptor readable: at once, or in a burst within 5 ms. [any thread] */
void wfx_wakeup_post(wfx_wakeup *wakeup);

int wfx_wakeup_fd(const wfx_wakeup *wakeup);
void wfx_wakeup_clear(wfx_wakeup *wakeup);

/* Accepts NULL. */
void wfx_wakeup_destroy(wfx_wakeup *wakeup);

#endif
