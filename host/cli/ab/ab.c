/* warpfx ab: one sound through two back ends or two chains, compared and timed. */
#include <math.h>

#include <warpfx/counts.h>

#include "host/base/clock.h"
#include "host/cli/ab/speed.h"
#include "host/cli/chain.h"
#include "host/cli/command.h"
#include "host/cli/compare/comparison.h"
#include "host/cli/output.h"
#include "host/cli/print.h"
#include "host/cli/progress.h"
#include "host/cli/same_plans.h"
#include "host/cli/sides.h"
#include "host/render/render.h"

enum { OPERAND_IN, OPERAND_CHAIN };

static const char *const side_names[] = {"side A", "side B"};

typedef struct side {
    wfx_context *context; /* one for each side, so that its set-up is timed from cold */
    wfx_processor *processor;
    wfx_backend backend; /* never auto */
    wfx_scratch sound;
    double setup_seconds, render_seconds;
    uint64_t tail_frames;
} side;

typedef struct session {
    const cli_line *line;
    wfx_listener listener;
    cli_sides chosen;
    cli_input input;
    side sides[2];
    cli_comparison comparison;
} session;

static wfx_status check_outputs(const session *ab, wfx_error *err)
{
    const char *paths[] = {cli_text(ab->line, OPTION_REPORT),
                           cli_text(ab->line, OPTION_DIFFERENCE)};
    wfx_status status = cli_comparison_check_outputs(ab->line, OPERAND_CHAIN, err);
    for (size_t path = 0; path < 2; path++)
        for (size_t i = 0; i < 2 && paths[path] && status == WFX_OK; i++)
            status = cli_output_check(ab->line, paths[path], ab->chosen.specs[i], err);
    return status;
}

static const wfx_plan *plan_of(const session *ab, size_t index)
{
    return wfx_processor_plan(ab->sides[index].processor);
}

static wfx_status plan_side(session *ab, size_t index, wfx_error *err)
{
    const wfx_sound_info *info = &ab->input.info;
    const wfx_stream stream = {.rate_hz = info->rate_hz, .channels = info->channels};
    side *own = &ab->sides[index];
    const double started = wfx_seconds();
    wfx_status status = wfx_checked(wfx_context_create(&own->context), err);
    cli_processor_request request = cli_request_for(ab->line, ab->chosen.specs[index], stream);
    request.layout = info->layout;
    request.frames = info->frames;
    request.backend = ab->chosen.backends[index];
    request.bus_inputs = &ab->input.buses;
    request.context = own->context;
    request.only_plans = true;
    /* B's messages would repeat A's. */
    request.listener =
        index && !ab->chosen.presets[0] && !ab->chosen.presets[1] ? NULL : &ab->listener;
    if (status == WFX_OK)
        status = cli_processor_create(ab->line, &request, &own->processor, err);
    own->setup_seconds = wfx_seconds() - started;
    if (status == WFX_OK) {
        own->backend = plan_of(ab, index)->backend;
        own->tail_frames = cli_tail_frames(ab->line, plan_of(ab, index), info->rate_hz);
    }
    return status;
}

static void tell_side(const session *ab, size_t index)
{
    const wfx_plan *plan = plan_of(ab, index);
    const wfx_phrase name = cli_side_name(&ab->chosen, index, plan);
    const bool on_gpu = cli_plan_uses_gpu(plan);
    const bool explained = ab->chosen.reason && plan->backend != WFX_BACKEND_CPU;
    wfx_phrase line = cli_say("%c is %s", "AB"[index], name.text);
    if (on_gpu)
        wfx_phrase_add(&line, " (%s)", plan->device);
    if (explained || *plan->reason)
        wfx_phrase_add(&line, ", since %s", explained ? ab->chosen.reason : plan->reason);
    wfx_tell(cli_listener(ab->line), WFX_NOTE, "%s", line.text);

    json_object_update_new(ab->comparison.sides[index],
                           json_pack("{so ss so si}", "name", cli_json_text(name.text),     //
                                     "backend", wfx_backend_names[plan->backend],           //
                                     "device", cli_json_text(on_gpu ? plan->device : NULL), //
                                     "threads", (int)plan->threads));
}

static wfx_status plan_sides(session *ab, wfx_error *err)
{
    wfx_status status = WFX_OK;
    for (size_t i = 0; i < 2 && status == WFX_OK; i++)
        status = plan_side(ab, i, err);
    if (status != WFX_OK)
        return status;
    const wfx_plan *a = plan_of(ab, 0), *b = plan_of(ab, 1);
    const uint32_t channels = wfx_pair_channels(a->outputs, b->outputs);
    if (channels == 0)
        return wfx_fail(err, WFX_ERR_CONTENT,
                        "A makes %s and B makes %u; add the 'channels' effect to one chain, so "
                        "that the counts match or one is mono",
                        cli_count(a->outputs, "channel").text, b->outputs);
    status = cli_refuse_same_plans(a, b, err);
    if (status == WFX_OK)
        status =
            cli_comparison_start(&ab->comparison, ab->line, ab->input.info.rate_hz, channels, err);
    for (size_t i = 0; i < 2 && status == WFX_OK; i++)
        tell_side(ab, i);
    return status;
}

