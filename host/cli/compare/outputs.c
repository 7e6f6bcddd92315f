/* The files that a comparison reads and writes. */
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#include "host/cli/compare/comparison.h"
#include "host/cli/print.h"
#include "host/io/container.h"
#include "host/io/sink.h"

static bool is_standard_input(const char *path)
{
    return !strcmp(path, "-");
}

static wfx_status copy_stream(const cli_line *line, cli_input *input, wfx_error *err)
{
    wfx_reader *reader;
    wfx_status status = wfx_reader_open(input->path, 0, &reader, err);
    if (status == WFX_OK)
        status = wfx_scratch_copy(&input->copy, reader, err);
    if (status == WFX_OK)
        wfx_reader_report(reader, cli_listener(line));
    wfx_reader_close(reader);
    input->path = input->copy.path;
    return status;
}

wfx_status cli_input_open(const cli_line *line, const char *path, cli_input *input, wfx_error *err)
{
    input->path = path;
    input->name = is_standard_input(path) ? "standard input" : path;
    wfx_reader *reader = NULL;
    wfx_status status = wfx_sink_is_stream(path) ? copy_stream(line, input, err) : WFX_OK;
    if (status == WFX_OK)
        status = wfx_reader_open(input->path, cli_integer(line, OPTION_RATE), &reader, err);
    if (status == WFX_OK)
        input->info = *wfx_reader_info(reader);
    wfx_reader_close(reader);
    return status;
}

void cli_input_close(cli_input *input)
{
    wfx_scratch_release(&input->copy);
}

static bool would_replace(const char *output, const char *input)
{
    struct stat written, read;
    return stat(output, &written) == 0 &&
           (is_standard_input(input) ? fstat(STDIN_FILENO, &read) : stat(input, &read)) == 0 &&
           written.st_dev == read.st_dev && written.st_ino == read.st_ino;
}

static wfx_status check_output(const cli_line *line, cli_option_id id, size_t inputs,
                               wfx_error *err)
{
    const char *path = cli_text(line, id), *option = cli_options[id].param.name;
    if (!path)
        return WFX_OK;
    if (wfx_sink_is_stream(path))
        return wfx_fail(err, WFX_ERR_ARGUMENT, "%s: %s cannot go to a stream; name a file", path,
                        option);
    for (size_t i = 0; i < inputs; i++)
        if (would_replace(path, line->operands[i]))
            return wfx_fail(err, WFX_ERR_ARGUMENT,
                            "%s: %s would replace an input; choose another name", path, option);

    wfx_sink *trial;
    const wfx_status status = wfx_sink_open(path, path, &trial, err);
    wfx_sink_close(trial);
    return status;
}

/* The extension keeps a page off the difference, and off a sound that was named by mistake. */
static wfx_status check_report_name(const char *path, wfx_error *err)
{
    const char *extension = strrchr(path, '.');
    if (extension && (!strcasecmp(extension, ".html") || !strcasecmp(extension, ".htm")))
        return WFX_OK;
    return wfx_fail(err, WFX_ERR_ARGUMENT, "%s: --report writes a web page; end its name in .html",
                    path);
}

wfx_status cli_comparison_check_outputs(const cli_line *line, size_t inputs, wfx_error *err)
{
    const char *report = cli_text(line, OPTION_REPORT);
    const char *difference = cli_text(line, OPTION_DIFFERENCE);
    const wfx_container *container;
    wfx_status status = check_output(line, OPTION_REPORT, inputs, err);
    if (status == WFX_OK)
        status = check_output(line, OPTION_DIFFERENCE, inputs, err);
    if (status == WFX_OK && report)
        status = check_report_name(report, err);
    if (status == WFX_OK && difference)
        status = wfx_container_choose(difference, false, &container, err);
    return status;
}
