/* Everything that may hold a user's text is printed through here, where control characters and
 * bytes that are not UTF-8 become \xNN. Messages go to standard error, results to standard output.
 */
#ifndef WFX_CLI_PRINT_H
#define WFX_CLI_PRINT_H

#include <jansson.h>

#include "host/base/listener.h"
#include "host/cli/options.h"

/* Call it first. From then on jansson never returns NULL for lack of memory: the program ends. */
void cli_print_init(void);

/* Prints warnings, and notes unless the line says --quiet. */
wfx_listener cli_listener(const cli_line *line);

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

void cli_print_json(const json_t *object);

typedef struct cli_column {
    const char *heading;
    const char *key;    /* of a string or an integer */
    const char *absent; /* stands in where a row has neither */
} cli_column;

/* Lays out an array of objects, so that a table and --json show the same facts. A row's "depth"
 * indents it. `columns` ends in one with no heading. */
void cli_print_table(const cli_column *columns, const json_t *rows);

/* "1:07" or "2:01:07". */
wfx_phrase cli_clock_time(double seconds);

/* "1 channel", "2 channels". */
wfx_phrase cli_count(uint64_t count, const char *noun);

#endif
