#include "host/graph/keys.h"

#include <strings.h>

#include "host/graph/controls.h"
#include "host/graph/phrase.h"

size_t wfx_key_count(const wfx_entry *entry)
{
    return WFX_KEY_COUNT + (entry->effect ? entry->effect->param_count : 0);
}

const wfx_param *wfx_key_param(const wfx_entry *entry, size_t key)
{
    return key < WFX_KEY_COUNT ? &wfx_host_params[key]
                               : &entry->effect->params[key - WFX_KEY_COUNT];
}

wfx_value *wfx_key_value(wfx_entry *entry, size_t key)
{
    return key < WFX_KEY_COUNT ? &entry->host[key] : &entry->values[key - WFX_KEY_COUNT];
}

static bool is_offered(const wfx_entry *entry, size_t key)
{
    return entry->plugin || key < WFX_COMMON_KEY_COUNT || key >= WFX_KEY_COUNT;
}

size_t wfx_key_find(const wfx_entry *entry, const char *name)
{
    for (size_t key = 0; key < (entry->plugin ? WFX_KEY_COUNT : wfx_key_count(entry)); key++)
        if (is_offered(entry, key) && !strcasecmp(wfx_key_param(entry, key)->name, name))
            return key;
    size_t found[2];
    if (entry->plugin && !wfx_control_is_hidden(entry->plugin, name) &&
        wfx_control_find(entry->plugin, name, found) == 1)
        return WFX_KEY_COUNT + found[0];
    return wfx_key_count(entry);
}

const wfx_param *wfx_entry_param(const wfx_entry *entry, const char *key)
{
    size_t index = wfx_key_find(entry, key);
    return index < wfx_key_count(entry) ? wfx_key_param(entry, index) : NULL;
}

wfx_status wfx_key_refuse(const wfx_entry *entry, const char *key, wfx_error *err)
{
    if (entry->plugin && wfx_control_check(entry->plugin, key, err) != WFX_OK)
        return WFX_ERR_ARGUMENT;
    wfx_hint hint = {.typed = key};
    /* The effect's own keys first: they are the likelier. */
    for (size_t i = 0; i < wfx_key_count(entry); i++) {
        const size_t offered = (i + WFX_KEY_COUNT) % wfx_key_count(entry);
        if (is_offered(entry, offered))
            wfx_hint_offer(&hint, wfx_key_param(entry, offered)->name);
    }
    return wfx_fail(err, WFX_ERR_ARGUMENT, "unknown key " WFX_QUOTED "; %s", key,
                    wfx_hint_phrase(&hint).text);
}

const wfx_param *wfx_key_rival(wfx_entry *entry, const wfx_param *param)
{
    for (size_t key = 0; key < wfx_key_count(entry); key++) {
        const wfx_param *other = wfx_key_param(entry, key);
        if ((other->replaces == param || param->replaces == other) &&
            wfx_key_value(entry, key)->count)
            return other;
    }
    return NULL;
}

wfx_status wfx_key_check_rival(wfx_entry *entry, const wfx_param *param, wfx_error *err)
{
    const wfx_param *rival = wfx_key_rival(entry, param);
    if (rival)
        return wfx_fail(err, WFX_ERR_ARGUMENT, "%s cannot go with %s; keep one", param->name,
                        rival->name);
    return WFX_OK;
}
