/* How one crossover takes over from another. [control-thread] */
#ifndef WFX_GRAPH_HANDOVER_H
#define WFX_GRAPH_HANDOVER_H

#include "host/graph/graph.h"

/* A node that is kept between two changes would hear the old and the new sound before it, and feed
 * both the old and the new filters after it. Half of one crossover and half of another is none. So
 * this makes all of `graph` new from its first difference from `old` to its last, if that is among
 * the filters. Each chain then fades as a whole. Unless `old` has `settled`, what came before it
 * may still be heard, and so its own change counts too. */
void wfx_crossover_hand_over(const wfx_graph *old, bool settled, wfx_graph *graph);

#endif
