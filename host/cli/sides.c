#include "host/cli/sides.h"

#include "host/cli/chain.h"
#include "host/device/device.h"

static bool has_two_chains(const cli_sides *sides)
{
    return sides->presets[0] || sides->presets[1];
}

wfx_spec_source cli_side_source(const cli_sides *sides, size_t index, wfx_spec_source chain)
{
    if (sides->presets[index]) {
        chain.preset = sides->presets[index];
        chain.word_count = 0;
        if (!sides->presets[!index])
            chain.override_count = chain.automation_count = 0;
    }
    return chain;
}

static wfx_status read_spec(wfx_spec_source chain, cli_sides *sides, size_t index, wfx_error *err)
{
    const wfx_spec_source source = cli_side_source(sides, index, chain);
    const wfx_status status = wfx_spec_create(&source, &sides->specs[index], err);
    if (status == WFX_OK)
        wfx_entries_forget_backends(sides->specs[index]->first);
    return status;
}

static bool has_gpu_path(const wfx_entry *entry)
{
    for (; entry; entry = entry->next)
        if (entry->host[WFX_KEY_BYPASS].number == 0 &&
            (entry->effect ? entry->effect->gpu != NULL : has_gpu_path(entry->members)))
            return true;
    return false;
}

wfx_backend cli_find_gpu(const cli_line *line, wfx_device_info *out)
{
    for (wfx_backend gpu = WFX_BACKEND_CUDA; gpu <= WFX_BACKEND_OPENCL; gpu++)
        if (wfx_device_find_gpu(gpu, cli_integer(line, OPTION_GPU), out))
            return gpu;
    return WFX_BACKEND_AUTO;
}

/* The back end to compare `cpu` with: a GPU, or else the reference. */
static wfx_backend choose_other_backend(const cli_line *line, cli_sides *sides)
{
    sides->reason = "no effect of the chain has a GPU path";
    if (!has_gpu_path(sides->specs[0]->first))
        return WFX_BACKEND_REFERENCE;
    const wfx_backend gpu = cli_find_gpu(line, &(wfx_device_info){0});
    sides->reason = gpu == WFX_BACKEND_AUTO ? "no GPU was found" : "it is the best GPU here";
    return gpu == WFX_BACKEND_AUTO ? WFX_BACKEND_REFERENCE : gpu;
}

static wfx_status choose_backends(const cli_line *line, cli_sides *sides, wfx_error *err)
{
    wfx_backend *a = &sides->backends[0], *b = &sides->backends[1];
    const bool names_a = cli_given(line, OPTION_A);
    const bool names_b = cli_given(line, OPTION_B) || cli_given(line, OPTION_BACKEND);
    *a = (wfx_backend)line->values[names_a ? OPTION_A : OPTION_BACKEND].word;
    *b = (wfx_backend)line->values[cli_given(line, OPTION_B) ? OPTION_B : OPTION_BACKEND].word;
    if (has_two_chains(sides) || (names_a && names_b))
        return WFX_OK;

    if (!names_b)
        *b = names_a && *a != WFX_BACKEND_CPU ? WFX_BACKEND_CPU : choose_other_backend(line, sides);
    if (!names_b && !names_a && *b == WFX_BACKEND_REFERENCE)
        *b = WFX_BACKEND_CPU; /* the reference is A, since a residual is relative to A */
    if (!names_a)
        *a = *b == WFX_BACKEND_CPU ? WFX_BACKEND_REFERENCE : WFX_BACKEND_CPU;

    if (sides->reason && cli_given(line, OPTION_GPU) && !wfx_backend_is_gpu(*b))
        return wfx_fail(err, WFX_ERR_DEVICE,
                        "--gpu %u cannot be compared, since %s; see 'warpfx list backends', and "
                        "name a back end with --b",
                        cli_integer(line, OPTION_GPU), sides->reason);
    return WFX_OK;
}

wfx_status cli_sides_read(const cli_line *line, size_t first_word, cli_sides *out, wfx_error *err)
{
    *out =
        (cli_sides){.presets = {cli_text(line, OPTION_A_PRESET), cli_text(line, OPTION_B_PRESET)}};
    const wfx_spec_source source = cli_spec_source(line, first_word);
    out->chain_preset = source.preset;
    out->edited = source.override_count + source.automation_count > 0;
    const bool has_chain = source.preset || source.word_count;
    if (out->presets[0] && out->presets[1] && has_chain)
        return wfx_fail(err, WFX_ERR_ARGUMENT,
                        "--a-preset and --b-preset leave no side for " WFX_QUOTED
                        "; leave one of the three out",
                        source.preset ? source.preset : source.words[0]);
    if (!has_two_chains(out) && !has_chain)
        return wfx_fail(err, WFX_ERR_ARGUMENT,
                        "there is no chain to compare; give one, or --a-preset and --b-preset");

    wfx_status status = WFX_OK;
    for (size_t i = 0; i < 2 && status == WFX_OK; i++)
        status = read_spec(source, out, i, err);
    return status == WFX_OK ? choose_backends(line, out, err) : status;
}

void cli_sides_release(cli_sides *sides)
{
    wfx_spec_destroy(sides->specs[0]);
    wfx_spec_destroy(sides->specs[1]);
}

wfx_phrase cli_side_name(const cli_sides *sides, size_t index, const wfx_plan *plan)
{
    wfx_phrase name = {0};
    if (sides->presets[index])
        wfx_phrase_add(&name, "%.200s on ", sides->presets[index]);
    else if (has_two_chains(sides) && sides->chain_preset)
        wfx_phrase_add(&name, "%.200s%s on ", sides->chain_preset, sides->edited ? " as set" : "");
    else if (has_two_chains(sides))
        wfx_phrase_add(&name, "%s on ", plan->alters ? "the chain" : "the dry sound");
    wfx_phrase_add(&name, "%s", wfx_backend_names[plan->backend]);
    return name;
}
