/* Signals that would end the program while a file is half written. */
#ifndef WFX_CLI_SIGNALS_H
#define WFX_CLI_SIGNALS_H

#include <stdbool.h>

#include <warpfx/status.h>

/* Turns a closed pipe and a file size limit into ordinary write errors. */
void cli_signals_init(void);

/* Handles SIGINT, SIGTERM and SIGHUP, except those that are being ignored. */
void cli_signals_catch(void (*handler)(int));

/* From now on the first SIGINT, SIGTERM or SIGHUP is only noted. A second ends the program, and
 * so does going two seconds without cli_signals_raise_pending(). */
void cli_signals_defer(void);

bool cli_signals_pending(void);

/* Errors: WFX_ERR_CANCELLED if one is pending. */
wfx_status cli_signals_check(wfx_error *err);

/* Ends the program by the signal that was noted, if any, so that a calling script stops too. */
void cli_signals_raise_pending(void);

#endif
