/* Everything that may hold a user's text is printed through here, where control characters and
 * bytes that are not UTF-8 become \xNN. Messages go to standard error, results to standard output.
 */
#ifndef WFX_CLI_PRINT_H
#define WFX_CLI_PRINT_H

#include <jansson.h>

#include "host/base/listener.h"
#include "host/cli/options.h"
#include "host/cli/phrases.h"

/* Call it first. From then on jansson never returns NULL for lack of memory: the program ends. */
void cli_print_init(void);

/* Prints warnings, and notes unless the line says --quiet. */
wfx_listener cli_listener(const cli_line *line);

/* From now on, this listener hears each warning too. [while no other thread can warn] */
void cli_copy_warnings(wfx_listener listener);

/* Prints a note that --quiet does not leave out. */
void cli_print_note(const char *label, const char *text);

/* The status with which to fail over --max-residual, which has an exit status of its own. */
wfx_status cli_over_limit(void);

/* Prints an error that does not end the command. */
void cli_print_error(const char *message);

/* Prints the error, if there is one, and returns the exit status. */
int cli_conclude(wfx_status status, const wfx_error *err);

/* One line of a result. */
WFX_PRINTF(1, 2) void cli_print_line(const char *format, ...);

void cli_print_blank_line(void);

/* A JSON string from any bytes, or JSON's null from NULL. */
json_t *cli_json_text(const char *text);

/* The same for a message of the library, whose options it spells as flags. */
json_t *cli_json_message(const char *message);

void cli_print_json(const json_t *object);

/* Returns the width on a terminal. With no stream, it only measures. */
int cli_put_escaped(FILE *stream, const char *text);

#endif
