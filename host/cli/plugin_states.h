/* --save-state: writes the state of a chain's plugins once the sound has ended. */
#ifndef WFX_CLI_PLUGIN_STATES_H
#define WFX_CLI_PLUGIN_STATES_H

#include "host/base/library.h"
#include "host/cli/options.h"

/* Checks --save-state before the work, so that a mistake shows at once. The first `file_operands`
 * of the line are sound files. The processor is NULL if there are several. Errors:
 * WFX_ERR_ARGUMENT, WFX_ERR_FILE.
 */
wfx_status cli_states_check(const cli_line *line, size_t file_operands, wfx_processor *processor,
                            wfx_error *err);

/* Tries every one, and returns the last failure. Errors: those of wfx_processor_save_state(). */
wfx_status cli_states_save(const cli_line *line, wfx_processor *processor, wfx_error *err);

#endif
