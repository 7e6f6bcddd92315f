#include "host/cli/table.h"

#include "host/cli/json.h"
#include "host/cli/print.h"
#include "host/cli/shield.h"

enum { MAX_COLUMNS = 8, COLUMN_GAP = 2 };

/* A NULL row is that of the headings. */
static wfx_phrase cell_text(const cli_column *columns, size_t column, const json_t *row)
{
    wfx_phrase cell = {0};
    const json_t *value = json_object_get(row, columns[column].key);
    if (column == 0)
        wfx_phrase_add(&cell, "%*s", 2 * (int)cli_whole(row, "depth"), "");

    if (!row)
        wfx_phrase_add(&cell, "%s", columns[column].heading);
    else if (json_is_string(value))
        wfx_phrase_add(&cell, "%s", json_string_value(value));
    else if (json_is_integer(value))
        wfx_phrase_add(&cell, "%" JSON_INTEGER_FORMAT, json_integer_value(value));
    else
        wfx_phrase_add(&cell, "%s", columns[column].absent);
    return cell;
}

static void put_row(const cli_column *columns, const int *widths, const json_t *row)
{
    int padding = 0;
    for (size_t column = 0; columns[column].heading; column++) {
        wfx_phrase cell = cell_text(columns, column, row);
        if (*cell.text) {
            fprintf(cli_results(), "%*s", padding, "");
            padding = -cli_put_escaped(cli_results(), cell.text);
        }
        padding += widths[column] + COLUMN_GAP;
    }
    fputc('\n', cli_results());
}

void cli_print_table(const cli_column *columns, const json_t *rows)
{
    int widths[MAX_COLUMNS] = {0};
    for (size_t column = 0; columns[column].heading; column++) {
        /* One past the last row is NULL, which measures the heading. */
        for (size_t i = 0; i <= json_array_size(rows); i++) {
            int width =
                cli_put_escaped(NULL, cell_text(columns, column, json_array_get(rows, i)).text);
            widths[column] = width > widths[column] ? width : widths[column];
        }
    }
    put_row(columns, widths, NULL);
    for (size_t i = 0; i < json_array_size(rows); i++)
        put_row(columns, widths, json_array_get(rows, i));
}
