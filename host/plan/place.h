/* The planner's first pass: each effect's back end. */
#ifndef WFX_PLAN_PLACE_H
#define WFX_PLAN_PLACE_H

#include "host/plan/request.h"

/* Fills a placement for each instance. */
void wfx_place(const wfx_graph *graph, const wfx_plan_request *request, wfx_placement *placements);

/* Whether the graph, with `chosen` for the effects that name none, asks for that back end. */
bool wfx_names_backend(const wfx_graph *graph, wfx_backend chosen, wfx_backend backend);

/* Whether it is placed on a GPU, and can be there with its wet and dry sound and its neighbours. */
bool wfx_can_share_visit(const wfx_instance *instance, const wfx_placement *placements);

#endif
