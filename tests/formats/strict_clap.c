/* A CLAP file of five mono plugins, which abort when their host breaks a rule. `strict` multiplies
 * its input by its one parameter and adds its stereo side chain as L - 2 R, and `failing` fails
 * every block. `late` is silent until it has been told that it is offline, has had a callback after
 * its third block, and has been restarted; it then also has one frame of latency, and a new cookie.
 * `caller` takes a new gain only in a callback, and takes CLAP's own notes, which it adds as
 * velocities. `ticker` takes a new gain only in a timer of 100 ms, which it registers if it can. */
#undef NDEBUG
#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "host/plugins/clap/api.h"

enum { GAIN_ID = 700 };
enum stage { CREATED, CALLED_BACK, ACTIVE, PROCESSING };

static const clap_plugin_descriptor_t KINDS[] = {
    {CLAP_VERSION_INIT, .id = "strict", .name = "Strict"},
    {CLAP_VERSION_INIT, .id = "failing", .name = "Failing"},
    {CLAP_VERSION_INIT, .id = "late", .name = "Late"},
    {CLAP_VERSION_INIT, .id = "caller", .name = "Caller"},
    {CLAP_VERSION_INIT, .id = "ticker", .name = "Ticker"},
};

typedef struct strict {
    clap_plugin_t plugin;
    const clap_host_t *host;
    const clap_host_thread_check_t *threads;
    const clap_host_timer_support_t *timers;
    clap_id timer;
    enum stage stage;
    _Atomic double gain, next_gain, restarted_gain;
    uint32_t max_frames;
    int64_t elapsed_frames;

    int blocks;
    bool offline, asked_restart, restarted;
    float previous;
} strict;

static bool is_late(const clap_plugin_t *plugin)
{
    return plugin->desc == &KINDS[2];
}

static bool is_caller(const clap_plugin_t *plugin)
{
    return plugin->desc == &KINDS[3];
}

static bool is_ticker(const clap_plugin_t *plugin)
{
    return plugin->desc == &KINDS[4];
}

static void advance(const clap_plugin_t *plugin, enum stage from, enum stage to)
{
    strict *self = plugin->plugin_data;
    const bool audio = from == PROCESSING || to == PROCESSING;
    assert(self->stage == from);
    assert(self->threads->is_audio_thread(self->host) == audio);
    assert(self->threads->is_main_thread(self->host) == !audio);
    self->stage = to;
}

static bool init(const clap_plugin_t *plugin)
{
    strict *self = plugin->plugin_data;
    self->threads = self->host->get_extension(self->host, CLAP_EXT_THREAD_CHECK);
    self->host->request_callback(self->host);
    if (is_ticker(plugin))
        self->timers = self->host->get_extension(self->host, CLAP_EXT_TIMER_SUPPORT);
    return !self->timers || self->timers->register_timer(self->host, 100, &self->timer);
}

static void on_timer(const clap_plugin_t *plugin, clap_id id)
{
    strict *self = plugin->plugin_data;
    assert(id == self->timer && self->threads->is_main_thread(self->host));
    self->gain = self->next_gain;
}

static void on_main_thread(const clap_plugin_t *plugin)
{
    strict *self = plugin->plugin_data;
    if (is_caller(plugin) && self->stage != CREATED) {
        assert(self->threads->is_main_thread(self->host));
        self->gain = self->next_gain;
        return;
    }
    if (self->blocks == 0) {
        advance(plugin, CREATED, CALLED_BACK);
        return;
    }
    assert(self->threads->is_main_thread(self->host));
    self->asked_restart = true;
    self->host->request_restart(self->host);
}

static bool activate(const clap_plugin_t *plugin, double rate_hz, uint32_t least, uint32_t most)
{
    assert(rate_hz > 0 && least > 0);
    advance(plugin, CALLED_BACK, ACTIVE);
    strict *self = plugin->plugin_data;
    self->max_frames = most;
    self->restarted = self->asked_restart;
    return true;
}

