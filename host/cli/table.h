/* Results in columns. */
#ifndef WFX_CLI_TABLE_H
#define WFX_CLI_TABLE_H

#include <jansson.h>

typedef struct cli_column {
    const char *heading;
    const char *key;    /* of a string or an integer */
    const char *absent; /* stands in where a row has neither */
} cli_column;

/* Lays out an array of objects, so that a table and --json show the same facts. A row's "depth"
 * indents it, and a long cell goes on over several lines. `columns` ends in one with no heading. */
void cli_print_table(const cli_column *columns, const json_t *rows);

#endif
