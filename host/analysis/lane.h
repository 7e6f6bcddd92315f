/* One channel of one sound of a pair, a sample at a time, for the searches that correlate them.
 * It is the channel that is loudest in both, since a mix of several may cancel, and it comes at an
 * RMS of 1, lest the louder sound's rounding drown the other. */
#ifndef WFX_ANALYSIS_LANE_H
#define WFX_ANALYSIS_LANE_H

#include "host/analysis/survey.h"

typedef struct wfx_lane {
    const wfx_pair *pair;
    uint32_t channel;
    double scale;
    wfx_reader *reader;
    wfx_bus span;
    uint64_t earlier_frames; /* before the span */
    size_t got, used;
    bool ended; /* or failed */
    wfx_status status;
    wfx_error *err;
} wfx_lane;

/* Whether any channel sounds in both. If none does, there is no lane to open. */
bool wfx_lanes_exist(const wfx_pair *pair, const wfx_survey surveys[2]);

/* Opens A (0) or B (1). A lane that fails ends early, and wfx_lane_close() tells. */
wfx_lane wfx_lane_open(const wfx_pair *pair, const wfx_survey surveys[2], size_t index,
                       wfx_error *err);

/* Skips the silence before the sound, and returns its frames. */
uint64_t wfx_lane_find_onset(wfx_lane *lane);

/* 0 once it has ended. */
double wfx_lane_next(wfx_lane *lane);

/* Errors: WFX_ERR_CANCELLED, and those of the reader. */
wfx_status wfx_lane_close(wfx_lane *lane);

#endif
