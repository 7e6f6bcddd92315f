#include "host/cli/plugin_trial.h"

#include <stdlib.h>
#include <strings.h>

#include "effects/builtin.h"
#include "host/base/library.h"
#include "host/cli/print.h"
#include "host/graph/words.h"
#include "host/plugins/plugins.h"

void cli_add_key(json_t *words, const char *key, const char *value)
{
    char *word;
    if (asprintf(&word, "%s=%s", key, value) < 0)
        return;
    json_array_append_new(words, cli_word(word));
    free(word);
}

static json_t *identify(const wfx_loaded *plugin)
{
    const wfx_plugin_info *info = wfx_plugin_info_of(plugin);
    if (!info)
        return json_pack("{so so}", "name", cli_json_text(plugin->effect->name), "summary",
                         cli_json_text(plugin->effect->summary));
    return json_pack("{so so si si}", "name", cli_json_text(info->name), "maker",
                     cli_json_text(info->maker), "inputs", (int)info->inputs, "outputs",
                     (int)info->outputs);
}

static wfx_status measure(const wfx_graph_spec *spec, json_t *facts, wfx_error *err)
{
    const wfx_plugin_info *info = wfx_plugin_info_of(spec->first->plugin);
    const wfx_stream input = {CLI_TRIAL_RATE_HZ, info ? info->inputs : 2};
    wfx_config *config;
    wfx_processor *processor = NULL;
    wfx_status status = wfx_config_create(&config);
    wfx_config_use_spec(config, spec);
    wfx_config_put(config, &status, "backend", "cpu");
    wfx_config_put(config, &status, "pin-backend", "on");
    wfx_config_put(config, &status, "steady", "on");
    wfx_config_put(config, &status, "start", "off");
    const char *sidechain = wfx_entry_sidechain(spec->first);
    if (status == WFX_OK && sidechain && strcasecmp(sidechain, "in") != 0)
        status = wfx_config_add_input(config, sidechain, 1, NULL);
    if (status == WFX_OK)
        status = wfx_processor_create_offline(config, input.rate_hz, input.channels, 0, &processor);
    if (wfx_checked(status, err) == WFX_OK)
        json_object_set_new(
            facts, "latency_frames",
            json_integer((json_int_t)wfx_processor_plan(processor)->latency_frames));
    wfx_processor_destroy(processor);
    wfx_config_destroy(config);
    return status;
}

static wfx_status examine(wfx_builder *builder, json_t *facts, wfx_error *err)
{
    const wfx_entry *entry = builder->spec->first;
    if (builder->count > 1)
        return wfx_fail(err, WFX_ERR_ARGUMENT,
                        "info describes one plugin; 'warpfx check' takes a whole chain");
    json_object_update_new(facts, identify(entry->plugin));
    wfx_status status = wfx_builder_finish(builder, err);
    if (status == WFX_OK)
        status = measure(builder->spec, facts, err);
    /* A native plugin may need keys, or other channels, than a trial gives it. */
    return entry->plugin->is_hosted ? status : WFX_OK;
}

json_t *cli_plugin_try(const json_t *words, void (*describe)(const wfx_entry *, json_t *facts))
{
    json_t *facts = json_object();
    const size_t count = json_array_size(words);
    const char **texts = calloc(count, sizeof *texts);
    wfx_graph_spec *spec = calloc(1, sizeof *spec);
    for (size_t i = 0; texts && i < count; i++)
        texts[i] = json_string_value(json_array_get(words, i));

    wfx_error err;
    wfx_builder builder;
    wfx_builder_init(&builder, wfx_builtin_effects, spec);
    builder.loaders = wfx_plugin_loaders;
    wfx_status status =
        texts && spec ? wfx_words_read(&builder, texts, count, &err) : wfx_out_of_memory(&err);
    if (status == WFX_OK)
        status = examine(&builder, facts, &err);
    if (status != WFX_OK)
        json_object_update_new(facts, json_pack("{so si}", "problem", cli_json_message(err.message),
                                                "status", status));
    else if (describe)
        describe(spec->first, facts);

    wfx_builder_release(&builder);
    wfx_spec_destroy(spec);
    free(texts);
    return facts;
}
