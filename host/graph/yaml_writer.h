/* A spec as a preset. */
#ifndef WFX_GRAPH_YAML_WRITER_H
#define WFX_GRAPH_YAML_WRITER_H

#include "host/graph/entry.h"

/* Gives YAML that reads back as the same chain from any folder: paths are made absolute, numbers
 * are exact, and defaults are left out. free() *out, which is NULL on failure.
 * Errors: WFX_ERR_CONTENT if a path is not UTF-8 or the text is too large for a preset,
 * WFX_ERR_FILE if the working folder has gone, WFX_ERR_MEMORY. */
wfx_status wfx_spec_write_yaml(const wfx_graph_spec *spec, char **out, wfx_error *err);

#endif
