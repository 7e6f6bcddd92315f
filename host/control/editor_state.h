/* A wfx_editor, as the files that implement editor.h share it. */
#ifndef WFX_CONTROL_EDITOR_STATE_H
#define WFX_CONTROL_EDITOR_STATE_H

#include "host/control/editor_options.h"
#include "host/control/log_throttle.h"
#include "host/control/pedals.h"
#include "host/control/target.h"
#include "host/control/watch.h"

struct wfx_editor {
    wfx_editor_options options;
    wfx_sides *sides;
    int epoll;
    wfx_watch *watch; /* with a file for each target */
    wfx_log_throttle throttle;

    uint64_t revision, map_revision;
    wfx_error last_change;
    size_t seen_entry;
    wfx_comparison comparison;
    wfx_pedals pedals;
    wfx_phrase learning;
    bool has_midi, midi_connected;
    wfx_target targets[];
};

/* Turns WFX_EDITED_CHAIN into a number. It uses the entry that was last seen, because a program
 * change can select another in the middle of an edit. */
static inline size_t wfx_editor_resolve(const wfx_editor *editor, size_t chain)
{
    if (chain != WFX_EDITED_CHAIN)
        return chain;
    return editor->options.has_two_sides ? wfx_sides_status_of(editor->sides).heard
                                         : editor->seen_entry;
}

static inline wfx_processor *wfx_editor_processor(const wfx_editor *editor, size_t chain)
{
    return wfx_sides_chain(editor->sides, chain);
}

/* Records a change, and tells the listener. With a topic, a burst of changes prints few lines. */
WFX_PRINTF(3, 4)
void wfx_editor_tell(wfx_editor *editor, const char *topic, const char *format, ...);

/* While two back ends are compared, these repeat a change of side A on side B. */
void wfx_editor_mirror_key(wfx_editor *editor, size_t chain, const char *key, const char *value);
void wfx_editor_mirror_chain(wfx_editor *editor, size_t chain);

/* Ends a comparison with the saved preset, for when that preset has changed. */
void wfx_editor_end_preset_comparison(wfx_editor *editor);

/* Ends such a comparison if an edit has made side A a crossover, which side B would bypass. */
void wfx_editor_check_crossovers(wfx_editor *editor);

#endif
