#include "host/drivers/pipewire/midi_port.h"

#include <spa/control/control.h>
#include <spa/pod/iter.h>
#include <string.h>

#include <warpfx/counts.h>

/* PipeWire 1.4 may hand over Universal MIDI Packets, which the headers of 0.3 do not name. */
enum { CONTROL_UMP = 4, UMP_MIDI_1 = 2, UMP_MIDI_2 = 4 };

/* MIDI 2.0 has the same kinds of message, with their values in a second word. */
static bool read_packet(const void *body, size_t size, uint32_t frame, wfx_midi_event *out)
{
    uint32_t words[2] = {0};
    memcpy(words, body, wfx_min(size, sizeof words));
    uint8_t bytes[] = {(uint8_t)(words[0] >> 16), (uint8_t)(words[0] >> 8), (uint8_t)words[0]};
    const unsigned type = words[0] >> 28, kind = bytes[0] & 0xf0;
    const uint8_t coarse = (uint8_t)(words[1] >> 25);
    if (type == UMP_MIDI_2) {
        bytes[1] = kind == WFX_MIDI_PROGRAM    ? words[1] >> 24 & 0x7f
                   : kind == WFX_MIDI_PRESSURE ? coarse
                   : kind == WFX_MIDI_BEND     ? words[1] >> 18 & 0x7f
                                               : bytes[1];
        bytes[2] = kind == WFX_MIDI_NOTE_ON && coarse == 0 ? 1 : coarse;
    }
    return (type == UMP_MIDI_1 || type == UMP_MIDI_2) &&
           wfx_midi_event_read(bytes, sizeof bytes, frame, out);
}

static void queue_events(wfx_pw_midi_port *self, const struct spa_pod_sequence *sequence)
{
    const struct spa_pod_control *control;
    SPA_POD_SEQUENCE_FOREACH(sequence, control)
    {
        const void *body = SPA_POD_BODY_CONST(&control->value);
        const size_t size = SPA_POD_BODY_SIZE(&control->value);
        wfx_midi_event event;
        if (control->type == SPA_CONTROL_Midi
                ? wfx_midi_event_read(body, size, control->offset, &event)
                : control->type == CONTROL_UMP && read_packet(body, size, control->offset, &event))
            wfx_midi_queue_push(&self->queue, event);
    }
}

static void on_process(void *context, struct spa_io_position *position)
{
    wfx_pw_midi_port *self = context;
    struct pw_buffer *buffer = position ? wfx_pw.filter_dequeue_buffer(self->port) : NULL;
    if (!buffer)
        return;
    self->position = position->clock.position;
    self->first_new = self->queue.pushed;
    const struct spa_data *data = buffer->buffer->n_datas ? buffer->buffer->datas : NULL;
    const struct spa_pod *pod =
        data && data->data
            ? spa_pod_from_data(data->data, data->maxsize, data->chunk->offset, data->chunk->size)
            : NULL;
    if (pod && spa_pod_is_sequence(pod))
        queue_events(self, (const struct spa_pod_sequence *)pod);
    wfx_pw.filter_queue_buffer(self->port, buffer);
}

size_t wfx_pw_midi_port_read(wfx_pw_midi_port *self, const struct spa_io_clock *clock,
                             uint32_t frames, wfx_midi_event out[static WFX_MAX_MIDI_EVENTS])
{
    const size_t first = self->queue.popped, count = wfx_midi_queue_drain(&self->queue, out);
    for (size_t i = 0; i < count; i++) {
        const bool is_new = self->position == clock->position && first + i >= self->first_new;
        /* The stream may be at another rate than the graph. */
        const uint64_t frame = (uint64_t)out[i].frame * frames / wfx_max(clock->duration, 1);
        out[i].frame = is_new && frames ? (uint32_t)wfx_min(frame, frames - 1) : 0;
    }
    return count;
}

static void on_state(void *context, enum pw_filter_state old, enum pw_filter_state state,
                     const char *error)
{
    (void)old, (void)state, (void)error;
    wfx_pw_midi_port_update(context);
}

