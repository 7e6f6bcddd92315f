/* What a comparison checks of its outputs before it starts. */
#include "host/cli/compare/comparison.h"
#include "host/cli/output.h"
#include "host/io/container.h"

wfx_status cli_comparison_check_outputs(const cli_line *line, size_t inputs, wfx_error *err)
{
    const char *difference = cli_text(line, OPTION_DIFFERENCE);
    const wfx_container *container;
    wfx_status status = cli_report_check(line, inputs, err);
    if (status == WFX_OK)
        status = cli_file_option_check(line, OPTION_DIFFERENCE, inputs, err);
    if (status == WFX_OK && difference)
        status = cli_confirm_replace(line, difference, err);
    if (status == WFX_OK && difference)
        status = wfx_container_choose(difference, false, &container, err);
    return status;
}
