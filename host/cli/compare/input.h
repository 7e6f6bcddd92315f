/* A sound file that can be read again and again, even if it came from a pipe. */
#ifndef WFX_CLI_COMPARE_INPUT_H
#define WFX_CLI_COMPARE_INPUT_H

#include "host/analysis/scratch.h"
#include "host/cli/buses.h"

/* Start it zeroed. */
typedef struct cli_input {
    const char *path;    /* to open */
    const char *name;    /* for people */
    wfx_sound_info info; /* at --rate, and as long as the longest of the buses if that is more */
    wfx_bus_files buses; /* of --in */
    wfx_scratch copy;
} cli_input;

/* Call cli_input_close() even after a failure. Errors: those of cli_buses_read_inputs(), the reader
 * and a scratch. */
wfx_status cli_input_open(const cli_line *line, const char *path, cli_input *input, wfx_error *err);
void cli_input_close(cli_input *input);

#endif
