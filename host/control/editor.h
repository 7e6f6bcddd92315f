/* All changes to a live chain go through the editor: OSC, MIDI, keys, the preset's file and the
 * page. Each of those also learns here what the others did. A change that succeeds is reported to
 * the listener. One that fails keeps the old sound, and the caller reports it. [main-thread] */
#ifndef WFX_CONTROL_EDITOR_H
#define WFX_CONTROL_EDITOR_H

#include "host/control/editor_options.h"
#include "host/control/pedals.h"

/* Release it with wfx_editor_destroy(). On failure *out is NULL.
 * Errors: WFX_ERR_FILE, WFX_ERR_MEMORY. */
wfx_status wfx_editor_create(const wfx_editor_options *options, wfx_editor **out, wfx_error *err);

/* Borrows the sides that play, in place of any earlier ones. All the functions below need them,
 * except wfx_editor_destroy(). */
void wfx_editor_attach(wfx_editor *editor, wfx_sides *sides);
wfx_sides *wfx_editor_sides(const wfx_editor *editor);

/* Readable when wfx_editor_serve() has something to do. That reloads the presets that have been
 * saved, and notices a program change. */
int wfx_editor_fd(const wfx_editor *editor);
void wfx_editor_serve(wfx_editor *editor);

/* Its pointers last until the next call that changes or serves the editor. */
typedef struct wfx_editor_state {
    uint64_t revision;     /* grows with every change, from any source, of this or of the chain */
    uint64_t map_revision; /* grows when any map may have changed, other than with its chain */

    /* What is being edited: the setlist's entry when the editor was last served or told to select
     * one, or of two fixed sides the one that is heard. */
    size_t chain;
    wfx_processor *processor;     /* to be read; change it only through the editor */
    const char *preset;           /* its name, with no folder or extension; or NULL */
    const char *preset_path;      /* NULL for words and for a built-in preset */
    bool edited;                  /* since that was loaded or saved */
    const wfx_graph_spec *loaded; /* the chain as it was then */
    uint64_t loads;               /* how often a preset has been loaded into this chain */

    const char *last_change; /* "set reverb.wet=-12dB"; empty at first */
    size_t setlist_count;    /* 0 if there is none */
    size_t entry;            /* of the setlist, which is side A */
    double tempo_bpm;
    wfx_comparison comparison; /* wfx_sides_status_of() has the rest, and the bypass */
    const char *learning;      /* the ID.KEY that the next MIDI control will get, or NULL */
    bool has_midi;             /* there is a port or a device to hear it on */
    bool midi_connected;
} wfx_editor_state;

wfx_editor_state wfx_editor_state_of(const wfx_editor *editor);

/* A chain's preset, as in the state, and as it was last typed. Either is NULL for words. */
const char *wfx_editor_preset_name(const wfx_editor *editor, size_t chain);
const char *wfx_editor_preset(const wfx_editor *editor, size_t chain);

/* Sets ID.KEY to a value as it would be typed. Errors: those of wfx_processor_set(). */
wfx_status wfx_editor_set(wfx_editor *editor, size_t chain, const char *key, const char *value,
                          wfx_error *err);

/* Changes to a copy of a spec, as an edit of the same preset. `what` is told as the change: "added
 * reverb". Errors: those of wfx_processor_load(). */
wfx_status wfx_editor_edit(wfx_editor *editor, size_t chain, const wfx_graph_spec *spec,
                           const char *what, wfx_error *err);

/* Changes to a preset, by name or file, and watches that. If it is another entry of the setlist,
 * that is selected. Errors: those of wfx_spec_create() and wfx_processor_load(). */
wfx_status wfx_editor_load(wfx_editor *editor, size_t chain, const char *preset, wfx_error *err);

/* The caller has just saved the chain that is being edited, which now follows that file. */
void wfx_editor_saved(wfx_editor *editor, const char *path);

/* After an undo: makes the edited chain follow this preset again. `loaded` is the chain as that
 * preset gave it; a chain that differs counts as edited. The texts may be NULL. */
void wfx_editor_return_to(wfx_editor *editor, const char *preset, const char *path,
                          const wfx_graph_spec *loaded);

/* Takes an entry of the setlist, from 0. Errors: WFX_ERR_ARGUMENT. */
wfx_status wfx_editor_select(wfx_editor *editor, size_t entry, wfx_error *err);

/* Errors: those of wfx_sides_bypass() and wfx_sides_set_tempo(). */
wfx_status wfx_editor_bypass(wfx_editor *editor, bool bypass, wfx_error *err);
wfx_status wfx_editor_set_tempo(wfx_editor *editor, double bpm, wfx_error *err);

/* Adds a level-matched side B, in place of any that was added before. It is a copy of `spec` or,
 * for NULL, of the chain. A is still heard. Selecting or loading a preset ends the comparison, and
 * one with a `spec` also ends when the chain's preset is saved or reloaded.
 * Errors: those of making a processor, and of wfx_sides_add(). */
wfx_status wfx_editor_compare(wfx_editor *editor, const wfx_graph_spec *spec, wfx_backend backend,
                              wfx_error *err);
void wfx_editor_end_comparison(wfx_editor *editor);

/* Fades to side 0 or 1. Errors: WFX_ERR_ARGUMENT if there is only one. */
wfx_status wfx_editor_hear(wfx_editor *editor, size_t side, wfx_error *err);

/* The next MIDI control that moves is mapped to ID.KEY, in the preset's own map; NULL stops waiting
 * for one. Errors: WFX_ERR_ARGUMENT for a key that cannot be mapped. */
wfx_status wfx_editor_learn(wfx_editor *editor, const char *key, wfx_error *err);

/* Takes ID.KEY out of both maps. Errors: those of wfx_processor_load(). */
wfx_status wfx_editor_forget(wfx_editor *editor, const char *key, wfx_error *err);

/* Steps through the bindings that apply to a chain: first those that hold for all, and then its
 * own. Start with a zeroed one; false after the last. */
typedef struct wfx_mapping {
    const wfx_midi_control *only; /* set it for the bindings that hear one source; may be NULL */
    wfx_midi_control control;     /* see wfx_midi_control_name() */
    wfx_midi_target target;
    bool is_shared;
    size_t next;
} wfx_mapping;
bool wfx_editor_next_mapping(const wfx_editor *editor, size_t chain, wfx_mapping *mapping);

/* For the MIDI handler. wfx_editor_bind() finishes MIDI learn with a control that has moved.
 * wfx_editor_note_sent() records a key that the audio thread has set. */
wfx_status wfx_editor_bind(wfx_editor *editor, wfx_midi_control control, wfx_error *err);
void wfx_editor_note_sent(wfx_editor *editor, size_t chain, const char *key, const char *value);
void wfx_editor_note_midi(wfx_editor *editor, bool has_midi, bool connected);

/* Borrows the dispatch, which knows where the pedals stand. A preset that is loaded follows them.
 */
void wfx_editor_use_dispatch(wfx_editor *editor, const wfx_midi_dispatch *dispatch);
wfx_pedals wfx_editor_pedals(const wfx_editor *editor);

/* Warns the listener of a failure. A burst on one topic prints few lines. */
void wfx_editor_warn(wfx_editor *editor, const char *topic, const wfx_error *line);

/* "A: " or "B: " for one of two fixed sides, and else "". */
const char *wfx_editor_label(const wfx_editor *editor, size_t chain);

/* Accepts NULL. */
void wfx_editor_destroy(wfx_editor *editor);

#endif
