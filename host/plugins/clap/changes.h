/* The values that a CLAP plugin has yet to hear, as the list of events that it reads. */
#ifndef WFX_PLUGINS_CLAP_CHANGES_H
#define WFX_PLUGINS_CLAP_CHANGES_H

#include "host/plugins/clap/session.h"

/* It must not move. */
typedef struct wfx_clap_changes {
    clap_input_events_t list;
    clap_event_param_value_t *events; /* one for each control; its size is 0 unless it is due */
    size_t *due;                      /* the controls whose events are in the list */
    uint32_t due_count;
} wfx_clap_changes;

/* Takes the events that a plugin sends, and drops them. */
extern const clap_output_events_t wfx_clap_dropped_events;

/* Fills zeroed changes; release them even after a failure. Errors: WFX_ERR_MEMORY. [set-up] */
wfx_status wfx_clap_changes_init(wfx_clap_changes *changes, const wfx_clap_session *session,
                                 const wfx_plugin_info *info, wfx_error *err);
void wfx_clap_changes_release(wfx_clap_changes *changes);

/* A later value of a control replaces an earlier one. [audio-thread] */
void wfx_clap_changes_add(wfx_clap_changes *changes, size_t control, double number);
void wfx_clap_changes_clear(wfx_clap_changes *changes);

#endif
