/* Makes sure that `live` ends when it is asked to, with its recording, even if the main thread is
 * stuck in the driver of a GPU or of a sound card. */
#ifndef WFX_CLI_LIVE_WATCHDOG_H
#define WFX_CLI_LIVE_WATCHDOG_H

#include "host/card/recording.h"

/* From now on SIGINT, SIGTERM and SIGHUP ask for the end. Errors: WFX_ERR_MEMORY. */
wfx_status cli_watchdog_start(wfx_error *err);

/* The recordings to finish if the main thread does not get to them. They are borrowed, and any may
 * be NULL. */
void cli_watchdog_set_recordings(wfx_recording *const *recordings, size_t count);

/* Asks `live` to stop, as those signals do. A few seconds later, the watchdog ends the process. */
void cli_watchdog_request_stop(void);

bool cli_watchdog_stop_requested(void);

/* Readable from then on. */
int cli_watchdog_fd(void);

/* The result that the watchdog reports, if it has to end the process. */
void cli_watchdog_set_result(wfx_status status, const wfx_error *err);

#endif
