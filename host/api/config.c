#include "host/api/config.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include <warpfx/limits.h>

#include "effects/builtin.h"
#include "host/graph/value.h"
#include "host/plugins/plugins.h"

enum { PRESET, SET, BACKEND, GPU, THREADS, BUDGET, FADE, PRIORITY, STEADY, SYNC, OPTION_COUNT };

#define TIME .type = WFX_PARAM_NUMBER, .unit = WFX_UNIT_SECONDS, .needs_unit = true

static const wfx_param options[OPTION_COUNT] = {
    [PRESET] = {"preset", .type = WFX_PARAM_FILES},
    [SET] = {"set", .type = WFX_PARAM_FILES},
    [BACKEND] = {"backend", .type = WFX_PARAM_CHOICE, .words = wfx_backend_names},
    [GPU] = {"gpu", .type = WFX_PARAM_INTEGER, .max = 255},
    [THREADS] = {"threads", .type = WFX_PARAM_INTEGER, .min = 1, .max = WFX_MAX_THREADS},
    [BUDGET] = {"latency-budget", TIME, .max = 10},
    [FADE] = {"fade", TIME, .max = 1},
    [PRIORITY] = {"priority", .type = WFX_PARAM_INTEGER, .max = 99},
    [STEADY] = {"steady", .type = WFX_PARAM_SWITCH},
    [SYNC] = {"sync", .type = WFX_PARAM_SWITCH},
};

struct wfx_config {
    wfx_value values[OPTION_COUNT];
    wfx_value words;
    wfx_audience audience;
};

wfx_status wfx_config_create(wfx_config **out)
{
    if (!out)
        return wfx_call_refuse_null(__func__);
    wfx_error err;
    wfx_config *config = *out = calloc(1, sizeof *config);
    if (!config)
        return wfx_call_result(wfx_out_of_memory(&err), &err);
    config->values[BACKEND].word = WFX_BACKEND_AUTO;
    config->values[BUDGET].number = INFINITY;
    config->values[FADE].number = 0.01;
    return WFX_OK;
}

/* Adds to a list of texts or replaces any other value, wholly or not at all. */
static wfx_status take(const wfx_param *param, const char *const *texts, wfx_value *value,
                       wfx_error *err)
{
    wfx_value next = {0};
    wfx_status status = wfx_value_copy(value, &next, err);
    for (; *texts && status == WFX_OK; texts++)
        status = wfx_value_parse(param, *texts, &next, err);
    wfx_value_clear(status == WFX_OK ? value : &next);
    if (status == WFX_OK)
        *value = next;
    return status;
}

wfx_status wfx_config_add_words(wfx_config *config, const char *const *words)
{
    static const wfx_param word = {"a word", .type = WFX_PARAM_FILES};
    if (!config || !words)
        return wfx_call_refuse_null(__func__);
    wfx_error err;
    return wfx_call_result(take(&word, words, &config->words, &err), &err);
}

static wfx_status set_option(wfx_config *config, const char *name, const char *text, wfx_error *err)
{
    wfx_hint hint = {.typed = name};
    for (size_t i = 0; i < OPTION_COUNT; i++) {
        if (!strcmp(options[i].name, name))
            return take(&options[i], (const char *[]){text, NULL}, &config->values[i], err);
        wfx_hint_offer(&hint, options[i].name);
    }
    return wfx_fail(err, WFX_ERR_ARGUMENT, "unknown option " WFX_QUOTED "; %s", name,
                    wfx_hint_phrase(&hint).text);
}

wfx_status wfx_config_set(wfx_config *config, const char *option, const char *value)
{
    if (!config || !option || !value)
        return wfx_call_refuse_null(__func__);
    wfx_call call;
    wfx_call_begin(&call);
    return wfx_call_end(&call, set_option(config, option, value, &call.err));
}

wfx_status wfx_config_listen(wfx_config *config, wfx_message_handler *handler, void *context)
{
    if (!config)
        return wfx_call_refuse_null(__func__);
    config->audience = (wfx_audience){.handler = handler, .context = context};
    return WFX_OK;
}

void wfx_config_destroy(wfx_config *config)
{
    if (!config)
        return;
    for (size_t i = 0; i < OPTION_COUNT; i++)
        wfx_value_clear(&config->values[i]);
    wfx_value_clear(&config->words);
    free(config);
}

wfx_status wfx_config_spec(const wfx_config *config, wfx_graph_spec **out, wfx_error *err)
{
    const wfx_value *presets = &config->values[PRESET];
    const wfx_spec_source source = {
        .effects = wfx_builtin_effects,
        .loaders = wfx_plugin_loaders,
        .preset = presets->count ? presets->texts[presets->count - 1] : NULL,
        .words = (const char *const *)config->words.texts,
        .word_count = config->words.count,
        .overrides = (const char *const *)config->values[SET].texts,
        .override_count = config->values[SET].count,
    };
    return wfx_spec_create(&source, out, err);
}

wfx_audience wfx_config_audience(const wfx_config *config)
{
    return config->audience;
}

wfx_chain_options wfx_config_offline(const wfx_config *config, wfx_stream input)
{
    return (wfx_chain_options){.input = input,
                               .backend = (wfx_backend)config->values[BACKEND].word,
                               .gpu_index = (unsigned)config->values[GPU].number,
                               .threads = (unsigned)config->values[THREADS].number};
}

wfx_live_options wfx_config_live(const wfx_config *config, wfx_stream input, uint32_t block_frames)
{
    const wfx_value *values = config->values;
    const wfx_chain_options common = wfx_config_offline(config, input);
    return (wfx_live_options){
        .input = input,
        .timing = {.callback_frames = block_frames,
                   .steady = values[STEADY].number != 0,
                   .budget_frames = wfx_budget_frames(values[BUDGET].number, input.rate_hz),
                   .sync = values[SYNC].number != 0,
                   .priority = (int)values[PRIORITY].number},
        .fade_frames = (uint32_t)fmax(1, round(values[FADE].number * input.rate_hz)),
        .transparent = true,
        .backend = common.backend,
        .gpu_index = common.gpu_index,
        .threads = common.threads,
    };
}
