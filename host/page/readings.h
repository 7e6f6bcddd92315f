/* The message "meters": levels, spectra and the time that callbacks take. [main-thread] */
#ifndef WFX_PAGE_READINGS_H
#define WFX_PAGE_READINGS_H

#include "host/card/monitor.h"
#include "host/card/sides.h"
#include "host/page/analyser.h"

/* Start it with the monitor. Release it with wfx_readings_release(). */
typedef struct wfx_readings {
    wfx_monitor *monitor;
    wfx_analyser *in, *out; /* NULL while nobody watches */
    uint32_t rate_hz;
    double heard_seconds; /* when sound last came */
    double load;
} wfx_readings;

/* Since the last call. The first call turns on measuring in the audio thread. NULL if there is no
 * memory.
 */
json_t *wfx_readings_take(wfx_readings *readings, wfx_processor *processor, uint32_t rate_hz);

/* Turns off measuring in the audio thread, until the next reading. */
void wfx_readings_stop(wfx_readings *readings, const wfx_sides *sides);

void wfx_readings_release(wfx_readings *readings);

#endif
