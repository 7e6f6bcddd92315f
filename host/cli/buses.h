/* --in and --out: the buses that come from a file or a sound card, and those that go to a file. */
#ifndef WFX_CLI_BUSES_H
#define WFX_CLI_BUSES_H

#include "host/cli/options.h"
#include "host/io/inputs.h"

/* What a command can take as the source of a bus, besides a file. */
enum { CLI_FILES_ONLY = 0, CLI_PIPES = 1, CLI_CARD_INPUTS = 2 };

/* Reads each --in, and borrows the line. `own_path` is the chain's own input, or NULL.
 * Errors: WFX_ERR_ARGUMENT. */
wfx_status cli_buses_read_inputs(const cli_line *line, const char *own_path, unsigned sources,
                                 wfx_bus_files *out, wfx_error *err);

/* Reads each --out, and borrows the line. `own_path` is the chain's own output, or NULL.
 * Errors: WFX_ERR_ARGUMENT, also for two outputs that would be one file. */
wfx_status cli_buses_read_outputs(const cli_line *line, const char *own_path, wfx_bus_files *out,
                                  wfx_error *err);

/* Whether it lists a card's inputs, such as 3,4, in place of a path. */
bool cli_bus_is_card(const wfx_bus_file *bus);

/* Parses that list and counts the bus's channels. Release it with wfx_value_clear(), even after a
 * failure. Errors: WFX_ERR_ARGUMENT, WFX_ERR_MEMORY. */
wfx_status cli_bus_card_inputs(wfx_bus_file *bus, wfx_value *list, wfx_error *err);

/* Counts the channels of inputs that are not to be read yet.
 * Errors: those of cli_bus_card_inputs() and wfx_reader_open(). */
wfx_status cli_buses_count_channels(wfx_bus_files *buses, wfx_error *err);

#endif
