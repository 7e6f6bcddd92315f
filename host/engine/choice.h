/* What --backend auto does: price the job on the CPU and, if that is slow, on each GPU. */
#ifndef WFX_ENGINE_CHOICE_H
#define WFX_ENGINE_CHOICE_H

#include "host/engine/planner.h"

/* Sets plan->backend and plan->reason, from plan->threads; plan->placements is scratch space.
 * If it chooses a GPU, it opens it into `devices`, indexed by back end. Errors: WFX_ERR_MEMORY. */
wfx_status wfx_choose_backend(const wfx_rack *rack, wfx_request request, unsigned gpu_index,
                              wfx_plan *plan, wfx_device **devices, wfx_error *err);

#endif
