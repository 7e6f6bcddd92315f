/* warpfx render: sound files through a chain into others. */
#include <strings.h>
#include <sys/stat.h>

#include "host/base/clock.h"
#include "host/base/same_file.h"
#include "host/cli/chain.h"
#include "host/cli/command.h"
#include "host/cli/output.h"
#include "host/cli/plugin_guard.h"
#include "host/cli/plugin_states.h"
#include "host/cli/print.h"
#include "host/cli/progress.h"
#include "host/cli/signals.h"
#include "host/io/container.h"
#include "host/render/render.h"

enum { OPERAND_IN, OPERAND_OUT, OPERAND_CHAIN };

typedef struct session {
    const cli_line *line;
    wfx_bus_files bus_inputs, bus_outputs;
    wfx_listener listener;
    wfx_graph_spec *spec;
    wfx_output_choices choices;
    wfx_time_range range;
    wfx_render_job job;
    uint64_t out_frames; /* expected, or WFX_UNKNOWN_FRAMES */
    wfx_writer_totals totals[1 + WFX_MAX_BUS_OUTPUTS];
    wfx_loudness_result results[1 + WFX_MAX_BUS_OUTPUTS];
} session;

/* Output 0 is OUT, and those of --out follow. */
static const char *path_of(const session *render, size_t index)
{
    return index ? render->bus_outputs.all[index - 1].path : render->line->operands[OPERAND_OUT];
}

static wfx_bus_output format_of(const session *render, size_t index)
{
    const wfx_plan *plan = wfx_processor_plan(render->job.processor);
    return index ? plan->bus_outputs[index - 1] : (wfx_bus_output){0, plan->outputs, plan->layout};
}

static bool is_lossless(const char *path)
{
    const wfx_container *container = wfx_container_named(path);
    return cli_is_dash(path) || (container && !container->codec);
}

static wfx_status check_output(const session *render, size_t index, wfx_error *err)
{
    const cli_line *line = render->line;
    const wfx_graph_spec *spec = render->spec;
    const char *path = path_of(render, index), *in_path = line->operands[OPERAND_IN];
    const wfx_status status = cli_output_check(line, path, spec, err);
    struct stat existing;
    if (status != WFX_OK || cli_is_dash(path) || stat(path, &existing) != 0 ||
        !S_ISREG(existing.st_mode))
        return status;
    if (index && cli_would_replace(path, in_path))
        return wfx_fail(err, WFX_ERR_ARGUMENT,
                        "%s: --out would replace the input; choose another name", path);
    if (cli_given(line, OPTION_FORCE) || cli_given(line, OPTION_REPLACE))
        return WFX_OK;
    if (!spec->first && !spec->preset_path)
        return wfx_fail(err, WFX_ERR_ARGUMENT,
                        "%s: the output exists and no chain is given; add --force to replace it",
                        path);
    return wfx_path_leads_to(in_path, &existing) ? WFX_OK : cli_confirm_replace(line, path, err);
}

static wfx_status check_files(session *render, wfx_error *err)
{
    const cli_line *line = render->line;
    wfx_status status = cli_buses_read_inputs(line, line->operands[OPERAND_IN], CLI_PIPES,
                                              &render->bus_inputs, err);
    if (status == WFX_OK)
        status = cli_buses_read_outputs(line, path_of(render, 0), &render->bus_outputs, err);
    const size_t count = render->job.outputs.count = 1 + render->bus_outputs.count;
    size_t lossless = 0;
    while (lossless < count && is_lossless(path_of(render, lossless)))
        lossless++;
    if (status == WFX_OK && render->choices.bitrate && lossless == count)
        return wfx_fail(err, WFX_ERR_ARGUMENT,
                        "%s: is lossless, and has no --bitrate; write an .mp3, .ogg or .opus",
                        path_of(render, 0));
    for (size_t i = 0; i < count && status == WFX_OK; i++)
        status = check_output(render, i, err);
    return status;
}

static wfx_status open_inputs(session *render, wfx_error *err)
{
    const cli_line *line = render->line;
    const wfx_status status =
        wfx_inputs_open(line->operands[OPERAND_IN], NULL, &render->bus_inputs,
                        cli_integer(line, OPTION_RATE), &render->job.inputs, err);
    if (status == WFX_OK)
        wfx_inputs_select(&render->job.inputs, render->range);
    return status;
}

