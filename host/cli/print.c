#include "host/cli/print.h"

#include <errno.h>
#include <inttypes.h>
#include <locale.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>
#include <wctype.h>

#include "host/cli/shield.h"
#include "host/cli/terminal.h"

enum { LAST_CODE_POINT = 0x10FFFF, MAX_COLUMNS = 8, COLUMN_GAP = 2, EXIT_USAGE = 2 };
enum { EXIT_OVER_LIMIT = 3 };

static int failure_status = EXIT_FAILURE;

static void *required(void *memory)
{
    if (!memory) {
        fputs("warpfx: out of memory\n", stderr);
        exit(EXIT_FAILURE);
    }
    return memory;
}

static void *allocate_or_exit(size_t bytes)
{
    return required(malloc(bytes));
}

void cli_print_init(void)
{
    /* Only the character set: numbers keep their point, and output is the same everywhere. */
    setlocale(LC_CTYPE, "C.UTF-8");
    /* A message leaves whole, even when several programs share the stream. */
    setvbuf(stderr, NULL, _IOLBF, 0);
    json_set_alloc_funcs(allocate_or_exit, free);
}

/* Returns the width on a terminal. With no stream, it only measures. */
static int put_escaped(FILE *stream, const char *text)
{
    int width = 0;
    while (*text) {
        wchar_t character = 0;
        size_t bytes = mbrtowc(&character, text, strnlen(text, MB_CUR_MAX), &(mbstate_t){0});
        if (bytes > MB_CUR_MAX || character > LAST_CODE_POINT || iswcntrl((wint_t)character)) {
            if (stream)
                fprintf(stream, "\\x%02x", (unsigned char)*text);
            width += (int)strlen("\\xNN");
            text++;
        } else {
            if (stream)
                fwrite(text, 1, bytes, stream);
            width += abs(wcwidth(character)); /* -1 for one that is newer than the C library */
            text += bytes;
        }
    }
    return width;
}

static void put_message(const char *label, const char *text)
{
    fprintf(stderr, "%swarpfx: %s", cli_terminal_eraser(), label);
    put_escaped(stderr, text);
    fputc('\n', stderr);
}

static void hear_warnings(void *context, wfx_severity severity, const char *line)
{
    (void)context;
    if (severity == WFX_WARNING)
        put_message("warning: ", line);
}

static void hear_everything(void *context, wfx_severity severity, const char *line)
{
    if (severity == WFX_NOTE)
        put_message("", line);
    hear_warnings(context, severity, line);
}

wfx_listener cli_listener(const cli_line *line)
{
    return (wfx_listener){.hear = cli_given(line, OPTION_QUIET) ? hear_warnings : hear_everything};
}

wfx_status cli_over_limit(void)
{
    failure_status = EXIT_OVER_LIMIT;
    return WFX_ERR_CONTENT;
}

void cli_print_error(const char *message)
{
    put_message("", message);
}

int cli_conclude(wfx_status status, const wfx_error *err)
{
    if (status != WFX_OK) {
        put_message("", err->message);
        return status == WFX_ERR_ARGUMENT ? EXIT_USAGE : failure_status;
    }
    if (fflush(cli_results()) == 0 && !ferror(cli_results()))
        return EXIT_SUCCESS;
    put_message("cannot write to standard output: ", strerror(errno));
    return EXIT_FAILURE;
}

void cli_print_line(const char *format, ...)
{
    char *line;
    va_list arguments;
    va_start(arguments, format);
    if (vasprintf(&line, format, arguments) < 0)
        line = NULL;
    va_end(arguments);
    put_escaped(cli_results(), required(line));
    fputc('\n', cli_results());
    free(line);
}

void cli_print_blank_line(void)
{
    fputc('\n', cli_results());
}

json_t *cli_json_text(const char *text)
{
    json_t *string = text ? json_string(text) : json_null();
    if (string)
        return string;

    char *escaped = NULL;
    size_t length;
    FILE *stream = required(open_memstream(&escaped, &length));
    put_escaped(stream, text);
    fclose(stream);
    string = json_string(required(escaped));
    free(escaped);
    return string;
}

void cli_print_json(const json_t *object)
{
    json_dumpf(object, cli_results(), JSON_ENSURE_ASCII | JSON_REAL_PRECISION(10));
    fputc('\n', cli_results());
}

/* A NULL row is that of the headings. */
static wfx_phrase cell_text(const cli_column *columns, size_t column, const json_t *row)
{
    wfx_phrase cell = {0};
    const json_t *value = json_object_get(row, columns[column].key);
    if (column == 0)
        wfx_phrase_add(&cell, "%*s", 2 * (int)json_integer_value(json_object_get(row, "depth")),
                       "");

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
            padding = -put_escaped(cli_results(), cell.text);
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
            int width = put_escaped(NULL, cell_text(columns, column, json_array_get(rows, i)).text);
            widths[column] = width > widths[column] ? width : widths[column];
        }
    }
    put_row(columns, widths, NULL);
    for (size_t i = 0; i < json_array_size(rows); i++)
        put_row(columns, widths, json_array_get(rows, i));
}

wfx_phrase cli_clock_time(double seconds)
{
    wfx_phrase phrase = {0};
    long long whole = llround(seconds);
    if (whole >= 3600)
        wfx_phrase_add(&phrase, "%lld:%02lld:%02lld", whole / 3600, whole / 60 % 60, whole % 60);
    else
        wfx_phrase_add(&phrase, "%lld:%02lld", whole / 60, whole % 60);
    return phrase;
}

wfx_phrase cli_count(uint64_t count, const char *noun)
{
    wfx_phrase phrase = {0};
    wfx_phrase_add(&phrase, "%" PRIu64 " %s%s", count, noun, count == 1 ? "" : "s");
    return phrase;
}
