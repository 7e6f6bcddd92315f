#include "host/api/config.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "effects/builtin.h"
#include "host/base/backend.h"
#include "host/context/context.h"
#include "host/graph/spec.h"
#include "host/plugins/plugins.h"

#define TEXT .type = WFX_PARAM_FILES
#define SWITCH .type = WFX_PARAM_SWITCH
#define INTEGER .type = WFX_PARAM_INTEGER
#define TIME .type = WFX_PARAM_NUMBER, .unit = WFX_UNIT_SECONDS, .needs_unit = true

static const wfx_param options[WFX_OPTION_COUNT] = {
    [WFX_OPTION_PRESET] = {"preset", TEXT},
    [WFX_OPTION_SET] = {"set", TEXT},
    [WFX_OPTION_AUTOMATE] = {"automate", TEXT},
    [WFX_OPTION_AUTOMATION] = {"automation", SWITCH},
    [WFX_OPTION_TEMPO] = {"tempo", .type = WFX_PARAM_NUMBER, .min = WFX_MIN_TEMPO_BPM,
                          .max = WFX_MAX_TEMPO_BPM},
    [WFX_OPTION_BACKEND] = {"backend", .type = WFX_PARAM_CHOICE, .words = wfx_backend_names},
    [WFX_OPTION_PIN_BACKEND] = {"pin-backend", SWITCH},
    [WFX_OPTION_GPU] = {"gpu", INTEGER, .max = 255},
    [WFX_OPTION_THREADS] = {"threads", INTEGER, .min = 1, .max = WFX_MAX_THREADS},
    [WFX_OPTION_FADE] = {"fade", TIME, .max = 1},
    [WFX_OPTION_STEADY] = {"steady", SWITCH},
    [WFX_OPTION_MIN_LATENCY] = {"min-latency", INTEGER, .max = 4 * WFX_MAX_BLOCK_FRAMES},
    [WFX_OPTION_OUTPUTS] = {"outputs", INTEGER, .min = 1, .max = WFX_MAX_CHANNELS},
    [WFX_OPTION_EDITS] = {"edits", SWITCH},
    [WFX_OPTION_START] = {"start", SWITCH},
    [WFX_OPTION_BLOCK] = {"block", INTEGER, .min = 1, .max = WFX_MAX_BLOCK_FRAMES},
    [WFX_OPTION_TAIL] = {"tail", TIME, .max = 1e12, .words = (const char *const[]){"full", NULL}},
    [WFX_OPTION_BUDGET] = {"latency-budget", TIME, .max = 10},
    [WFX_OPTION_LATENCY] = {"latency", .type = WFX_PARAM_CHOICE,
                            .words = (const char *const[]){"fixed", "grow", NULL}},
    [WFX_OPTION_PRIORITY] = {"priority", INTEGER, .max = 99},
    [WFX_OPTION_SYNC] = {"sync", SWITCH},
    [WFX_OPTION_OVERLOAD] = {"overload", SWITCH},
    [WFX_OPTION_BYPASS] = {"bypass", SWITCH},
    [WFX_OPTION_CROSSOVERS] = {"crossovers", SWITCH},
};

wfx_status wfx_check_range(const char *name, uint64_t value, uint64_t min, uint64_t max,
                           wfx_error *err)
{
    if (value >= min && value <= max)
        return WFX_OK;
    return wfx_fail(err, WFX_ERR_ARGUMENT, "%s is %llu; it takes %llu to %llu", name,
                    (unsigned long long)value, (unsigned long long)min, (unsigned long long)max);
}

wfx_status wfx_check_format(uint64_t rate_hz, uint64_t channels, wfx_error *err)
{
    const wfx_status status =
        wfx_check_range("rate_hz", rate_hz, WFX_MIN_RATE_HZ, WFX_MAX_RATE_HZ, err);
    return status == WFX_OK ? wfx_check_range("channels", channels, 1, WFX_MAX_CHANNELS, err)
                            : status;
}

