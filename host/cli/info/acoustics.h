/* The acoustic figures of an impulse response, as JSON and as tables. */
#ifndef WFX_CLI_INFO_ACOUSTICS_H
#define WFX_CLI_INFO_ACOUSTICS_H

#include <jansson.h>

#include "host/analysis/acoustics.h"

/* A new array, with null for a silent channel. */
json_t *cli_acoustics_describe(const wfx_acoustics *channels, uint32_t count, uint32_t rate_hz);

/* Prints that array, and nothing for any other value. */
void cli_acoustics_print(const json_t *channels);

#endif
