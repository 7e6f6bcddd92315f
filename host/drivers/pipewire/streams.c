#include "host/drivers/pipewire/streams.h"

#include <spa/param/audio/format-utils.h>
#include <spa/param/latency-utils.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include <warpfx/counts.h>

#include "host/drivers/pipewire/keep_alive.h"
#include "host/drivers/pipewire/linker.h"
#include "host/drivers/pipewire/midi_port.h"
#include "host/drivers/pipewire/properties.h"

/* Four times PipeWire's longest quantum, for a stream at a higher rate than the graph's. */
enum { CAPACITY_FRAMES = 32768, PARAM_BYTES = 1024 };

/* A card's clock jumps as it starts, which is no dropout. */
enum { SETTLING_CYCLES = 2 };

typedef struct streams streams;

typedef struct stream {
    streams *owner;
    wfx_direction direction;
    struct pw_stream *handle; /* NULL for no inputs */
    struct spa_hook listener;
    atomic_bool is_streaming;
    struct spa_latency_info latency; /* of what lies between it and its card */
} stream;

struct streams {
    wfx_pw_server *server;
    const char *name;
    wfx_driver_options options;
    stream both[WFX_DIRECTION_COUNT];
    wfx_pw_keep_alive keep_alive; /* of a sink */
    wfx_pw_linker linker;
    wfx_pw_midi_port midi_port;
    int wake_fd;
    uint32_t added_frames;
    bool started, may_rest;

    struct spa_io_position *_Atomic position;
    atomic_bool resumed;
    _Atomic uint32_t rate_hz, callback_frames; /* of the latest cycle; 0 before the first */

    /* Audio thread only. */
    struct spa_io_clock last_clock;
    uint64_t cycles;       /* since it resumed */
    uint32_t input_frames; /* that wait for the playback stream */
    wfx_midi_event midi[WFX_MAX_MIDI_EVENTS];
    float inputs[][CAPACITY_FRAMES];
};

static void wake(const streams *self)
{
    eventfd_write(self->wake_fd, 1);
}

static bool has_skipped(streams *self, const struct spa_io_clock *clock)
{
    const struct spa_io_clock last = self->last_clock;
    self->last_clock = *clock;
    self->cycles = atomic_exchange(&self->resumed, false) ? 0 : self->cycles + 1;
    return self->cycles > SETTLING_CYCLES && clock->id == last.id &&
           clock->rate.denom == last.rate.denom && clock->duration == last.duration &&
           clock->position > last.position + last.duration;
}

/* NULL if the buffer is not whole. */
static const struct spa_data *planes_of(const struct pw_buffer *buffer, uint32_t channels)
{
    return buffer->buffer->n_datas >= channels && buffer->buffer->datas[0].data
               ? buffer->buffer->datas
               : NULL;
}

/* The input is copied, since a buffer that waited for a playback stream with no card would never be
 * given back. That stream waits for the trigger, and so runs later in the same cycle. */
static void on_capture(void *context)
{
    const stream *capture = context;
    streams *self = capture->owner;
    const uint32_t channels = self->options.channels[WFX_CAPTURE];
    for (struct pw_buffer *buffer; (buffer = wfx_pw.stream_dequeue_buffer(capture->handle));) {
        const struct spa_data *in = planes_of(buffer, channels);
        self->input_frames = in ? CAPACITY_FRAMES : 0;
        for (uint32_t i = 0; in && i < channels; i++) {
            /* PipeWire does not promise that a chunk lies inside its buffer. */
            const uint32_t offset = SPA_MIN(in[i].chunk->offset, in[i].maxsize);
            const uint32_t bytes = SPA_MIN(in[i].chunk->size, in[i].maxsize - offset);
            self->input_frames = (uint32_t)wfx_min(self->input_frames, bytes / sizeof(float));
            memcpy(self->inputs[i], SPA_PTROFF(in[i].data, offset, void),
                   self->input_frames * sizeof(float));
        }
        wfx_pw.stream_queue_buffer(capture->handle, buffer);
    }
    /* PipeWire 0.3 would run its converter even while another thread is still setting that up. */
    if (self->both[WFX_PLAYBACK].is_streaming)
        wfx_pw.stream_trigger_process(self->both[WFX_PLAYBACK].handle);
    else
        self->input_frames = 0;
}

