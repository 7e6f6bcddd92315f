#include "host/cli/print.h"

#include <errno.h>
#include <locale.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>
#include <wctype.h>

#include "host/cli/plugin_guard.h"
#include "host/cli/terminal.h"

enum { LAST_CODE_POINT = 0x10FFFF };
enum { EXIT_USAGE = 2, EXIT_OVER_LIMIT = 3 };

static int failure_status = EXIT_FAILURE;
static wfx_listener second_listener;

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
    /* Each message is one write, so programs that share the stream do not mix their lines. */
    setvbuf(stderr, NULL, _IOLBF, 0);
    json_set_alloc_funcs(allocate_or_exit, free);
}

int cli_put_escaped(FILE *stream, const char *text)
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
    cli_put_escaped(stderr, cli_spell_flags(text).message);
    fputc('\n', stderr);
}

static void hear_warnings(void *context, wfx_severity severity, const char *line)
{
    (void)context;
    if (severity != WFX_WARNING)
        return;
    put_message("warning: ", line);
    wfx_tell(second_listener, severity, "%s", line);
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

void cli_copy_warnings(wfx_listener listener)
{
    second_listener = listener;
}

void cli_print_note(const char *label, const char *text)
{
    put_message(label, text);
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
        cli_print_error(err->message);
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
    cli_put_escaped(cli_results(), required(line));
    fputc('\n', cli_results());
    free(line);
}

void cli_print_blank_line(void)
{
    fputc('\n', cli_results());
}

json_t *cli_json_text(const char *text)
{
    if (!text)
        return json_null();
    json_t *string = json_string(text);
    if (string)
        return string;

    char *escaped = NULL;
    size_t length;
    FILE *stream = required(open_memstream(&escaped, &length));
    cli_put_escaped(stream, text);
    fclose(stream);
    string = json_string(required(escaped));
    free(escaped);
    return string;
}

json_t *cli_json_message(const char *message)
{
    return message ? cli_json_text(cli_spell_flags(message).message) : json_null();
}

void cli_print_json(const json_t *object)
{
    json_dumpf(object, cli_results(), JSON_ENSURE_ASCII | JSON_REAL_PRECISION(10));
    fputc('\n', cli_results());
}
