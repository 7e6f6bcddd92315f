/* warpfx info: an effect's or a plugin's keys, a built-in preset's text, or what a sound file or
 * an amp model holds. */
#include <string.h>
#include <unistd.h>

#include "effects/builtin.h"
#include "host/cli/command.h"
#include "host/cli/info/amp_model.h"
#include "host/cli/info/params.h"
#include "host/cli/info/plugin.h"
#include "host/cli/print.h"
#include "host/graph/effects.h"
#include "host/graph/preset_search.h"
#include "host/io/reader.h"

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

static void print_sound_json(const char *path, const wfx_sound_info *sound)
{
    bool known = sound->frames != WFX_UNKNOWN_FRAMES;
    json_t *result =
        json_pack("{so ss ss si si so so}",                                                //
                  "path", cli_json_text(path),                                             //
                  "container", sound->container,                                           //
                  "encoding", sound->encoding,                                             //
                  "channels", (int)sound->channels,                                        //
                  "rate", (int)sound->rate_hz,                                             //
                  "frames", known ? json_integer((json_int_t)sound->frames) : json_null(), //
                  "duration_seconds",
                  known ? json_real((double)sound->frames / sound->rate_hz) : json_null());
    cli_print_json(result);
    json_decref(result);
}

static void print_sound_text(const char *path, const wfx_sound_info *sound)
{
    cli_print_line("file      %s", path);
    cli_print_line("format    %s, %s", sound->container, sound->encoding);
    cli_print_line("channels  %u", sound->channels);
    cli_print_line("rate      %u Hz", sound->rate_hz);
    if (sound->frames == WFX_UNKNOWN_FRAMES)
        cli_print_line("length    unknown");
    else
        cli_print_line("length    %s", cli_length(sound->frames, sound->rate_hz).text);
}

static wfx_status show_file(const char *path, bool as_json, wfx_error *err)
{
    if (cli_amp_model_is_meant(path))
        return cli_amp_model_show(path, as_json, err);
    wfx_reader *reader;
    wfx_status status = wfx_reader_open(path, 0, &reader, err);
    if (status != WFX_OK)
        return status;
    if (as_json)
        print_sound_json(path, wfx_reader_info(reader));
    else
        print_sound_text(path, wfx_reader_info(reader));
    wfx_reader_close(reader);
    return WFX_OK;
}

/* Never the user's own of that name, which `info hall > hall.yaml` may just have emptied. */
static void show_preset(const char *name, bool as_json)
{
    json_t *result = json_pack("{ss ss}", "name", name, "text", wfx_preset_builtin(name));
    if (as_json)
        cli_print_json(result);
    else
        fputs(wfx_preset_builtin(name), stdout);
    json_decref(result);
}

static wfx_status run(const cli_line *line, wfx_error *err)
{
    const char *subject = line->operands[0];
    bool as_json = cli_given(line, OPTION_JSON);
    if (!wfx_preset_builtin(subject) && cli_plugin_is_meant(subject))
        return cli_plugin_show(line, err);
    if (line->operand_count > 1)
        return wfx_fail(err, WFX_ERR_ARGUMENT,
                        WFX_QUOTED " is one argument too many; usage: warpfx info %s",
                        line->operands[1], cli_info.operands);
    const wfx_descriptor *effect;
    const wfx_status status = wfx_effect_find(wfx_builtin_effects, subject, &effect, err);
    if (status == WFX_OK) {
        show_effect(effect, as_json);
        return WFX_OK;
    }
    if (wfx_preset_builtin(subject)) {
        show_preset(subject, as_json);
        return WFX_OK;
    }
    const bool is_path =
        strpbrk(subject, "./") || cli_is_dash(subject) || access(subject, F_OK) == 0;
    return is_path ? show_file(subject, as_json, err) : status;
}

const cli_command cli_info = {
    .name = "info",
    .operands = "EFFECT|PLUGIN|PRESET|FILE",
    .summary = "Describe an effect, a plugin, a built-in preset, a sound file or an amp model",
    .example = "warpfx info convolve",
    .min_operands = 1,
    .max_operands = SIZE_MAX,
    .options = GENERAL_OPTIONS,
    .run = run,
};