static wfx_status open_chain(session *render, wfx_error *err)
{
    const wfx_sound_info *input = &render->job.inputs.info;
    const wfx_stream stream = {.rate_hz = input->rate_hz, .channels = input->channels};
    wfx_render_job *job = &render->job;
    wfx_status status = wfx_checked(wfx_context_create(&job->shared), err);
    cli_processor_request request = cli_request_for(render->line, render->spec, stream);
    request.layout = input->layout;
    request.frames = input->frames;
    request.listener = &render->listener;
    request.bus_inputs = &job->inputs.buses;
    request.bus_outputs = &render->bus_outputs;
    request.context = job->shared;
    request.only_plans = true;
    if (status == WFX_OK)
        status = cli_processor_create(render->line, &request, &job->processor, err);
    if (status != WFX_OK)
        return status;
    job->listener = render->listener;
    job->tail_frames =
        cli_tail_frames(render->line, wfx_processor_plan(job->processor), stream.rate_hz);
    job->ends_with_sound = render->line->values[OPTION_TAIL].word == TAIL_FULL;
    render->out_frames = input->frames == WFX_UNKNOWN_FRAMES
                             ? WFX_UNKNOWN_FRAMES
                             : input->frames + render->job.tail_frames;
    return status;
}

/* Whose format and tags an output takes: those of IN, unless its bus is another input. */
static size_t source_of(const session *render, size_t index)
{
    size_t input = index ? render->bus_inputs.count : 0;
    while (input && strcasecmp(render->bus_inputs.all[input - 1].name,
                               render->bus_outputs.all[index - 1].name) != 0)
        input--;
    return input;
}

static wfx_status open_writers(session *render, wfx_error *err)
{
    wfx_render_job *job = &render->job;
    wfx_status status = WFX_OK;
    cli_signals_defer();
    cli_use_real_stdout(true);
    for (size_t i = 0; i < job->outputs.count && status == WFX_OK; i++) {
        const wfx_bus_output format = format_of(render, i);
        const size_t source = source_of(render, i);
        const wfx_writer_options options = {
            .channels = format.channels,
            .frames = render->out_frames,
            .layout = source ? NULL : &format.layout,
            .choices = render->choices,
            .altered = wfx_processor_plan(job->processor)->alters,
            .holds = job->target.has_ceiling,
        };
        status = wfx_writer_open(path_of(render, i), job->inputs.readers[source], &options,
                                 render->listener, &job->outputs.writers[i], err);
    }
    cli_use_real_stdout(false);
    return status;
}

static wfx_status process(session *render, wfx_error *err)
{
    wfx_render_job job = render->job;
    wfx_tell(render->listener, WFX_NOTE, "back end: %s",
             cli_backend_phrase(wfx_processor_plan(job.processor)).text);
    wfx_status status = wfx_checked(wfx_processor_start(job.processor), err);
    if (status != WFX_OK)
        return status;

    const uint64_t cap_frames = render->out_frames == WFX_UNKNOWN_FRAMES || !job.ends_with_sound
                                    ? 0
                                    : wfx_processor_plan(job.processor)->unknown_tail_frames;
    cli_progress progress =
        cli_progress_start(render->out_frames - cap_frames, job.inputs.info.rate_hz,
                           cli_given(render->line, OPTION_QUIET));
    job.progress = cli_progress_advance;
    job.context = &progress;
    job.results = render->results;
    status = wfx_render(&job, err);
    cli_progress_clear(&progress);
    /* Ctrl-C also ends whatever feeds a pipe, and that must not be taken for the end of the sound.
     */
    if (cli_signals_pending())
        return cli_signals_check(err);
    if (status != WFX_OK)
        return status;

    wfx_inputs_report(&job.inputs, render->listener);
    status = wfx_outputs_finish(&job.outputs, render->totals, err);
    for (size_t i = 0; i < job.outputs.count && status == WFX_OK; i++)
        status = wfx_writer_publish(job.outputs.writers[i], err);
    return status;
}

/* Files that share a gain get one message about it. */
static void tell_written(const session *render, double seconds)
{
    wfx_error turned_down = {0};
    wfx_writer_totals shared = {.gain = 1, .limiting = 1};
    for (size_t i = 0; i < render->job.outputs.count; i++) {
        const char *name = cli_is_dash(path_of(render, i)) ? "standard output" : path_of(render, i);
        wfx_writer_totals own = render->totals[i];
        wfx_tell(render->listener, WFX_NOTE,
                 "wrote %s: %.2f s, %s, %u Hz, peak %.2f dBFS, in %.2f s", name,
                 (double)own.frames / own.rate_hz,
                 cli_count(format_of(render, i).channels, "channel").text, own.rate_hz,
                 cli_peak_dbfs(&own), seconds);
        if (render->job.target.has_ceiling)
            wfx_tell(render->listener, WFX_NOTE, "%s: %s", name,
                     cli_loudness_phrase(&render->results[i]).text);
        if (own.gain < 1) {
            wfx_error_set(&turned_down, "%s%s%s", turned_down.message, shared.gain < 1 ? ", " : "",
                          name);
            shared.gain = own.gain;
        }
        own.gain = 1;
        cli_tell_overs(render->listener, name, &own);
    }
    cli_tell_overs(render->listener, turned_down.message, &shared);
}

