/* What the commands that write sound files share: their options, refusals and warnings. */
#ifndef WFX_CLI_OUTPUT_H
#define WFX_CLI_OUTPUT_H

#include "host/cli/delivery.h"
#include "host/graph/spec.h"
#include "host/io/writer.h"

#define RENDER_OPTIONS                                                                   \
    (OPTION_BIT(OPTION_FORMAT) | OPTION_BIT(OPTION_RATE) | OPTION_BIT(OPTION_TAIL) |     \
     OPTION_BIT(OPTION_DITHER) | OPTION_BIT(OPTION_BITRATE) | OPTION_BIT(OPTION_OVERS) | \
     OPTION_BIT(OPTION_FORCE) | OPTION_BIT(OPTION_REPLACE) | DELIVERY_OPTIONS)

/* Whether an output is the file that an input, which may be "-", is read from. */
bool cli_would_replace(const char *output, const char *input);

/* Checks "-" against the line, and any other path against the files that the chain, --in and --play
 * read. Errors: WFX_ERR_ARGUMENT. */
wfx_status cli_output_check(const cli_line *line, const char *path, const wfx_graph_spec *spec,
                            wfx_error *err);

/* That the file which an option names, if it is given, can be written, and is none of the first
 * `inputs` operands. Errors: WFX_ERR_ARGUMENT, WFX_ERR_FILE, WFX_ERR_MEMORY. */
wfx_status cli_file_option_check(const cli_line *line, cli_option_id id, size_t inputs,
                                 wfx_error *err);

/* The same for --report, whose name must also be that of a page. */
wfx_status cli_report_check(const cli_line *line, size_t inputs, wfx_error *err);

/* Refuses a file that exists, unless --replace is given. Errors: WFX_ERR_ARGUMENT. */
wfx_status cli_refuse_existing(const cli_line *line, const char *path, wfx_error *err);

/* Asks before a file is replaced, if standard input is a terminal and --replace is not given.
 * Errors: WFX_ERR_ARGUMENT. */
wfx_status cli_confirm_replace(const cli_line *line, const char *path, wfx_error *err);

/* Errors: WFX_ERR_ARGUMENT. */
wfx_status cli_output_choices(const cli_line *line, wfx_output_choices *out, wfx_error *err);

/* Finite even for silence. */
double cli_peak_dbfs(const wfx_writer_totals *totals);

double cli_gain_db(const wfx_writer_totals *totals);

/* "gain level=-3.1dB": the effect to append to a chain to attenuate it by at least this much. */
wfx_phrase cli_gain_words(double cut_db);

/* "3 samples clipped", with the peak and advice. */
wfx_phrase cli_overs_phrase(const wfx_writer_totals *totals);

/* One line if the sound passed full scale, or was kept from it. */
void cli_tell_overs(wfx_listener listener, const char *name, const wfx_writer_totals *totals);

#endif
