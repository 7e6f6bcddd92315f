/* A client of a JACK server. Each other client with audio ports counts as a card. */
#include <dlfcn.h>
#include <errno.h>
#include <jack/jack.h>
#include <jack/midiport.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include <warpfx/counts.h>
#include <warpfx/limits.h>

#include "host/base/shared_library.h"
#include "host/drivers/driver.h"

// clang-format off
#define FUNCTIONS(X)                                                                              \
    X(activate) X(client_close) X(client_name_size) X(client_open) X(connect) X(deactivate)       \
    X(free) X(get_buffer_size) X(get_client_name) X(get_ports) X(get_sample_rate) X(on_shutdown)  \
    X(port_by_name) X(port_flags) X(port_get_buffer) X(port_get_latency_range) X(port_name)       \
    X(port_register) X(port_set_latency_range) X(recompute_total_latencies)                       \
    X(set_error_function) X(set_info_function) X(set_latency_callback) X(set_process_callback)    \
    X(set_xrun_callback) X(midi_event_get) X(midi_get_event_count) X(port_connected)              \
    X(port_connected_to) X(port_get_aliases) X(port_name_size)
// clang-format on

#define POINTER(name) __typeof__(jack_##name) *(name);
#define SYMBOL(name) {"jack_" #name, offsetof(struct library, name)},

static struct library {
    FUNCTIONS(POINTER)
} jack;

#define LIBRARY "libjack.so.0"

enum { MAX_CARDS = 256, PORT_NAME_BYTES = 1024 };

static struct {
    jack_client_t *client;
    const char **ports[WFX_DIRECTION_COUNT]; /* of all cards, as "card:port"; or NULL */
    wfx_card cards[MAX_CARDS];
    int card_count;
} server;

typedef struct stream {
    wfx_driver_options options;
    jack_port_t *ports[WFX_DIRECTION_COUNT][WFX_MAX_CHANNELS];
    float *buffers[WFX_DIRECTION_COUNT][WFX_MAX_CHANNELS];
    jack_port_t *card_ports[WFX_DIRECTION_COUNT]; /* the first of each; or NULL */
    _Atomic uint32_t added_frames;
    atomic_bool xrun, stopped;

    jack_port_t *_Atomic midi_port; /* or NULL */
    const char *midi_source;
    wfx_midi_event midi[WFX_MAX_MIDI_EVENTS];
} stream;

static void print_nothing(const char *line)
{
    (void)line;
}

/* The server's own search takes a regular expression, which a card's name is not. */
static bool is_port_of(const char *port, const char *card)
{
    const size_t length = strcspn(port, ":");
    return !strncmp(port, card, length) && !card[length];
}

/* A monitor port is skipped, since using it as an input would make a feedback loop. */
static bool is_monitor(const char *port)
{
    return strstr(port, ":monitor_") != NULL;
}

static bool is_pipewires_library(void)
{
    /* JACK 1 lacks this function. */
    const char *(*version)(void) = (const char *(*)(void))dlsym(
        dlopen(LIBRARY, RTLD_NOW | RTLD_NOLOAD), "jack_get_version_string");
    return version && strstr(version(), "PipeWire");
}

/* NULL if there is no room for it. */
static wfx_card *card_of(const char *port)
{
    for (int i = 0; i < server.card_count; i++)
        if (is_port_of(port, server.cards[i].name))
            return &server.cards[i];
    char *name = server.card_count < MAX_CARDS ? strndup(port, strcspn(port, ":")) : NULL;
    if (!name)
        return NULL;
    server.cards[server.card_count] = (wfx_card){.driver = &wfx_jack_driver,
                                                 .id = server.card_count,
                                                 .name = name,
                                                 .system = "JACK",
                                                 .rate_hz = jack.get_sample_rate(server.client),
                                                 .emulated = is_pipewires_library()};
    return &server.cards[server.card_count++];
}

