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

wfx_chain_options cli_chain_options(const cli_line *line, wfx_stream input, uint64_t frames)
{
    return (wfx_chain_options){
        .input = input,
        .input_frames = frames == WFX_UNKNOWN_FRAMES ? 0 : frames,
        .backend = (wfx_backend)line->values[OPTION_BACKEND].word,
        .gpu_index = cli_integer(line, OPTION_GPU),
        .block_frames = cli_integer(line, OPTION_BLOCK),
        .threads = cli_integer(line, OPTION_THREADS),
        .listener = cli_listener(line),
    };
}

wfx_status cli_chain_create(const cli_line *line, const wfx_graph_spec *spec,
                            wfx_chain_options options, uint64_t *tail_frames, wfx_chain **out,
                            wfx_error *err)
{
    const int word = line->values[OPTION_TAIL].word;
    *tail_frames = word == WFX_NO_WORD ? cli_frames(line, OPTION_TAIL, options.input.rate_hz) : 0;
    options.tail_frames = word == TAIL_FULL ? NULL : tail_frames;
    const wfx_status status = wfx_chain_create(spec, &options, out, err);
    if (status == WFX_OK && word == TAIL_FULL)
        *tail_frames = wfx_chain_plan(*out)->tail_frames;
    return status;
}

wfx_live_options cli_live_options(const cli_line *line, wfx_stream input, uint32_t callback_frames)
{
    const uint32_t budget_frames =
        wfx_budget_frames(line->values[OPTION_LATENCY_BUDGET].number, input.rate_hz);
    uint32_t fade_frames = (uint32_t)cli_frames(line, OPTION_FADE, input.rate_hz);
    return (wfx_live_options){
        .input = input,
        .timing = {.callback_frames = callback_frames,
                   .steady = true,
                   .budget_frames =
                       cli_given(line, OPTION_LATENCY_BUDGET) ? budget_frames : WFX_NO_BUDGET,
                   .sync = cli_given(line, OPTION_SYNC)},
        .fade_frames = fade_frames ? fade_frames : 1,
        .backend = (wfx_backend)line->values[OPTION_BACKEND].word,
        .gpu_index = cli_integer(line, OPTION_GPU),
        .threads = cli_integer(line, OPTION_THREADS),
        .listener = cli_listener(line),
    };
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
