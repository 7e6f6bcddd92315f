/* warpfx check: validates a chain, prints its plan, tests its native plugins, and draws it. */
#include "host/cli/chain.h"
#include "host/cli/check/paths.h"
#include "host/cli/check/report.h"
#include "host/cli/command.h"
#include "host/cli/json.h"
#include "host/cli/print.h"
#include "host/cli/table.h"

enum { MEBIBYTE = 1 << 20 };

typedef struct path_results {
    json_t *paths;
    wfx_phrase faults; /* empty if every path matches */
} path_results;

static void note_score(void *context, const cli_path_score *score)
{
    path_results *found = context;
    const char *backend = wfx_backend_names[score->backend];
    const bool sounds_right = score->residual_db <= CLI_PATH_LIMIT_DB;
    const bool forgets = !score->resets || score->reset_residual_db <= CLI_PATH_LIMIT_DB;
    json_array_append_new(
        found->paths,
        json_pack("{ss ss sf so sb}", "id", score->id, "backend", backend, //
                  "residual_db", score->residual_db,                       //
                  "reset_residual_db",
                  score->resets ? json_real(score->reset_residual_db) : json_null(), //
                  "matches", sounds_right && forgets));
    if (!sounds_right || !forgets)
        wfx_phrase_add(&found->faults, "%sthe %s path of %s%s", *found->faults.text ? ", " : "",
                       backend, score->id, sounds_right ? " after reset()" : "");
}

static json_t *describe_tiers(const wfx_placement *place)
{
    json_t *tiers = json_array();
    for (const wfx_tier *tier = place->tiers; tier < place->tiers + place->tier_count; tier++)
        json_array_append_new(tiers, json_pack("{si si ss sb si}",                          //
                                               "block_frames", (int)tier->block_frames,     //
                                               "partitions", (int)tier->partitions,         //
                                               "backend", wfx_backend_names[tier->backend], //
                                               "deferred", tier->deferred,                  //
                                               "slices", (int)tier->slices));
    return tiers;
}

static json_t *describe_placement(const wfx_placement *place)
{
    json_t *row = json_pack("{ss ss si sb}", "id", place->id, "effect", place->effect, "depth",
                            (int)place->depth, "bypassed", place->bypassed);
    if (place->bypassed)
        return row;
    json_object_update_new(row,
                           json_pack("{ss si si}", "backend", wfx_backend_names[place->backend],
                                     "inputs", (int)place->inputs, "outputs", (int)place->outputs));
    if (place->tier_count)
        json_object_set_new(row, "tiers", describe_tiers(place));
    else if (place->partitions)
        json_object_update_new(row,
                               json_pack("{sI sI}", "partitions", (json_int_t)place->partitions,
                                         "partition_frames", (json_int_t)place->partition_frames));
    return row;
}

/* Without the cap on a tail that is found by listening. */
static uint64_t known_tail_frames(const wfx_plan *plan)
{
    return plan->tail_frames - plan->unknown_tail_frames;
}

static void print_json(const wfx_plan *plan, wfx_stream input, bool live, json_t *rows,
                       json_t *paths, json_t *headroom)
{
    json_t *result = json_pack("{ss so so si si si si sI sI sI sI sI sO}",                      //
                               "backend", wfx_backend_names[plan->backend],                     //
                               "reason", cli_json_message(*plan->reason ? plan->reason : NULL), //
                               "device", cli_json_text(*plan->device ? plan->device : NULL),    //
                               "threads", (int)plan->threads,                                   //
                               "rate", (int)input.rate_hz,                                      //
                               "inputs", (int)input.channels,                                   //
                               "outputs", (int)plan->outputs,                                   //
                               "block_frames", (json_int_t)plan->block_frames,                  //
                               "latency_frames", (json_int_t)plan->latency_frames,              //
                               "tail_frames", (json_int_t)known_tail_frames(plan),              //
                               "host_bytes", (json_int_t)plan->host_bytes,                      //
                               "device_bytes", (json_int_t)plan->device_bytes,                  //
                               "effects", rows);
    if (live)
        json_object_update_new(result, json_pack("{si sf sf}", "gpu_visits", (int)plan->gpu_visits,
                                                 "callback_load", plan->callback_load,
                                                 "worker_load", plan->worker_load));
    if (plan->unknown_tail_frames)
        json_object_set_new(result, "max_tail_frames", json_integer((json_int_t)plan->tail_frames));
    if (json_array_size(paths))
        json_object_set(result, "paths", paths);
    if (headroom)
        json_object_set(result, "headroom", headroom);
    cli_print_json(result);
    json_decref(result);
}

static void print_effects(const wfx_plan *plan, bool live, json_t *rows)
{
    enum { FIRST_OF_PARTITIONS = 5 };
    cli_column columns[] = {
        {"ID", "id", ""},
        {"EFFECT", "effect", ""},
        {"BACK END", "backend", "bypassed"},
        {"IN", "inputs", ""},
        {"OUT", "outputs", ""},
        [FIRST_OF_PARTITIONS] = {"PARTITIONS", "partitions", ""},
        {"FRAMES EACH", "partition_frames", ""},
        {0},
    };
    if (live) {
        columns[FIRST_OF_PARTITIONS] = (cli_column){"PARTITIONS x FRAMES", "tiers", ""};
        columns[FIRST_OF_PARTITIONS + 1] = (cli_column){0};
        for (size_t i = 0; i < plan->placement_count; i++)
            json_object_set_new(json_array_get(rows, i), "tiers",
                                json_string(cli_tiers_phrase(&plan->placements[i]).text));
    }
    cli_print_blank_line();
    cli_print_table(columns, rows);
}