/* Processes as many frames as were captured. With no input, it processes silence for as many frames
 * as are asked for. */
static void call_back(streams *self, const struct spa_io_clock *clock, const struct spa_data *out,
                      uint64_t requested_frames)
{
    const wfx_driver_options *options = &self->options;
    const uint32_t rate_hz = options->fixes_rate ? options->rate_hz : clock->rate.denom;
    const uint64_t period = wfx_divide_up(clock->duration * rate_hz, clock->rate.denom);
    const uint64_t wanted = self->input_frames ? self->input_frames
                            : requested_frames ? requested_frames
                                               : period;
    const uint32_t frames =
        (uint32_t)wfx_min(wanted, wfx_min(out->maxsize / sizeof(float), CAPACITY_FRAMES));
    const float *inputs[SPA_AUDIO_MAX_CHANNELS];
    float *outputs[SPA_AUDIO_MAX_CHANNELS];
    for (uint32_t i = 0; i < options->channels[WFX_CAPTURE]; i++)
        inputs[i] = self->input_frames ? self->inputs[i]
                                       : memset(self->inputs[i], 0, frames * sizeof(float));
    for (uint32_t i = 0; i < options->channels[WFX_PLAYBACK]; i++) {
        outputs[i] = out[i].data;
        *out[i].chunk = (struct spa_chunk){.size = frames * sizeof(float), .stride = sizeof(float)};
    }
    self->input_frames = 0;
    self->rate_hz = rate_hz;
    /* A resampler's calls vary by a frame or two. */
    self->callback_frames = (uint32_t)period + (rate_hz == clock->rate.denom ? 0 : 2);
    options->process(
        options->context,
        &(wfx_cycle){inputs, outputs, frames, rate_hz, has_skipped(self, clock), self->midi,
                     wfx_pw_midi_port_read(&self->midi_port, clock, frames, self->midi)});
}

static void on_playback(void *context)
{
    const stream *playback = context;
    streams *self = playback->owner;
    const struct spa_io_position *position = self->position;
    struct pw_buffer *buffer = wfx_pw.stream_dequeue_buffer(playback->handle);
    if (!buffer)
        return;
    const struct spa_data *out = planes_of(buffer, self->options.channels[WFX_PLAYBACK]);
    if (out && position && position->clock.rate.denom)
        call_back(self, &position->clock, out, buffer->requested);
    wfx_pw.stream_queue_buffer(playback->handle, buffer);
}

static void on_io(void *context, uint32_t id, void *area, uint32_t bytes)
{
    (void)bytes;
    const stream *changed = context;
    if (id == SPA_IO_Position && changed->direction == WFX_PLAYBACK)
        changed->owner->position = area;
}

/* NULL until the server has it. */
static wfx_pw_node *node_of(const streams *self, wfx_direction direction)
{
    struct pw_stream *handle = self->both[direction].handle;
    return handle ? wfx_pw_node_at(self->server, wfx_pw.stream_get_node_id(handle)) : NULL;
}

static void on_graph_change(void *context)
{
    streams *self = context;
    wfx_pw_node *const nodes[] = {node_of(self, WFX_CAPTURE), node_of(self, WFX_PLAYBACK)};
    if (!self->server->lost)
        wfx_pw_linker_update(
            &self->linker, nodes,
            self->may_rest ? NULL : wfx_pw_keep_alive_node(&self->keep_alive, self->server));
    wfx_pw_midi_port_update(&self->midi_port);
    wake(self);
}

static void on_state(void *context, enum pw_stream_state old, enum pw_stream_state state,
                     const char *error)
{
    (void)old, (void)error;
    stream *changed = context;
    streams *self = changed->owner;
    changed->is_streaming = state == PW_STREAM_STATE_STREAMING;
    self->resumed = true;
    on_graph_change(self);
}

/* Each stream reports the other stream's latency, plus the chain's, to its own side of the
 * graph. */
