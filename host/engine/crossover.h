/* Keeps full-range sound off the outputs of a live crossover, where it could burn out a tweeter.
 *
 * A chain counts as a crossover if an effect has `paths`, or if it spreads its sound over more
 * channels, mono to stereo aside. [main-thread] */
#ifndef WFX_ENGINE_CROSSOVER_H
#define WFX_ENGINE_CROSSOVER_H

#include "host/engine/chain.h"

#define WFX_CROSSOVER_RISK                                                                 \
    "a chain with 'paths' or more outputs than inputs may be a crossover, whose tweeters " \
    "must not get full-range sound"

bool wfx_is_crossover(const wfx_chain *chain);

/* Whether `other` may play on the outputs of `chain`: after it, or as its other side. */
bool wfx_crossover_allows(const wfx_chain *chain, const wfx_chain *other);

/* Refuses a crossover in which one of the filters is bypassed. Errors: WFX_ERR_CONTENT. */
wfx_status wfx_crossover_check_bypass(const wfx_chain *chain, wfx_error *err);

/* Refuses a spec that turns on the dry sound of one of the chain's filters.
 * Errors: WFX_ERR_CONTENT. */
wfx_status wfx_crossover_check_dry(const wfx_chain *chain, const wfx_graph_spec *next,
                                   wfx_error *err);

/* How long a crossover's output is wrong after a worker has caught up, or has restarted from
 * silence. Part of a high-pass filter is no high-pass filter. */
typedef struct wfx_recovery {
    uint64_t late_frames, restart_frames;
} wfx_recovery;

/* False unless the chain is a crossover that leaves part of a filter to a worker. */
bool wfx_crossover_recovery(const wfx_chain *chain, wfx_recovery *out);

#endif