static void print_text(const wfx_plan *plan, wfx_stream input, bool live, json_t *rows,
                       const json_t *headroom)
{
    cli_print_line("back end  %s", cli_backend_phrase(plan).text);
    cli_print_line("channels  %u in, %u out, at %u Hz", input.channels, plan->outputs,
                   input.rate_hz);
    cli_print_line("block     %s", cli_length(plan->block_frames, input.rate_hz).text);
    cli_print_line("latency   %s", cli_length(plan->latency_frames, input.rate_hz).text);
    cli_print_line("tail      %s", cli_length(known_tail_frames(plan), input.rate_hz).text);
    if (plan->unknown_tail_frames)
        cli_print_line("%10sand then until it falls silent, for at most %.4g s", "",
                       (double)plan->unknown_tail_frames / input.rate_hz);
    cli_print_line("memory    %.1f MiB, and %.1f MiB on a GPU", (double)plan->host_bytes / MEBIBYTE,
                   (double)plan->device_bytes / MEBIBYTE);
    if (live)
        cli_print_line("load      about %.1f%% of a core in the callback, and %.1f%% on workers",
                       100 * plan->callback_load, 100 * plan->worker_load);
    if (headroom)
        cli_print_headroom(headroom);
    if (plan->placement_count)
        print_effects(plan, live, rows);
}

/* Turns the residuals in `paths` into text. */
static void print_paths(json_t *paths)
{
    enum { FIRST_RESIDUAL = 2, RESULT = 4 };
    static const cli_column columns[] = {
        {"PLUGIN", "id", ""},
        {"PATH", "backend", ""},
        [FIRST_RESIDUAL] = {"RESIDUAL", "residual_db", ""},
        {"AFTER RESET", "reset_residual_db", "-"},
        [RESULT] = {"RESULT", "matches", ""},
        {0},
    };
    for (size_t i = 0; i < json_array_size(paths); i++) {
        json_t *row = json_array_get(paths, i);
        for (const cli_column *column = &columns[FIRST_RESIDUAL]; column < &columns[RESULT];
             column++) {
            const json_t *level = json_object_get(row, column->key);
            if (json_is_real(level))
                json_object_set_new(row, column->key,
                                    json_sprintf("%.1f dB", json_real_value(level)));
        }
        const bool matches = cli_get_bool(row, "matches");
        json_object_set_new(row, "matches", json_string(matches ? "ok" : "MISMATCH"));
    }
    if (json_array_size(paths)) {
        cli_print_blank_line();
        cli_print_table(columns, paths);
    }
}

static void print_plan(const cli_line *line, const wfx_plan *plan, wfx_stream input, json_t *paths,
                       json_t *headroom)
{
    const bool live = cli_given(line, OPTION_LATENCY_BUDGET);
    json_t *rows = json_array();
    for (size_t i = 0; i < plan->placement_count; i++)
        json_array_append_new(rows, describe_placement(&plan->placements[i]));
    if (cli_given(line, OPTION_JSON)) {
        print_json(plan, input, live, rows, paths, headroom);
    } else if (!cli_given(line, OPTION_QUIET)) {
        print_text(plan, input, live, rows, headroom);
        print_paths(paths);
    }
    json_decref(rows);
}

static wfx_status run(const cli_line *line, wfx_error *err)
{
    const wfx_stream input = cli_usual_stream(line);
    wfx_graph_spec *spec = NULL;
    wfx_processor *processor = NULL;
    path_results found = {.paths = json_array()};
    const wfx_listener listener = cli_listener(line);

    wfx_status status = cli_spec_create(line, 0, &spec, err);
    wfx_bus_files buses;
    if (status == WFX_OK)
        status = cli_buses_read_inputs(line, NULL, CLI_PIPES | CLI_CARD_INPUTS, &buses, err);
    if (status == WFX_OK)
        status = cli_buses_count_channels(&buses, err);
    cli_processor_request request = cli_request_for(line, spec, input);
    request.bus_inputs = &buses;
    request.listener = &listener;
    request.only_plans = true;
    request.callback_frames =
        cli_given(line, OPTION_LATENCY_BUDGET) ? cli_callback_frames(line) : 0;
    if (status == WFX_OK)
        status = cli_processor_create(line, &request, &processor, err);
    if (status == WFX_OK)
        status = cli_check_paths(line, &request, note_score, &found, err);
    json_t *headroom = NULL;
    if (status == WFX_OK && !*found.faults.text && cli_given(line, OPTION_REPORT))
        status = cli_check_report(line, request, wfx_processor_plan(processor), &headroom, err);
    if (status == WFX_OK)
        print_plan(line, wfx_processor_plan(processor), input, found.paths, headroom);
    if (status == WFX_OK && *found.faults.text)
        status = wfx_fail(err, WFX_ERR_CONTENT,
                          "over %d dB from the reference, in calls of random sizes: %s; look at "
                          "the state that is carried between calls",
                          CLI_PATH_LIMIT_DB, found.faults.text);
    json_decref(headroom);
    json_decref(found.paths);
    wfx_processor_destroy(processor);
    wfx_spec_destroy(spec);
    return status;
}

const cli_command cli_check = {
    .name = "check",
    .operands = "[CHAIN]",
    .summary = "Validate a chain, print its plan and test its native plugins",
    .example = "warpfx check --preset hall.yaml --channels 1 --rate 44.1kHz",
    .max_operands = SIZE_MAX,
    .options = GENERAL_OPTIONS | CHAIN_OPTIONS | OPTION_BIT(OPTION_IN) |
               OPTION_BIT(OPTION_CHANNELS) | OPTION_BIT(OPTION_RATE) |
               OPTION_BIT(OPTION_LATENCY_BUDGET) | OPTION_BIT(OPTION_REPORT),
    .run = run,
};
