/* warpfx bench: the live engine with no sound card. */
#include <inttypes.h>

#include <warpfx/counts.h>

#include "effects/noise/noise.h"
#include "host/cli/bench/search.h"
#include "host/cli/chain.h"
#include "host/cli/command.h"
#include "host/cli/print.h"
#include "host/cli/signals.h"

enum { RUN_SECONDS = 5, SEARCH_TRIAL_SECONDS = 2 };

static wfx_status check_options(const cli_line *line, wfx_error *err)
{
    const bool has_chain = line->operand_count || cli_given(line, OPTION_PRESET);
    const bool has_noise = cli_given(line, OPTION_IR_LENGTH);
    if (has_noise && (has_chain || cli_given(line, OPTION_SET) || cli_given(line, OPTION_AUTOMATE)))
        return wfx_fail(err, WFX_ERR_ARGUMENT,
                        "--ir-length takes the place of a chain; give one or the other");
    if (!has_noise && cli_given(line, OPTION_MATRIX))
        return wfx_fail(err, WFX_ERR_ARGUMENT, "--matrix needs a size; add --ir-length TIME");
    if (!has_noise && !has_chain && cli_given(line, OPTION_MOST_CHANNELS))
        return wfx_fail(err, WFX_ERR_ARGUMENT,
                        "--most-channels has nothing to run; give a chain or --ir-length TIME");
    return WFX_OK;
}

static wfx_status make_spec(const cli_line *line, wfx_graph_spec **out, wfx_error *err)
{
    if (!cli_given(line, OPTION_IR_LENGTH))
        return cli_spec_create(line, 0, out, err);

    wfx_phrase length = cli_say("length=%.17g", line->values[OPTION_IR_LENGTH].number);
    const char *const words[] = {wfx_effect_noise.name, length.text,
                                 cli_given(line, OPTION_MATRIX) ? "matrix=on" : "matrix=off"};
    const wfx_spec_source source = {.effects = (const wfx_descriptor *[]){&wfx_effect_noise, NULL},
                                    .words = words,
                                    .word_count = sizeof words / sizeof *words};
    return wfx_spec_create(&source, out, err);
}

static bench_trial make_trial(const cli_line *line, const wfx_graph_spec *spec,
                              const wfx_listener *listener)
{
    const wfx_stream input = cli_usual_stream(line);
    const uint32_t block_frames = cli_callback_frames(line);
    const uint64_t usual_seconds =
        cli_given(line, OPTION_MOST_CHANNELS) ? SEARCH_TRIAL_SECONDS : RUN_SECONDS;
    const uint64_t frames = cli_given(line, OPTION_DURATION)
                                ? cli_frames(line, OPTION_DURATION, input.rate_hz)
                                : usual_seconds * input.rate_hz;
    cli_processor_request request = cli_request_for(line, spec, input);
    request.callback_frames = block_frames;
    request.listener = listener;
    return (bench_trial){.line = line,
                         .request = request,
                         .paced =
                             cli_given(line, OPTION_PACED) || cli_given(line, OPTION_MOST_CHANNELS),
                         .hides_progress = cli_given(line, OPTION_QUIET),
                         .blocks = wfx_divide_up(frames, block_frames),
                         .max_late_blocks = UINT64_MAX};
}

static void print_json(const bench_result *result)
{
    json_t *block_us = bench_times_json(&result->times);
    json_t *object =
        json_pack("{ss si sf so sI sI sI sI}",                                           //
                  "backend", wfx_backend_names[result->backend],                         //
                  "channels", (int)result->channels,                                     //
                  "cpu_seconds_per_second", result->cpu_seconds / result->audio_seconds, //
                  "block_us", block_us,                                                  //
                  "blocks", (json_int_t)result->times.count,                             //
                  "late_blocks", (json_int_t)result->late_blocks,                        //
                  "xruns", (json_int_t)result->xruns,                                    //
                  "added_latency_frames", (json_int_t)result->latency_frames);
    cli_print_json(object);
    json_decref(object);
}

static void print_text(const bench_trial *trial, const bench_result *result)
{
    const uint32_t rate_hz = trial->request.input.rate_hz;
    const uint32_t block_frames = trial->request.callback_frames;
    wfx_phrase times = {0}, xruns = {0};
    json_t *block_us = bench_times_json(&result->times), *us;
    const char *percentile;
    json_object_foreach(block_us, percentile, us)
        wfx_phrase_add(&times, "%s %.1f, ", percentile, json_real_value(us));
    json_decref(block_us);
    if (trial->paced)
        wfx_phrase_add(&xruns, ", and %s", cli_count(result->xruns, "xrun").text);

    cli_print_line("back end  %s", result->backend_phrase.text);
    cli_print_line("channels  %u at %u Hz, in blocks of %s", result->channels, rate_hz,
                   cli_count(block_frames, "frame").text);
    cli_print_line("latency   %s added", cli_count(result->latency_frames, "frame").text);
    cli_print_line("run       %.2f s of sound in %.2f s, %s", result->audio_seconds,
                   result->wall_seconds, trial->paced ? "paced" : "flat out");
    cli_print_line("cpu       %.4f s per second, on all threads",
                   result->cpu_seconds / result->audio_seconds);
    cli_print_line("block us  %sin a period of %.1f", times.text, 1e6 * block_frames / rate_hz);
    cli_print_line("late      %" PRIu64 " of %s%s", result->late_blocks,
                   cli_count(result->times.count, "block").text, xruns.text);
}

static wfx_status measure(const cli_line *line, const wfx_graph_spec *spec, wfx_error *err)
{
    const wfx_listener listener = cli_listener(line);
    const bench_trial trial = make_trial(line, spec, &listener);
    bench_result result;
    cli_signals_defer();
    const wfx_status status = cli_given(line, OPTION_MOST_CHANNELS)
                                  ? bench_search(&trial, &result, err)
                                  : bench_trial_run(&trial, &result, err);
    if (status != WFX_OK)
        return status;
    if (cli_given(line, OPTION_JSON))
        print_json(&result);
    else
        print_text(&trial, &result);
    /* After Ctrl-C the program ends by the signal, which flushes nothing. */
    fflush(stdout);
    return WFX_OK;
}

static wfx_status run(const cli_line *line, wfx_error *err)
{
    wfx_graph_spec *spec = NULL;
    wfx_status status = check_options(line, err);
    if (status == WFX_OK)
        status = make_spec(line, &spec, err);
    if (status == WFX_OK)
        status = measure(line, spec, err);
    wfx_spec_destroy(spec);
    return status;
}

const cli_command cli_bench = {
    .name = "bench",
    .operands = "[CHAIN]",
    .summary = "Time a live chain with no sound card",
    .example = "warpfx bench --ir-length 10s --channels 16 --paced",
    .max_operands = SIZE_MAX,
    .options = GENERAL_OPTIONS | CHAIN_OPTIONS | OPTION_BIT(OPTION_CHANNELS) |
               OPTION_BIT(OPTION_RATE) | OPTION_BIT(OPTION_DURATION) | OPTION_BIT(OPTION_PACED) |
               OPTION_BIT(OPTION_LATENCY_BUDGET) | OPTION_BIT(OPTION_IR_LENGTH) |
               OPTION_BIT(OPTION_MATRIX) | OPTION_BIT(OPTION_MOST_CHANNELS),
    .run = run,
};
