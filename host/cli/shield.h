/* Guards the program's results and its good name against the plugins that it loads. */
#ifndef WFX_CLI_SHIELD_H
#define WFX_CLI_SHIELD_H

#include <stdbool.h>
#include <stdio.h>

/* From the first plugin on, `stdout` leads to standard error, and one that crashes is named. */
void cli_shield_init(void);

/* The real standard output. */
FILE *cli_results(void);

/* While it is lent, "-" and /dev/stdout can be opened as the real standard output. */
void cli_shield_lend_stdout(bool lent);

#endif
