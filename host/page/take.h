/* A recording of the output that the page starts and stops: take-1.wav, take-2.wav and so on, in
 * the first folder of the library. [main-thread] */
#ifndef WFX_PAGE_TAKE_H
#define WFX_PAGE_TAKE_H

#include "host/card/monitor.h"
#include "host/page/library.h"

/* Set the first two members and zero the rest. */
typedef struct wfx_take {
    wfx_monitor *monitor;
    wfx_listener listener;
    wfx_recording *recording; /* NULL unless one is running */
    uint32_t rate_hz;
    char path[PATH_MAX];
} wfx_take;

/* It never replaces a file, and does nothing while one is running.
 * Errors: those of wfx_library_place() and wfx_recording_open(). */
wfx_status wfx_take_start(wfx_take *take, const wfx_library *library, wfx_stream stream,
                          wfx_layout layout, wfx_error *err);

/* NULL unless one is running. */
static inline const char *wfx_take_path(const wfx_take *take)
{
    return take->recording ? take->path : NULL;
}

/* Completes the file, if one is running, and tells the listener.
 * Errors: those of wfx_recording_finish(). */
wfx_status wfx_take_stop(wfx_take *take, wfx_error *err);

#endif
