/* Plays a test signal through an offline processor. */
#ifndef WFX_CLI_CHECK_PROBE_H
#define WFX_CLI_CHECK_PROBE_H

#include "host/cli/chain.h"

/* -120 dBFS, under any threshold. As a power of two, it costs no precision. */
#define CLI_QUIET_LEVEL 0x1p-20f

/* Resets the processor, and fills `out` with its output for `in` and the silence after that. Both
 * are float32, and as long as their strides. `in` feeds the inputs from `first_input` on, and the
 * rest are silent. Errors: the processor's, and WFX_ERR_MEMORY. */
wfx_status cli_probe(wfx_processor *processor, wfx_bus in, uint32_t first_input, wfx_bus out,
                     wfx_error *err);

#endif
