/* Keeps full-range sound off the outputs of a live crossover, where it could burn out a tweeter.
 *
 * A router is an effect whose shape says that it routes, or an entry with host.keep=on. A chain
 * spreads if it has more outputs than channels at some point, mono to stereo aside.
 * [control-thread] */
#ifndef WFX_GRAPH_CROSSOVER_H
#define WFX_GRAPH_CROSSOVER_H

#include "host/graph/graph.h"

#define WFX_CROSSOVER_RISK "the outputs may feed bare tweeters, which must not get full-range sound"

/* Whether the chain may be feeding speaker drivers directly: it spreads, or has a router and more
 * than two outputs, or a router makes its two outputs out of one. */
bool wfx_is_crossover(const wfx_graph *graph);

/* A live bypass keeps the instances from this index on. Returns the number of instances if there is
 * no router. */
size_t wfx_bypass_end(const wfx_graph *graph);

/* False if the chain spreads and has no router to say where that begins. */
bool wfx_can_bypass(const wfx_graph *graph);

/* Any effect from this index on may be a tweeter's filter. Returns the number of instances if the
 * chain is not a crossover. */
size_t wfx_crossover_first_filter(const wfx_graph *graph);

/* Whether the instance is one of the crossover's filters and has dry=off, which must then stay
 * off. */
bool wfx_crossover_guards_dry(const wfx_graph *graph, const wfx_instance *instance);

/* Refuses a crossover with a filter that is bypassed, and one that cannot safely replace `old`,
 * which may be NULL. `is_edit` says that one key has changed. Errors: WFX_ERR_CONTENT. */
wfx_status wfx_crossover_check(const wfx_graph *old, const wfx_graph *graph, bool is_edit,
                               wfx_error *err);

#endif
