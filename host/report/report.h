/* A comparison as one HTML file that needs nothing else. */
#ifndef WFX_REPORT_REPORT_H
#define WFX_REPORT_REPORT_H

#include <jansson.h>

#include "host/analysis/pair.h"

/* `findings` is the comparison's JSON object. `path` is no stream, and the file appears whole or
 * not at all. Errors: WFX_ERR_FILE, WFX_ERR_MEMORY, and those of the reader. */
wfx_status wfx_report_write(const char *path, const wfx_pair *pair, wfx_match match,
                            json_t *findings, wfx_error *err);

#endif
