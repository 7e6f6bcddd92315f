/* The response of a linear chain on each output, and its headroom, as one HTML file. */
#ifndef WFX_REPORT_RESPONSE_H
#define WFX_REPORT_RESPONSE_H

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

#include <warpfx/status.h>

#include "host/report/curves.h"

typedef struct wfx_chain_response {
    uint32_t rate_hz, inputs, outputs;
    wfx_path_response *paths; /* by output, then input */
    bool has_bands;           /* as a crossover's, whose sum is drawn too */
} wfx_chain_response;

/* What the page draws: {"outputs": [...], "sums": [...], "low_hz", "high_hz"}. *headroom is an
 * array, with the figures of each output. Release both, even after a failure.
 * Errors: WFX_ERR_MEMORY. */
wfx_status wfx_response_analyse(const wfx_chain_response *response, json_t **plots,
                                json_t **headroom, wfx_error *err);

#endif
