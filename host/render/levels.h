/* The loudness and the true peak of a sound that streams past. One thread at a time. */
#ifndef WFX_RENDER_LEVELS_H
#define WFX_RENDER_LEVELS_H

#include <stdbool.h>

#include <warpfx/bus.h>

#include "host/io/format.h"

/* Each is minus infinity for silence. */
typedef struct wfx_levels {
    double lufs, true_peak_db;
    /* As the limiter sees it: with a margin for the top of the band, where meters differ. */
    double cautious_peak_db;
    bool is_standard;   /* the sound is long enough, and its rate high enough, to have a loudness */
    bool is_background; /* see wfx_gated_loudness_is_background() */
} wfx_levels;

typedef struct wfx_level_meter wfx_level_meter;

/* For a sound of that rate, channel count and layout. NULL if there is no memory. */
wfx_level_meter *wfx_level_meter_create(const wfx_sound_info *info);

/* Takes float32 or float64. */
void wfx_level_meter_add(wfx_level_meter *meter, wfx_bus bus, size_t frames);

/* Ends the sound, and releases the meter. */
wfx_levels wfx_level_meter_finish(wfx_level_meter *meter);

#endif
