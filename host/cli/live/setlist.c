#include "host/cli/live/setlist.h"

#include <stdlib.h>

#include "host/card/sides.h"
#include "host/cli/sides.h"

wfx_spec_source cli_setlist_source(const cli_line *line, const cli_setlist *setlist, size_t index)
{
    wfx_spec_source source = cli_spec_source(line, 0);
    source.preset = setlist->presets[index];
    source.is_shared = true;
    return source;
}

wfx_status cli_setlist_blame(const cli_setlist *setlist, size_t index, wfx_status status,
                             wfx_error *err)
{
    return status == WFX_OK ? status
                            : wfx_fail(err, status, WFX_QUOTED " of the setlist: %s",
                                       setlist->presets[index], err->message);
}

static wfx_status check_alone(const cli_line *line, wfx_error *err)
{
    if (line->given & SIDES_OPTIONS)
        return wfx_fail(err, WFX_ERR_ARGUMENT,
                        "--setlist cannot go with the two sides of an A/B; leave out one of them");
    if (line->operand_count || cli_given(line, OPTION_PRESET))
        return wfx_fail(err, WFX_ERR_ARGUMENT,
                        "--setlist takes the place of " WFX_QUOTED
                        "; list its presets with commas, as in --setlist hall,echo.yaml",
                        line->operand_count ? line->operands[0] : "--preset");
    return WFX_OK;
}

static wfx_status split(const wfx_value *lists, cli_setlist *out, wfx_error *err)
{
    size_t bytes = 0;
    for (size_t i = 0; i < lists->count; i++)
        bytes += strlen(lists->texts[i]) + 1;
    char *end = out->text = calloc(bytes + 1, 1);
    if (!end)
        return wfx_out_of_memory(err);
    for (size_t i = 0; i < lists->count; i++)
        end = stpcpy(i ? stpcpy(end, ",") : end, lists->texts[i]);
    for (char *rest = out->text; rest;) {
        const char *preset = wfx_trim(strsep(&rest, ","));
        if (!*preset)
            return wfx_fail(err, WFX_ERR_ARGUMENT,
                            "--setlist has an empty entry; list presets as in hall,echo.yaml");
        if (out->count == WFX_MAX_SETLIST)
            return wfx_fail(
                err, WFX_ERR_ARGUMENT,
                "--setlist has over %d entries, which is the number of MIDI programs; remove some",
                WFX_MAX_SETLIST);
        out->presets[out->count++] = preset;
    }
    return WFX_OK;
}

/* A --set or --automate that matches no entry is probably a typing mistake. */
static wfx_status check_taken(const cli_line *line, cli_option_id option,
                              const cli_setlist *setlist, wfx_error *err)
{
    const wfx_value *value = &line->values[option];
    for (size_t i = 0; i < value->count; i++) {
        bool taken = false;
        for (size_t entry = 0; entry < setlist->count; entry++)
            taken = taken || wfx_spec_has_id(setlist->specs[entry], value->texts[i]);
        if (!taken)
            return wfx_fail(err, WFX_ERR_ARGUMENT,
                            "%s %.200s: no preset of the setlist has that effect; 'warpfx check' "
                            "shows the ids of each",
                            cli_options[option].param.name, value->texts[i]);
    }
    return WFX_OK;
}

wfx_status cli_setlist_read(const cli_line *line, cli_setlist *out, wfx_error *err)
{
    wfx_status status = check_alone(line, err);
    if (status == WFX_OK)
        status = split(&line->values[OPTION_SETLIST], out, err);
    for (size_t i = 0; i < out->count && status == WFX_OK; i++) {
        const wfx_spec_source source = cli_setlist_source(line, out, i);
        status = cli_setlist_blame(out, i, wfx_spec_create(&source, &out->specs[i], err), err);
    }
    if (status == WFX_OK)
        status = check_taken(line, OPTION_SET, out, err);
    return status == WFX_OK ? check_taken(line, OPTION_AUTOMATE, out, err) : status;
}

void cli_setlist_release(cli_setlist *setlist)
{
    for (size_t i = 0; i < setlist->count; i++)
        wfx_spec_destroy(setlist->specs[i]);
    free(setlist->text);
}

wfx_status cli_setlist_outputs(const cli_setlist *setlist, wfx_processor *const *planned,
                               uint32_t *out, wfx_error *err)
{
    const wfx_plan *first = wfx_processor_plan(*planned);
    *out = 1;
    for (size_t i = 0; i < setlist->count; i++) {
        const wfx_plan *plan = wfx_processor_plan(planned[i]);
        const uint32_t earlier = *out;
        if (wfx_sides_outputs(earlier, plan->outputs, out, err) != WFX_OK)
            return cli_setlist_blame(
                setlist, i,
                wfx_fail(err, WFX_ERR_CONTENT,
                         "it has %u outputs, and an earlier one has %u; end it with 'channels', so "
                         "that the counts match or one is mono",
                         plan->outputs, earlier),
                err);
        for (size_t bus = 0; bus < WFX_MAX_BUS_OUTPUTS; bus++)
            if (plan->bus_outputs[bus].channels != first->bus_outputs[bus].channels)
                return cli_setlist_blame(
                    setlist, i,
                    wfx_fail(err, WFX_ERR_CONTENT,
                             "an output bus has a different channel count than in the first entry; "
                             "make them equal, or do not output that bus"),
                    err);
    }
    return WFX_OK;
}

wfx_status cli_setlist_check_crossovers(const cli_line *line, const cli_setlist *setlist,
                                        wfx_processor *const *planned,
                                        cli_processor_request request, wfx_error *err)
{
    size_t first = 0;
    while (first < setlist->count && !wfx_processor_plan(planned[first])->is_crossover)
        first++;
    if (first == setlist->count)
        return WFX_OK;
    request.spec = wfx_processor_spec(planned[first]);
    request.only_plans = true;
    request.listener = NULL;
    wfx_processor *trial;
    wfx_status status =
        cli_setlist_blame(setlist, first, cli_processor_create(line, &request, &trial, err), err);
    for (size_t step = 1; step <= setlist->count && status == WFX_OK; step++) {
        const size_t next = (first + step) % setlist->count;
        const size_t last = (first + step - 1) % setlist->count;
        status = wfx_processor_load(trial, wfx_processor_spec(planned[next]));
        if (status != WFX_OK)
            wfx_error_set(err, WFX_QUOTED " cannot follow " WFX_QUOTED " in a setlist: %s",
                          setlist->presets[next], setlist->presets[last], wfx_last_error());
    }
    wfx_processor_destroy(trial);
    return status;
}
