#include "host/cli/chain.h"

#include "effects/builtin.h"
#include "host/cli/print.h"

wfx_status cli_recipe_create(const cli_line *line, size_t first_word, wfx_recipe **out,
                             wfx_error *err)
{
    const wfx_value *preset = &line->values[OPTION_PRESET], *overrides = &line->values[OPTION_SET];
    wfx_recipe_source source = {
        .effects = wfx_builtin_effects,
        .preset = preset->count ? preset->texts[0] : NULL,
        .words = line->operands + first_word,
        .word_count = line->operand_count - first_word,
        .overrides = (const char *const *)overrides->texts,
        .override_count = overrides->count,
    };
    return wfx_recipe_create(&source, out, err);
}

wfx_status cli_chain_create(const cli_line *line, const wfx_recipe *recipe, wfx_stream input,
                            uint64_t input_frames, wfx_chain **out, wfx_error *err)
{
    wfx_chain_options options = {
        .input = input,
        .input_frames = input_frames,
        .backend = (wfx_backend)line->values[OPTION_BACKEND].word,
        .gpu_index = cli_integer(line, OPTION_GPU),
        .block_frames = cli_integer(line, OPTION_BLOCK),
        .threads = cli_integer(line, OPTION_THREADS),
        .listener = cli_listener(line),
    };
    return wfx_chain_create(recipe, &options, out, err);
}

wfx_phrase cli_backend_phrase(const wfx_plan *plan)
{
    wfx_phrase phrase = {0};
    wfx_phrase_add(&phrase, "%s (%s", wfx_backend_names[plan->backend],
                   cli_count(plan->threads, "thread").text);
    wfx_phrase_add(&phrase, "%s%s)", *plan->device ? ", " : "", plan->device);
    if (*plan->reason)
        wfx_phrase_add(&phrase, ", chosen by auto: %s", plan->reason);
    return phrase;
}
