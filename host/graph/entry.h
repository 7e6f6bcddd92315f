/* The tree of effects and groups that describes a chain. */
#ifndef WFX_GRAPH_ENTRY_H
#define WFX_GRAPH_ENTRY_H

#include <warpfx/warpfx.h>

#include "host/graph/effects.h"
#include "host/graph/loader.h"

typedef struct wfx_point {
    double seconds, number; /* the number is in the key's own unit */
} wfx_point;

/* Straight lines between points, and constant before the first point and after the last. */
typedef struct wfx_automation {
    size_t key;        /* as keys.h numbers them; its own value is the first point's */
    wfx_point *points; /* at least one, in order of time; two at one time are a step */
    size_t count;
    struct wfx_automation *next;
} wfx_automation;

/* One effect or group. Every value is set, by the user or by default. */
typedef struct wfx_entry wfx_entry;
struct wfx_entry {
    const wfx_descriptor *effect; /* NULL for a group */
    const wfx_loaded *plugin;     /* NULL unless the effect is one */
    char *origin;                 /* "hall.yaml:4", or NULL if it came from words */
    wfx_value host[WFX_KEY_COUNT];
    wfx_value *values;          /* one per parameter of the effect */
    wfx_automation *automation; /* in order of key, and at most one for each */
    wfx_entry *members;         /* a group's first entry */
    wfx_entry *next;
};

/* The controller or note that sends a MIDI message. */
typedef struct wfx_midi_control {
    bool is_note;    /* or else a controller */
    uint8_t channel; /* 1 to 16, or 0 for any */
    uint8_t number;
} wfx_midi_control;

/* One line of a MIDI map. */
typedef struct wfx_midi_binding {
    wfx_midi_control control;
    char target[253]; /* as it was typed: "reverb.wet:-30dB:0dB" */
} wfx_midi_binding;

typedef struct wfx_midi_map {
    wfx_midi_binding *bindings; /* free() them */
    size_t count;
} wfx_midi_map;

struct wfx_graph_spec {
    char *description; /* may be NULL */
    char *preset_path; /* the file that it was read from, or NULL */
    wfx_entry *first;  /* NULL for an empty chain */
    wfx_midi_map midi; /* a binding whose effect has been removed is ignored, and is not saved */
};

/* On failure *out is NULL. Errors: WFX_ERR_MEMORY. */
wfx_status wfx_spec_copy(const wfx_graph_spec *spec, wfx_graph_spec **out, wfx_error *err);

/* Makes these entries and their members follow the chain's back end, whatever they name. */
void wfx_entries_forget_backends(wfx_entry *first);

/* Frees this entry, its members and all that follow it. Accepts NULL. */
void wfx_entries_destroy(wfx_entry *entry);

/* Looks an id up, in any letter case, among these entries and their members; NULL if absent. */
wfx_entry *wfx_entries_find(wfx_entry *first, const char *id);

/* Gives a key a copy of the points, in place of any that it has. Errors: WFX_ERR_MEMORY. */
wfx_status wfx_entry_automate(wfx_entry *entry, size_t key, const wfx_point *points, size_t count,
                              wfx_error *err);

/* Removes a key's automation, if it has any. */
void wfx_entry_end_automation(wfx_entry *entry, size_t key);

static inline const char *wfx_entry_id(const wfx_entry *entry)
{
    return entry->host[WFX_KEY_ID].texts[0];
}

/* The bus that feeds its side chain, or NULL. */
static inline const char *wfx_entry_sidechain(const wfx_entry *entry)
{
    const wfx_value *bus = &entry->host[WFX_KEY_SIDECHAIN];
    return bus->count ? bus->texts[0] : NULL;
}

#endif