wfx_status wfx_config_create(wfx_config **out)
{
    if (!out)
        return wfx_api_call_refuse_null(__func__);
    wfx_error err;
    wfx_config *config = *out = calloc(1, sizeof *config);
    if (!config)
        return wfx_api_call_result(wfx_out_of_memory(&err), &err);
    wfx_value *values = config->values;
    values[WFX_OPTION_BUDGET].number = INFINITY;
    values[WFX_OPTION_TEMPO].number = WFX_USUAL_TEMPO_BPM;
    values[WFX_OPTION_FADE].number = 0.01;
    values[WFX_OPTION_EDITS].number = values[WFX_OPTION_START].number = 1;
    values[WFX_OPTION_AUTOMATION].number = values[WFX_OPTION_CROSSOVERS].number = 1;
    return WFX_OK;
}

/* Adds to a list of texts or replaces any other value, and changes nothing on failure. */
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
        return wfx_api_call_refuse_null(__func__);
    wfx_error err;
    return wfx_api_call_result(take(&word, words, &config->words, &err), &err);
}

wfx_status wfx_option_set(wfx_value *values, const char *name, const char *text, wfx_error *err)
{
    wfx_hint hint = {.typed = name};
    for (size_t i = 0; i < WFX_OPTION_COUNT; i++) {
        if (!strcmp(options[i].name, name))
            return take(&options[i], (const char *[]){text, NULL}, &values[i], err);
        wfx_hint_offer(&hint, options[i].name);
    }
    return wfx_fail(err, WFX_ERR_ARGUMENT, "unknown option " WFX_QUOTED "; %s", name,
                    wfx_hint_phrase(&hint).text);
}

wfx_status wfx_config_set(wfx_config *config, const char *option, const char *value)
{
    if (!config || !option || !value)
        return wfx_api_call_refuse_null(__func__);
    wfx_api_call call;
    wfx_api_call_begin(&call);
    return wfx_api_call_end(&call, wfx_option_set(config->values, option, value, &call.err));
}

wfx_status wfx_config_listen(wfx_config *config, wfx_message_handler *handler, void *context)
{
    if (!config)
        return wfx_api_call_refuse_null(__func__);
    config->sink = (wfx_message_sink){.handler = handler, .context = context};
    return WFX_OK;
}

wfx_status wfx_config_set_layout(wfx_config *config, const wfx_layout *layout)
{
    if (!config || !layout)
        return wfx_api_call_refuse_null(__func__);
    config->formats[0].layout = *layout;
    return WFX_OK;
}

static wfx_status add_bus(wfx_value *list, size_t limit, const char *what, const char *bus,
                          wfx_error *err)
{
    wfx_value name = {0};
    wfx_status status =
        wfx_value_parse(&(wfx_param){"a bus", .type = WFX_PARAM_NAME}, bus, &name, err);
    wfx_value_clear(&name);
    for (size_t i = 0; i < list->count && status == WFX_OK; i++)
        if (!strcasecmp(list->texts[i], bus))
            status =
                wfx_fail(err, WFX_ERR_ARGUMENT, "the bus '%s' is an %s twice; keep one", bus, what);
    if (status == WFX_OK && list->count == limit)
        status =
            wfx_fail(err, WFX_ERR_ARGUMENT, "at most %zu buses can be %ss; use fewer", limit, what);
    return status == WFX_OK
               ? take(&(wfx_param){"a bus", TEXT}, (const char *[]){bus, NULL}, list, err)
               : status;
}

wfx_status wfx_config_add_input(wfx_config *config, const char *bus, uint32_t channels,
                                const wfx_layout *layout)
{
    if (!config || !bus)
        return wfx_api_call_refuse_null(__func__);
    wfx_api_call call;
    wfx_api_call_begin(&call);
    static const wfx_layout unnamed;
    wfx_status status = wfx_check_range("channels", channels, 1, WFX_MAX_CHANNELS, &call.err);
    if (!strcasecmp(bus, "in"))
        status = wfx_fail(&call.err, WFX_ERR_ARGUMENT,
                          "the bus 'in' is the chain's own input; choose another name");
    if (status == WFX_OK)
        status = add_bus(&config->inputs, WFX_MAX_INPUTS - 1, "input", bus, &call.err);
    if (status == WFX_OK)
        config->formats[config->inputs.count] =
            (wfx_signal_format){channels, layout ? *layout : unnamed};
    return wfx_api_call_end(&call, status);
}

