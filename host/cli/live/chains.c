#include "host/cli/live/chains.h"

#include "host/cli/chain.h"
#include "host/cli/output.h"
#include "host/cli/print.h"
#include "host/cli/same_plans.h"

static const char *const labels[] = {"A: ", "B: "};

static wfx_status read_sides(cli_chains *chains, wfx_error *err)
{
    const cli_sides *sides = &chains->sides;
    const wfx_status status = cli_sides_read(chains->line, 0, &chains->sides, err);
    if (status != WFX_OK || (sides->backends[0] != WFX_BACKEND_REFERENCE &&
                             sides->backends[1] != WFX_BACKEND_REFERENCE))
        return status;
    return wfx_fail(err, WFX_ERR_CONTENT,
                    "one side would be the reference back end%s%s, and that is not built for real "
                    "time; name two others with --a and --b, or use 'warpfx ab'",
                    sides->reason ? ", since " : "", sides->reason ? sides->reason : "");
}

wfx_status cli_chains_read(const cli_line *line, cli_chains *out, wfx_error *err)
{
    const size_t count = line->given & SIDES_OPTIONS ? 2 : 1;
    *out = (cli_chains){.line = line, .count = count};
    wfx_status status =
        count == 2 ? read_sides(out, err) : cli_spec_create(line, 0, out->sides.specs, err);
    wfx_control_options control = {.side_count = count,
                                   .address = cli_text(line, OPTION_CONTROL),
                                   .listener = cli_listener(line)};
    for (size_t i = 0; i < count && status == WFX_OK; i++) {
        out->listeners[i] = (cli_labelled_listener){control.listener, count == 2 ? labels[i] : ""};
        control.sides[i] =
            (wfx_control_side){cli_side_source(&out->sides, i, cli_spec_source(line, 0)),
                               out->sides.specs[i]->preset_path};
        if (cli_given(line, OPTION_RECORD))
            status =
                cli_output_check(line, cli_text(line, OPTION_RECORD), out->sides.specs[i], err);
    }
    if (status == WFX_OK && cli_given(line, OPTION_RECORD))
        status = cli_refuse_existing(line, cli_text(line, OPTION_RECORD), err);
    return status == WFX_OK ? wfx_control_open(&control, &out->control, err) : status;
}

static void hear_with_label(void *context, wfx_severity severity, const char *line)
{
    const cli_labelled_listener *speaker = context;
    wfx_tell(speaker->listener, severity, "%s%s", speaker->label, line);
}

static wfx_listener listener_of(cli_chains *chains, size_t side)
{
    return (wfx_listener){hear_with_label, &chains->listeners[side]};
}

wfx_status cli_chains_open(cli_chains *chains, wfx_stream input, wfx_layout layout,
                           wfx_stream *output, wfx_error *err)
{
    const unsigned threads = cli_integer(chains->line, OPTION_THREADS);
    for (size_t i = 0; i < chains->count; i++) {
        const wfx_status status =
            wfx_early_rack_open(chains->sides.specs[i], input, layout, threads,
                                listener_of(chains, i), &chains->early[i], err);
        if (status != WFX_OK)
            return status;
    }
    *output = (wfx_stream){input.rate_hz, chains->early[0].outputs};
    return chains->count == 1
               ? WFX_OK
               : wfx_live_pair_outputs(chains->early[0].outputs, chains->early[1].outputs,
                                       &output->channels, err);
}

wfx_status cli_chains_start(cli_chains *chains, const wfx_live_options *options, wfx_error *err)
{
    wfx_graph_spec *const specs[] = {chains->sides.specs[0], chains->sides.specs[1]};
    chains->sides.specs[0] = chains->sides.specs[1] = NULL;
    wfx_live_options each[] = {*options, *options};
    for (size_t i = 0; i < chains->count; i++) {
        each[i].listener = listener_of(chains, i);
        each[i].opened = &chains->early[i].rack;
        if (chains->count == 2)
            each[i].backend = chains->sides.backends[i];
    }
    return chains->count == 1 ? wfx_live_create(specs[0], each, &chains->live, err)
                              : wfx_live_pair_create(specs, each, &chains->live, err);
}

static const wfx_plan *plan_of(const cli_chains *chains, size_t side)
{
    return wfx_live_plan(wfx_live_side(chains->live, side));
}

wfx_phrase cli_chains_name(const cli_chains *chains, size_t side)
{
    cli_sides now = chains->sides;
    if (wfx_control_loaded(chains->control, side))
        now.presets[side] = wfx_control_loaded(chains->control, side);
    return cli_side_name(&now, side, plan_of(chains, side));
}

static void tell_of_side(const cli_chains *chains, size_t side)
{
    const wfx_listener listener = chains->listeners[side].listener;
    const char *label = chains->listeners[side].label;
    const wfx_plan *plan = plan_of(chains, side);
    if (chains->count == 2)
        wfx_tell(listener, WFX_NOTE, "%.1s is %s", label, cli_chains_name(chains, side).text);
    wfx_tell(listener, WFX_NOTE, "%sback end: %s", label, cli_backend_phrase(plan).text);
    for (size_t i = 0; i < plan->placement_count; i++) {
        const wfx_placement *place = &plan->placements[i];
        if (place->tier_count)
            wfx_tell(listener, WFX_NOTE, "%s%s: %s", label, wfx_entry_id(place->entry),
                     cli_tiers_phrase(place).text);
    }
}

void cli_chains_tell(const cli_chains *chains)
{
    for (size_t side = 0; side < chains->count; side++)
        tell_of_side(chains, side);
    /* Offline this is an error. Live it is a warning, since either side can be edited. */
    wfx_error same_plans;
    if (chains->count == 2 &&
        cli_refuse_same_plans(plan_of(chains, 0), plan_of(chains, 1), &same_plans) != WFX_OK)
        wfx_tell(cli_listener(chains->line), WFX_WARNING, "%s", same_plans.message);
}

void cli_chains_describe(const cli_chains *chains, json_t *result)
{
    if (chains->count == 1)
        return;
    static const char *const keys[] = {"a", "b"};
    const wfx_live_pair_status pair = wfx_live_pair_status_of(chains->live);
    json_object_set_new(result, "side", json_string(keys[pair.heard]));
    for (size_t i = 0; i < 2; i++)
        json_object_set_new(result, keys[i],
                            json_pack("{so ss sf sI}",                                           //
                                      "name", cli_json_text(cli_chains_name(chains, i).text),    //
                                      "backend", wfx_backend_names[plan_of(chains, i)->backend], //
                                      "gain_db", pair.gains_db[i],                               //
                                      "late_blocks", (json_int_t)pair.late_blocks[i]));
}

void cli_chains_release(cli_chains *chains)
{
    wfx_live_destroy(chains->live);
    for (size_t i = 0; i < chains->count; i++)
        wfx_early_rack_close(&chains->early[i]);
    wfx_control_close(chains->control);
    cli_sides_release(&chains->sides);
}
