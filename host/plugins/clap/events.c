#include "host/plugins/clap/events.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "host/plugins/midi.h"

static uint32_t count_events(const clap_input_events_t *list)
{
    const wfx_clap_events *events = list->ctx;
    return events->count;
}

static const clap_event_header_t *event_at(const clap_input_events_t *list, uint32_t index)
{
    const wfx_clap_events *events = list->ctx;
    return index < events->count ? &events->all[index].header : NULL;
}

static bool drop(const clap_output_events_t *list, const clap_event_header_t *event)
{
    (void)list, (void)event;
    return true;
}

const clap_output_events_t wfx_clap_dropped_events = {.try_push = drop};

uint32_t wfx_clap_note_dialects(const wfx_clap_session *session)
{
    const clap_plugin_note_ports_t *ports = wfx_clap_extension(session, CLAP_EXT_NOTE_PORTS);
    clap_note_port_info_t port = {0};
    if (ports && ports->count(session->plugin, true) > 0)
        ports->get(session->plugin, 0, true, &port);
    return port.supported_dialects & WFX_CLAP_NOTE_DIALECTS;
}

wfx_status wfx_clap_events_init(wfx_clap_events *events, const wfx_clap_session *session,
                                const wfx_plugin_info *info, wfx_error *err)
{
    events->list = (clap_input_events_t){events, count_events, event_at};
    events->info = info;
    events->takes_raw_midi = wfx_clap_note_dialects(session) & CLAP_NOTE_DIALECT_MIDI;
    events->cookies = calloc(info->control_count + 1, sizeof *events->cookies);
    events->all = calloc(info->control_count + WFX_MAX_BLOCK_EVENTS, sizeof *events->all);
    if (!events->cookies || !events->all)
        return wfx_out_of_memory(err);

    wfx_clap_events_read_cookies(events, session);
    return WFX_OK;
}

void wfx_clap_events_read_cookies(wfx_clap_events *events, const wfx_clap_session *session)
{
    const wfx_plugin_info *info = events->info;
    memset(events->cookies, 0, info->control_count * sizeof *events->cookies);
    const clap_plugin_params_t *params = wfx_clap_extension(session, CLAP_EXT_PARAMS);
    for (uint32_t index = 0; params && index < params->count(session->plugin); index++) {
        clap_param_info_t param = {.id = CLAP_INVALID_ID};
        params->get_info(session->plugin, index, &param);
        for (size_t i = 0; i < info->control_count; i++)
            if (info->controls[i].id == param.id)
                events->cookies[i] = param.cookie;
    }
}

void wfx_clap_events_release(wfx_clap_events *events)
{
    free(events->cookies);
    free(events->all);
}

static clap_event_header_t header(size_t bytes, uint32_t frame, uint16_t type)
{
    return (clap_event_header_t){(uint32_t)bytes, frame, CLAP_CORE_EVENT_SPACE_ID, type, 0};
}

void wfx_clap_events_add(wfx_clap_events *events, const wfx_plugin_event *event)
{
    wfx_clap_event *added = &events->all[events->count];
    const uint8_t *midi = event->midi;
    if (event->control != WFX_MIDI_EVENT) {
        /* -1 addresses every note, port, channel and key. */
        added->value = (clap_event_param_value_t){
            header(sizeof added->value, event->frame, CLAP_EVENT_PARAM_VALUE),
            .param_id = events->info->controls[event->control].id,
            .cookie = events->cookies[event->control],
            .note_id = -1,
            .port_index = -1,
            .channel = -1,
            .key = -1,
            .value = event->number};
    } else if (events->takes_raw_midi) {
        added->midi = (clap_event_midi_t){header(sizeof added->midi, event->frame, CLAP_EVENT_MIDI),
                                          .data = {midi[0], midi[1], midi[2]}};
    } else if (wfx_midi_kind(midi) == WFX_MIDI_NOTE_ON ||
               wfx_midi_kind(midi) == WFX_MIDI_NOTE_OFF) {
        const bool on = wfx_midi_kind(midi) == WFX_MIDI_NOTE_ON;
        added->note = (clap_event_note_t){
            header(sizeof added->note, event->frame, on ? CLAP_EVENT_NOTE_ON : CLAP_EVENT_NOTE_OFF),
            .note_id = -1, .channel = wfx_midi_channel(midi), .key = midi[1],
            .velocity = wfx_midi_fraction(midi[2])};
    } else {
        return;
    }
    events->count++;
}

static int64_t fixed_point(double number, int64_t factor)
{
    return llround(number * (double)factor);
}

clap_event_transport_t wfx_clap_transport(const wfx_transport *transport, uint32_t rate_hz)
{
    const double bar = floor(transport->beats / WFX_BEATS_PER_BAR);
    return (clap_event_transport_t){
        header(sizeof(clap_event_transport_t), 0, CLAP_EVENT_TRANSPORT),
        .flags = CLAP_TRANSPORT_HAS_TEMPO | CLAP_TRANSPORT_HAS_BEATS_TIMELINE |
                 CLAP_TRANSPORT_HAS_SECONDS_TIMELINE | CLAP_TRANSPORT_HAS_TIME_SIGNATURE |
                 (transport->rolling ? CLAP_TRANSPORT_IS_PLAYING : 0),
        .song_pos_beats = fixed_point(transport->beats, CLAP_BEATTIME_FACTOR),
        .song_pos_seconds = fixed_point((double)transport->frame / rate_hz, CLAP_SECTIME_FACTOR),
        .tempo = transport->tempo_bpm,
        .bar_start = fixed_point(bar * WFX_BEATS_PER_BAR, CLAP_BEATTIME_FACTOR),
        .bar_number = (int32_t)bar,
        .tsig_num = WFX_BEATS_PER_BAR,
        .tsig_denom = WFX_BEAT_UNIT};
}
