/* Two sounds of one rate and channel count, A and B, that can be read side by side any number of
 * times in memory that does not grow. */
#ifndef WFX_ANALYSIS_PAIR_H
#define WFX_ANALYSIS_PAIR_H

#include "host/io/reader.h"

typedef struct wfx_pair {
    const char *paths[2];
    uint32_t rate_hz, channels;
    uint64_t frames[2];
} wfx_pair;

/* What makes B most like A. */
typedef struct wfx_match {
    int64_t delay_frames; /* positive when B is later */
    double gain;          /* of B over A, negative when B is inverted, and never 0 */
} wfx_match;

/* Both buses are float64, and frame 0 of each is frame `first_frame` of A. */
typedef void wfx_pair_visitor(void *context, uint64_t first_frame, wfx_bus a, wfx_bus b,
                              size_t frames);

/* Visits both sounds from A's start to the end of the longer, with B moved earlier by
 * `delay_frames` and silence wherever either has none. Errors: those of the reader. */
wfx_status wfx_pair_walk(const wfx_pair *pair, int64_t delay_frames, wfx_pair_visitor *visit,
                         void *context, wfx_error *err);

#endif
