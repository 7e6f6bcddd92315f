/* What the commands that write sound files share: their options, refusals and warnings. */
#ifndef WFX_CLI_OUTPUT_H
#define WFX_CLI_OUTPUT_H

#include "host/cli/options.h"
#include "host/io/writer.h"
#include "host/preset/recipe.h"

#define RENDER_OPTIONS                                                               \
    (OPTION_BIT(OPTION_FORMAT) | OPTION_BIT(OPTION_RATE) | OPTION_BIT(OPTION_TAIL) | \
     OPTION_BIT(OPTION_DITHER) | OPTION_BIT(OPTION_FORCE))

/* Checks "-" against the line, and any other path against the files that the chain and --play read.
 * Errors: WFX_ERR_ARGUMENT. */
wfx_status cli_output_check(const cli_line *line, const char *path, const wfx_recipe *recipe,
                            wfx_error *err);

/* Finite even for silence. */
double cli_peak_dbfs(const wfx_writer_totals *totals);

/* "3 samples clipped", with the peak and the cure. */
wfx_phrase cli_overs_phrase(const wfx_writer_totals *totals);

#endif
