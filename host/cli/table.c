#include "host/cli/table.h"

#include <string.h>

#include "host/cli/json.h"
#include "host/cli/plugin_guard.h"
#include "host/cli/print.h"

enum { MAX_COLUMNS = 8, COLUMN_GAP = 2, MAX_WIDTH = 50 };

/* A cell's text, as a new string. A NULL row gives the heading. */
static json_t *cell_of(const cli_column *columns, size_t column, const json_t *row)
{
    const json_t *value = json_object_get(row, columns[column].key);
    const int indent = column == 0 ? 2 * (int)cli_get_integer(row, "depth") : 0;
    if (json_is_integer(value))
        return json_sprintf("%*s%" JSON_INTEGER_FORMAT, indent, "", json_integer_value(value));
    const char *text = !row                    ? columns[column].heading
                       : json_is_string(value) ? json_string_value(value)
                                               : columns[column].absent;
    return json_sprintf("%*s%s", indent, "", text);
}

static int width_of(const json_t *text)
{
    return cli_put_escaped(NULL, json_string_value(text));
}

/* A new array of lines, broken at spaces. A word that is too long stays whole. */
static json_t *wrap(const char *text)
{
    json_t *lines = json_array();
    while (*text) {
        size_t length = strcspn(text, " ");
        for (bool fits = true; fits && text[length];) {
            const size_t longer = length + 1 + strcspn(text + length + 1, " ");
            json_t *line = json_stringn(text, longer);
            fits = width_of(line) <= MAX_WIDTH;
            length = fits ? longer : length;
            json_decref(line);
        }
        json_array_append_new(lines, json_stringn(text, length));
        text += length + strspn(text + length, " ");
    }
    return lines;
}

/* A new array, of the lines of each cell. The first column names a row and the last may be copied,
 * so only those between are wrapped. */
static json_t *lay_out(const cli_column *columns, const json_t *row)
{
    json_t *cells = json_array();
    for (size_t column = 0; columns[column].heading; column++) {
        json_t *cell = cell_of(columns, column, row);
        const bool wraps = column > 0 && columns[column + 1].heading;
        json_array_append_new(cells,
                              wraps ? wrap(json_string_value(cell)) : json_pack("[O]", cell));
        json_decref(cell);
    }
    return cells;
}

/* A cell that is still too wide shifts only its own line. */
static void widen(int *widths, const json_t *cells)
{
    for (size_t column = 0; column < json_array_size(cells); column++) {
        const json_t *lines = json_array_get(cells, column);
        for (size_t i = 0; i < json_array_size(lines); i++) {
            const int width = width_of(json_array_get(lines, i));
            widths[column] = width > widths[column] && width <= MAX_WIDTH ? width : widths[column];
        }
    }
}

/* Returns whether the row has another line. */
static bool put_line(const int *widths, const json_t *cells, size_t line)
{
    bool more = false;
    int start = 0, position = 0;
    for (size_t column = 0; column < json_array_size(cells); column++) {
        const json_t *lines = json_array_get(cells, column);
        const char *text = json_string_value(json_array_get(lines, line));
        if (text && *text) {
            const int least = position ? COLUMN_GAP : 0;
            position += fprintf(cli_results(), "%*s",
                                start - position > least ? start - position : least, "");
            position += cli_put_escaped(cli_results(), text);
        }
        start += widths[column] + COLUMN_GAP;
        more = more || line + 1 < json_array_size(lines);
    }
    fputc('\n', cli_results());
    return more;
}

void cli_print_table(const cli_column *columns, const json_t *rows)
{
    int widths[MAX_COLUMNS] = {0};
    json_t *table = json_array();
    for (size_t i = 0; i <= json_array_size(rows); i++) {
        json_t *cells = lay_out(columns, i ? json_array_get(rows, i - 1) : NULL);
        widen(widths, cells);
        json_array_append_new(table, cells);
    }
    for (size_t i = 0; i < json_array_size(table); i++)
        for (size_t line = 0; put_line(widths, json_array_get(table, i), line);)
            line++;
    json_decref(table);
}
