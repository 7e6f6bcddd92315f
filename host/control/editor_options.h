/* What a wfx_editor is created with, and the constants of editor.h. */
#ifndef WFX_CONTROL_EDITOR_OPTIONS_H
#define WFX_CONTROL_EDITOR_OPTIONS_H

#include "host/base/listener.h"
#include "host/card/sides.h"
#include "host/graph/midi_map.h"
#include "host/graph/spec.h"

typedef struct wfx_editor wfx_editor;

typedef struct wfx_editor_chain {
    wfx_spec_source source; /* what it was made from; what that points to must outlive the editor */
    const wfx_graph_spec *spec; /* made from the source; copied. Its file is watched. */
} wfx_editor_chain;

typedef struct wfx_editor_options {
    const wfx_editor_chain *chains; /* as wfx_sides_chain() numbers them; copied */
    size_t chain_count;
    bool is_setlist;
    bool has_two_sides;    /* an A/B from the start, so there are two chains */
    bool sides_are_alike;  /* those are one chain on two back ends */
    wfx_midi_map map;      /* applies to every chain; copied */
    double tempo_bpm;      /* that the processors are made with */
    wfx_listener listener; /* hears of every change */

    /* Makes a processor like those that play, with every effect on `backend`; auto keeps their back
     * end. */
    wfx_status (*make_side)(void *context, const wfx_graph_spec *spec, wfx_backend backend,
                            wfx_processor **out, wfx_error *err);
    void *context;
} wfx_editor_options;

typedef enum wfx_comparison {
    WFX_COMPARES_NOTHING,
    WFX_COMPARES_BACKENDS, /* B was added as a copy of A, and takes the same changes */
    WFX_COMPARES_CHAINS,   /* B was added with a chain of its own, which stays as it is */
    WFX_COMPARES_SIDES,    /* the options' two */
} wfx_comparison;

/* In place of a chain's number: the one that is being edited, and any side that is its copy. */
#define WFX_EDITED_CHAIN SIZE_MAX

#endif
