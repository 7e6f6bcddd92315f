/* Live, stands in for a sandboxed plugin that is late, hung or gone. The plugin's last sample
 * decays while its input fades in, as late as the plugin makes it and no louder than the plugin has
 * lately left it. Where that would not be safe, there is silence. */
#ifndef WFX_RUN_FALLBACK_H
#define WFX_RUN_FALLBACK_H

#include "host/graph/graph.h"
#include "host/run/schedule.h"

/* Around the effect node of a sandboxed plugin. It starts out silent. */
wfx_node *wfx_fallback_node(const wfx_instance *instance, wfx_node *child);

/* Decides for each such node whether the sound may go around it, from the keys as they now are.
 * [control-thread] */
void wfx_fallbacks_update(const wfx_schedule *schedule, const wfx_graph *graph);

/* Tells of the plugins' losses and restarts. [control-thread] */
void wfx_fallbacks_report(const wfx_schedule *schedule);

#endif
