#include "host/cli/live/chains.h"

#include <stdlib.h>
#include <string.h>

#include "host/cli/chain.h"
#include "host/cli/live/map.h"
#include "host/cli/output.h"
#include "host/cli/print.h"
#include "host/cli/same_plans.h"

static wfx_graph_spec *const *specs_of(const cli_chains *chains)
{
    return chains->is_setlist ? chains->setlist.specs : chains->sides.specs;
}

static wfx_status blame(const cli_chains *chains, size_t index, wfx_status status, wfx_error *err)
{
    return chains->is_setlist ? cli_setlist_blame(&chains->setlist, index, status, err) : status;
}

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

static wfx_status check_recording(const cli_chains *chains, const char *path, wfx_error *err)
{
    wfx_status status = WFX_OK;
    for (size_t i = 0; i < chains->count && status == WFX_OK; i++)
        status = cli_output_check(chains->line, path, specs_of(chains)[i], err);
    return status == WFX_OK ? cli_refuse_existing(chains->line, path, err) : status;
}

static wfx_status read_files(cli_chains *chains, wfx_error *err)
{
    const cli_line *line = chains->line;
    const char *record = cli_text(line, OPTION_RECORD);
    wfx_status status = cli_buses_read_inputs(
        line, cli_text(line, OPTION_PLAY), CLI_PIPES | CLI_CARD_INPUTS, &chains->bus_inputs, err);
    if (status == WFX_OK)
        status = cli_buses_read_outputs(line, record, &chains->bus_outputs, err);
    if (status == WFX_OK && record)
        status = check_recording(chains, record, err);
    for (size_t i = 0; i < chains->bus_outputs.count && status == WFX_OK; i++)
        status = check_recording(chains, chains->bus_outputs.all[i].path, err);
    return status;
}

static const wfx_plan *plan_of(const cli_chains *chains, size_t side)
{
    return wfx_processor_plan(chains->processors[side]);
}

const wfx_plan *cli_chains_plan(const cli_chains *chains)
{
    if (chains->playing)
        return wfx_processor_plan(wfx_sides_processor(chains->playing, 0));
    size_t widest = 0;
    for (size_t i = 1; chains->is_setlist && i < chains->count; i++)
        widest = plan_of(chains, i)->outputs > plan_of(chains, widest)->outputs ? i : widest;
    return plan_of(chains, widest);
}

/* For a comparison that begins while playing. */
static wfx_status make_side(void *context, const wfx_graph_spec *spec, wfx_backend backend,
                            wfx_processor **out, wfx_error *err)
{
    const cli_chains *chains = context;
    cli_processor_request request = chains->request;
    request.spec = spec;
    request.listener = &chains->listeners->listener;
    request.is_side = backend != WFX_BACKEND_AUTO;
    request.backend = request.is_side ? backend : request.backend;
    request.refuses_crossovers |= !cli_chains_plan(chains)->is_crossover;
    request.tempo_bpm = wfx_editor_state_of(chains->editor).tempo_bpm;
    return cli_processor_create(chains->line, &request, out, err);
}

static wfx_status open_control(cli_chains *chains, wfx_error *err)
{
    const cli_line *line = chains->line;
    wfx_editor_chain each[WFX_MAX_SETLIST];
    wfx_editor_options options = {.chains = each,
                                  .chain_count = chains->count,
                                  .is_setlist = chains->is_setlist,
                                  .has_two_sides = chains->has_two_sides,
                                  .sides_are_alike =
                                      !chains->sides.presets[0] && !chains->sides.presets[1],
                                  .tempo_bpm = line->values[OPTION_TEMPO].number,
                                  .listener = cli_listener(line),
                                  .make_side = make_side,
                                  .context = chains};
    for (size_t i = 0; i < chains->count; i++)
        each[i] = (wfx_editor_chain){
            chains->is_setlist ? cli_setlist_source(line, &chains->setlist, i)
                               : cli_side_source(&chains->sides, i, cli_spec_source(line, 0)),
            specs_of(chains)[i]};
    wfx_status status = cli_map_read(line, specs_of(chains), chains->count, &options.map, err);
    if (status == WFX_OK)
        status = wfx_control_open(&options, cli_text(line, OPTION_CONTROL), &chains->control, err);
    free(options.map.bindings);
    if (status != WFX_OK)
        return status;
    chains->editor = wfx_control_editor(chains->control);
    for (size_t i = 0; i < chains->count; i++) {
        cli_labelled_listener *own = &chains->listeners[i];
        own->listener = options.listener;
        if (chains->is_setlist)
            snprintf(own->label, sizeof own->label,
                     "%.60s: ", wfx_editor_preset_name(chains->editor, i));
        else
            snprintf(own->label, sizeof own->label, "%s", wfx_editor_label(chains->editor, i));
    }
    return WFX_OK;
}

