#include "host/control/hush.h"

#include <string.h>

#include "host/control/timer.h"

/* A run ends when a whole tick passes without it. */
enum { TICK_MS = 250 };

void wfx_hush_tell(wfx_hush *hush, const char *topic, wfx_severity severity, const wfx_error *line)
{
    for (wfx_hush_run *run = hush->runs; run < hush->runs + hush->count; run++) {
        if (run->severity != severity || strncmp(run->topic, topic, sizeof run->topic - 1) != 0)
            continue;
        run->untold = run->untold || strcmp(run->latest.message, line->message) != 0;
        run->latest = *line;
        run->stirred = true;
        return;
    }

    wfx_tell(hush->listener, severity, "%s", line->message);
    if (hush->count == WFX_HUSH_RUNS)
        return;
    if (hush->count == 0)
        wfx_timer_set(hush->timer, TICK_MS);
    wfx_hush_run *run = &hush->runs[hush->count++];
    *run = (wfx_hush_run){.severity = severity, .latest = *line, .stirred = true};
    snprintf(run->topic, sizeof run->topic, "%s", topic);
}

void wfx_hush_serve(wfx_hush *hush)
{
    if (!wfx_timer_expired(hush->timer))
        return;
    size_t kept = 0;
    for (wfx_hush_run *run = hush->runs; run < hush->runs + hush->count; run++) {
        if (run->stirred) {
            run->stirred = false;
            hush->runs[kept++] = *run;
        } else if (run->untold) {
            wfx_tell(hush->listener, run->severity, "%s", run->latest.message);
        }
    }
    hush->count = kept;
    if (kept)
        wfx_timer_set(hush->timer, TICK_MS);
}
