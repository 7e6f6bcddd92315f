#include "host/cli/compare/input.h"

#include "host/cli/print.h"
#include "host/io/sink.h"

static wfx_status copy_stream(const cli_line *line, cli_input *input, wfx_error *err)
{
    wfx_reader *reader;
    wfx_status status = wfx_reader_open(input->path, 0, &reader, err);
    if (status == WFX_OK)
        status = wfx_scratch_copy(&input->copy, reader, err);
    if (status == WFX_OK) {
        input->info = *wfx_reader_info(reader);
        wfx_reader_report(reader, cli_listener(line));
    }
    wfx_reader_close(reader);
    input->path = input->copy.path;
    return status;
}

wfx_status cli_input_open(const cli_line *line, const char *path, cli_input *input, wfx_error *err)
{
    input->path = path;
    input->name = cli_is_dash(path) ? "standard input" : path;
    wfx_inputs opened = {0};
    wfx_status status = cli_buses_read_inputs(line, path, CLI_FILES_ONLY, &input->buses, err);
    if (status == WFX_OK && wfx_sink_is_stream(path))
        status = copy_stream(line, input, err);
    if (status == WFX_OK)
        status = wfx_inputs_open(input->path, input->name, &input->buses,
                                 cli_integer(line, OPTION_RATE), &opened, err);
    if (status == WFX_OK) {
        /* The copy of a stream is a WAV file, whose mask cannot say every layout. */
        const wfx_layout of_stream = input->info.layout;
        input->info = opened.info;
        input->buses = opened.buses;
        if (input->copy.finished)
            input->info.layout = of_stream;
    }
    wfx_inputs_close(&opened);
    return status;
}

void cli_input_close(cli_input *input)
{
    wfx_scratch_release(&input->copy);
}