wfx_status cli_chains_read(const cli_line *line, cli_chains *out, wfx_error *err)
{
    *out = (cli_chains){.line = line,
                        .has_two_sides = line->given & SIDES_OPTIONS,
                        .is_setlist = cli_given(line, OPTION_SETLIST)};
    wfx_status status = out->is_setlist      ? cli_setlist_read(line, &out->setlist, err)
                        : out->has_two_sides ? read_sides(out, err)
                                             : cli_spec_create(line, 0, out->sides.specs, err);
    out->count = out->is_setlist ? out->setlist.count : 1 + (size_t)out->has_two_sides;
    if (status == WFX_OK)
        status = read_files(out, err);
    return status == WFX_OK ? open_control(out, err) : status;
}

static void hear_with_label(void *context, wfx_severity severity, const char *line)
{
    const cli_labelled_listener *speaker = context;
    wfx_tell(speaker->listener, severity, "%s%s", speaker->label, line);
}

wfx_status cli_chains_open(cli_chains *chains, wfx_stream input, wfx_layout layout,
                           wfx_stream *output, wfx_error *err)
{
    for (size_t i = 0; i < chains->count; i++) {
        cli_processor_request request = cli_request_for(chains->line, specs_of(chains)[i], input);
        request.layout = layout;
        request.bus_inputs = &chains->bus_inputs;
        request.bus_outputs = &chains->bus_outputs;
        request.backend = WFX_BACKEND_CPU;
        request.is_side = request.only_plans = request.takes_edits = true;
        const wfx_status status =
            cli_processor_create(chains->line, &request, &chains->processors[i], err);
        if (status != WFX_OK)
            return blame(chains, i, status, err);
    }
    output->rate_hz = input.rate_hz;
    return chains->is_setlist
               ? cli_setlist_outputs(&chains->setlist, chains->processors, &output->channels, err)
               : wfx_sides_outputs(plan_of(chains, 0)->outputs,
                                   plan_of(chains, chains->count - 1)->outputs, &output->channels,
                                   err);
}

static bool fits_the_card(const wfx_processor *processor, const wfx_plan *before,
                          const cli_processor_request *request)
{
    const wfx_plan *plan = wfx_processor_plan(processor);
    bool fits = wfx_figure_of(processor, WFX_FIGURE_OUTPUTS) == request->outputs &&
                plan->is_crossover <= before->is_crossover;
    for (size_t i = 0; i < request->bus_outputs->count; i++)
        fits = fits && plan->bus_outputs[i].channels == before->bus_outputs[i].channels;
    return fits;
}

static wfx_status start_side(cli_chains *chains, size_t side, cli_processor_request request,
                             wfx_processor **out, wfx_error *err)
{
    chains->relays[side] = (wfx_listener){hear_with_label, &chains->listeners[side]};
    request.listener = &chains->relays[side];
    request.spec =
        chains->playing ? wfx_processor_spec(chains->processors[side]) : specs_of(chains)[side];
    request.is_side = chains->has_two_sides;
    request.backend = request.is_side ? chains->sides.backends[side] : request.backend;
    request.refuses_crossovers |= chains->count > 1 && !plan_of(chains, side)->is_crossover;
    wfx_status status = cli_processor_create(chains->line, &request, out, err);
    if (status == WFX_OK && !fits_the_card(*out, plan_of(chains, side), &request))
        status =
            wfx_fail(err, WFX_ERR_CONTENT,
                     "a file of the chain changed while it was being read; start warpfx again");
    return status != WFX_OK && request.is_side
               ? wfx_fail(err, status, "side %c: %s", "AB"[side], err -> message)
               : blame(chains, side, status, err);
}

/* The editor may not have seen the last program change yet. */
static size_t selected_entry(const cli_chains *chains)
{
    return chains->playing ? wfx_setlist_selected(wfx_sides_setlist(chains->playing)) : 0;
}

static wfx_status resume(wfx_sides *sides, wfx_sides_status before, wfx_error *err)
{
    wfx_sides_select(sides, before.heard);
    return before.bypassed ? wfx_sides_bypass(sides, true, err) : WFX_OK;
}

