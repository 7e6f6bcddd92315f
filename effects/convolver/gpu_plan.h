/* The GPU convolver's choice of partition and call, and the memory that they take. */
#ifndef WFX_EFFECTS_GPU_PLAN_H
#define WFX_EFFECTS_GPU_PLAN_H

#include <warpfx/counts.h>

#include "effects/convolver/convolver.h"

static inline uint64_t wfx_widest_bus(const wfx_filter *filter)
{
    return wfx_max(filter->inputs, filter->outputs);
}

/* The plan() of wfx_convolver_gpu. */
void wfx_convolver_gpu_plan(const void *effect, const wfx_request *request, wfx_stage *stage);

#endif
