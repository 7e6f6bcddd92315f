/* Keeps a plugin's prints out of standard output, and names the plugin if it crashes. */
#ifndef WFX_CLI_PLUGIN_GUARD_H
#define WFX_CLI_PLUGIN_GUARD_H

#include <stdbool.h>
#include <stdio.h>

/* Once a plugin is loaded, `stdout` is redirected to standard error and crashes are caught. */
void cli_plugin_guard_init(void);

/* The real standard output. */
FILE *cli_results(void);

/* While `real` is true, "-" and /dev/stdout can be opened as the real standard output. */
void cli_use_real_stdout(bool real);

#endif
