/* Detects silence in a bus in host memory. [audio-thread] */
#ifndef WFX_BASE_SILENCE_H
#define WFX_BASE_SILENCE_H

#include <math.h>
#include <stdbool.h>

#include "host/base/memory.h"

/* -120 dBFS. */
#define WFX_SILENCE 1e-6

/* The frames up to and including the last with a sample beyond `level`; 0 if none has one. */
static inline size_t wfx_bus_last_above(wfx_bus bus, size_t frames, double level)
{
    size_t last = 0;
    for (size_t channel = 0; channel < bus.channels; channel++) {
        size_t end = frames;
        while (end > last && fabs(wfx_bus_sample(bus, channel, end - 1)) <= level)
            end--;
        last = end;
    }
    return last;
}

static inline bool wfx_bus_sounds(wfx_bus bus, size_t frames)
{
    return wfx_bus_last_above(bus, frames, WFX_SILENCE) > 0;
}

#endif
