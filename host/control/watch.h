/* Notices that a file has been saved, in whichever way an editor does it. */
#ifndef WFX_CONTROL_WATCH_H
#define WFX_CONTROL_WATCH_H

#include <limits.h>
#include <stdbool.h>
#include <stddef.h>

#include <warpfx/status.h>

enum { WFX_WATCH_HOPS = 8 };

/* One name on the way to the file: a symbolic link, or the file itself. */
typedef struct wfx_watch_hop {
    int folder; /* inotify's watch descriptor */
    char name[NAME_MAX + 1];
} wfx_watch_hop;

/* Start it with a non-blocking inotify descriptor and a timer, which it borrows, and the rest
 * zeroed. */
typedef struct wfx_watch {
    int inotify, timer;
    char path[PATH_MAX];
    wfx_watch_hop hops[WFX_WATCH_HOPS];
    size_t hop_count;
} wfx_watch;

/* Watches this file from now on; "" is none. It may be the same path, if a link on it has changed.
 * Errors: WFX_ERR_FILE. */
wfx_status wfx_watch_follow(wfx_watch *watch, const char *path, wfx_error *err);

/* True once after each save, when the writes have stopped. Call it when either descriptor is
 * readable, or at any other time. */
bool wfx_watch_saved(wfx_watch *watch);

#endif