static bool start_processing(const clap_plugin_t *plugin)
{
    advance(plugin, ACTIVE, PROCESSING);
    return true;
}

static void stop_processing(const clap_plugin_t *plugin)
{
    advance(plugin, PROCESSING, ACTIVE);
}

static void deactivate(const clap_plugin_t *plugin)
{
    advance(plugin, ACTIVE, CALLED_BACK);
    strict *self = plugin->plugin_data;
    const clap_host_params_t *params = self->host->get_extension(self->host, CLAP_EXT_PARAMS);
    self->restarted_gain = self->gain;
    if (self->asked_restart)
        params->rescan(self->host, CLAP_PARAM_RESCAN_ALL);
}

static void destroy(const clap_plugin_t *plugin)
{
    advance(plugin, CALLED_BACK, CREATED);
    const strict *self = plugin->plugin_data;
    assert(!self->timers || self->timers->unregister_timer(self->host, self->timer));
    free(plugin->plugin_data);
}

static void delay_or_mute(strict *self, float *samples, uint32_t frames)
{
    if (++self->blocks == 3 && self->offline)
        self->host->request_callback(self->host);
    for (uint32_t i = 0; i < frames; i++) {
        const float sample = samples[i];
        samples[i] = self->restarted ? self->previous : 0;
        self->previous = sample;
    }
}

static _Atomic double *gain_of(strict *self)
{
    return self->restarted ? &self->restarted_gain : &self->gain;
}

static clap_process_status process(const clap_plugin_t *plugin, const clap_process_t *block)
{
    strict *self = plugin->plugin_data;
    advance(plugin, PROCESSING, PROCESSING);
    assert(block->frames_count <= self->max_frames && block->steady_time == self->elapsed_frames);
    self->elapsed_frames += block->frames_count;
    for (uint32_t i = 0; i < block->in_events->size(block->in_events); i++) {
        const clap_event_param_value_t *event =
            (const void *)block->in_events->get(block->in_events, i);
        if (event->header.type == CLAP_EVENT_NOTE_ON) {
            const clap_event_note_t *note = (const void *)event;
            assert(is_caller(plugin) && note->header.size == sizeof *note && note->key == 60);
            block->audio_inputs->data32[0][note->header.time] += (float)note->velocity;
            continue;
        }
        assert(event->header.size == sizeof *event && event->param_id == GAIN_ID);
        *(_Atomic double *)event->cookie = event->value;
        if (is_caller(plugin))
            self->host->request_callback(self->host);
    }
    for (uint32_t i = 0; i < block->frames_count; i++)
        block->audio_outputs->data32[0][i] =
            (float)*gain_of(self) * block->audio_inputs->data32[0][i];
    float *const *key = block->audio_inputs[1].data32;
    for (uint32_t i = 0; i < block->frames_count; i++) {
        block->audio_outputs->data32[0][i] += key[0][i] - 2 * key[1][i];
        key[0][i] = 1;
    }
    if (is_late(plugin))
        delay_or_mute(self, block->audio_outputs->data32[0], block->frames_count);
    return plugin->desc == &KINDS[1] ? CLAP_PROCESS_ERROR : CLAP_PROCESS_CONTINUE;
}

static uint32_t count_ports(const clap_plugin_t *plugin, bool input)
{
    (void)plugin;
    return input ? 2 : 1;
}

static bool get_port(const clap_plugin_t *plugin, uint32_t index, bool input,
                     clap_audio_port_info_t *info)
{
    (void)plugin, (void)input;
    *info = (clap_audio_port_info_t){.flags = index ? 0 : CLAP_AUDIO_PORT_IS_MAIN,
                                     .channel_count = 1 + index};
    return true;
}

static uint32_t count_params(const clap_plugin_t *plugin)
{
    (void)plugin;
    return 1;
}

