/* warpfx render: one sound file through a chain into another. */
#include <sys/stat.h>

#include "host/base/clock.h"
#include "host/base/same_file.h"
#include "host/cli/chain.h"
#include "host/cli/command.h"
#include "host/cli/output.h"
#include "host/cli/plugin_guard.h"
#include "host/cli/print.h"
#include "host/cli/progress.h"
#include "host/cli/signals.h"
#include "host/io/container.h"
#include "host/render/render.h"

enum { OPERAND_IN, OPERAND_OUT, OPERAND_CHAIN };

typedef struct session {
    const cli_line *line;
    const char *out_path;
    bool to_stdout;
    wfx_listener listener;
    wfx_graph_spec *spec;
    wfx_output_choices choices;
    wfx_render_job job;
    uint64_t out_frames; /* expected, or WFX_UNKNOWN_FRAMES */
} session;

static wfx_status check_output(const session *render, wfx_error *err)
{
    const cli_line *line = render->line;
    const wfx_graph_spec *spec = render->spec;
    const wfx_container *container = wfx_container_named(render->out_path);
    if (render->choices.bitrate && (render->to_stdout || (container && !container->codec)))
        return wfx_fail(err, WFX_ERR_ARGUMENT,
                        "%s: is lossless, and has no --bitrate; write an .mp3, .ogg or .opus",
                        render->out_path);
    const wfx_status status = cli_output_check(line, render->out_path, spec, err);
    struct stat existing;
    if (status != WFX_OK || render->to_stdout || stat(render->out_path, &existing) != 0 ||
        !S_ISREG(existing.st_mode) || cli_given(line, OPTION_FORCE) ||
        cli_given(line, OPTION_REPLACE))
        return status;
    if (!spec->first && !spec->preset_path)
        return wfx_fail(err, WFX_ERR_ARGUMENT,
                        "%s: the output exists and no chain is given; add --force to replace it",
                        render->out_path);
    return wfx_path_leads_to(line->operands[OPERAND_IN], &existing)
               ? WFX_OK
               : cli_confirm_replace(line, render->out_path, err);
}

static wfx_status open_chain(session *render, wfx_error *err)
{
    const wfx_sound_info *input = wfx_reader_info(render->job.reader);
    const wfx_stream stream = {.rate_hz = input->rate_hz, .channels = input->channels};
    wfx_render_job *job = &render->job;
    wfx_status status = wfx_checked(wfx_context_create(&job->shared), err);
    cli_processor_request request = cli_request_for(render->line, render->spec, stream);
    request.layout = input->layout;
    request.frames = input->frames;
    request.listener = &render->listener;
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

static wfx_status open_writer(session *render, wfx_error *err)
{
    const wfx_plan *plan = wfx_processor_plan(render->job.processor);
    wfx_writer_options options = {
        .channels = plan->outputs,
        .frames = render->out_frames,
        .layout = &plan->layout,
        .choices = render->choices,
        .altered = plan->alters,
    };
    cli_signals_defer();
    cli_use_real_stdout(true);
    wfx_status status = wfx_writer_open(render->out_path, render->job.reader, &options,
                                        render->listener, &render->job.writer, err);
    cli_use_real_stdout(false);
    return status;
}

static wfx_status process(const session *render, wfx_writer_totals *totals, wfx_error *err)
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
        cli_progress_start(render->out_frames - cap_frames, wfx_reader_info(job.reader)->rate_hz,
                           cli_given(render->line, OPTION_QUIET));
    job.progress = cli_progress_advance;
    job.context = &progress;
    status = wfx_render(&job, err);
    cli_progress_clear(&progress);
    /* Ctrl-C also ends whatever feeds a pipe, and that must not pass for the end of the sound. */
    if (cli_signals_pending())
        return cli_signals_check(err);
    if (status != WFX_OK)
        return status;

    wfx_reader_report(job.reader, render->listener);
    return wfx_writer_commit(job.writer, totals, err);
}

static void report(const session *render, const wfx_writer_totals *totals, double seconds)
{
    const wfx_plan *plan = wfx_processor_plan(render->job.processor);
    const char *name = render->to_stdout ? "standard output" : render->out_path;
    uint32_t rate_hz = totals->rate_hz;
    double peak_dbfs = cli_peak_dbfs(totals);

    wfx_tell(render->listener, WFX_NOTE, "wrote %s: %.2f s, %s, %u Hz, peak %.2f dBFS, in %.2f s",
             name, (double)totals->frames / rate_hz, cli_count(plan->outputs, "channel").text,
             rate_hz, peak_dbfs, seconds);
    cli_tell_overs(render->listener, name, totals);
    if (!cli_given(render->line, OPTION_JSON))
        return;

    json_t *result = json_pack("{ss sI si si sf sf sI sf}",                 //
                               "backend", wfx_backend_names[plan->backend], //
                               "frames", (json_int_t)totals->frames,        //
                               "channels", (int)plan->outputs,              //
                               "rate", (int)rate_hz,                        //
                               "peak_dbfs", peak_dbfs,                      //
                               "gain_db", cli_gain_db(totals),              //
                               "clipped", (json_int_t)totals->clipped,      //
                               "seconds", seconds);
    cli_print_json(result);
    json_decref(result);
}

static wfx_status run(const cli_line *line, wfx_error *err)
{
    double started_seconds = wfx_seconds();
    session render = {.line = line,
                      .out_path = line->operands[OPERAND_OUT],
                      .to_stdout = cli_is_dash(line->operands[OPERAND_OUT]),
                      .listener = cli_listener(line)};
    wfx_writer_totals totals = {0};

    wfx_status status =
        cli_check_file_operand(&cli_render, line->operands[OPERAND_OUT], "output", err);
    if (status == WFX_OK)
        status = cli_spec_create(line, OPERAND_CHAIN, &render.spec, err);
    if (status == WFX_OK)
        status = cli_output_choices(line, &render.choices, err);
    if (status == WFX_OK)
        status = check_output(&render, err);
    if (status == WFX_OK)
        status = wfx_reader_open(line->operands[OPERAND_IN], cli_integer(line, OPTION_RATE),
                                 &render.job.reader, err);
    if (status == WFX_OK)
        status = open_chain(&render, err);
    if (status == WFX_OK)
        status = open_writer(&render, err);
    if (status == WFX_OK)
        status = process(&render, &totals, err);
    if (status == WFX_OK)
        report(&render, &totals, wfx_seconds() - started_seconds);

    wfx_writer_close(render.job.writer);
    wfx_processor_destroy(render.job.processor);
    wfx_context_destroy(render.job.shared);
    wfx_reader_close(render.job.reader);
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
    .options = GENERAL_OPTIONS | CHAIN_OPTIONS | RENDER_OPTIONS,
    .run = run,
};