static void pass_on_latency(const streams *self, wfx_direction from)
{
    struct pw_stream *to = self->both[!from].handle;
    struct spa_latency_info latency = self->both[from].latency;
    /* These are signed in newer releases of PipeWire. */
    const __typeof__(latency.min_rate) frames = (__typeof__(latency.min_rate))self->added_frames;
    latency.min_rate += frames;
    latency.max_rate += frames;
    uint8_t bytes[PARAM_BYTES];
    const struct spa_pod *param =
        spa_latency_build(&SPA_POD_BUILDER_INIT(bytes, sizeof bytes), SPA_PARAM_Latency, &latency);
    if (to)
        wfx_pw.stream_update_params(to, &param, 1);
}

static void on_param(void *context, uint32_t id, const struct spa_pod *param)
{
    stream *changed = context;
    struct spa_latency_info latency;
    if (id == SPA_PARAM_Latency && param && spa_latency_parse(param, &latency) >= 0 &&
        latency.direction == changed->latency.direction) {
        changed->latency = latency;
        pass_on_latency(changed->owner, changed->direction);
    }
}

static bool connect_stream(streams *self, wfx_direction direction)
{
#define EVENTS(on_process)                                                           \
    {                                                                                \
        PW_VERSION_STREAM_EVENTS, .state_changed = on_state, .io_changed = on_io,    \
                                  .param_changed = on_param, .process = (on_process) \
    }
    static const struct pw_stream_events events[] = {EVENTS(on_capture), EVENTS(on_playback)};
    const wfx_driver_options *options = &self->options;
    stream *own = &self->both[direction];
    own->handle = wfx_pw.stream_new(self->server->core, self->name,
                                    wfx_pw_properties(options, self->name, direction));
    if (!own->handle)
        return false;
    wfx_pw.stream_add_listener(own->handle, &own->listener, &events[direction], own);

    enum pw_stream_flags flags = PW_STREAM_FLAG_MAP_BUFFERS | PW_STREAM_FLAG_RT_PROCESS;
    if (direction == WFX_PLAYBACK && options->channels[WFX_CAPTURE])
        flags |= PW_STREAM_FLAG_TRIGGER;
    if (direction == WFX_PLAYBACK && options->follows_default)
        flags |= PW_STREAM_FLAG_AUTOCONNECT;
    uint8_t bytes[PARAM_BYTES];
    struct spa_audio_info_raw format = wfx_pw_format(options, direction);
    const struct spa_pod *param = spa_format_audio_raw_build(
        &SPA_POD_BUILDER_INIT(bytes, sizeof bytes), SPA_PARAM_EnumFormat, &format);
    return wfx_pw.stream_connect(own->handle, !wfx_pw_card_side(direction), PW_ID_ANY, flags,
                                 &param, 1) >= 0;
}

/* The playback stream comes first, since the other triggers it. */
static bool connect_all(streams *self)
{
    return connect_stream(self, WFX_PLAYBACK) &&
           (!self->options.channels[WFX_CAPTURE] || connect_stream(self, WFX_CAPTURE)) &&
           (!self->options.sink ||
            wfx_pw_keep_alive_open(&self->keep_alive, self->server, self->name));
}

static wfx_status check_options(const streams *self, wfx_error *err)
{
    const wfx_driver_options *options = &self->options;
    const wfx_card *cards = options->cards;
    if (wfx_max(options->channels[WFX_CAPTURE], options->channels[WFX_PLAYBACK]) >
        SPA_AUDIO_MAX_CHANNELS)
        return wfx_fail(err, WFX_ERR_DEVICE,
                        "a PipeWire stream has at most %u channels; use option 'driver=jack'",
                        SPA_AUDIO_MAX_CHANNELS);
    if (options->sink && wfx_pw_card_named(self->server, self->name, WFX_PLAYBACK))
        return wfx_fail(err, WFX_ERR_DEVICE,
                        "there is a sink named " WFX_QUOTED
                        " already; stop it, or give this one another option 'name'",
                        self->name);
    wfx_pw_node *in = wfx_pw_card_named(self->server, cards[WFX_CAPTURE].alias, WFX_CAPTURE),
                *out = wfx_pw_card_named(self->server, cards[WFX_PLAYBACK].alias, WFX_PLAYBACK);
    if (!options->disconnected && !options->measures && in && out && in != out &&
        wfx_pw_feeds(out, in))
        return wfx_fail(err, WFX_ERR_DEVICE,
                        WFX_QUOTED " hears " WFX_QUOTED ", which would make a loop; change option "
                                   "'input' or option 'output', or use option 'sink'",
                        cards[WFX_CAPTURE].name, cards[WFX_PLAYBACK].name);
    return WFX_OK;
}