static bool get_param(const clap_plugin_t *plugin, uint32_t index, clap_param_info_t *info)
{
    (void)index;
    strict *self = plugin->plugin_data;
    *info = (clap_param_info_t){.id = GAIN_ID,
                                .flags = CLAP_PARAM_REQUIRES_PROCESS,
                                .cookie = is_caller(plugin) || is_ticker(plugin) ? &self->next_gain
                                                                                 : gain_of(self),
                                .name = "Gain",
                                .max_value = 8,
                                .default_value = 1};
    return true;
}

static uint32_t count_note_ports(const clap_plugin_t *plugin, bool input)
{
    return is_caller(plugin) && input;
}

static bool get_note_port(const clap_plugin_t *plugin, uint32_t index, bool input,
                          clap_note_port_info_t *info)
{
    (void)plugin, (void)index, (void)input;
    *info = (clap_note_port_info_t){.supported_dialects = CLAP_NOTE_DIALECT_CLAP};
    return true;
}

static uint32_t get_latency(const clap_plugin_t *plugin)
{
    return ((const strict *)plugin->plugin_data)->restarted;
}

static bool set_render_mode(const clap_plugin_t *plugin, clap_plugin_render_mode mode)
{
    ((strict *)plugin->plugin_data)->offline = mode == CLAP_RENDER_OFFLINE;
    return true;
}

static const void *get_extension(const clap_plugin_t *plugin, const char *id)
{
    static const clap_plugin_audio_ports_t PORTS = {count_ports, get_port};
    static const clap_plugin_params_t PARAMS = {.count = count_params, .get_info = get_param};
    static const clap_plugin_note_ports_t NOTES = {count_note_ports, get_note_port};
    static const clap_plugin_latency_t LATENCY = {get_latency};
    static const clap_plugin_render_t RENDER = {.set = set_render_mode};
    static const clap_plugin_timer_support_t TIMER = {on_timer};
    if (strcmp(id, CLAP_EXT_TIMER_SUPPORT) == 0)
        return &TIMER;
    if (is_late(plugin) && strcmp(id, CLAP_EXT_LATENCY) == 0)
        return &LATENCY;
    if (is_late(plugin) && strcmp(id, "clap.render") == 0)
        return &RENDER;
    if (strcmp(id, CLAP_EXT_NOTE_PORTS) == 0)
        return &NOTES;
    if (strcmp(id, CLAP_EXT_AUDIO_PORTS) == 0)
        return &PORTS;
    return strcmp(id, CLAP_EXT_PARAMS) == 0 ? &PARAMS : NULL;
}

static uint32_t count_kinds(const clap_plugin_factory_t *factory)
{
    (void)factory;
    return sizeof KINDS / sizeof *KINDS;
}

static const clap_plugin_descriptor_t *get_kind(const clap_plugin_factory_t *factory,
                                                uint32_t index)
{
    (void)factory;
    return &KINDS[index];
}

static const clap_plugin_t *create(const clap_plugin_factory_t *factory, const clap_host_t *host,
                                   const char *id)
{
    strict *self = malloc(sizeof *self);
    assert(self != NULL);
    uint32_t kind = 0;
    while (strcmp(KINDS[kind].id, id) != 0)
        kind++;
    *self = (strict){.plugin = {get_kind(factory, kind), self, init, destroy, activate, deactivate,
                                start_processing, stop_processing, NULL, process, get_extension,
                                on_main_thread},
                     .host = host,
                     .gain = 1,
                     .next_gain = 1};
    return &self->plugin;
}

static bool init_entry(const char *path)
{
    static bool done;
    assert(!done && *path == '/');
    done = true;
    return true;
}

static const void *get_factory(const char *id)
{
    static const clap_plugin_factory_t FACTORY = {count_kinds, get_kind, create};
    return strcmp(id, CLAP_PLUGIN_FACTORY_ID) == 0 ? &FACTORY : NULL;
}

const clap_plugin_entry_t clap_entry = {CLAP_VERSION_INIT, init_entry, NULL, get_factory};
