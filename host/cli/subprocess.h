/* Work that may crash or hang, done in a child process. */
#ifndef WFX_CLI_SUBPROCESS_H
#define WFX_CLI_SUBPROCESS_H

#include <jansson.h>

#include <warpfx/status.h>

/* Returns a new object or array. */
typedef json_t *cli_task_handler(const json_t *task);

/* Appends an answer for each task: the handler's, or else a string such as "hung for 5 s". One
 * child does them all, and a new one goes on after a crash or a hang. Call it before any thread is
 * started. Errors: WFX_ERR_MEMORY. */
wfx_status cli_subprocess_run(cli_task_handler *handler, const json_t *tasks, json_t *answers,
                              wfx_error *err);

#endif
