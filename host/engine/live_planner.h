/* The planner for live use, as pure as the offline one. Everything is mixed in the callback, and
 * only the parts of an effect that have slack go to workers or a GPU. */
#ifndef WFX_ENGINE_LIVE_PLANNER_H
#define WFX_ENGINE_LIVE_PLANNER_H

#include "host/engine/planner.h"
#include "host/engine/timing.h"

typedef struct wfx_live_request {
    wfx_timing timing;
    uint32_t rate_hz;
    unsigned workers;    /* on the CPU */
    wfx_backend backend; /* of effects that name none; not auto */

    /* Effects take a block of latency each, while this lasts, to leave the callback altogether:
     * those on a GPU always, and those on the CPU if `relieve_callback`. */
    uint32_t spare_frames;
    bool relieve_callback;

    uint32_t min_latency_frames;
} wfx_live_request;

/* The nodes, unstarted, or NULL if memory ran out. `placements` has room for one per slot. */
wfx_node *wfx_plan_live_nodes(const wfx_rack *rack, const wfx_live_request *request,
                              wfx_placement *placements);

#endif
