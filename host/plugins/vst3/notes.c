#include "host/plugins/vst3/notes.h"

#include <math.h>

#include "host/plugins/midi.h"

enum { NO_NOTE_ID = -1, MOST_BEND = 16383 };

static void find_programs(struct v3_edit_controller **controller, wfx_vst3_midi_map *map)
{
    map->program = WFX_VST3_NO_PARAMETER;
    for (int32_t i = controller ? (*controller)->get_parameter_count(controller) : 0; i-- > 0;) {
        struct v3_param_info info = {0};
        if ((*controller)->get_parameter_info(controller, i, &info) == V3_OK &&
            (info.flags & V3_PARAM_PROGRAM_CHANGE) && info.step_count > 0) {
            map->program = info.param_id;
            map->last_program = info.step_count;
        }
    }
}

bool wfx_vst3_read_midi_map(const wfx_vst3_session *session, wfx_vst3_midi_map *map)
{
    struct v3_midi_mapping **mapping = wfx_vst3_query(session->controller, v3_midi_mapping_iid);
    bool any = false;
    for (int channel = 0; channel < WFX_MIDI_CHANNELS; channel++) {
        for (int number = 0; number < WFX_VST3_CONTROLLERS; number++) {
            v3_param_id *id = &map->assigned[channel][number];
            if (!mapping || (*mapping)->get_midi_controller_assignment(
                                mapping, 0, (int16_t)channel, (int16_t)number, id) != V3_OK)
                *id = WFX_VST3_NO_PARAMETER;
            any = any || *id != WFX_VST3_NO_PARAMETER;
        }
    }
    wfx_vst3_release(mapping);
    find_programs(session->controller, map);
    return any;
}

bool wfx_vst3_is_assigned(const wfx_vst3_midi_map *map, v3_param_id id)
{
    for (size_t channel = 0; channel < WFX_MIDI_CHANNELS; channel++)
        for (size_t number = 0; number < WFX_VST3_CONTROLLERS; number++)
            if (map->assigned[channel][number] == id)
                return true;
    return false;
}

static v3_result query(void *self, const v3_tuid iid, void **out)
{
    return wfx_vst3_query_own(self, v3_event_list_iid, iid, out);
}

static uint32_t count_events(void *self)
{
    return ((wfx_vst3_notes *)self)->count;
}

static v3_result get_event(void *self, int32_t index, struct v3_event *event)
{
    if ((uint32_t)index >= count_events(self))
        return V3_FALSE;
    *event = ((wfx_vst3_notes *)self)->all[index];
    return V3_OK;
}

static v3_result drop_event(void *self, struct v3_event *event)
{
    (void)self, (void)event;
    return V3_OK;
}

static const struct v3_event_list METHODS = {WFX_VST3_UNCOUNTED(query),
                                             .get_event_count = count_events,
                                             .get_event = get_event, .add_event = drop_event};

void wfx_vst3_notes_begin(wfx_vst3_notes *notes)
{
    notes->methods = &METHODS;
    notes->count = 0;
}

struct v3_event_list **wfx_vst3_dropped_events(void)
{
    static wfx_vst3_notes none = {.methods = &METHODS};
    return (struct v3_event_list **)&none;
}

static void add_note(wfx_vst3_notes *notes, const wfx_plugin_event *event, double beats)
{
    const int16_t channel = wfx_midi_channel(event->midi), pitch = event->midi[1];
    const float force = (float)wfx_midi_fraction(event->midi[2]);
    struct v3_event *note = &notes->all[notes->count++];
    *note = (struct v3_event){.sample_offset = (int32_t)event->frame, .ppq_position = beats};
    if (wfx_midi_kind(event->midi) == WFX_MIDI_NOTE_ON) {
        note->type = V3_EVENT_NOTE_ON;
        note->note_on =
            (struct v3_event_note_on){channel, pitch, .velocity = force, .note_id = NO_NOTE_ID};
    } else if (wfx_midi_kind(event->midi) == WFX_MIDI_NOTE_OFF) {
        note->type = V3_EVENT_NOTE_OFF;
        note->note_off = (struct v3_event_note_off){channel, pitch, force, .note_id = NO_NOTE_ID};
    } else {
        note->type = V3_EVENT_POLY_PRESSURE;
        note->poly_pressure = (struct v3_event_poly_pressure){channel, pitch, force, NO_NOTE_ID};
    }
}

void wfx_vst3_add_midi(wfx_vst3_notes *notes, wfx_vst3_parameters *parameters,
                       const wfx_vst3_midi_map *map, const wfx_plugin_event *event, double beats)
{
    const uint8_t *midi = event->midi;
    const v3_param_id *assigned = map->assigned[wfx_midi_channel(midi)];
    v3_param_id id;
    double value = wfx_midi_fraction(midi[1]);
    switch (wfx_midi_kind(midi)) {
    case WFX_MIDI_CONTROLLER:
        id = assigned[midi[1]];
        value = wfx_midi_fraction(midi[2]);
        break;
    case WFX_MIDI_CHANNEL_PRESSURE:
        id = assigned[WFX_VST3_PRESSURE];
        break;
    case WFX_MIDI_PITCH_BEND:
        id = assigned[WFX_VST3_BEND];
        value = (double)(midi[1] | midi[2] << 7) / MOST_BEND;
        break;
    case WFX_MIDI_PROGRAM:
        id = midi[1] <= map->last_program ? map->program : WFX_VST3_NO_PARAMETER;
        value = midi[1] / fmax(map->last_program, 1);
        break;
    default:
        add_note(notes, event, beats);
        return;
    }
    wfx_vst3_parameters_change(parameters, id, event->frame, value);
}
