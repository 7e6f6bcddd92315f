/* The planner: a pure function from a graph and a request to what runs where, in which blocks, at
 * what latency and cost. It touches no device, so plans can be compared before one is opened. */
#ifndef WFX_PLAN_PLANNER_H
#define WFX_PLAN_PLANNER_H

#include "host/plan/request.h"
#include "host/run/schedule.h"

/* A schedule that has not started, and its description. The plan lacks its reason and device. */
typedef struct wfx_planned {
    wfx_schedule *schedule;
    wfx_plan plan;
} wfx_planned;

/* Replaces what `out` holds, which may be all zero. Release it with wfx_planned_release(), even
 * after a failure. Errors: WFX_ERR_MEMORY; WFX_ERR_CONTENT from a plugin's split(). */
wfx_status wfx_plan_graph(const wfx_graph *graph, wfx_plan_request request, wfx_planned *out,
                          wfx_error *err);

void wfx_planned_release(wfx_planned *planned);

#endif
