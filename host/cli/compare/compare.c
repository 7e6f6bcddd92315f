/* warpfx compare: two sound files, made by anything. */

#include "host/cli/command.h"
#include "host/cli/compare/comparison.h"
#include "host/cli/print.h"

static wfx_status check_alike(const cli_input *a, const cli_input *b, wfx_error *err)
{
    if (wfx_pair_channels(a->info.channels, b->info.channels) == 0)
        return wfx_fail(err, WFX_ERR_CONTENT,
                        "%s has %s and %s has %u; render one through the 'channels' effect to "
                        "make them alike, or one mono",
                        a->name, cli_count(a->info.channels, "channel").text, b->name,
                        b->info.channels);
    if (a->info.rate_hz != b->info.rate_hz)
        return wfx_fail(err, WFX_ERR_CONTENT,
                        "%s is at %u Hz and %s at %u Hz; add '--rate %u' to resample them alike",
                        a->name, a->info.rate_hz, b->name, b->info.rate_hz, a->info.rate_hz);
    return WFX_OK;
}

static wfx_status compare(const cli_line *line, const cli_input inputs[2], wfx_error *err)
{
    const uint32_t channels = wfx_pair_channels(inputs[0].info.channels, inputs[1].info.channels);
    cli_comparison comparison;
    wfx_status status =
        cli_comparison_start(&comparison, line, inputs[0].info.rate_hz, channels, err);
    for (size_t i = 0; i < 2; i++) {
        comparison.pair.paths[i] = inputs[i].path;
        comparison.pair.names[i] = inputs[i].name;
        comparison.pair.frames[i] = inputs[i].info.frames;
        comparison.pair.layouts[i] = inputs[i].info.layout;
        json_object_set_new(comparison.sides[i], "name", cli_json_text(inputs[i].name));
    }
    if (status == WFX_OK)
        status = cli_comparison_conclude(&comparison, err);
    cli_comparison_release(&comparison);
    return status;
}

static wfx_status run(const cli_line *line, wfx_error *err)
{
    if (cli_is_dash(line->operands[0]) && cli_is_dash(line->operands[1]))
        return wfx_fail(err, WFX_ERR_ARGUMENT,
                        "standard input can be only one of the sounds; name a file for the other");
    cli_input inputs[2] = {0};
    wfx_status status = cli_comparison_check_outputs(line, 2, err);
    for (size_t i = 0; i < 2 && status == WFX_OK; i++)
        status = cli_input_open(line, line->operands[i], &inputs[i], err);
    if (status == WFX_OK)
        status = check_alike(&inputs[0], &inputs[1], err);
    if (status == WFX_OK)
        status = compare(line, inputs, err);
    cli_input_close(&inputs[0]);
    cli_input_close(&inputs[1]);
    return status;
}

const cli_command cli_compare = {
    .name = "compare",
    .operands = "A B",
    .summary = "Measure how two sound files differ",
    .example = "warpfx compare before.wav after.wav --report report.html",
    .min_operands = 2,
    .max_operands = 2,
    .options = GENERAL_OPTIONS | COMPARISON_OPTIONS | OPTION_BIT(OPTION_THREADS),
    .run = run,
};
