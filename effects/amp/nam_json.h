/* The JSON of a .nam file, as Python writes it, read within bounds of time and memory. */
#ifndef WFX_EFFECTS_AMP_NAM_JSON_H
#define WFX_EFFECTS_AMP_NAM_JSON_H

#include <jansson.h>

#include <warpfx/status.h>

/* Every number comes out as a real, and NaN and Infinity as empty strings. Messages name the file.
 * On failure *out is NULL. Errors: WFX_ERR_FILE, WFX_ERR_CONTENT, WFX_ERR_MEMORY. [set-up] */
wfx_status wfx_nam_json_read(const char *path, json_t **out, wfx_error *err);

#endif