static json_t *describe_output(const session *render, size_t index)
{
    const wfx_writer_totals *totals = &render->totals[index];
    json_t *facts = json_pack("{sI si si sf sf sI}",                              //
                              "frames", (json_int_t)totals->frames,               //
                              "channels", (int)format_of(render, index).channels, //
                              "rate", (int)totals->rate_hz,                       //
                              "peak_dbfs", cli_peak_dbfs(totals),                 //
                              "gain_db", cli_gain_db(totals),                     //
                              "clipped", (json_int_t)totals->clipped);
    if (render->job.target.has_ceiling)
        cli_loudness_describe(&render->results[index], facts);
    return facts;
}

static void print_json(const session *render, double seconds)
{
    const wfx_plan *plan = wfx_processor_plan(render->job.processor);
    json_t *result = json_pack("{ss}", "backend", wfx_backend_names[plan->backend]);
    json_object_update_new(result, describe_output(render, 0));
    json_object_set_new(result, "seconds", json_real(seconds));
    if (render->bus_outputs.count)
        json_object_set_new(result, "outputs", json_array());
    for (size_t i = 0; i < render->bus_outputs.count; i++) {
        const wfx_bus_file *bus = &render->bus_outputs.all[i];
        json_t *row = json_pack("{ss so}", "bus", bus->name, "path", cli_json_text(bus->path));
        json_object_update_new(row, describe_output(render, i + 1));
        json_array_append_new(json_object_get(result, "outputs"), row);
    }
    cli_print_json(result);
    json_decref(result);
}

static wfx_status run(const cli_line *line, wfx_error *err)
{
    double started_seconds = wfx_seconds();
    session render = {.line = line, .listener = cli_listener(line)};

    wfx_status status =
        cli_check_file_operand(&cli_render, line->operands[OPERAND_OUT], "output", err);
    if (status == WFX_OK)
        status = cli_spec_create(line, OPERAND_CHAIN, &render.spec, err);
    if (status == WFX_OK)
        status = cli_output_choices(line, &render.choices, err);
    if (status == WFX_OK)
        status = cli_loudness_target(line, &render.job.target, err);
    if (status == WFX_OK)
        status = cli_time_range(line, &render.range, err);
    if (status == WFX_OK)
        status = check_files(&render, err);
    if (status == WFX_OK)
        status = open_inputs(&render, err);
    if (status == WFX_OK)
        status = open_chain(&render, err);
    if (status == WFX_OK)
        status = cli_states_check(line, OPERAND_CHAIN, render.job.processor, err);
    if (status == WFX_OK)
        status = open_writers(&render, err);
    if (status == WFX_OK)
        status = process(&render, err);
    const double seconds = wfx_seconds() - started_seconds;
    if (status == WFX_OK)
        tell_written(&render, seconds);
    if (status == WFX_OK)
        status = cli_states_save(line, render.job.processor, err);
    if (status == WFX_OK && cli_given(line, OPTION_JSON))
        print_json(&render, seconds);

    for (size_t i = 0; i < render.job.outputs.count; i++)
        wfx_writer_close(render.job.outputs.writers[i]);
    wfx_processor_destroy(render.job.processor);
    wfx_context_destroy(render.job.shared);
    wfx_inputs_close(&render.job.inputs);
    wfx_spec_destroy(render.spec);
    return status;
}

const cli_command cli_render = {
    .name = "render",
    .operands = "IN OUT [CHAIN]",
    .summary = "Run a sound file through a chain",
    .example =
        "warpfx render in.wav out.wav convolve ir=hall.wav normalize=energy wet=-15dB dry=0dB",
    .min_operands = OPERAND_CHAIN,
    .max_operands = SIZE_MAX,
    .options = GENERAL_OPTIONS | CHAIN_OPTIONS | RENDER_OPTIONS | OPTION_BIT(OPTION_IN) |
               OPTION_BIT(OPTION_OUT) | OPTION_BIT(OPTION_SAVE_STATE),
    .run = run,
};
