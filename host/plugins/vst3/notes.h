/* MIDI as VST3 takes it: notes are events, and the rest are changes of the parameters that the
 * plugin has assigned to them. */
#ifndef WFX_PLUGINS_VST3_NOTES_H
#define WFX_PLUGINS_VST3_NOTES_H

#include "host/plugins/vst3/session.h"

/* VST3 numbers channel pressure and pitch bend after MIDI's own controllers. */
enum { WFX_VST3_PRESSURE = 128, WFX_VST3_BEND, WFX_VST3_CONTROLLERS };
enum { WFX_MIDI_CHANNELS = 16 };

#define WFX_VST3_NO_PARAMETER UINT32_MAX

typedef struct wfx_vst3_midi_map {
    v3_param_id assigned[WFX_MIDI_CHANNELS][WFX_VST3_CONTROLLERS];
    v3_param_id program; /* the one that a program change sets */
    int32_t last_program;
} wfx_vst3_midi_map;

/* Returns whether any message has a parameter. [set-up] */
bool wfx_vst3_read_midi_map(const wfx_vst3_session *session, wfx_vst3_midi_map *map);

/* Whether the parameter stands for a controller. */
bool wfx_vst3_is_assigned(const wfx_vst3_midi_map *map, v3_param_id id);

/* The event list of a run. */
typedef struct wfx_vst3_notes {
    const struct v3_event_list *methods;
    uint32_t count;
    struct v3_event all[WFX_MAX_BLOCK_EVENTS];
} wfx_vst3_notes;

/* Before a run, in this order. [audio-thread] */
void wfx_vst3_notes_begin(wfx_vst3_notes *notes);
void wfx_vst3_add_midi(wfx_vst3_notes *notes, wfx_vst3_parameters *parameters,
                       const wfx_vst3_midi_map *map, const wfx_plugin_event *event, double beats);

/* A list that drops the events that the plugin sends. */
struct v3_event_list **wfx_vst3_dropped_events(void);

#endif
