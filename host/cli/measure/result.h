/* What `measure` says of an impulse response that it has written. */
#ifndef WFX_CLI_MEASURE_RESULT_H
#define WFX_CLI_MEASURE_RESULT_H

#include "host/cli/options.h"
#include "host/measure/measurement.h"

/* Prints its figures and any warnings. It `was_live` if the sweep was played here, so that the
 * delay is the round trip's. */
void cli_measurement_show(const cli_line *line, const wfx_measurement_job *job,
                          const wfx_measurement *measurement, const char *sweep_path,
                          bool was_live);

#endif
