/* Refuses to write sound where the user is unlikely to have meant it. */
#ifndef WFX_CLI_OUTPUT_H
#define WFX_CLI_OUTPUT_H

#include "host/cli/options.h"
#include "host/preset/recipe.h"

/* Checks "-" against the line, and any other path against the files that the chain and --play read.
 * Errors: WFX_ERR_ARGUMENT. */
wfx_status cli_output_check(const cli_line *line, const char *path, const wfx_recipe *recipe,
                            wfx_error *err);

#endif
