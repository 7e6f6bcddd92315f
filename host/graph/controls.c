#include "host/graph/controls.h"

#include <ctype.h>
#include <math.h>
#include <string.h>
#include <strings.h>

#include "host/graph/effects.h"
#include "host/graph/value.h"

/* How a typed key matches a control, from the best match to the worst. */
typedef enum match { MATCH_KEY, MATCH_NAME, MATCH_WORDS_OF_NAME, MATCH_NONE } match;

void wfx_control_key(const char *name, char *key, size_t size)
{
    size_t length = 0;
    for (bool parted = false; *name && length + 2 < size; name++) {
        const bool kept = isascii(*name) && isalnum((unsigned char)*name);
        if (kept && parted && length)
            key[length++] = '_';
        if (kept)
            key[length++] = (char)tolower((unsigned char)*name);
        parted = !kept;
    }
    key[length] = '\0';
}

bool wfx_key_is_reserved(const char *key)
{
    for (size_t i = 0; i < WFX_KEY_COUNT; i++)
        if (!strcasecmp(wfx_host_params[i].name, key))
            return true;
    return !strcasecmp(key, "effect");
}

bool wfx_control_is_hidden(const wfx_loaded *plugin, const char *key)
{
    return wfx_key_is_reserved(key) || wfx_loader_selector(plugin->loader, key) != WFX_NO_WORD;
}

static match match_of(const wfx_loaded *plugin, const wfx_param *param, const char *key)
{
    if (!strcasecmp(param->name, key))
        return MATCH_KEY;
    if (!plugin->is_hosted)
        return MATCH_NONE;
    if (!strcasecmp(param->help, key))
        return MATCH_NAME;
    wfx_phrase typed, named;
    wfx_control_key(key, typed.text, sizeof typed.text);
    wfx_control_key(param->help, named.text, sizeof named.text);
    return *typed.text && !strcmp(typed.text, named.text) ? MATCH_WORDS_OF_NAME : MATCH_NONE;
}

size_t wfx_control_find(const wfx_loaded *plugin, const char *key, size_t found[static 2])
{
    if (!strncasecmp(key, WFX_PORT_PREFIX, strlen(WFX_PORT_PREFIX)))
        key += strlen(WFX_PORT_PREFIX);
    /* No two parameters share a key, and this is far quicker than comparing names. */
    for (found[0] = 0; found[0] < plugin->effect->param_count; found[0]++)
        if (!strcmp(plugin->effect->params[found[0]].name, key))
            return 1;
    match best = MATCH_WORDS_OF_NAME;
    size_t count = 0;
    for (size_t i = 0; i < plugin->effect->param_count; i++) {
        const match next = match_of(plugin, &plugin->effect->params[i], key);
        if (next > best)
            continue;
        count = next < best ? 0 : count;
        best = next;
        if (count < 2)
            found[count] = i;
        count++;
    }
    return count;
}

wfx_status wfx_control_check(const wfx_loaded *plugin, const char *key, wfx_error *err)
{
    if (wfx_loader_selector(plugin->loader, key) != WFX_NO_WORD)
        return wfx_fail(err, WFX_ERR_ARGUMENT,
                        "%s chooses which plugin to load; change it in the chain itself", key);
    size_t found[2];
    const size_t count = wfx_control_find(plugin, key, found);
    if (count < 2)
        return WFX_OK;
    return wfx_fail(err, WFX_ERR_ARGUMENT,
                    WFX_QUOTED " matches %zu controls; use a key such as %s or %s", key, count,
                    plugin->effect->params[found[0]].name, plugin->effect->params[found[1]].name);
}

/* A time becomes frames only once the rate is known, so the text is kept. */
static wfx_status keep_latency(const char *text, wfx_value *value, wfx_error *err)
{
    const wfx_param as_text = {.type = WFX_PARAM_FILES,
                               .words = wfx_host_params[WFX_KEY_LATENCY].words};
    const wfx_status status = wfx_latency_parse(text, 1, &(uint32_t){0}, err);
    return status == WFX_OK ? wfx_value_parse(&as_text, text, value, err) : status;
}

wfx_status wfx_control_parse(const wfx_loaded *plugin, const wfx_param *param, const char *text,
                             wfx_value *value, wfx_error *err)
{
    if (param == &wfx_host_params[WFX_KEY_LATENCY])
        return keep_latency(text, value, err);
    const wfx_status status = wfx_value_parse(param, text, value, err);

    size_t found[2];
    const bool is_plain_number = status == WFX_OK && value->word == WFX_NO_WORD;
    if (is_plain_number || wfx_control_find(plugin, param->name, found) == 0)
        return status;
    if (param != &plugin->effect->params[found[0]]) {
        if (status != WFX_OK)
            wfx_error_set(err, "%s; the plugin's own is " WFX_PORT_PREFIX "%s", err->message,
                          param->name);
    } else if (status == WFX_OK && plugin->is_hosted) {
        value->number = plugin->word_number(plugin, found[0], value->word);
        value->word = isnan(value->number) ? value->word : WFX_NO_WORD;
    } else if (status == WFX_ERR_ARGUMENT && plugin->is_hosted) {
        value->word = WFX_NO_WORD;
        return plugin->parse(plugin, found[0], text, &value->number, err);
    }
    return status;
}

wfx_status wfx_latency_parse(const char *text, uint32_t rate_hz, uint32_t *frames, wfx_error *err)
{
    const wfx_param *in_frames = &wfx_host_params[WFX_KEY_LATENCY];
    const wfx_param in_time = {.name = in_frames->name, .unit = WFX_UNIT_MS, .max = 5000};
    const bool is_time = strpbrk(text, "sS") != NULL;
    wfx_value value = {0};
    const wfx_status status = wfx_value_parse(is_time ? &in_time : in_frames, text, &value, err);
    *frames = (uint32_t)lround(is_time ? value.number * rate_hz / 1000 : value.number);
    return status;
}
