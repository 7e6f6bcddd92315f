/* Turns one effect into a node. Live, only the parts of it that have slack go to workers or a GPU.
 */
#ifndef WFX_PLAN_SPLIT_H
#define WFX_PLAN_SPLIT_H

#include "host/plan/request.h"

/* What a stage needs to be called from the site, with the work in blocks of `block_frames`. */
typedef struct wfx_stage_timing {
    uint32_t block_frames, slack_frames;
    uint32_t callback_frames; /* at the site's rate; 0 offline */
} wfx_stage_timing;

/* `least_block_frames` counts only offline. */
wfx_stage_timing wfx_stage_timing_at(const wfx_plan_request *request, wfx_site site,
                                     uint32_t least_block_frames);

/* What the effect's own plan() says of the whole of it, on a back end that it has a path for. */
wfx_stage wfx_whole_stage(const wfx_plan_request *request, const wfx_instance *instance,
                          wfx_backend backend);

/* Live: whether it can get onto a GPU only by adding latency. */
bool wfx_needs_latency(const wfx_plan_request *request, const wfx_instance *instance);

/* The effect on the placement's back end, to be called from `site`, which is on the host unless the
 * effect shares a visit to a GPU. It takes any latency that it adds from request->spare_frames, and
 * notes its partitions in the placement. NULL if memory ran out. */
wfx_node *wfx_plan_effect(wfx_plan_request *request, const wfx_instance *instance, wfx_site site,
                          wfx_placement *placement);

#endif
