#include "host/cli/chain.h"

#include <string.h>

#include "effects/builtin.h"
#include "host/cli/print.h"
#include "host/graph/effects.h"
#include "host/plugins/plugins.h"

enum { USUAL_RATE_HZ = 48000, USUAL_CALLBACK_FRAMES = 64 };

wfx_status cli_check_file_operand(const cli_command *command, const char *word, const char *role,
                                  wfx_error *err)
{
    const wfx_descriptor *effect;
    if (wfx_effect_find(wfx_builtin_effects, word, &effect, err) != WFX_OK &&
        !wfx_loader_find(wfx_plugin_loaders, wfx_builtin_effects, word))
        return WFX_OK;
    return wfx_fail(err, WFX_ERR_ARGUMENT,
                    "the %s file is missing before '%s'; usage: warpfx %s %s", role, word,
                    command->name, command->operands);
}

wfx_spec_source cli_spec_source(const cli_line *line, size_t first_word)
{
    const wfx_value *overrides = &line->values[OPTION_SET];
    return (wfx_spec_source){
        .effects = wfx_builtin_effects,
        .preset = cli_text(line, OPTION_PRESET),
        .words = line->operands + first_word,
        .word_count = line->operand_count - first_word,
        .overrides = (const char *const *)overrides->texts,
        .override_count = overrides->count,
        .loaders = wfx_plugin_loaders,
        .automation = (const char *const *)line->values[OPTION_AUTOMATE].texts,
        .automation_count = line->values[OPTION_AUTOMATE].count,
    };
}

wfx_status cli_spec_create(const cli_line *line, size_t first_word, wfx_graph_spec **out,
                           wfx_error *err)
{
    wfx_spec_source source = cli_spec_source(line, first_word);
    return wfx_spec_create(&source, out, err);
}

wfx_stream cli_usual_stream(const cli_line *line)
{
    return (wfx_stream){.rate_hz = cli_integer_or(line, OPTION_RATE, USUAL_RATE_HZ),
                        .channels = cli_integer(line, OPTION_CHANNELS)};
}

uint32_t cli_callback_frames(const cli_line *line)
{
    return cli_integer_or(line, OPTION_BLOCK, USUAL_CALLBACK_FRAMES);
}

cli_processor_request cli_request_for(const cli_line *line, const wfx_graph_spec *spec,
                                      wfx_stream input)
{
    return (cli_processor_request){
        spec, input, .backend = (wfx_backend)line->values[OPTION_BACKEND].word,
        .frames = WFX_UNKNOWN_FRAMES, .sync = cli_given(line, OPTION_SYNC)};
}

static const char *on_if(bool condition)
{
    return condition ? "on" : "off";
}

/* The library has an option of the same name, and the same default. */
static void pass_on(const cli_line *line, cli_option_id id, wfx_config *config, wfx_status *status)
{
    const wfx_param *param = &cli_options[id].param;
    if (cli_given(line, id) && line->values[id].word == WFX_NO_WORD)
        wfx_config_put(config, status, param->name + strlen("--"), "%.17g%s",
                       line->values[id].number, wfx_unit_name(param->unit));
}

