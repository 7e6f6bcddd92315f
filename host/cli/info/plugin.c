#include "host/cli/info/plugin.h"

#include <math.h>
#include <string.h>

#include "effects/builtin.h"
#include "host/cli/info/params.h"
#include "host/cli/json.h"
#include "host/cli/plugin_trial.h"
#include "host/cli/print.h"
#include "host/cli/subprocess.h"
#include "host/cli/table.h"
#include "host/graph/controls.h"
#include "host/plugins/plugins.h"
#include "host/plugins/sandbox/sandbox.h"

/* The loader's word and first selector for a word that is just a URI or a plugin's file. */
static const char *const *shorthand_for(const char *word)
{
    static const char *const forms[][2] = {
        {"lv2", "uri"}, {"clap", "file"}, {"plugin", "file"}, {"vst3", "file"}};
    const char *extension = strrchr(word, '.') ? strrchr(word, '.') : "";
    if (strstr(word, "://") || !strncmp(word, "urn:", strlen("urn:")))
        return forms[0];
    if (!strcmp(extension, ".clap"))
        return forms[1];
    if (!strcmp(extension, ".vst3") || !strcmp(extension, ".vst3/"))
        return forms[3];
    return !strcmp(extension, ".so") ? forms[2] : NULL;
}

bool cli_plugin_is_meant(const char *word)
{
    return shorthand_for(word) || wfx_loader_find(wfx_plugin_loaders, wfx_builtin_effects, word);
}

static json_t *default_text(const wfx_plugin_control *control)
{
    const double number =
        control->fallback * (control->fallback_follows_rate ? CLI_TRIAL_RATE_HZ : 1);
    if (control->type == WFX_CONTROL_FILE || isnan(number))
        return json_string("none");
    if (control->type == WFX_CONTROL_SWITCH)
        return json_string(number > 0 ? "on" : "off");
    return json_sprintf("%.7g", number);
}

static json_t *describe_control(const wfx_descriptor *effect, const wfx_plugin_control *control,
                                wfx_param param)
{
    if (control->bounds_follow_rate) {
        param.min = round(control->min * CLI_TRIAL_RATE_HZ * 1000) / 1000;
        param.max = round(control->max * CLI_TRIAL_RATE_HZ * 1000) / 1000;
    }
    wfx_phrase help = cli_say("%s", param.help);
    if (control->shown_min && !param.words[0])
        wfx_phrase_add(&help, ", shown as %s to %s, by default %s", control->shown_min,
                       control->shown_max, control->shown_fallback);
    param.help = help.text;
    json_t *row = cli_describe_param(effect, &param);
    json_object_set_new(row, "default", default_text(control));
    json_t *labels = json_array();
    for (size_t i = 0; i < control->label_count; i++)
        json_array_append_new(labels,
                              json_pack("{so sf}", "label", cli_json_text(control->labels[i].text),
                                        "value", control->labels[i].value));
    json_object_set_new(row, "labels", labels);
    return row;
}

static json_t *describe_audio_ports(const wfx_plugin_info *info)
{
    json_t *rows = json_array();
    for (size_t i = 0; i < info->audio_port_count; i++) {
        const wfx_audio_port *port = &info->audio_ports[i];
        const char *role = port->is_main ? "main" : port->is_input ? "side chain" : "unused";
        json_array_append_new(rows, json_pack("{so ss si ss}", "name", cli_json_text(port->name),
                                              "direction", port->is_input ? "in" : "out",
                                              "channels", (int)port->channels, "role", role));
    }
    return rows;
}

