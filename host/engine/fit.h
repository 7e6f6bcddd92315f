/* Fitting a chain to a sound card: which back end, how much latency to buy, or why it cannot be. */
#ifndef WFX_ENGINE_FIT_H
#define WFX_ENGINE_FIT_H

#include "host/engine/chain.h"
#include "host/engine/live_planner.h"

/* Live work has one worker fewer than threads, since the callback needs a core too. */
static inline unsigned wfx_worker_count(unsigned threads)
{
    return threads > 1 ? threads - 1 : 1;
}

/* Plans the nodes, and sets the plan's back end, reason, placements and loads, and the runtime's
 * cpu_can_cover. If auto chooses a GPU, it is opened into the runtime. On failure *root is NULL.
 * Errors: WFX_ERR_CONTENT if the chain cannot fit, WFX_ERR_MEMORY. */
wfx_status wfx_fit_live(const wfx_rack *rack, const wfx_chain_options *options, wfx_plan *plan,
                        wfx_runtime *runtime, wfx_node **root, wfx_error *err);

#endif
