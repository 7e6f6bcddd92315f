/* Keeps full-range sound off the outputs of a live crossover, where it could burn out a tweeter.
 *
 * A chain counts as a crossover if an effect has `paths`, or if it spreads its sound over more
 * channels, mono to stereo aside. [control-thread] */
#ifndef WFX_GRAPH_CROSSOVER_H
#define WFX_GRAPH_CROSSOVER_H

#include "host/graph/graph.h"

#define WFX_CROSSOVER_RISK                                                                 \
    "a chain with 'paths' or more outputs than inputs may be a crossover, whose tweeters " \
    "must not get full-range sound"

/* Any effect may be a tweeter's filter, from the first that separates the channels. Returns its
 * index, or the count of instances if the chain is no crossover. */
size_t wfx_crossover_first_filter(const wfx_graph *graph);

bool wfx_is_crossover(const wfx_graph *graph);

/* Refuses a crossover with a filter that is bypassed, and one that is no safe successor of `old`,
 * which may be NULL. Errors: WFX_ERR_CONTENT. */
wfx_status wfx_crossover_check(const wfx_graph *old, const wfx_graph *graph, wfx_error *err);

/* Whether it is one of the graph's filters, with no dry sound. That must then stay off. */
bool wfx_crossover_guards_dry(const wfx_graph *graph, const wfx_instance *instance);

#endif
