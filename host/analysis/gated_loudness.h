/* Integrated loudness (ITU-R BS.1770) of any length and channel count, in memory that does not
 * grow. libebur128 weights the sound; its own gating either keeps every block or rounds each to
 * 0.1 LU. One thread at a time. */
#ifndef WFX_ANALYSIS_GATED_LOUDNESS_H
#define WFX_ANALYSIS_GATED_LOUDNESS_H

#include <stdbool.h>

#include <warpfx/bus.h>

#include "host/io/format.h"

enum { WFX_SILENT_LUFS = -70, WFX_MIN_LOUDNESS_RATE_HZ = 8000 };

typedef struct wfx_gated_loudness wfx_gated_loudness;

/* For a sound of that rate, channel count and layout. NULL if there is no memory. */
wfx_gated_loudness *wfx_gated_loudness_create(const wfx_sound_info *info);

/* Takes float32 or float64. */
void wfx_gated_loudness_add(wfx_gated_loudness *meter, wfx_bus bus, size_t frames);

/* Whether the sound fills a block of 400 ms, without which the standard gives it no loudness. */
bool wfx_gated_loudness_has_block(const wfx_gated_loudness *meter);

/* Minus infinity under WFX_SILENT_LUFS. A sound too short for a block is measured as one. */
double wfx_gated_loudness_lufs(const wfx_gated_loudness *meter);

/* Whether the sound is quiet and steady, as room tone and hiss are: under -50 LUFS, at least a
 * second long, and with no pause or beat. */
bool wfx_gated_loudness_is_background(const wfx_gated_loudness *meter);

/* Accepts NULL. */
void wfx_gated_loudness_destroy(wfx_gated_loudness *meter);

#endif
