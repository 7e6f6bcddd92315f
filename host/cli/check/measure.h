/* A chain's impulse response from each input to each output. */
#ifndef WFX_CLI_CHECK_MEASURE_H
#define WFX_CLI_CHECK_MEASURE_H

#include "host/cli/chain.h"
#include "host/report/response.h"

/* Sends an impulse of `level` into each input of an offline processor in turn. Release the response
 * even after a failure. Errors: WFX_ERR_CONTENT for one that is too large to draw, the processor's,
 * and WFX_ERR_MEMORY. */
wfx_status cli_measure_response(wfx_processor *processor, wfx_stream input, float level,
                                wfx_chain_response *out, wfx_error *err);

void cli_response_release(wfx_chain_response *response);

#endif
