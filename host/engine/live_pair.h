/* A live A/B: two chains that always run, at one latency and one loudness, of which one is heard.
 *
 * The pair is a wfx_live, and is processed, polled, bypassed, faded out and destroyed as one. Each
 * of its sides has a plan of its own, and takes wfx_live_load() and wfx_live_set() by itself. A is
 * side 0, and B is side 1. All of this is for the main thread. */
#ifndef WFX_ENGINE_LIVE_PAIR_H
#define WFX_ENGINE_LIVE_PAIR_H

#include "host/engine/live.h"

typedef struct wfx_live_pair_status {
    size_t heard;
    bool matched;       /* the gains are for the sides as they now are */
    double gains_db[2]; /* 0 for the quieter side */
    uint64_t late_blocks[2];
} wfx_live_pair_status;

/* The options may differ in their back ends, listeners and opened racks, whose effects name no back
 * end. No effect's own is heeded, now or later. A is heard first. It takes over the specs, even
 * on failure, when *out is NULL.
 * Errors: as wfx_live_create(); WFX_ERR_CONTENT if the sides do not go together. */
wfx_status wfx_live_pair_create(wfx_graph_spec *const specs[2], const wfx_live_options options[2],
                                wfx_live **out, wfx_error *err);

/* The outputs of a pair whose sides have these: a mono side feeds all of the other's.
 * Errors: WFX_ERR_CONTENT. */
wfx_status wfx_live_pair_outputs(uint32_t of_a, uint32_t of_b, uint32_t *out, wfx_error *err);

/* Side 0 of any wfx_live is itself, and side 1 is NULL unless it is a pair. */
wfx_live *wfx_live_side(wfx_live *live, size_t side);

/* Fades over to a side. */
void wfx_live_pair_select(wfx_live *pair, size_t side);

/* The gains are as of the last wfx_live_poll(), which is what measures the sides. */
wfx_live_pair_status wfx_live_pair_status_of(const wfx_live *pair);

#endif
