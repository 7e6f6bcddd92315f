/* Reading --map. */
#ifndef WFX_CLI_LIVE_MAP_H
#define WFX_CLI_LIVE_MAP_H

#include "host/cli/chain.h"
#include "host/graph/midi_map.h"

/* Reads each --map, which must suit every chain that has its effect, and at least one. free() the
 * bindings, even after a failure. Errors: WFX_ERR_ARGUMENT, WFX_ERR_MEMORY. */
wfx_status cli_map_read(const cli_line *line, wfx_graph_spec *const *specs, size_t count,
                        wfx_midi_map *out, wfx_error *err);

#endif
