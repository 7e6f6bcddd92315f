#include "host/graph/keys.h"

#include <strings.h>

#include "host/graph/controls.h"

/* A built-in effect has no control that the plain name could hide. */
static const wfx_param builtin_sidechain = {
    "sidechain", "the bus that feeds its detector", WFX_PARAM_NAME,
    .words = (const char *const[]){"off", NULL}, .fallback = "off"};

size_t wfx_key_count(const wfx_entry *entry)
{
    return WFX_KEY_COUNT + (entry->effect ? entry->effect->param_count : 0);
}

const wfx_param *wfx_key_param(const wfx_entry *entry, size_t key)
{
    if (key == WFX_KEY_SIDECHAIN && !entry->plugin)
        return &builtin_sidechain;
    return key < WFX_KEY_COUNT ? &wfx_host_params[key]
                               : &entry->effect->params[key - WFX_KEY_COUNT];
}

wfx_value *wfx_key_value(const wfx_entry *entry, size_t key)
{
    return key < WFX_KEY_COUNT ? (wfx_value *)&entry->host[key]
                               : &entry->values[key - WFX_KEY_COUNT];
}

bool wfx_key_is_offered(const wfx_entry *entry, size_t key)
{
    if (key >= WFX_KEY_COUNT || key == WFX_KEY_ID || key == WFX_KEY_BYPASS)
        return true;
    if (key == WFX_KEY_SIDECHAIN)
        return entry->effect && entry->effect->has_sidechain;
    return key < WFX_KEY_LATENCY ? !wfx_is_routing(entry->effect) : entry->plugin != NULL;
}

/* wfx_key_count() if there is no such key, or several. */
static size_t find(const wfx_entry *entry, const char *name)
{
    for (size_t key = 0; key < (entry->plugin ? WFX_KEY_COUNT : wfx_key_count(entry)); key++)
        if (wfx_key_is_offered(entry, key) && !strcasecmp(wfx_key_param(entry, key)->name, name))
            return key;
    size_t found[2];
    if (entry->plugin && !wfx_control_is_hidden(entry->plugin, name) &&
        wfx_control_find(entry->plugin, name, found) == 1)
        return WFX_KEY_COUNT + found[0];
    return wfx_key_count(entry);
}

const wfx_param *wfx_entry_param(const wfx_entry *entry, const char *name)
{
    size_t index = find(entry, name);
    return index < wfx_key_count(entry) ? wfx_key_param(entry, index) : NULL;
}

wfx_status wfx_key_resolve(const wfx_entry *entry, const char *name, size_t *key, wfx_error *err)
{
    *key = find(entry, name);
    if (*key < wfx_key_count(entry))
        return WFX_OK;
    if (entry->plugin && !strcasecmp(name, wfx_host_params[WFX_KEY_SIDECHAIN].name))
        return wfx_fail(err, WFX_ERR_ARGUMENT, "%s has no side-chain input; remove %s",
                        entry->plugin->title, name);
    if (entry->plugin && wfx_control_check(entry->plugin, name, err) != WFX_OK)
        return WFX_ERR_ARGUMENT;
    wfx_hint hint = {.typed = name};
    /* The effect's own keys first: they are more likely to be meant. */
    for (size_t i = 0; i < wfx_key_count(entry); i++) {
        const size_t offered = (i + WFX_KEY_COUNT) % wfx_key_count(entry);
        if (wfx_key_is_offered(entry, offered))
            wfx_hint_offer(&hint, wfx_key_param(entry, offered)->name);
    }
    return wfx_fail(err, WFX_ERR_ARGUMENT, "unknown key " WFX_QUOTED "; %s", name,
                    wfx_hint_phrase(&hint).text);
}

const wfx_param *wfx_key_conflict(const wfx_entry *entry, const wfx_param *param)
{
    for (size_t key = WFX_KEY_COUNT; !entry->plugin && key < wfx_key_count(entry); key++) {
        const wfx_param *other = wfx_key_param(entry, key);
        if ((other->replaces == param || param->replaces == other) &&
            wfx_key_value(entry, key)->count)
            return other;
    }
    return NULL;
}

wfx_status wfx_key_check_conflict(const wfx_entry *entry, const wfx_param *param, wfx_error *err)
{
    const wfx_param *other = wfx_key_conflict(entry, param);
    if (other)
        return wfx_fail(err, WFX_ERR_ARGUMENT, "%s cannot go with %s; keep one", param->name,
                        other->name);
    return WFX_OK;
}

wfx_status wfx_key_parse(wfx_graph_spec *spec, const wfx_entry *entry, size_t key, const char *text,
                         const char *folder, wfx_value *value, wfx_error *err)
{
    const wfx_param *param = wfx_key_param(entry, key);
    if (wfx_key_check_conflict(entry, param, err) != WFX_OK)
        return WFX_ERR_ARGUMENT;
    const wfx_entry *namesake = key == WFX_KEY_ID ? wfx_entries_find(spec->first, text) : NULL;
    if (namesake && namesake != entry)
        return wfx_fail(err, WFX_ERR_ARGUMENT, "id '%s' is used twice; give each effect its own",
                        text);
    if (entry->plugin && param->type != WFX_PARAM_FILES)
        return wfx_control_parse(entry->plugin, param, text, value, err);
    return wfx_value_parse_in(folder, param, text, value, err);
}

bool wfx_is_default(const wfx_param *param, const char *fallback, const wfx_value *value)
{
    wfx_value usual = {0};
    wfx_error err;
    const bool equal = fallback && wfx_value_parse(param, fallback, &usual, &err) == WFX_OK &&
                       wfx_values_equal(value, &usual);
    wfx_value_clear(&usual);
    return equal;
}
