/* For plugins that run in the program's own process: keeps their prints out of standard output, and
 * their exit(0) from being taken for success. */
#ifndef WFX_CLI_PLUGIN_GUARD_H
#define WFX_CLI_PLUGIN_GUARD_H

#include <stdbool.h>
#include <stdio.h>

/* Once such a plugin is loaded, `stdout` is redirected to standard error. */
void cli_plugin_guard_init(void);

/* Call it before main() returns. */
void cli_plugin_guard_end(void);

/* The real standard output. */
FILE *cli_results(void);

/* While `real` is true, "-" and /dev/stdout can be opened as the real standard output. */
void cli_use_real_stdout(bool real);

#endif
