/* How B differs from A, without aligning their time or level. */
#ifndef WFX_ANALYSIS_DIFFERENCE_H
#define WFX_ANALYSIS_DIFFERENCE_H

#include <warpfx/limits.h>

#include "host/analysis/pair.h"
#include "host/io/writer.h"

typedef struct wfx_deviation {
    double energy; /* of B - A */
    double peak;
    uint64_t peak_frame;
} wfx_deviation;

typedef struct wfx_difference {
    wfx_deviation whole;
    wfx_deviation channels[WFX_MAX_FILE_CHANNELS];

    /* The 100 ms of one channel with the most energy, to the nearest 10 ms. */
    double worst_energy;
    uint64_t worst_first_frame;
    uint64_t worst_frames; /* fewer than 100 ms only if the sounds are shorter */
    uint32_t worst_channel;
} wfx_difference;

/* Also gives B - A to the writer, unless that is NULL.
 * Errors: those of wfx_pair_walk() and of the writer. */
wfx_status wfx_difference_measure(const wfx_pair *pair, wfx_writer *writer, wfx_difference *out,
                                  wfx_error *err);

#endif
