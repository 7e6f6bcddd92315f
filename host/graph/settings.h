/* The keys of one entry in a preset: plain values, lists and tables. */
#ifndef WFX_GRAPH_SETTINGS_H
#define WFX_GRAPH_SETTINGS_H

#include "host/graph/yaml_nodes.h"

/* Sets all but `effect` and a group's `chain`. Every key of the item must be text.
 * Errors: WFX_ERR_CONTENT, WFX_ERR_MEMORY. */
wfx_status wfx_yaml_read_settings(wfx_yaml *in, wfx_draft *draft, const yaml_node_t *item);

#endif
