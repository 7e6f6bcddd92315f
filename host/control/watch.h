/* Notices that files have been saved, in whichever way an editor does it. */
#ifndef WFX_CONTROL_WATCH_H
#define WFX_CONTROL_WATCH_H

#include <stdbool.h>
#include <stddef.h>

#include <warpfx/status.h>

typedef struct wfx_watch wfx_watch;

/* For so many files. It adds its descriptors to an epoll set, which it borrows. Release it with
 * wfx_watch_close(). NULL on failure, with errno set. */
wfx_watch *wfx_watch_open(size_t count, int epoll);

/* Watches this file from now on; "" is none. It may be the same path, if a link on it has changed.
 * Errors: WFX_ERR_FILE. */
wfx_status wfx_watch_follow(wfx_watch *watch, size_t index, const char *path, wfx_error *err);

/* True once after each save of a file, when the writes have stopped. Call it when the epoll set is
 * readable, or at any other time. */
bool wfx_watch_saved(wfx_watch *watch, size_t *index);

/* Forgets a save that has not been reported yet. */
void wfx_watch_dismiss(wfx_watch *watch, size_t index);

/* Accepts NULL. */
void wfx_watch_close(wfx_watch *watch);

#endif
