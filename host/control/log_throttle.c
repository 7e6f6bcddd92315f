#include "host/control/log_throttle.h"

#include <string.h>

#include "host/control/events.h"

/* A burst ends when a whole tick passes with no line on its topic. */
enum { TICK_MS = 250 };

void wfx_log_throttle_tell(wfx_log_throttle *throttle, const char *topic, wfx_severity severity,
                           const wfx_error *line)
{
    for (wfx_log_burst *burst = throttle->bursts; burst < throttle->bursts + throttle->count;
         burst++) {
        if (burst->severity != severity ||
            strncmp(burst->topic, topic, sizeof burst->topic - 1) != 0)
            continue;
        burst->pending = burst->pending || strcmp(burst->latest.message, line->message) != 0;
        burst->latest = *line;
        burst->active = true;
        return;
    }

    wfx_tell(throttle->listener, severity, "%s", line->message);
    if (throttle->count == WFX_MAX_LOG_BURSTS)
        return;
    if (throttle->count == 0)
        wfx_timer_set(throttle->timer, TICK_MS);
    wfx_log_burst *burst = &throttle->bursts[throttle->count++];
    *burst = (wfx_log_burst){.severity = severity, .latest = *line, .active = true};
    snprintf(burst->topic, sizeof burst->topic, "%s", topic);
}

void wfx_log_throttle_serve(wfx_log_throttle *throttle)
{
    if (!wfx_timer_expired(throttle->timer))
        return;
    size_t kept = 0;
    for (wfx_log_burst *burst = throttle->bursts; burst < throttle->bursts + throttle->count;
         burst++) {
        if (burst->active) {
            burst->active = false;
            throttle->bursts[kept++] = *burst;
        } else if (burst->pending) {
            wfx_tell(throttle->listener, burst->severity, "%s", burst->latest.message);
        }
    }
    throttle->count = kept;
    if (kept)
        wfx_timer_set(throttle->timer, TICK_MS);
}