static void describe_keys(const wfx_entry *entry, json_t *facts)
{
    const wfx_descriptor *effect = entry->effect;
    const wfx_plugin_info *info = wfx_plugin_info_of(entry->plugin);
    json_t *own = json_array(), *presets = json_array();
    json_t *host = cli_describe_host_keys(entry);
    for (size_t i = 0; i < effect->param_count; i++) {
        wfx_param param = effect->params[i];
        wfx_phrase key =
            cli_say("%s%s", wfx_control_is_hidden(entry->plugin, param.name) ? WFX_PORT_PREFIX : "",
                    param.name);
        param.name = key.text;
        if (!info) {
            json_array_append_new(own, cli_describe_param(effect, &param));
        } else if (i < info->control_count) {
            json_array_append_new(own, describe_control(effect, &info->controls[i], param));
        } else {
            param.fallback = strcmp(param.name, WFX_SANDBOX_KEY) ? "none" : "on";
            json_array_append_new(host, cli_describe_param(effect, &param));
        }
    }
    for (size_t i = 0; info && i < info->preset_count; i++)
        json_array_append_new(presets, cli_json_text(info->presets[i]));
    json_object_update_new(
        facts, json_pack("{so so so}", "parameters", own, "presets", presets, "host_keys", host));
    if (info)
        json_object_set_new(facts, "audio_ports", describe_audio_ports(info));
}

static json_t *try_plugin(const json_t *words)
{
    wfx_plugins_describe_only(2); /* well within what cli_subprocess_run() takes for a hang */
    return cli_plugin_try(words, describe_keys);
}

static void print_fact(const json_t *facts, const char *key, const char *label, const char *unit)
{
    const json_t *value = json_object_get(facts, key);
    if (json_is_string(value))
        cli_print_line("%-9s%s", label, json_string_value(value));
    else if (json_is_integer(value))
        cli_print_line("%-9s%s", label, cli_count((uint64_t)json_integer_value(value), unit).text);
}

static void print_audio_ports(const json_t *rows)
{
    static const cli_column columns[] = {
        {"AUDIO PORT", "name", ""},
        {"DIRECTION", "direction", ""},
        {"CHANNELS", "channels", ""},
        {"ROLE", "role", ""},
        {0},
    };
    if (!rows)
        return;
    cli_print_blank_line();
    cli_print_table(columns, rows);
}

static void print_text(const json_t *facts)
{
    print_fact(facts, "name", "plugin", NULL);
    print_fact(facts, "summary", "summary", NULL);
    print_fact(facts, "maker", "maker", NULL);
    print_fact(facts, "inputs", "in", "channel");
    print_fact(facts, "outputs", "out", "channel");
    print_fact(facts, "latency_frames", "latency", "frame");
    cli_print_line("%-9s%d Hz, for the latency and any range that follows it", "rate",
                   CLI_TRIAL_RATE_HZ);
    const json_t *presets = json_object_get(facts, "presets");
    for (size_t i = 0; i < json_array_size(presets); i++)
        cli_print_line("%-9s%s", i ? "" : "presets", json_string_value(json_array_get(presets, i)));
    print_audio_ports(json_object_get(facts, "audio_ports"));
    cli_print_params("KEY", json_object_get(facts, "parameters"));
    cli_print_params("HOST KEY", json_object_get(facts, "host_keys"));
}

static json_t *words_of(const cli_line *line)
{
    const char *const *form = shorthand_for(line->operands[0]);
    json_t *words = json_array();
    if (form) {
        json_array_append_new(words, cli_word(form[0]));
        cli_add_key(words, form[1], line->operands[0]);
    }
    for (size_t i = form != NULL; i < line->operand_count; i++)
        json_array_append_new(words, cli_word(line->operands[i]));
    return words;
}

wfx_status cli_plugin_show(const cli_line *line, wfx_error *err)
{
    json_t *tasks = json_pack("[o]", words_of(line)), *answers = json_array();
    wfx_status status = cli_subprocess_run(try_plugin, tasks, answers, err);
    const json_t *facts = json_array_get(answers, 0);
    const json_t *problem = json_object_get(facts, "problem");
    if (json_is_string(facts))
        status = wfx_fail(err, WFX_ERR_CONTENT, "%s: the plugin %s; ask its maker for a fix",
                          line->operands[line->operand_count > 1], json_string_value(facts));
    else if (problem)
        status = wfx_fail(err, (wfx_status)cli_get_integer(facts, "status"), "%s",
                          json_string_value(problem));
    else if (facts && cli_given(line, OPTION_JSON))
        cli_print_json(facts);
    else if (facts)
        print_text(facts);
    json_decref(tasks);
    json_decref(answers);
    return status;
}
