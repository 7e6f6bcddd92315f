/* Finds the delay between two sounds, in memory that does not depend on their length. */
#ifndef WFX_ANALYSIS_DELAY_H
#define WFX_ANALYSIS_DELAY_H

#include "host/analysis/stats.h"

/* The most likely delay of B, in either polarity. Unrelated sounds also give one, so check it. Each
 * sound is taken from where it begins, after silence of any length, for about ten seconds. Errors:
 * those of wfx_pair_walk(). */
wfx_status wfx_delay_propose(const wfx_pair *pair, const wfx_stats stats[2], int64_t *frames,
                             wfx_error *err);

#endif
