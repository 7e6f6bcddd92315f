/* The planner's last pass: which buffer each step writes. */
#ifndef WFX_PLAN_BUFFERS_H
#define WFX_PLAN_BUFFERS_H

#include "host/run/schedule.h"

/* A buffer is used again as soon as its last reader has run, which keeps few of them in the cache.
 * It adds their memory to the schedule's cost. False if memory ran out. */
bool wfx_plan_buffers(wfx_schedule *schedule);

#endif
