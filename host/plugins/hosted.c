#include "host/plugins/hosted.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include <warpfx/limits.h>

#include "host/graph/controls.h"
#include "host/graph/phrase.h"
#include "host/plugins/control_text.h"
#include "host/plugins/sandbox/sandbox.h"

/* A control's bound as it was written, which a float holds only roughly. */
static double as_written(double number)
{
    char text[32];
    snprintf(text, sizeof text, "%.7g", number);
    return strtod(text, NULL);
}

/* The key leaves out the part of a name in brackets, which is a unit or a legend. */
static wfx_phrase plain_key(const wfx_plugin_control *control)
{
    wfx_phrase key = {0}, stem = {0};
    wfx_phrase_add(&stem, "%.*s", (int)strcspn(control->name, "("), control->name);
    if (control->symbol)
        wfx_phrase_add(&key, "%s", control->symbol);
    else
        wfx_control_key(stem.text, key.text, sizeof key.text);
    if (!*key.text)
        wfx_phrase_add(&key, "control");
    return key;
}

/* Controls that would share a key are all numbered, so that a key with no number is never
 * ambiguous. */
static bool name_params(const wfx_plugin_info *info, wfx_param *params)
{
    wfx_phrase *keys = calloc(info->control_count + 1, sizeof *keys);
    bool named = keys != NULL;
    for (size_t i = 0; named && i < info->control_count; i++)
        keys[i] = plain_key(&info->controls[i]);
    for (size_t i = 0; named && i < info->control_count; i++) {
        size_t namesakes = 0, number = 0;
        for (size_t other = 0; other < info->control_count; other++) {
            namesakes += !strcmp(keys[other].text, keys[i].text);
            number = other == i ? namesakes : number;
        }
        wfx_phrase key = keys[i];
        if (namesakes > 1)
            wfx_phrase_add(&key, "-%zu", number); /* no plain key has a dash */
        params[i].name = strdup(key.text);
        named = params[i].name != NULL;
    }
    free(keys);
    return named;
}

/* A bare number always means itself, so a label that reads as one is not offered. */
static bool is_word(const char *label)
{
    return label[strspn(label, "+-.0123456789 ")] != '\0';
}

static const char *const switch_digits[] = {"0", "1", NULL};

static bool list_words(const wfx_plugin_control *control, wfx_param *param)
{
    const char **words = calloc(control->label_count + 3, sizeof *words);
    param->words = words;
    if (!words)
        return false;
    for (size_t i = 0; i < control->label_count; i++)
        if (is_word(control->labels[i].text))
            *words++ = control->labels[i].text;
    if (control->type == WFX_CONTROL_SWITCH)
        memcpy(words, switch_digits, sizeof switch_digits);
    return true;
}

static double word_number(const wfx_loaded *plugin, size_t param, int word)
{
    const wfx_plugin_info *info = &((const wfx_hosted *)plugin->effect)->info;
    if (param >= info->control_count)
        return NAN;
    const wfx_plugin_control *control = &info->controls[param];
    const char *text = plugin->effect->params[param].words[word];
    for (size_t i = 0; i < control->label_count; i++)
        if (control->labels[i].text == text)
            return control->labels[i].value;
    return text == switch_digits[1];
}

static wfx_status parse(const wfx_loaded *plugin, size_t param, const char *text, double *number,
                        wfx_error *err)
{
    const wfx_plugin_info *info = &((const wfx_hosted *)plugin->effect)->info;
    if (param >= info->control_count)
        return WFX_ERR_ARGUMENT;
    return wfx_control_text_parse(info, param, &plugin->effect->params[param], text, number, err);
}

/* A NaN bound is treated as absent. Reversed bounds are repaired, because they would allow no
 * value. */
static void repair_range(wfx_plugin_control *control)
{
    const double min = isfinite(control->min) ? control->min : -INFINITY;
    const double max = isfinite(control->max) ? control->max : INFINITY;
    control->min = fmin(min, max);
    control->max = fmax(min, max);
    control->fallback = isfinite(control->fallback) ? control->fallback : NAN;
}

