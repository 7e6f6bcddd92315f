/* warpfx info: an effect's or a plugin's keys, a built-in preset's text, or what a sound file or
 * an amp model holds. */
#include <string.h>
#include <unistd.h>

#include "effects/builtin.h"
#include "host/cli/command.h"
#include "host/cli/info/amp_model.h"
#include "host/cli/info/params.h"
#include "host/cli/info/plugin.h"
#include "host/cli/info/sound.h"
#include "host/cli/print.h"
#include "host/graph/effects.h"
#include "host/graph/preset_search.h"

static void show_effect(const wfx_descriptor *effect, bool as_json)
{
    const char *name = wfx_effect_name(effect);
    const char *summary = effect ? effect->summary : "Makes one effect of all those up to 'end'";
    json_t *own =
        effect ? cli_describe_params(effect, effect->params, effect->param_count) : json_array();
    json_t *host = cli_describe_host_keys(&(wfx_entry){.effect = effect});
    json_t *result = json_pack("{ss ss so so}", "name", name, "summary", summary, "parameters", own,
                               "host_keys", host);
    if (as_json) {
        cli_print_json(result);
    } else {
        cli_print_line("%s: %s", name, summary);
        cli_print_params("KEY", own);
        for (size_t i = 0; i < json_array_size(own); i++)
            cli_print_params("KEY OF EACH", json_object_get(json_array_get(own, i), "fields"));
        cli_print_params("HOST KEY", host);
    }
    json_decref(result);
}

/* Shows the built-in preset, never the user's file of that name, which `info hall > hall.yaml` may
 * just have emptied. */
static void show_preset(const char *name, bool as_json)
{
    json_t *result = json_pack("{ss ss}", "name", name, "text", wfx_preset_builtin(name));
    if (as_json)
        cli_print_json(result);
    else
        fputs(wfx_preset_builtin(name), stdout);
    json_decref(result);
}

/* For every subject but a sound file. */
static wfx_status refuse_sound_options(const cli_line *line, wfx_error *err)
{
    if (!cli_given(line, OPTION_IR) && !cli_given(line, OPTION_REPORT))
        return WFX_OK;
    return wfx_fail(err, WFX_ERR_ARGUMENT,
                    "%s is for a sound file, and " WFX_QUOTED " is not one; leave it out",
                    cli_given(line, OPTION_IR) ? "--ir" : "--report", line->operands[0]);
}

static wfx_status run(const cli_line *line, wfx_error *err)
{
    const char *subject = line->operands[0];
    const bool as_json = cli_given(line, OPTION_JSON), is_preset = wfx_preset_builtin(subject);
    const bool is_plugin = !is_preset && cli_plugin_is_meant(subject);
    if (!is_plugin && line->operand_count > 1)
        return wfx_fail(err, WFX_ERR_ARGUMENT,
                        WFX_QUOTED " is one argument too many; usage: warpfx info %s",
                        line->operands[1], cli_info.operands);
    const wfx_descriptor *effect;
    const wfx_status found = wfx_effect_find(wfx_builtin_effects, subject, &effect, err);
    const bool is_file = !is_plugin && !is_preset && found != WFX_OK;
    if (is_file && !strpbrk(subject, "./") && !cli_is_dash(subject) && access(subject, F_OK) != 0)
        return found;
    if (is_file && !cli_amp_model_is_meant(subject))
        return cli_sound_show(line, err);

    const wfx_status status = refuse_sound_options(line, err);
    if (status != WFX_OK)
        return status;
    if (is_plugin)
        return cli_plugin_show(line, err);
    if (is_file)
        return cli_amp_model_show(subject, as_json, err);
    if (found == WFX_OK)
        show_effect(effect, as_json);
    else
        show_preset(subject, as_json);
    return WFX_OK;
}

const cli_command cli_info = {
    .name = "info",
    .operands = "EFFECT|PLUGIN|PRESET|FILE",
    .summary = "Describe an effect, a plugin, a built-in preset, a sound file or an amp model",
    .example = "warpfx info convolve",
    .min_operands = 1,
    .max_operands = SIZE_MAX,
    .options = GENERAL_OPTIONS | OPTION_BIT(OPTION_IR) | OPTION_BIT(OPTION_REPORT),
    .run = run,
};
