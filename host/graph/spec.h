/* A chain as the user described it, in words or in YAML: checked against the effects' declared
 * parameters, but with no file opened and no stream in mind. */
#ifndef WFX_GRAPH_SPEC_H
#define WFX_GRAPH_SPEC_H

#include "host/graph/loader.h"

/* The keys that the host gives every effect and group. */
typedef enum wfx_host_key {
    WFX_KEY_WET,     /* dB, or a word for off */
    WFX_KEY_DRY,     /* dB, or a word for off */
    WFX_KEY_BYPASS,  /* a switch */
    WFX_KEY_ON,      /* channels, or a word for all */
    WFX_KEY_BACKEND, /* the word is a wfx_backend; auto follows the enclosing group or chain */
    WFX_KEY_ID,      /* always set, and unique in the spec */
    /* Only plugins take the rest. */
    WFX_KEY_LATENCY, /* text for wfx_latency_parse(), or a word for what the plugin reports */
    WFX_KEY_TAIL,    /* seconds, or a word for what the plugin has */
    WFX_KEY_COUNT,
    WFX_COMMON_KEY_COUNT = WFX_KEY_LATENCY,
} wfx_host_key;

extern const wfx_param wfx_host_params[WFX_KEY_COUNT];

/* One effect or group. Every value is set, by the user or by default. */
typedef struct wfx_entry wfx_entry;
struct wfx_entry {
    const wfx_descriptor *effect; /* NULL for a group */
    const wfx_loaded *plugin;     /* NULL unless the effect is one */
    char *origin;                 /* "hall.yaml:4", or NULL if it came from words */
    wfx_value host[WFX_KEY_COUNT];
    wfx_value *values;  /* one per parameter of the effect */
    wfx_entry *members; /* a group's first entry */
    wfx_entry *next;
};

typedef struct wfx_graph_spec {
    char *description; /* may be NULL */
    char *preset_path; /* the file that it was read from, or NULL */
    wfx_entry *first;  /* NULL for an empty chain */
} wfx_graph_spec;

typedef struct wfx_spec_source {
    const wfx_descriptor *const *effects; /* those that may be named; ends in NULL */
    const char *preset;                   /* a name or a file; NULL to use the words */
    const char *const *words;
    size_t word_count;
    const char *const *overrides; /* ID.KEY=VALUE, applied in order */
    size_t override_count;
    const wfx_loader *loaders; /* of the plugins that may be named; NULL for none */
} wfx_spec_source;

/* Release the spec with wfx_spec_destroy(). On failure *out is NULL.
 * Errors: WFX_ERR_ARGUMENT (words, overrides), WFX_ERR_FILE and WFX_ERR_CONTENT (the preset),
 * WFX_ERR_MEMORY. */
wfx_status wfx_spec_create(const wfx_spec_source *source, wfx_graph_spec **out, wfx_error *err);

/* What an ID.KEY=VALUE changed. */
typedef struct wfx_edit {
    const wfx_entry *entry; /* in the new spec */
    const wfx_param *param; /* one of wfx_host_params, or of the effect's */
    const wfx_value *value;
} wfx_edit;

/* A copy of the spec with one ID.KEY=VALUE applied. On failure *out is NULL.
 * Errors: WFX_ERR_ARGUMENT, WFX_ERR_MEMORY. */
wfx_status wfx_spec_edit(const wfx_graph_spec *spec, const char *assignment, wfx_graph_spec **out,
                         wfx_edit *edit, wfx_error *err);

/* On failure *out is NULL. Errors: WFX_ERR_MEMORY. */
wfx_status wfx_spec_copy(const wfx_graph_spec *spec, wfx_graph_spec **out, wfx_error *err);

/* Accepts NULL. */
void wfx_spec_destroy(wfx_graph_spec *spec);

/* Makes these entries and their members follow the chain's back end, whatever they name. */
void wfx_entries_forget_backends(wfx_entry *first);

/* The declaration of a key, in any letter case, or NULL if the entry has none by that name. */
const wfx_param *wfx_entry_param(const wfx_entry *entry, const char *key);

static inline const char *wfx_entry_id(const wfx_entry *entry)
{
    return entry->host[WFX_KEY_ID].texts[0];
}

#endif