bool wfx_pw_midi_port_open(wfx_pw_midi_port *self, wfx_pw_server *server, const char *name,
                           struct pw_properties *props, const char *source)
{
    static const struct pw_filter_events events = {
        PW_VERSION_FILTER_EVENTS, .state_changed = on_state, .process = on_process};
    self->server = server;
    self->source = source;
    self->filter = wfx_pw.filter_new(server->core, name, props);
    if (!self->filter)
        return false;
    wfx_pw.filter_add_listener(self->filter, &self->listener, &events, self);
    self->port =
        wfx_pw.filter_add_port(self->filter, PW_DIRECTION_INPUT, PW_FILTER_PORT_FLAG_MAP_BUFFERS, 0,
                               wfx_pw.properties_new(PW_KEY_FORMAT_DSP, "8 bit raw midi",
                                                     PW_KEY_PORT_NAME, WFX_MIDI_PORT, NULL),
                               NULL, 0);
    return self->port &&
           wfx_pw.filter_connect(self->filter, PW_FILTER_FLAG_RT_PROCESS, NULL, 0) >= 0;
}

static bool is_source(const wfx_pw_port *port)
{
    return port->is_midi && port->direction == SPA_DIRECTION_OUTPUT;
}

/* As pw-link lists it. */
static wfx_phrase name_of(const wfx_pw_server *server, const wfx_pw_port *port)
{
    const wfx_pw_node *node = wfx_pw_node_at(server, port->node);
    wfx_phrase name = {0};
    wfx_phrase_add(&name, "%s:%s", node ? node->name : "", port->name);
    return name;
}

static bool is_named(const wfx_pw_midi_port *self, const wfx_pw_port *port)
{
    return self->source && (strcasestr(name_of(self->server, port).text, self->source) ||
                            strcasestr(port->alias, self->source));
}

static const wfx_pw_port *own_port(const wfx_pw_midi_port *self)
{
    const uint32_t node = wfx_pw.filter_get_node_id(self->filter);
    const wfx_pw_port *port;
    spa_list_for_each (port, &self->server->ports, link)
        if (port->node == node && port->is_midi)
            return port;
    return NULL;
}

/* The link from a port, or for 0 one that is free; NULL if there is none. */
static wfx_pw_own_link *link_from(wfx_pw_midi_port *self, uint32_t port)
{
    for (wfx_pw_own_link *each = self->links; each < self->links + WFX_PW_MAX_MIDI_SOURCES; each++)
        if (each->from == port)
            return each;
    return NULL;
}

void wfx_pw_midi_port_update(wfx_pw_midi_port *self)
{
    if (!self->filter || !self->source || self->server->lost)
        return;
    const wfx_pw_port *own = own_port(self), *port;
    bool is_used[WFX_PW_MAX_MIDI_SOURCES] = {0};
    spa_list_for_each (port, &self->server->ports, link) {
        if (!is_source(port) || !is_named(self, port))
            continue;
        wfx_pw_own_link *link = link_from(self, port->id);
        if (link || (link = link_from(self, 0))) {
            wfx_pw_own_link_set(self->server, link, port, own, false);
            is_used[link - self->links] = true;
        }
    }
    for (size_t i = 0; i < WFX_PW_MAX_MIDI_SOURCES; i++)
        if (!is_used[i])
            wfx_pw_own_link_set(self->server, &self->links[i], NULL, NULL, false);
}

bool wfx_pw_midi_port_is_connected(const wfx_pw_midi_port *self)
{
    return self->filter && wfx_pw_is_fed(self->server, wfx_pw.filter_get_node_id(self->filter));
}

wfx_midi_sources wfx_pw_midi_port_sources(const wfx_pw_midi_port *self)
{
    wfx_midi_sources sources = {0};
    const wfx_pw_port *port;
    spa_list_for_each (port, &self->server->ports, link) {
        if (!is_source(port))
            continue;
        wfx_phrase_add(&sources.names, "%s" WFX_QUOTED, *sources.names.text ? ", " : "",
                       name_of(self->server, port).text);
        sources.has_named = sources.has_named || is_named(self, port);
    }
    return sources;
}

void wfx_pw_midi_port_close(wfx_pw_midi_port *self)
{
    if (!self->filter)
        return;
    for (size_t i = 0; i < WFX_PW_MAX_MIDI_SOURCES; i++)
        wfx_pw_own_link_set(self->server, &self->links[i], NULL, NULL, false);
    self->source = NULL;
    wfx_pw.filter_disconnect(self->filter);
    spa_hook_remove(&self->listener);
    wfx_pw.filter_destroy(self->filter);
    self->filter = NULL;
}