static bool declare_control(wfx_plugin_control *control, wfx_param *param)
{
    static const wfx_param_type types[] = {[WFX_CONTROL_NUMBER] = WFX_PARAM_NUMBER,
                                           [WFX_CONTROL_INTEGER] = WFX_PARAM_INTEGER,
                                           [WFX_CONTROL_SWITCH] = WFX_PARAM_SWITCH,
                                           [WFX_CONTROL_FILE] = WFX_PARAM_FILES};
    param->help = control->name;
    param->type = types[control->type];
    if (control->type == WFX_CONTROL_FILE)
        return true;

    repair_range(control);
    param->unit = control->type == WFX_CONTROL_SWITCH ? WFX_UNIT_NONE : control->unit;
    param->glides = true;
    param->min = as_written(control->min);
    param->max = as_written(control->max);
    /* The range for all sample rates. The adapter checks the value again at the stream's rate. */
    if (control->bounds_follow_rate) {
        param->min *= param->min < 0 ? WFX_MAX_RATE_HZ : WFX_MIN_RATE_HZ;
        param->max *= param->max > 0 ? WFX_MAX_RATE_HZ : WFX_MIN_RATE_HZ;
    }
    return list_words(control, param);
}

static bool declare_presets(const wfx_plugin_info *info, wfx_param *param)
{
    const char **names = calloc(info->preset_count + 1, sizeof *names);
    *param = (wfx_param){"host.preset", "one of the plugin's own presets", WFX_PARAM_CHOICE,
                         .words = names};
    if (names)
        memcpy(names, info->presets, info->preset_count * sizeof *names);
    return names != NULL;
}

wfx_status wfx_hosted_declare(wfx_hosted *hosted, wfx_error *err)
{
    const wfx_plugin_info *info = &hosted->info;
    wfx_param *params = calloc(info->control_count + 3, sizeof *params);
    if (!params)
        return wfx_out_of_memory(err);
    wfx_descriptor *effect = &hosted->effect;
    effect->has_sidechain = info->sidechain_inputs > 0;
    effect->name = info->format->name;
    effect->summary = info->name;
    effect->params = params;
    effect->param_count = info->control_count;
    hosted->plugin.effect = effect;
    hosted->plugin.title = info->name;
    hosted->plugin.is_hosted = true;
    hosted->plugin.word_number = word_number;
    hosted->plugin.parse = parse;
    hosted->plugin.keeps_state = info->format->takes_state;

    bool whole = name_params(info, params);
    for (size_t i = 0; whole && i < info->control_count; i++)
        whole = declare_control(&info->controls[i], &params[i]);
    if (whole && info->preset_count) {
        hosted->preset = &params[effect->param_count];
        whole = declare_presets(info, &params[effect->param_count++]);
    }
    if (info->format->takes_state) {
        hosted->state = &params[effect->param_count];
        params[effect->param_count++] =
            (wfx_param){"host.state", "a state that the plugin saved", .type = WFX_PARAM_FILES};
    }
    params[effect->param_count++] =
        (wfx_param){WFX_SANDBOX_KEY, "run it in a child process, which may crash alone",
                    .type = WFX_PARAM_SWITCH};
    return whole ? WFX_OK : wfx_out_of_memory(err);
}

const char *wfx_hosted_preset(const wfx_hosted *hosted, const wfx_value *values)
{
    const int word =
        hosted->preset ? values[hosted->preset - hosted->effect.params].word : WFX_NO_WORD;
    return word == WFX_NO_WORD ? NULL : hosted->info.presets[word];
}

const wfx_value *wfx_hosted_state(const wfx_hosted *hosted, const wfx_value *values)
{
    const wfx_value *state = hosted->state ? &values[hosted->state - hosted->effect.params] : NULL;
    return state && state->count ? state : NULL;
}

bool wfx_hosted_is_sandboxed(const wfx_hosted *hosted, const wfx_value *values)
{
    const double given = values[hosted->effect.param_count - 1].number;
    return isnan(given) ? wfx_sandbox.is_default : given != 0;
}

void wfx_hosted_release(wfx_hosted *hosted)
{
    const wfx_plugin_info *info = &hosted->info;
    for (size_t i = 0; i < hosted->effect.param_count; i++) {
        if (i < info->control_count)
            free((char *)hosted->effect.params[i].name);
        free((void *)hosted->effect.params[i].words);
    }
    free((void *)hosted->effect.params);
    wfx_plugin_info_release(info);
}
