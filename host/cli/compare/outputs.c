/* What a comparison checks of its outputs before it starts. */
#include <string.h>
#include <strings.h>

#include "host/cli/compare/comparison.h"
#include "host/cli/output.h"
#include "host/io/container.h"
#include "host/io/sink.h"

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
        if (cli_would_replace(path, line->operands[i]))
            return wfx_fail(err, WFX_ERR_ARGUMENT,
                            "%s: %s would replace an input; choose another name", path, option);

    wfx_sink *trial;
    const wfx_status status = wfx_sink_open(path, path, &trial, err);
    wfx_sink_close(trial);
    return status == WFX_OK && id == OPTION_DIFFERENCE ? cli_confirm_replace(line, path, err)
                                                       : status;
}

/* Requiring the extension keeps the page from replacing the difference, or a sound file named by
 * mistake. */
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
