/* The levels of one side of a comparison (ITU-R BS.1770), in float64: its integrated loudness, and
 * its true peak by libebur128. One thread at a time. */
#ifndef WFX_ANALYSIS_METER_H
#define WFX_ANALYSIS_METER_H

#include <warpfx/bus.h>
#include <warpfx/status.h>

#include "host/io/format.h"

typedef struct wfx_meter wfx_meter;

/* For a sound of that rate, channel count and layout, in calls of at most `max_frames`.
 * Release it with wfx_meter_destroy(). On failure *out is NULL. Errors: WFX_ERR_MEMORY. */
wfx_status wfx_meter_create(const wfx_sound_info *info, size_t max_frames, wfx_meter **out,
                            wfx_error *err);

/* Takes a float64 bus. */
void wfx_meter_add(wfx_meter *meter, wfx_bus bus, size_t frames);

/* Minus infinity for a sound under 400 ms or -70 LUFS, or of more than 64 channels. */
double wfx_meter_loudness_lufs(const wfx_meter *meter);

/* Over all channels, as a magnitude. */
double wfx_meter_true_peak(const wfx_meter *meter);

/* Accepts NULL. */
void wfx_meter_destroy(wfx_meter *meter);

#endif
