/* `info` of a sound file: its format and levels, and the acoustics of an impulse response. */
#ifndef WFX_CLI_INFO_SOUND_H
#define WFX_CLI_INFO_SOUND_H

#include "host/cli/options.h"

/* Of the first operand. Errors: those of the reader and of cli_report_check(); WFX_ERR_CONTENT if
 * it is too long for --ir or --report. */
wfx_status cli_sound_show(const cli_line *line, wfx_error *err);

#endif
