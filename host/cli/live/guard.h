/* Makes sure that `live` ends when it is asked to, with its recording, even if the main thread is
 * stuck in the driver of a GPU or of a sound card. */
#ifndef WFX_CLI_LIVE_GUARD_H
#define WFX_CLI_LIVE_GUARD_H

#include "host/card/recording.h"

/* From now on SIGINT, SIGTERM and SIGHUP ask for the end. Errors: WFX_ERR_MEMORY. */
wfx_status cli_guard_start(wfx_error *err);

/* The recording to finish if the main thread does not get to it, or NULL. */
void cli_guard_protect(wfx_recording *recording);

/* Asks for the end, as those signals do. A few seconds later, the guard ends the process. */
void cli_guard_ask(void);

bool cli_guard_asked(void);

/* The outcome that the guard is to report, if it comes to that. */
void cli_guard_settle(wfx_status status, const wfx_error *err);

#endif