wfx_status wfx_config_add_output(wfx_config *config, const char *bus)
{
    if (!config || !bus)
        return wfx_api_call_refuse_null(__func__);
    wfx_api_call call;
    wfx_api_call_begin(&call);
    return wfx_api_call_end(
        &call, add_bus(&config->outputs, WFX_MAX_BUS_OUTPUTS, "output", bus, &call.err));
}

wfx_status wfx_config_use_spec(wfx_config *config, const wfx_graph_spec *spec)
{
    if (!config)
        return wfx_api_call_refuse_null(__func__);
    config->spec = spec;
    return WFX_OK;
}

wfx_status wfx_config_use_context(wfx_config *config, wfx_context *context)
{
    if (!config)
        return wfx_api_call_refuse_null(__func__);
    config->context = context;
    return WFX_OK;
}

void wfx_config_destroy(wfx_config *config)
{
    if (!config)
        return;
    for (size_t i = 0; i < WFX_OPTION_COUNT; i++)
        wfx_value_clear(&config->values[i]);
    wfx_value_clear(&config->words);
    wfx_value_clear(&config->inputs);
    wfx_value_clear(&config->outputs);
    free(config);
}

static wfx_status read_spec(const wfx_config *config, bool may_lack_keys, wfx_graph_spec **out,
                            wfx_error *err)
{
    const wfx_value *values = config->values, *presets = &values[WFX_OPTION_PRESET];
    const wfx_spec_source source = {
        .effects = wfx_builtin_effects,
        .loaders = wfx_plugin_loaders,
        .preset = presets->count ? presets->texts[presets->count - 1] : NULL,
        .words = (const char *const *)config->words.texts,
        .word_count = config->words.count,
        .overrides = (const char *const *)values[WFX_OPTION_SET].texts,
        .override_count = values[WFX_OPTION_SET].count,
        .automation = (const char *const *)values[WFX_OPTION_AUTOMATE].texts,
        .automation_count = values[WFX_OPTION_AUTOMATE].count,
        .may_lack_keys = may_lack_keys,
    };
    return config->spec ? wfx_spec_copy(config->spec, out, err)
                        : wfx_spec_create(&source, out, err);
}

wfx_status wfx_config_spec(const wfx_config *config, wfx_graph_spec **out, wfx_error *err)
{
    return read_spec(config, false, out, err);
}

wfx_status wfx_config_check(const wfx_config *config, const char *key, const wfx_param **out)
{
    if (out)
        *out = NULL;
    if (!config)
        return wfx_api_call_refuse_null(__func__);
    wfx_api_call call;
    wfx_api_call_begin(&call);
    wfx_graph_spec *spec;
    wfx_edit found;
    wfx_status status = read_spec(config, true, &spec, &call.err);
    if (status == WFX_OK && key)
        status = wfx_spec_find_key(spec, key, &found, &call.err);
    if (status == WFX_OK && key && out)
        *out = wfx_key_param(found.entry, found.key);
    wfx_spec_destroy(spec);
    return wfx_api_call_end(&call, status);
}

wfx_status wfx_config_read_spec(const wfx_config *config, wfx_graph_spec **out)
{
    if (out)
        *out = NULL;
    if (!config || !out)
        return wfx_api_call_refuse_null(__func__);
    wfx_api_call call;
    wfx_api_call_begin(&call);
    return wfx_api_call_end(&call, wfx_config_spec(config, out, &call.err));
}

wfx_status wfx_context_create(wfx_context **out)
{
    if (!out)
        return wfx_api_call_refuse_null(__func__);
    wfx_error err;
    *out = wfx_context_make();
    return wfx_api_call_result(*out ? WFX_OK : wfx_out_of_memory(&err), &err);
}

void wfx_context_destroy(wfx_context *context)
{
    wfx_context_release(context);
}
