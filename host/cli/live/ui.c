#include "host/cli/live/ui.h"

#include <math.h>

#include "host/cli/print.h"
#include "host/cli/sides.h"

static const char *const list_plugins[] = {"/proc/self/exe", "list",    "plugins",
                                           "--json",         "--quiet", NULL};

static void relay_warning(void *page, wfx_severity severity, const char *line)
{
    (void)severity;
    wfx_page_warn(page, line);
}

wfx_status cli_ui_open(cli_ui *ui, const cli_chains *chains, const cli_io_setup *io,
                       uint32_t outputs, wfx_error *err)
{
    const cli_line *line = chains->line;
    const wfx_value *folders = &line->values[OPTION_LIBRARY];
    if (!cli_given(line, OPTION_UI))
        return folders->count ? wfx_fail(err, WFX_ERR_ARGUMENT,
                                         "--library names the folders of the page; add --ui")
                              : WFX_OK;
    for (size_t i = 0; i < chains->bus_inputs.count; i++)
        ui->bus_inputs[i] = chains->bus_inputs.all[i].name;
    const wfx_backend gpu = cli_find_gpu(line, &ui->gpu);
    const wfx_page_options options = {
        .address = cli_text(line, OPTION_UI),
        .folders = (const char *const *)folders->texts,
        .folder_count = folders->count,
        .editor = chains->editor,
        .listener = cli_listener(line),
        .spell = cli_json_message,
        .list_plugins = list_plugins,
        .inputs = io->chain_input.channels,
        .outputs = outputs,
        .bus_inputs = ui->bus_inputs,
        .bus_input_count = chains->bus_inputs.count,
        .driver = io->cards.driver->name,
        .budget_seconds = cli_given(line, OPTION_LATENCY_BUDGET)
                              ? line->values[OPTION_LATENCY_BUDGET].number
                              : NAN,
        .gpu = gpu,
        .gpu_name = gpu == WFX_BACKEND_AUTO ? NULL : ui->gpu.name,
    };
    const wfx_status status = wfx_page_open(&options, &ui->page, err);
    if (status == WFX_OK)
        cli_copy_warnings((wfx_listener){relay_warning, ui->page});
    return status;
}

void cli_ui_tell(const cli_ui *ui)
{
    if (ui->page)
        cli_print_note("page: ", wfx_page_url(ui->page));
}

void cli_ui_close(cli_ui *ui)
{
    cli_copy_warnings((wfx_listener){0});
    wfx_page_close(ui->page);
}
