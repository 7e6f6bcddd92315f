/* A MIDI map as text, cc11=ID.KEY[:FROM:TO][:toggle], and what its controls do to a chain. */
#ifndef WFX_GRAPH_MIDI_MAP_H
#define WFX_GRAPH_MIDI_MAP_H

#include "host/graph/keys.h"

#define WFX_MIDI_BINDING_FORM "cc11=ID.KEY[:FROM:TO], such as cc11=gain.level:-60dB:0dB"

enum { WFX_MAX_MIDI_BINDINGS = 128, WFX_MIDI_POSITIONS = 128 };

/* "cc11", "note60" or "ch2.cc11". */
wfx_phrase wfx_midi_control_name(wfx_midi_control control);

static inline bool wfx_midi_controls_equal(wfx_midi_control a, wfx_midi_control b)
{
    return a.is_note == b.is_note && a.channel == b.channel && a.number == b.number;
}

/* Whether a binding's control takes a message from `source`, which names its channel. */
static inline bool wfx_midi_control_hears(wfx_midi_control bound, wfx_midi_control source)
{
    return bound.is_note == source.is_note && bound.number == source.number &&
           (bound.channel == 0 || bound.channel == source.channel);
}

/* Reads the control, and keeps the target for wfx_midi_target_find(). Errors: WFX_ERR_ARGUMENT. */
wfx_status wfx_midi_binding_parse(const char *control, const char *target, wfx_midi_binding *out,
                                  wfx_error *err);

/* Adds the binding after the others of its control, unless the map already has it.
 * Errors: WFX_ERR_ARGUMENT if the map is full, WFX_ERR_MEMORY. */
wfx_status wfx_midi_map_add(wfx_midi_map *map, const wfx_midi_binding *binding, wfx_error *err);

/* Removes the bindings whose target in `spec` is `name`, such as ID.KEY, and those whose control
 * matches `source` unless that is NULL. */
void wfx_midi_map_unbind(wfx_midi_map *map, const wfx_graph_spec *spec, const char *name,
                         const wfx_midi_control *source);

typedef enum wfx_midi_action {
    WFX_MIDI_SETS_KEY,
    WFX_MIDI_BYPASSES, /* the whole chain */
    WFX_MIDI_TAPS_TEMPO,
} wfx_midi_action;

/* What a binding means in one chain. It points into that, and owns nothing. */
typedef struct wfx_midi_target {
    wfx_midi_action action;
    wfx_phrase name;        /* ID.KEY */
    const wfx_entry *entry; /* NULL unless it sets a key */
    size_t key;
    const wfx_param *param;
    wfx_value ends[2]; /* at positions 0 and 127: each a number or a word */
    bool toggles;      /* each press changes from one end to the other */
} wfx_midi_target;

/* Errors: WFX_ERR_ARGUMENT, WFX_ERR_MEMORY. */
wfx_status wfx_midi_target_find(const wfx_graph_spec *spec, const wfx_midi_binding *binding,
                                wfx_midi_target *out, wfx_error *err);

/* The value for a controller's position, on the key's own curve. */
wfx_value wfx_midi_target_at(const wfx_midi_target *target, unsigned position);

/* Whether each of its values can be an event for wfx_processor_send(). */
bool wfx_midi_target_glides(const wfx_midi_target *target);

#endif
