/* Whether a chain has a frequency response at all. */
#ifndef WFX_CLI_CHECK_LINEARITY_H
#define WFX_CLI_CHECK_LINEARITY_H

#include <jansson.h>

#include "host/cli/chain.h"

/* Adds to `quiet_only` the id of each effect that is linear only for quiet sound, as a limiter is.
 * Errors: WFX_ERR_CONTENT, which names an effect that changes with time or is never linear, and
 * those of cli_processor_create(). */
wfx_status cli_check_linearity(const cli_line *line, const wfx_plan *plan, uint32_t rate_hz,
                               json_t *quiet_only, wfx_error *err);

#endif
