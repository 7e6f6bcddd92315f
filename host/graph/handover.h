/* How one crossover takes over from another. [control-thread] */
#ifndef WFX_GRAPH_HANDOVER_H
#define WFX_GRAPH_HANDOVER_H

#include "host/graph/graph.h"

/* Makes every instance of `graph` new from its first difference from `old` to its last, if the
 * change is among the crossover's filters. The old and the new chain then cross-fade as wholes. A
 * node that was kept between two changes would mix their signals, and the result would not be a
 * crossover. If `old` has not `settled`, the chain before it may still be audible, so its own
 * change is included. */
void wfx_crossover_hand_over(const wfx_graph *old, bool settled, wfx_graph *graph);

#endif