/* The default has the first physical port. PipeWire puts the desktop's default first, whatever it
 * is. */
static void list_cards(wfx_direction direction)
{
    const char **ports = server.ports[direction] =
        jack.get_ports(server.client, NULL, JACK_DEFAULT_AUDIO_TYPE,
                       direction == WFX_CAPTURE ? JackPortIsOutput : JackPortIsInput);
    for (bool has_default = false; ports && *ports; ports++) {
        const jack_port_t *port = jack.port_by_name(server.client, *ports);
        wfx_card *card = port && !is_monitor(*ports) ? card_of(*ports) : NULL;
        if (!card)
            continue;
        card->channels[direction]++;
        if (!has_default && (card->emulated || (jack.port_flags(port) & JackPortIsPhysical)))
            has_default = card->is_default[direction] = true;
    }
}

static wfx_status begin(const char *client_name, wfx_error *err)
{
    static const wfx_symbol symbols[] = {FUNCTIONS(SYMBOL){0}};
    wfx_error cause;
    if (wfx_shared_library_load(LIBRARY, symbols, &jack, &cause) != WFX_OK)
        return wfx_fail(err, WFX_ERR_DEVICE, "cannot use JACK (%s); install it", cause.message);
    jack.set_error_function(print_nothing);
    jack.set_info_function(print_nothing);
    if ((int)strlen(client_name) >= jack.client_name_size() - 1)
        return wfx_fail(err, WFX_ERR_ARGUMENT, "the name '%s' is too long for JACK; shorten it",
                        client_name);
    server.client = jack.client_open(client_name, JackNoStartServer, &(jack_status_t){0});
    if (!server.client)
        return wfx_fail(err, WFX_ERR_DEVICE,
                        "no JACK server is running; start one, or leave out option 'driver'");
    list_cards(WFX_CAPTURE);
    list_cards(WFX_PLAYBACK);
    return WFX_OK;
}

static void end(void)
{
    for (int i = 0; i < server.card_count; i++)
        free((void *)server.cards[i].name);
    for (wfx_direction direction = 0; direction < WFX_DIRECTION_COUNT; direction++)
        jack.free((void *)server.ports[direction]);
    if (server.client)
        jack.client_close(server.client);
    memset(&server, 0, sizeof server);
}

static bool card_at(int index, wfx_card *out)
{
    if (index < server.card_count)
        *out = server.cards[index];
    return index < server.card_count;
}

static size_t read_midi(stream *self, jack_nframes_t frames)
{
    void *buffer = self->midi_port ? jack.port_get_buffer(self->midi_port, frames) : NULL;
    const uint32_t events = buffer ? jack.midi_get_event_count(buffer) : 0;
    size_t count = 0;
    jack_midi_event_t event;
    for (uint32_t i = 0; i < events && count < WFX_MAX_MIDI_EVENTS; i++)
        count += jack.midi_event_get(&event, buffer, i) == 0 && event.time < frames &&
                 wfx_midi_event_read(event.buffer, event.size, event.time, &self->midi[count]);
    return count;
}

static int process(jack_nframes_t frames, void *context)
{
    stream *self = context;
    for (wfx_direction direction = 0; direction < WFX_DIRECTION_COUNT; direction++)
        for (uint32_t i = 0; i < self->options.channels[direction]; i++)
            self->buffers[direction][i] = jack.port_get_buffer(self->ports[direction][i], frames);
    const wfx_cycle cycle = {(const float *const *)self->buffers[WFX_CAPTURE],
                             self->buffers[WFX_PLAYBACK],
                             frames,
                             jack.get_sample_rate(server.client),
                             atomic_exchange(&self->xrun, false),
                             self->midi,
                             read_midi(self, frames)};
    self->options.process(self->options.context, &cycle);
    return 0;
}

static int note_xrun(void *context)
{
    ((stream *)context)->xrun = true;
    return 0;
}

