#include "host/cli/plugin_trial.h"

#include <stdlib.h>

#include "effects/builtin.h"
#include "host/cli/print.h"
#include "host/engine/rack.h"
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
    wfx_services services;
    wfx_rack rack = {0};
    wfx_status status = wfx_services_start(&services, 1, (wfx_listener){0}, err);
    if (status == WFX_OK)
        status = wfx_rack_open(spec, input, (wfx_layout){0}, 0, &services, &rack, err);
    if (status == WFX_OK)
        json_object_set_new(facts, "latency_frames",
                            json_integer(rack.slots[0].shape.latency_frames));
    wfx_rack_close(&rack);
    wfx_services_stop(&services);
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
