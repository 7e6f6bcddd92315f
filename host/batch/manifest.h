/* A manifest: one JSON object a line, of `in`, `out` and `set`. See docs/batch.md. */
#ifndef WFX_BATCH_MANIFEST_H
#define WFX_BATCH_MANIFEST_H

#include "host/batch/list.h"

/* Adds an item for each line. The list borrows `path`.
 * Errors: WFX_ERR_FILE, WFX_ERR_CONTENT, WFX_ERR_MEMORY. */
wfx_status wfx_manifest_read(wfx_list *list, const char *path, wfx_error *err);

#endif
