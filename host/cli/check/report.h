/* check --report: a linear chain's response and headroom. */
#ifndef WFX_CLI_CHECK_REPORT_H
#define WFX_CLI_CHECK_REPORT_H

#include <jansson.h>

#include "host/cli/chain.h"

/* Measures the chain offline and writes the page. `plan` is the one that check prints. Release
 * *headroom, even after a failure.
 * Errors: WFX_ERR_ARGUMENT, WFX_ERR_FILE, WFX_ERR_CONTENT, WFX_ERR_DEVICE, WFX_ERR_MEMORY. */
wfx_status cli_check_report(const cli_line *line, cli_processor_request request,
                            const wfx_plan *plan, json_t **headroom, wfx_error *err);

/* Prints what cli_check_report() found. */
void cli_print_headroom(const json_t *headroom);

#endif
