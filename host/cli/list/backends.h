/* warpfx list backends. */
#ifndef WFX_CLI_LIST_BACKENDS_H
#define WFX_CLI_LIST_BACKENDS_H

#include <jansson.h>

/* Appends a row for each back end, with its devices. */
void cli_backends_collect(json_t *rows);
void cli_backends_print(const json_t *rows);

#endif
