/* The length, loudness, peak and energy of each sound of a pair. */
#ifndef WFX_ANALYSIS_STATS_H
#define WFX_ANALYSIS_STATS_H

#include <warpfx/limits.h>

#include "host/analysis/pair.h"

typedef struct wfx_stats {
    uint32_t channels; /* its own; the figures below are of the pair's */
    uint64_t frames;
    double loudness_lufs; /* minus infinity if it has none */
    double true_peak;
    double energy; /* the sum of all squared samples */
    double channel_energies[WFX_MAX_FILE_CHANNELS];
} wfx_stats;

/* Reads both sounds to their ends, whatever the pair's `frames` say. The listener hears what the
 * readers have to report. Errors: those of wfx_pair_walk(). */
wfx_status wfx_stats_measure(const wfx_pair *pair, wfx_listener listener, wfx_stats out[2],
                             wfx_error *err);

#endif