wfx_status cli_chains_start(cli_chains *chains, cli_processor_request request, uint32_t fade_frames,
                            wfx_error *err)
{
    wfx_processor *started[WFX_MAX_SETLIST] = {0};
    wfx_sides *sides = NULL;
    request.bus_inputs = &chains->bus_inputs;
    request.bus_outputs = &chains->bus_outputs;
    if (chains->playing) {
        wfx_editor_end_comparison(chains->editor);
        request.tempo_bpm = wfx_editor_state_of(chains->editor).tempo_bpm;
    }
    wfx_status status = cli_setlist_check_crossovers(chains->line, &chains->setlist,
                                                     chains->processors, request, err);
    for (size_t i = 0; i < chains->count && status == WFX_OK; i++)
        status = start_side(chains, i, request, &started[i], err);
    const wfx_sides_options options = {{started[0], chains->has_two_sides ? started[1] : NULL},
                                       request.input.rate_hz,
                                       fade_frames,
                                       request.sync,
                                       started,
                                       chains->setlist.count,
                                       selected_entry(chains)};
    if (status == WFX_OK)
        status = wfx_sides_create(&options, &sides, err);
    if (status == WFX_OK && chains->playing)
        status = resume(sides, wfx_sides_status_of(chains->playing), err);

    wfx_sides_destroy(status == WFX_OK ? chains->playing : sides);
    for (size_t i = 0; i < chains->count; i++)
        wfx_processor_destroy((status == WFX_OK ? chains->processors : started)[i]);
    if (status != WFX_OK)
        return status;
    chains->playing = sides;
    chains->request = request;
    memcpy(chains->processors, started, sizeof started);
    wfx_editor_attach(chains->editor, sides);
    wfx_midi_follow_maps(wfx_control_midi(chains->control));
    return WFX_OK;
}

bool cli_chains_split_bands(const cli_chains *chains)
{
    bool splits = false;
    for (size_t i = 0; i < chains->count; i++)
        splits = splits || plan_of(chains, i)->is_crossover;
    return splits;
}

wfx_phrase cli_chains_name(const cli_chains *chains, size_t side)
{
    cli_sides now = chains->sides;
    const char *first = now.presets[side] ? now.presets[side] : now.chain_preset;
    const char *present = wfx_editor_preset(chains->editor, side);
    if (present && (!first || strcmp(present, first) != 0))
        now.presets[side] = present;
    return cli_side_name(&now, side, plan_of(chains, side));
}

static void tell_of_side(const cli_chains *chains, size_t side)
{
    const wfx_listener listener = chains->listeners[side].listener;
    const char *label = chains->listeners[side].label;
    const wfx_plan *plan = plan_of(chains, side);
    if (chains->has_two_sides)
        wfx_tell(listener, WFX_NOTE, "%.1s is %s", label, cli_chains_name(chains, side).text);
    wfx_tell(listener, WFX_NOTE, "%sback end: %s", label, cli_backend_phrase(plan).text);
    for (size_t i = 0; i < plan->placement_count; i++) {
        const wfx_placement *place = &plan->placements[i];
        if (place->tier_count)
            wfx_tell(listener, WFX_NOTE, "%s%s: %s", label, place->id,
                     cli_tiers_phrase(place).text);
    }
}

void cli_chains_tell(const cli_chains *chains)
{
    wfx_phrase entries = {0};
    for (size_t i = 0; i < chains->setlist.count; i++)
        wfx_phrase_add(&entries, "%s%s", i ? ", " : "", wfx_editor_preset_name(chains->editor, i));
    if (chains->is_setlist)
        wfx_tell(cli_listener(chains->line), WFX_NOTE, "setlist: %s", entries.text);
    for (size_t side = 0; side < chains->count; side++)
        tell_of_side(chains, side);
    /* Offline this is an error. Live it is a warning, since either side can be edited. */
    wfx_error same_plans;
    if (chains->has_two_sides &&
        cli_refuse_same_plans(plan_of(chains, 0), plan_of(chains, 1), &same_plans) != WFX_OK)
        wfx_tell(cli_listener(chains->line), WFX_WARNING, "%s", same_plans.message);
}

void cli_chains_describe(const cli_chains *chains, json_t *result)
{
    if (chains->is_setlist)
        json_object_set_new(result, "setlist_index",
                            json_integer((json_int_t)selected_entry(chains)));
    if (!chains->has_two_sides)
        return;
    static const char *const keys[] = {"a", "b"};
    const wfx_sides_status pair = wfx_sides_status_of(chains->playing);
    json_object_set_new(result, "side", json_string(keys[pair.heard]));
    for (size_t i = 0; i < 2; i++)
        json_object_set_new(result, keys[i],
                            json_pack("{so ss sf sI}",                                           //
                                      "name", cli_json_text(cli_chains_name(chains, i).text),    //
                                      "backend", wfx_backend_names[plan_of(chains, i)->backend], //
                                      "gain_db", pair.gains_db[i],                               //
                                      "late_blocks", (json_int_t)pair.late_blocks_of[i]));
}

void cli_chains_release(cli_chains *chains)
{
    wfx_sides_destroy(chains->playing);
    for (size_t i = 0; i < chains->count; i++)
        wfx_processor_destroy(chains->processors[i]);
    wfx_control_close(chains->control);
    cli_sides_release(&chains->sides);
    cli_setlist_release(&chains->setlist);
}
