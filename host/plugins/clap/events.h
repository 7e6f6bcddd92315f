/* What a CLAP plugin reads in a run: its list of values and MIDI, and the transport. */
#ifndef WFX_PLUGINS_CLAP_EVENTS_H
#define WFX_PLUGINS_CLAP_EVENTS_H

#include "host/plugins/clap/session.h"

typedef union wfx_clap_event {
    clap_event_header_t header;
    clap_event_param_value_t value;
    clap_event_note_t note;
    clap_event_midi_t midi;
} wfx_clap_event;

/* Do not move it: the plugin has pointers into it. */
typedef struct wfx_clap_events {
    clap_input_events_t list;
    const wfx_plugin_info *info;
    void **cookies; /* one for each control */
    bool takes_raw_midi;
    wfx_clap_event *all; /* with room for a block's, and one for each control */
    uint32_t count;      /* set it to 0 to empty the list */
} wfx_clap_events;

/* Takes the events that a plugin sends, and drops them. */
extern const clap_output_events_t wfx_clap_dropped_events;

/* The dialects of the plugin's first note input that warpfx speaks; 0 if it has none. [set-up] */
uint32_t wfx_clap_note_dialects(const wfx_clap_session *session);

/* Fills a zeroed list; release it even after a failure. Errors: WFX_ERR_MEMORY. [set-up] */
wfx_status wfx_clap_events_init(wfx_clap_events *events, const wfx_clap_session *session,
                                const wfx_plugin_info *info, wfx_error *err);
void wfx_clap_events_release(wfx_clap_events *events);

/* A cookie is an instance's own pointer to a parameter. While the plugin is inactive it may rebuild
 * its parameters, so they must be read again after each activation. [set-up] */
void wfx_clap_events_read_cookies(wfx_clap_events *events, const wfx_clap_session *session);

/* [audio-thread] */
void wfx_clap_events_add(wfx_clap_events *events, const wfx_plugin_event *event);
clap_event_transport_t wfx_clap_transport(const wfx_transport *transport, uint32_t rate_hz);

#endif