static wfx_status configure(const cli_line *line, const cli_processor_request *request,
                            wfx_config *config)
{
    static const cli_option_id shared[] = {OPTION_GPU,  OPTION_THREADS, OPTION_BLOCK,
                                           OPTION_TAIL, OPTION_FADE,    OPTION_LATENCY_BUDGET,
                                           OPTION_TEMPO};
    wfx_status status = WFX_OK;
    for (size_t i = 0; i < sizeof shared / sizeof *shared; i++)
        pass_on(line, shared[i], config, &status);
    if (line->values[OPTION_TAIL].word == TAIL_NONE)
        wfx_config_put(config, &status, "tail", "0s");
    const wfx_bus_files *in = request->bus_inputs, *out = request->bus_outputs;
    for (size_t i = 0; in && i < in->count && status == WFX_OK; i++)
        status =
            wfx_config_add_input(config, in->all[i].name, in->all[i].channels, &in->all[i].layout);
    for (size_t i = 0; out && i < out->count && status == WFX_OK; i++)
        status = wfx_config_add_output(config, out->all[i].name);
    wfx_config_use_spec(config, request->spec);
    wfx_config_use_context(config, request->context);
    wfx_config_set_layout(config, &request->layout);
    wfx_config_listen(config, request->listener ? wfx_relay_message : NULL,
                      (void *)request->listener);
    wfx_config_put(config, &status, "backend", "%s", wfx_backend_names[request->backend]);
    wfx_config_put(config, &status, "pin-backend", "%s", on_if(request->is_side));
    wfx_config_put(config, &status, "start", "%s", on_if(!request->only_plans));
    wfx_config_put(config, &status, "edits", "%s",
                   on_if(request->takes_edits || request->callback_frames));
    wfx_config_put(config, &status, "steady", "%s", on_if(!request->uneven));
    wfx_config_put(config, &status, "sync", "%s", on_if(request->sync));
    wfx_config_put(config, &status, "overload", "%s", on_if(request->overload));
    wfx_config_put(config, &status, "crossovers", "%s", on_if(!request->refuses_crossovers));
    wfx_config_put(config, &status, "priority", "%d", request->priority);
    wfx_config_put(config, &status, "outputs", "%u", request->outputs ? request->outputs : 1);
    wfx_config_put(config, &status, "latency", "grow");
    return status;
}

wfx_status cli_processor_create(const cli_line *line, const cli_processor_request *request,
                                wfx_processor **out, wfx_error *err)
{
    const wfx_stream input = request->input;
    const uint64_t frames = request->frames == WFX_UNKNOWN_FRAMES ? 0 : request->frames;
    wfx_config *config;
    wfx_status status = wfx_config_create(&config);
    if (status == WFX_OK)
        status = configure(line, request, config);
    *out = NULL;
    if (status == WFX_OK && request->callback_frames)
        status = wfx_processor_create_realtime(config, input.rate_hz, input.channels,
                                               request->callback_frames, out);
    else if (status == WFX_OK)
        status = wfx_processor_create_offline(config, input.rate_hz, input.channels, frames, out);
    wfx_config_destroy(config);
    return wfx_checked(status, err);
}

uint64_t cli_tail_frames(const cli_line *line, const wfx_plan *plan, uint32_t rate_hz)
{
    const int word = line->values[OPTION_TAIL].word;
    return word == WFX_NO_WORD ? cli_frames(line, OPTION_TAIL, rate_hz)
           : word == TAIL_FULL ? plan->tail_frames
                               : 0;
}

wfx_phrase cli_backend_phrase(const wfx_plan *plan)
{
    wfx_phrase phrase = cli_say("%s (%s", wfx_backend_names[plan->backend],
                                cli_count(plan->threads, "thread").text);
    wfx_phrase_add(&phrase, "%s%s)", *plan->device ? ", " : "", plan->device);
    if (*plan->reason)
        wfx_phrase_add(&phrase, ", chosen by auto: %s", cli_spell_flags(plan->reason).message);
    return phrase;
}

static const char *tier_place(const wfx_tier *tier)
{
    return tier->deferred ? wfx_backend_names[tier->backend] : "";
}

wfx_phrase cli_tiers_phrase(const wfx_placement *place)
{
    wfx_phrase phrase = {0};
    for (size_t i = 0; i < place->tier_count; i++) {
        const wfx_tier *tier = &place->tiers[i];
        const bool last = i + 1 == place->tier_count;
        if (tier->partitions)
            wfx_phrase_add(&phrase, "%u x %u", tier->partitions, tier->block_frames);
        else
            wfx_phrase_add(&phrase, "blocks of %u", tier->block_frames);
        if (!last && !strcmp(tier_place(tier), tier_place(tier + 1)))
            wfx_phrase_add(&phrase, ", ");
        else
            wfx_phrase_add(&phrase, " %s%s%s", tier->deferred ? "deferred to " : "in the callback",
                           tier_place(tier), last ? "" : "; ");
    }
    return phrase;
}

bool cli_plan_uses_gpu(const wfx_plan *plan)
{
    for (size_t i = 0; i < plan->placement_count; i++) {
        const wfx_placement *place = &plan->placements[i];
        if (!place->bypassed && place->entry->effect && wfx_backend_is_gpu(place->backend))
            return true;
    }
    return false;
}