static void note_shutdown(void *context)
{
    ((stream *)context)->stopped = true;
}

/* Capture latency passes from the inputs to the outputs, and playback latency the other way. */
static void pass_on_latency(jack_latency_callback_mode_t mode, void *context)
{
    const stream *self = context;
    const wfx_direction from = mode == JackCaptureLatency ? WFX_CAPTURE : WFX_PLAYBACK, to = !from;
    jack_latency_range_t all = {0}, one;
    for (uint32_t i = 0; i < self->options.channels[from]; i++) {
        jack.port_get_latency_range(self->ports[from][i], mode, &one);
        all.min = i && all.min < one.min ? all.min : one.min;
        all.max = (jack_nframes_t)wfx_max(all.max, one.max);
    }
    all.min += self->added_frames;
    all.max += self->added_frames;
    for (uint32_t i = 0; i < self->options.channels[to]; i++)
        jack.port_set_latency_range(self->ports[to][i], mode, &all);
}

static bool add_ports(stream *self, wfx_direction direction)
{
    const bool in = direction == WFX_CAPTURE;
    for (uint32_t i = 0; i < self->options.channels[direction]; i++) {
        char name[32];
        snprintf(name, sizeof name, "%s_%u", in ? "in" : "out", i);
        self->ports[direction][i] = jack.port_register(server.client, name, JACK_DEFAULT_AUDIO_TYPE,
                                                       in ? JackPortIsInput : JackPortIsOutput, 0);
        if (!self->ports[direction][i])
            return false;
    }
    return true;
}

static bool connect_ports(stream *self, wfx_direction direction)
{
    const wfx_driver_options *options = &self->options;
    const bool in = direction == WFX_CAPTURE;
    uint32_t channel = 0;
    for (const char **port = server.ports[direction];
         port && *port && channel < options->channels[direction]; port++) {
        if (!is_port_of(*port, options->cards[direction].name) || is_monitor(*port))
            continue;
        if (channel == 0)
            self->card_ports[direction] = jack.port_by_name(server.client, *port);
        const char *own = jack.port_name(self->ports[direction][channel++]);
        /* EEXIST: a patch bay has made the same connection first. */
        const int error = options->disconnected
                              ? 0
                              : jack.connect(server.client, in ? *port : own, in ? own : *port);
        if (error != 0 && error != EEXIST)
            return false;
    }
    return true;
}

static wfx_status open_stream(const wfx_driver_options *options, void **opened, wfx_error *err)
{
    stream *self = *opened = calloc(1, sizeof *self);
    if (!self)
        return wfx_out_of_memory(err);
    self->options = *options;
    const uint32_t rate_hz = jack.get_sample_rate(server.client);
    if (options->rate_hz != rate_hz)
        return wfx_fail(err, WFX_ERR_DEVICE,
                        "cannot open %s at %u Hz, since the JACK server sets the rate; try option "
                        "'rate=%u'",
                        wfx_name_cards(options).text, options->rate_hz, rate_hz);
    if (!add_ports(self, WFX_CAPTURE) || !add_ports(self, WFX_PLAYBACK))
        return wfx_fail(err, WFX_ERR_DEVICE,
                        "the JACK server has no room for so many ports; raise its limit");
    jack.set_process_callback(server.client, process, self);
    jack.set_xrun_callback(server.client, note_xrun, self);
    jack.set_latency_callback(server.client, pass_on_latency, self);
    jack.on_shutdown(server.client, note_shutdown, self);
    if (jack.activate(server.client) != 0 || !connect_ports(self, WFX_CAPTURE) ||
        !connect_ports(self, WFX_PLAYBACK))
        return wfx_fail(err, WFX_ERR_DEVICE,
                        "the JACK server refuses to connect %s; use option 'no-connect'",
                        wfx_name_cards(options).text);
    return WFX_OK;
}

