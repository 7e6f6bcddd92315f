/* The library never prints: notes and warnings go to whoever listens. */
#ifndef WFX_BASE_LISTENER_H
#define WFX_BASE_LISTENER_H

#include <warpfx/host.h>

typedef struct wfx_listener {
    /* Called on the thread that called the library. `line` is borrowed. May be NULL. */
    void (*hear)(void *context, wfx_severity severity, const char *line);
    void *context;
} wfx_listener;

WFX_PRINTF(3, 4)
void wfx_tell(wfx_listener listener, wfx_severity severity, const char *format, ...);

#endif
