/* The keys of a preset's entries: plain values, lists, tables and automation. */
#ifndef WFX_GRAPH_SETTINGS_H
#define WFX_GRAPH_SETTINGS_H

#include "host/graph/yaml_nodes.h"

/* Sets all but `effect` and a group's `chain`. Every key of the item must be text.
 * Errors: WFX_ERR_CONTENT, WFX_ERR_MEMORY. */
wfx_status wfx_yaml_read_settings(wfx_yaml *in, wfx_draft *draft, const yaml_node_t *item);

/* Reads a preset's `automation`, once its chain is complete. Errors: as above. */
wfx_status wfx_yaml_read_automation(wfx_yaml *in, const yaml_node_t *mapping);

/* The lines of `midi:`, once the chain has been read. */
wfx_status wfx_yaml_read_midi(wfx_yaml *in, const yaml_node_t *mapping);

#endif