/* The sound is kept in the chain's own precision, so nothing is quantised. */
static wfx_status render_side(session *ab, size_t index, const wfx_inputs *inputs, wfx_error *err)
{
    side *own = &ab->sides[index];
    const wfx_plan *plan = plan_of(ab, index);
    const uint64_t input_frames = ab->input.info.frames;
    cli_progress progress = cli_progress_start(
        input_frames == WFX_UNKNOWN_FRAMES ? input_frames : input_frames + own->tail_frames,
        ab->input.info.rate_hz, cli_given(ab->line, OPTION_QUIET));
    wfx_status status = wfx_scratch_start(
        &own->sound, inputs->readers[0], plan->outputs,
        plan->domain == WFX_DOMAIN_F64 ? WFX_FORMAT_DOUBLE : WFX_FORMAT_FLOAT, err);
    const wfx_render_job job = {.inputs = *inputs,
                                .processor = own->processor,
                                .shared = own->context,
                                .listener = ab->listener,
                                .outputs = {{own->sound.writer}, 1},
                                .tail_frames = own->tail_frames,
                                .ends_with_sound = ab->line->values[OPTION_TAIL].word == TAIL_FULL,
                                .progress = cli_progress_advance,
                                .context = &progress};
    if (status == WFX_OK)
        status = wfx_render(&job, err);
    own->render_seconds = wfx_seconds() - progress.started_seconds;
    cli_progress_clear(&progress);
    return wfx_scratch_finish(&own->sound, side_names[index], status, err);
}

static wfx_status run_side(session *ab, size_t index, wfx_error *err)
{
    side *own = &ab->sides[index];
    wfx_inputs inputs = {0};
    const double started = wfx_seconds();
    wfx_status status = wfx_checked(wfx_processor_start(own->processor), err);
    json_object_set_new(ab->comparison.sides[index], "setup_seconds",
                        json_real(own->setup_seconds + wfx_seconds() - started));
    if (status == WFX_OK)
        status = wfx_inputs_open(ab->input.path, ab->input.name, &ab->input.buses,
                                 ab->input.info.rate_hz, &inputs, err);
    if (status == WFX_OK)
        status = render_side(ab, index, &inputs, err);
    if (status == WFX_OK && index == 0)
        wfx_inputs_report(&inputs, cli_listener(ab->line));
    wfx_inputs_close(&inputs);
    ab->comparison.pair.paths[index] = own->sound.path;
    ab->comparison.pair.names[index] = side_names[index];
    ab->comparison.pair.frames[index] = own->sound.frames;
    ab->comparison.pair.layouts[index] = plan_of(ab, index)->layout;
    return status;
}

static void close_side(side *own)
{
    wfx_processor_destroy(own->processor);
    wfx_context_destroy(own->context);
    own->processor = NULL;
    own->context = NULL;
}

/* Each offline chain is destroyed as soon as it is timed, so that its threads and memory disturb
 * nothing.
 */
static wfx_status time_sides(session *ab, wfx_error *err)
{
    side *sides = ab->sides;
    const uint64_t frames = wfx_max(sides[0].sound.frames, sides[1].sound.frames);
    const uint64_t timed_frames =
        ab_timed_frames(plan_of(ab, 0), plan_of(ab, 1), frames,
                        fmax(sides[0].render_seconds, sides[1].render_seconds));
    wfx_status status = WFX_OK;
    for (size_t i = 0; i < 2 && status == WFX_OK; i++) {
        status = ab_time_offline(ab->line, sides[i].processor, &ab->input, timed_frames,
                                 ab->comparison.sides[i], err);
        close_side(&sides[i]);
    }
    for (size_t i = 0; i < 2 && status == WFX_OK; i++)
        status = ab_time_live(ab->line, ab->chosen.specs[i], sides[i].backend, &ab->input, frames,
                              ab->comparison.sides[i], err);
    return status;
}

static wfx_status run(const cli_line *line, wfx_error *err)
{
    session ab = {.line = line, .listener = cli_listener(line)};
    wfx_status status = cli_check_file_operand(&cli_ab, line->operands[OPERAND_IN], "input", err);
    if (status == WFX_OK)
        status = cli_sides_read(line, OPERAND_CHAIN, &ab.chosen, err);
    if (status == WFX_OK)
        status = check_outputs(&ab, err);
    if (status == WFX_OK)
        status = cli_input_open(line, line->operands[OPERAND_IN], &ab.input, err);
    if (status == WFX_OK)
        status = plan_sides(&ab, err);
    for (size_t i = 0; i < 2 && status == WFX_OK; i++)
        status = run_side(&ab, i, err);
    if (status == WFX_OK)
        status = time_sides(&ab, err);
    if (status == WFX_OK)
        status = cli_comparison_conclude(&ab.comparison, err);

    cli_comparison_release(&ab.comparison);
    for (size_t i = 0; i < 2; i++) {
        wfx_scratch_release(&ab.sides[i].sound);
        close_side(&ab.sides[i]);
    }
    cli_input_close(&ab.input);
    cli_sides_release(&ab.chosen);
    return status;
}

const cli_command cli_ab = {
    .name = "ab",
    .operands = "IN [CHAIN]",
    .summary = "Compare two back ends, or two chains",
    .example = "warpfx ab voice.wav plate --report report.html",
    .min_operands = OPERAND_CHAIN,
    .max_operands = SIZE_MAX,
    .options = GENERAL_OPTIONS | CHAIN_OPTIONS | SIDES_OPTIONS | COMPARISON_OPTIONS |
               OPTION_BIT(OPTION_IN) | OPTION_BIT(OPTION_TAIL) | OPTION_BIT(OPTION_LATENCY_BUDGET),
    .run = run,
};