/* The ports of a card are system:midi_capture_1 and so on, and only their aliases name it. */
static bool is_midi_source(const stream *self, const char *name)
{
    const jack_port_t *port = self->midi_source ? jack.port_by_name(server.client, name) : NULL;
    if (!port)
        return false;
    char first[PORT_NAME_BYTES], second[PORT_NAME_BYTES];
    const int aliases = jack.port_name_size() <= PORT_NAME_BYTES
                            ? jack.port_get_aliases(port, (char *const[]){first, second})
                            : 0;
    return strcasestr(name, self->midi_source) ||
           (aliases > 0 && strcasestr(first, self->midi_source)) ||
           (aliases > 1 && strcasestr(second, self->midi_source));
}

/* Polled, because a port cannot be connected until its client is active, and no callback reports
 * that. */
static wfx_midi_sources join_midi_sources(void *opened)
{
    const stream *self = opened;
    wfx_midi_sources sources = {0};
    const char **ports =
        jack.get_ports(server.client, NULL, JACK_DEFAULT_MIDI_TYPE, JackPortIsOutput);
    for (const char **port = ports; port && *port; port++) {
        wfx_phrase_add(&sources.names, "%s" WFX_QUOTED, port == ports ? "" : ", ", *port);
        if (!is_midi_source(self, *port))
            continue;
        sources.has_named = true;
        if (!jack.port_connected_to(self->midi_port, *port))
            jack.connect(server.client, *port, jack.port_name(self->midi_port));
    }
    jack.free((void *)ports);
    return sources;
}

static wfx_status open_midi(void *opened, const char *source, wfx_error *err)
{
    stream *self = opened;
    self->midi_source = source;
    self->midi_port = jack.port_register(server.client, WFX_MIDI_PORT, JACK_DEFAULT_MIDI_TYPE,
                                         JackPortIsInput, 0);
    return self->midi_port
               ? WFX_OK
               : wfx_fail(err, WFX_ERR_DEVICE,
                          "the JACK server has no room for a MIDI port; raise its limit");
}

static wfx_driver_state poll_stream(void *opened)
{
    const stream *self = opened;
    const bool has_midi = self->midi_port && !self->stopped;
    if (has_midi && self->midi_source)
        join_midi_sources(opened);
    wfx_driver_state state = {.rate_hz = jack.get_sample_rate(server.client),
                              .callback_frames = jack.get_buffer_size(server.client),
                              .steady = true,
                              .client_name = jack.get_client_name(server.client),
                              .lost = self->stopped ? WFX_SERVER_STOPPED("JACK") : NULL,
                              .midi_connected =
                                  has_midi && jack.port_connected(self->midi_port) > 0};
    for (wfx_direction direction = 0; direction < WFX_DIRECTION_COUNT; direction++) {
        jack_latency_range_t range = {0};
        if (self->card_ports[direction])
            jack.port_get_latency_range(
                self->card_ports[direction],
                direction == WFX_CAPTURE ? JackCaptureLatency : JackPlaybackLatency, &range);
        state.latency_seconds += (double)range.max / state.rate_hz;
    }
    return state;
}

static void publish_latency(void *opened, uint32_t frames)
{
    ((stream *)opened)->added_frames = frames;
    jack.recompute_total_latencies(server.client);
}

/* The ports go with the client. Unregistering them would race with libjack's own threads. */
static void close_stream(void *opened)
{
    if (!opened)
        return;
    jack.deactivate(server.client);
    jack.client_close(server.client);
    server.client = NULL;
    free(opened);
}

const wfx_driver wfx_jack_driver = {
    .name = "jack",
    .stalled = WFX_SERVER_STOPPED("JACK"),
    .begin = begin,
    .end = end,
    .card_at = card_at,
    .open = open_stream,
    .poll = poll_stream,
    .publish_latency = publish_latency,
    .open_midi = open_midi,
    .midi_sources = join_midi_sources,
    .close = close_stream,
};
