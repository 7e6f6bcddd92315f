/* Work that may crash or hang, done in a child process. */
#ifndef WFX_CLI_ISOLATE_H
#define WFX_CLI_ISOLATE_H

#include <jansson.h>

#include <warpfx/status.h>

/* Returns a new object or array. */
typedef json_t *cli_errand(const json_t *task);

/* Appends an answer for each task: the errand's, or else a string such as "hung for 5 s". One child
 * does them all, and another takes over after each casualty. Call it before any thread is started.
 * Errors: WFX_ERR_MEMORY. */
wfx_status cli_isolate(cli_errand *errand, const json_t *tasks, json_t *answers, wfx_error *err);

#endif
