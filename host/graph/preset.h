/* A chain as a YAML file. Every mistake in one is WFX_ERR_CONTENT, and names the file and line.
 * Other errors: WFX_ERR_FILE, WFX_ERR_MEMORY. */
#ifndef WFX_GRAPH_PRESET_H
#define WFX_GRAPH_PRESET_H

#include "host/graph/builder.h"

/* Both take a file's path, or else NULL and the name of a built-in preset. */
wfx_status wfx_preset_read(wfx_builder *builder, const char *path, const char *name,
                           wfx_error *err);

/* Reads the description and leaves the chain unchecked. free() *out, which is NULL if there is
 * none. */
wfx_status wfx_preset_describe(const char *path, const char *name, char **out, wfx_error *err);

#endif
