/* Brings B to A's time, level and polarity, and measures what is left. */
#ifndef WFX_ANALYSIS_MATCH_H
#define WFX_ANALYSIS_MATCH_H

#include "host/analysis/difference.h"
#include "host/analysis/stats.h"

typedef struct wfx_matching {
    wfx_match match; /* its gain is a ratio of RMS levels, which suits unlike sounds too */
    /* Whether matching cancels anything. If so, the gain and the residual are of the stretch that
     * both sounds cover. If not, they are of the whole, with no delay or inversion. */
    bool related;
    double residual_db;
} wfx_matching;

/* Errors: those of wfx_pair_walk(). */
wfx_status wfx_match_pair(const wfx_pair *pair, const wfx_stats stats[2],
                          const wfx_difference *difference, wfx_matching *out, wfx_error *err);

#endif
