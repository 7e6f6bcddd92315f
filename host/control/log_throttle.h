/* Limits repeated messages, such as those of a moving fader. Of a burst of lines on one topic, the
 * listener gets the first at once, and the last when the burst has ended. */
#ifndef WFX_CONTROL_LOG_THROTTLE_H
#define WFX_CONTROL_LOG_THROTTLE_H

#include <stdbool.h>

#include "host/base/listener.h"

enum { WFX_MAX_LOG_BURSTS = 64 };

typedef struct wfx_log_burst {
    char topic[256];
    wfx_severity severity;
    wfx_error latest;
    bool pending; /* the latest line has not been passed on */
    bool active;  /* a line has come since the last tick */
} wfx_log_burst;

/* Start it with a listener and a timer, which it borrows, and the rest zeroed. */
typedef struct wfx_log_throttle {
    wfx_listener listener;
    int timer;
    wfx_log_burst bursts[WFX_MAX_LOG_BURSTS];
    size_t count;
} wfx_log_throttle;

void wfx_log_throttle_tell(wfx_log_throttle *throttle, const char *topic, wfx_severity severity,
                           const wfx_error *line);

/* Call it when the timer is readable, or at any other time. */
void wfx_log_throttle_serve(wfx_log_throttle *throttle);

#endif