/* A sink may be idle from the start, and the caller wants to know its audio thread. */
static int call_with_no_frames(struct spa_loop *loop, bool async, uint32_t sequence,
                               const void *data, size_t bytes, void *context)
{
    (void)loop, (void)async, (void)sequence, (void)data, (void)bytes;
    const wfx_driver_options *options = context;
    options->process(options->context, &(wfx_cycle){.rate_hz = options->rate_hz});
    return 0;
}

wfx_status wfx_pw_streams_open(wfx_pw_server *server, const char *name,
                               const wfx_driver_options *options, void **opened, wfx_error *err)
{
    streams *self = *opened =
        calloc(1, sizeof *self + options->channels[WFX_CAPTURE] * sizeof *self->inputs);
    if (!self)
        return wfx_out_of_memory(err);
    self->server = server;
    self->name = name;
    self->options = *options;
    self->linker = (wfx_pw_linker){.server = server, .options = &self->options};
    self->wake_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    for (wfx_direction direction = 0; direction < WFX_DIRECTION_COUNT; direction++)
        self->both[direction] =
            (stream){self, direction, .latency = SPA_LATENCY_INFO(wfx_pw_card_side(direction))};

    wfx_pw.thread_loop_lock(server->loop);
    wfx_pw_round_trip(server); /* to learn of streams that were just closed */
    wfx_status status = check_options(self, err);
    server->changed = on_graph_change;
    server->changed_context = self;
    if (status == WFX_OK && (self->wake_fd < 0 || !connect_all(self)))
        status = wfx_fail(err, WFX_ERR_DEVICE,
                          "cannot make a PipeWire stream; check that all of PipeWire is installed");
    if (status == WFX_OK && options->sink)
        wfx_pw.data_loop_invoke(wfx_pw.context_get_data_loop(server->context), call_with_no_frames,
                                0, NULL, 0, true, &self->options);
    wfx_pw.thread_loop_unlock(server->loop);
    return status;
}

static const char *why_lost(const streams *self)
{
    const wfx_driver_options *options = &self->options;
    if (self->server->lost)
        return WFX_SERVER_STOPPED("PipeWire");
    for (wfx_direction direction = 0; direction < WFX_DIRECTION_COUNT; direction++) {
        if (!self->both[direction].handle)
            continue;
        /* A session manager also reports an error while there is no card to follow. */
        if (wfx_pw.stream_get_state(self->both[direction].handle, NULL) ==
            PW_STREAM_STATE_UNCONNECTED)
            return "another program has removed its PipeWire stream; start warpfx again";
        if (!options->sink && !options->disconnected &&
            !wfx_pw_card_named(self->server, options->cards[direction].alias, direction))
            return WFX_CARD_STOPPED;
    }
    return NULL;
}

/* A sink is ready once programs can find it. Its card may be unplugged. */
static bool is_ready(const streams *self)
{
    const wfx_driver_options *options = &self->options;
    const wfx_direction direction = options->sink ? WFX_CAPTURE : WFX_PLAYBACK;
    wfx_pw_node *own = node_of(self, direction);
    if (!own ||
        !wfx_pw_port_of(own, !wfx_pw_card_side(direction), options->channels[direction] - 1))
        return false;
    const wfx_pw_node *card =
        wfx_pw_card_named(self->server, options->cards[WFX_PLAYBACK].alias, WFX_PLAYBACK);
    return options->sink || options->disconnected || (card && wfx_pw_feeds(own, card));
}

