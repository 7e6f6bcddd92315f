/* Keeps a fader from flooding the terminal. Of a run of lines on one topic, the listener hears the
 * first at once, and the last when the run has ended. */
#ifndef WFX_CONTROL_HUSH_H
#define WFX_CONTROL_HUSH_H

#include <stdbool.h>

#include "host/base/listener.h"

enum { WFX_HUSH_RUNS = 64 };

typedef struct wfx_hush_run {
    char topic[256];
    wfx_severity severity;
    wfx_error latest;
    bool untold;  /* the latest line */
    bool stirred; /* since the last tick */
} wfx_hush_run;

/* Start it with a listener and a timer, which it borrows, and the rest zeroed. */
typedef struct wfx_hush {
    wfx_listener listener;
    int timer;
    wfx_hush_run runs[WFX_HUSH_RUNS];
    size_t count;
} wfx_hush;

void wfx_hush_tell(wfx_hush *hush, const char *topic, wfx_severity severity, const wfx_error *line);

/* Call it when the timer is readable, or at any other time. */
void wfx_hush_serve(wfx_hush *hush);

#endif
