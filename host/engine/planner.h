/* The planner: a pure function from a rack and a request to what runs where, in which blocks, at
 * what latency and cost. It touches no device, so plans can be compared before one is opened. */
#ifndef WFX_ENGINE_PLANNER_H
#define WFX_ENGINE_PLANNER_H

#include "host/engine/nodes/node.h"
#include "host/engine/plan.h"
#include "host/engine/rack.h"

/* With nothing yet said of its partitions. */
static inline wfx_placement wfx_placement_of(const wfx_slot *slot, wfx_backend backend)
{
    return (wfx_placement){slot->entry, slot->depth,  slot->bypassed,
                           backend,     slot->inputs, .outputs = slot->outputs};
}

/* The nodes, unstarted, or NULL if memory ran out. Effects that name no back end get `backend`,
 * which is not auto. `placements` has room for one per slot. */
wfx_node *wfx_plan_nodes(const wfx_rack *rack, wfx_backend backend, wfx_request request,
                         wfx_placement *placements);

#endif