wfx_driver_state wfx_pw_streams_poll(void *opened)
{
    streams *self = opened;
    const wfx_pw_server *server = self->server;
    eventfd_read(self->wake_fd, &(eventfd_t){0});
    wfx_pw.thread_loop_lock(server->loop);
    wfx_driver_state state = {
        .rate_hz = self->rate_hz ? self->rate_hz : self->options.rate_hz,
        .callback_frames = self->callback_frames,
        .idle = self->options.sink &&
                !(self->both[WFX_CAPTURE].is_streaming && self->both[WFX_PLAYBACK].is_streaming),
        .client_name = self->name,
        .lost = why_lost(self),
        .midi_connected = wfx_pw_midi_port_is_connected(&self->midi_port)};
    /* The settings are for the usual rate, and a quantum grows with a higher one. */
    state.limit_frames = (uint32_t)wfx_max(
        server->max_quantum * wfx_max(state.rate_hz / wfx_max(server->rate_hz, 1), 1),
        server->forced_quantum);
    self->started = self->started || is_ready(self);
    if (!self->started)
        state.callback_frames = 0;
    else if (!state.callback_frames && self->options.sink)
        state.callback_frames = server->forced_quantum ? server->forced_quantum : server->quantum;
    for (wfx_direction direction = 0; direction < WFX_DIRECTION_COUNT; direction++) {
        const struct spa_latency_info *latency = &self->both[direction].latency;
        const double frames =
            (double)latency->max_quantum * state.callback_frames + latency->max_rate;
        state.latency_seconds += frames / state.rate_hz + 1e-9 * (double)latency->max_ns;
    }
    wfx_pw.thread_loop_unlock(server->loop);
    return state;
}

void wfx_pw_streams_publish_latency(void *opened, uint32_t frames)
{
    streams *self = opened;
    wfx_pw.thread_loop_lock(self->server->loop);
    self->added_frames = frames;
    pass_on_latency(self, WFX_CAPTURE);
    pass_on_latency(self, WFX_PLAYBACK);
    wfx_pw.thread_loop_unlock(self->server->loop);
}

int wfx_pw_streams_wake_fd(void *opened)
{
    return ((streams *)opened)->wake_fd;
}

void wfx_pw_streams_keep_running(void *opened, bool keep)
{
    streams *self = opened;
    wfx_pw.thread_loop_lock(self->server->loop);
    self->may_rest = !keep;
    on_graph_change(self);
    wfx_pw.thread_loop_unlock(self->server->loop);
}

wfx_status wfx_pw_streams_open_midi(void *opened, const char *source, wfx_error *err)
{
    streams *self = opened;
    wfx_pw.thread_loop_lock(self->server->loop);
    const bool is_open =
        wfx_pw_midi_port_open(&self->midi_port, self->server, self->name,
                              wfx_pw_midi_properties(&self->options, self->name), source);
    /* So that other programs can find the port from now on. */
    for (int trip = 0; trip < 2 && is_open; trip++)
        wfx_pw_round_trip(self->server);
    wfx_pw.thread_loop_unlock(self->server->loop);
    return is_open ? WFX_OK
                   : wfx_fail(err, WFX_ERR_DEVICE,
                              "cannot make a MIDI port; check that all of PipeWire is installed");
}

wfx_midi_sources wfx_pw_streams_midi_sources(void *opened)
{
    streams *self = opened;
    wfx_pw.thread_loop_lock(self->server->loop);
    const wfx_midi_sources sources = wfx_pw_midi_port_sources(&self->midi_port);
    wfx_pw.thread_loop_unlock(self->server->loop);
    return sources;
}

void wfx_pw_streams_close(void *opened)
{
    streams *self = opened;
    if (!self)
        return;
    wfx_pw.thread_loop_lock(self->server->loop);
    self->server->changed = NULL;
    /* Each stream's callback uses the other, so both are stopped before either is destroyed. */
    for (stream *each = self->both; each < self->both + WFX_DIRECTION_COUNT; each++)
        if (each->handle)
            wfx_pw.stream_disconnect(each->handle);
    for (stream *each = self->both; each < self->both + WFX_DIRECTION_COUNT; each++) {
        if (each->handle) {
            spa_hook_remove(&each->listener);
            wfx_pw.stream_destroy(each->handle);
        }
    }
    wfx_pw_midi_port_close(&self->midi_port);
    wfx_pw_keep_alive_close(&self->keep_alive);
    wfx_pw_linker_release(&self->linker);
    wfx_pw.thread_loop_unlock(self->server->loop);
    if (self->wake_fd >= 0)
        close(self->wake_fd);
    free(self);
}
