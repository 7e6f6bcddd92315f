/* An entry's keys by number: first the host's, and then the effect's. */
#ifndef WFX_GRAPH_KEYS_H
#define WFX_GRAPH_KEYS_H

#include "host/graph/spec.h"

size_t wfx_key_count(const wfx_entry *entry);
const wfx_param *wfx_key_param(const wfx_entry *entry, size_t key);
wfx_value *wfx_key_value(wfx_entry *entry, size_t key);

/* wfx_key_count() if there is no such key, or several. */
size_t wfx_key_find(const wfx_entry *entry, const char *name);

/* Says why a key was not found. Returns WFX_ERR_ARGUMENT. */
wfx_status wfx_key_refuse(const wfx_entry *entry, const char *key, wfx_error *err);

/* A table and the parameter that it replaces are rivals. Finds this one's, if that has a value. */
const wfx_param *wfx_key_rival(wfx_entry *entry, const wfx_param *param);

/* Errors: WFX_ERR_ARGUMENT if wfx_key_rival() finds one. */
wfx_status wfx_key_check_rival(wfx_entry *entry, const wfx_param *param, wfx_error *err);

#endif
