/* Finds a clip anywhere in a longer sound, in fixed memory and in time that is linear in length. */
#ifndef WFX_ANALYSIS_LOCATE_H
#define WFX_ANALYSIS_LOCATE_H

#include "host/analysis/stats.h"

/* The delay of B that puts the shorter sound within the longer, where its first seconds match best.
 * Unrelated sounds also give one, so check it. It is 0 if there is nothing to search. Errors: those
 * of wfx_pair_walk(). */
wfx_status wfx_locate_clip(const wfx_pair *pair, const wfx_stats stats[2], int64_t *frames,
                           wfx_error *err);

#endif
