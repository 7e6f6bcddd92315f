/* An entry's keys by number: first the host's, and then the effect's. */
#ifndef WFX_GRAPH_KEYS_H
#define WFX_GRAPH_KEYS_H

#include "host/graph/entry.h"
#include "host/graph/value.h"

size_t wfx_key_count(const wfx_entry *entry);
const wfx_param *wfx_key_param(const wfx_entry *entry, size_t key);
wfx_value *wfx_key_value(const wfx_entry *entry, size_t key);

/* Whether a user may set it. The other keys hold their defaults. */
bool wfx_key_is_offered(const wfx_entry *entry, size_t key);

/* The declaration of a key, in any letter case, or NULL if the entry has none by that name. */
const wfx_param *wfx_entry_param(const wfx_entry *entry, const char *name);

/* Finds a key's number. Errors: WFX_ERR_ARGUMENT if there is no such key, or several. */
wfx_status wfx_key_resolve(const wfx_entry *entry, const char *name, size_t *key, wfx_error *err);

/* wfx_value_parse_in(), with what the entry adds to the rules. Only an id needs the spec. */
wfx_status wfx_key_parse(wfx_graph_spec *spec, const wfx_entry *entry, size_t key, const char *text,
                         const char *folder, wfx_value *value, wfx_error *err);

/* A table excludes the parameter that it replaces. Finds the other of the two, if it is set. */
const wfx_param *wfx_key_conflict(const wfx_entry *entry, const wfx_param *param);

/* Errors: WFX_ERR_ARGUMENT if wfx_key_conflict() finds one. */
wfx_status wfx_key_check_conflict(const wfx_entry *entry, const wfx_param *param, wfx_error *err);

/* Whether a value is what `fallback`, which may be NULL, would give. */
bool wfx_is_default(const wfx_param *param, const char *fallback, const wfx_value *value);

#endif
