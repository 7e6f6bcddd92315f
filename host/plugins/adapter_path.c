#include "host/plugins/adapter_path.h"

#include <malloc.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <warpfx/counts.h>

#include "host/base/memory.h"
#include "host/plugins/file_check.h"
#include "host/plugins/heartbeat.h"
#include "host/plugins/latency_pad.h"
#include "host/plugins/settle.h"
#include "host/plugins/timeline.h"

/* How long to wait for a plugin's own threads to go idle. */
enum { WAIT_SECONDS = 20 };

static bool describing;
static double probe_wait_seconds = WAIT_SECONDS;

typedef struct instance_state {
    wfx_latency_pad pad; /* with no rings if none is needed */
    atomic_bool wants_service;
} instance_state;

typedef struct running {
    const wfx_adapted *adapted;
    const wfx_host *host;
    void **instances;
    instance_state *states;
    uint32_t instance_count;
    float *samples;
    float **ports; /* as in wfx_settling, and shared by the instances */
    bool has_run;  /* since it settled */
    atomic_bool latency_moved;
    wfx_timeline timeline;
    wfx_plugin_block block;
} running;

wfx_adapted *wfx_adapted_create(wfx_hosted *hosted)
{
    wfx_adapted *self = calloc(1, sizeof *self + hosted->info.control_count * sizeof *self->is_set);
    if (self) {
        self->info = &hosted->info;
        self->shared_threads = &hosted->threads;
    }
    return self;
}

static void plan(const void *effect, const wfx_request *request, wfx_stage *stage)
{
    (void)request;
    const wfx_adapted *adapted = effect;
    if (adapted->whole_blocks)
        stage->block_frames = adapted->setup.block_frames;
}

static wfx_status allocate(const wfx_adapted *adapted, const wfx_host *host,
                           uint32_t instance_count, void **state, wfx_error *err)
{
    const wfx_plugin_info *info = adapted->info;
    const size_t port_count = (size_t)wfx_plugin_all_inputs(info) + info->outputs;
    running *self = *state = calloc(1, sizeof *self);
    if (!self)
        return wfx_out_of_memory(err);
    self->adapted = adapted;
    self->host = host;
    self->instances = calloc(instance_count, sizeof *self->instances);
    self->states = calloc(instance_count, sizeof *self->states);
    self->samples = host->allocate(port_count * adapted->setup.block_frames * sizeof(float));
    self->ports = calloc(port_count, sizeof *self->ports);
    if (!self->instances || !self->states || !self->samples || !self->ports ||
        !wfx_timeline_init(&self->timeline, info, &adapted->setup))
        return wfx_out_of_memory(err);
    for (size_t i = 0; i < port_count; i++)
        self->ports[i] = self->samples + i * adapted->setup.block_frames;
    return WFX_OK;
}

/* Some plugins, such as mda's BeatBox, play memory that they never cleared. That is silent in a
 * fresh process, and can be any noise once memory is reused, so glibc is told to clear it. */
static void clear_new_memory(bool on)
{
#ifdef M_PERTURB
    mallopt(M_PERTURB, on ? 0xff : 0); /* malloc() fills with the complement */
#else
    (void)on;
#endif
}

/* Call it under the formats' lock. `settling` has its watch, threads and budget. */
static wfx_status make_instances(running *self, uint32_t count, wfx_settling *settling,
                                 wfx_error *err)
{
    const wfx_adapted *adapted = self->adapted;
    const wfx_plugin_info *info = adapted->info;
    wfx_status status = WFX_OK;
    clear_new_memory(true);
    for (; self->instance_count < count && status == WFX_OK; wfx_heartbeat())
        status = info->format->instantiate(info, &adapted->setup,
                                           &self->instances[self->instance_count++], err);
    clear_new_memory(false);
    settling->info = info;
    settling->setup = &adapted->setup;
    settling->instances = self->instances;
    settling->instance_count = count;
    settling->ports = self->ports;
    return status == WFX_OK ? wfx_settle(settling, adapted->drift_frames, err) : status;
}

/* Call it under the formats' lock. Some formats report only a latency that they have been asked
 * for. */
static wfx_status watch_latency(running *self, wfx_error *err)
{
    const wfx_adapted *adapted = self->adapted;
    const wfx_plugin_info *info = adapted->info;
    const bool pads = adapted->holds_latency && adapted->latency_frames > 0;
    for (size_t i = 0; i < self->instance_count; i++) {
        info->format->latency_frames(self->instances[i]);
        if (pads && !wfx_latency_pad_init(&self->states[i].pad, info->outputs,
                                          adapted->latency_frames, adapted->setup.block_frames))
            return wfx_out_of_memory(err);
    }
    return WFX_OK;
}

static wfx_status start(const void *effect, const wfx_setup *setup, void **state, wfx_error *err)
{
    const wfx_adapted *adapted = effect;
    wfx_status status = allocate(adapted, setup->host, adapted->instances, state, err);
    if (status != WFX_OK)
        return status;

    wfx_thread_watch watch;
    wfx_formats_lock();
    wfx_thread_watch_begin(&watch);
    wfx_own_threads threads = *adapted->shared_threads;
    /* The budget is larger than the probe's, so that whatever finished in time there also does
     * here. */
    const double budget_seconds = adapted->never_idle ? 0 : 2.0 * WAIT_SECONDS * adapted->instances;
    wfx_settling settling = {.watch = &watch,
                             .threads = &threads,
                             .budget_seconds = budget_seconds,
                             .skips_polls = adapted->skips_polls};
    status = make_instances(*state, adapted->instances, &settling, err);
    if (status == WFX_OK)
        status = watch_latency(*state, err);
    wfx_thread_watch_end(&watch);
    wfx_formats_unlock();
    return status;
}

static void stop(void *state)
{
    running *self = state;
    const wfx_plugin_info *info = self->adapted->info;
    wfx_formats_lock();
    for (size_t i = 0; i < self->instance_count; i++)
        if (self->instances[i])
            info->format->destroy(self->instances[i]);
    wfx_formats_unlock();
    for (size_t i = 0; i < self->instance_count; i++)
        wfx_memory_release(self->states[i].pad.rings);
    self->host->release(self->samples);
    free(self->timeline.waiting);
    free(self->states);
    free(self->instances);
    free(self->ports);
    free(self);
}

static wfx_status run_probe(wfx_adapted *adapted, running *probe, int opens, wfx_error *err)
{
    const wfx_plugin_info *info = adapted->info;
    wfx_thread_watch watch;
    wfx_formats_lock();
    wfx_thread_watch_begin(&watch);
    /* The threads that end with the probe drop out of the list when they are next looked at. */
    wfx_settling settling = {
        .watch = &watch, .threads = adapted->shared_threads, .budget_seconds = probe_wait_seconds};
    wfx_drift drift = {0};
    wfx_status status = make_instances(probe, 1, &settling, err);
    adapted->never_idle = settling.budget_seconds <= 0;
    adapted->skips_polls = settling.skips_polls;
    if (status == WFX_OK && !describing)
        status = wfx_settle_measure(&settling, &drift, err);
    if (status == WFX_OK) {
        adapted->drift_frames = drift.frames;
        adapted->latency_frames = info->format->latency_frames(probe->instances[0]);
        if (info->format->tail_frames)
            adapted->tail_frames = info->format->tail_frames(probe->instances[0]);
        status =
            wfx_file_check(opens, info, &adapted->setup, probe->instances[0], drift.silent, err);
    }
    wfx_thread_watch_end(&watch);
    wfx_formats_unlock();
    return status;
}

wfx_status wfx_adapter_probe(wfx_adapted *adapted, const wfx_host *host, wfx_error *err)
{
    void *probe = NULL;
    const int opens = wfx_file_check_begin(&adapted->setup);
    wfx_status status = allocate(adapted, host, 1, &probe, err);
    if (status == WFX_OK)
        status = run_probe(adapted, probe, opens, err);
    if (probe)
        stop(probe);
    if (opens >= 0)
        close(opens);
    if (status == WFX_OK && adapted->never_idle && !describing)
        host->tell(host, WFX_WARNING,
                   "a thread of %s is still busy after %d s, so the plugin may not have finished "
                   "loading; check the start of the sound",
                   adapted->info->name, WAIT_SECONDS);
    return status;
}

void wfx_adapter_describe_only(double wait_seconds)
{
    probe_wait_seconds = wait_seconds;
    describing = true;
}

bool wfx_adapter_bound(const wfx_plugin_control *control, uint32_t rate_hz, double *number)
{
    const double scale = control->bounds_follow_rate ? rate_hz : 1;
    const double given = *number;
    *number = fmin(fmax(given, control->min * scale), control->max * scale);
    return !control->bounds_follow_rate || fabs(*number - given) <= 1e-6 * fabs(given);
}

static void locate(void *state, int64_t frame, double beats)
{
    wfx_transport *transport = &((running *)state)->timeline.transport;
    transport->frame = frame;
    transport->beats = beats;
}

static void set_tempo(void *state, double bpm, uint32_t frames)
{
    (void)frames;
    ((running *)state)->timeline.transport.tempo_bpm = bpm;
}

static void midi(void *state, const uint8_t message[3])
{
    running *self = state;
    if (self->adapted->info->takes_midi)
        wfx_timeline_add(&self->timeline,
                         (wfx_plugin_event){.control = WFX_MIDI_EVENT,
                                            .midi = {message[0], message[1], message[2]}});
}

double wfx_adapter_take_value(const wfx_adapted *adapted, size_t param, const wfx_value *value)
{
    const wfx_plugin_control *control = &adapted->info->controls[param];
    double number = control->type == WFX_CONTROL_INTEGER ? round(value->number) : value->number;
    if (isnan(number))
        number = wfx_plugin_default(control, adapted->setup.rate_hz);
    wfx_adapter_bound(control, adapted->setup.rate_hz, &number);
    ((wfx_adapted *)adapted)->is_set[param] = true;
    return number;
}

/* The plugin gets the whole step at once, and does its own smoothing. */
static void glide(void *state, size_t param, const wfx_value *value, uint32_t frames)
{
    (void)frames;
    running *self = state;
    const double number = wfx_adapter_take_value(self->adapted, param, value);
    wfx_timeline_add(&self->timeline,
                     (wfx_plugin_event){.control = (uint32_t)param, .number = number});
}

static void fill_port(wfx_feed feed, float *port, wfx_bus in, size_t channel, uint32_t frames)
{
    if (feed == WFX_FEED_MEAN) {
        for (size_t i = 0; i < frames; i++) {
            double sum = 0;
            for (size_t other = 0; other < in.channels; other++)
                sum += wfx_bus_sample(in, other, i);
            port[i] = (float)(sum / in.channels);
        }
    } else if (channel >= in.channels) {
        memset(port, 0, frames * sizeof *port);
    } else {
        for (size_t i = 0; i < frames; i++)
            port[i] = (float)wfx_bus_sample(in, channel, i);
    }
}

static void copy_output(const float *port, wfx_bus out, size_t channel, uint32_t frames)
{
    if (out.domain == WFX_DOMAIN_F32)
        memcpy(wfx_bus_f32(out, channel), port, frames * sizeof *port);
    else
        for (size_t i = 0; i < frames; i++)
            wfx_bus_f64(out, channel)[i] = port[i];
}

/* Ports are in the plugin's own order in its description, and main inputs come first in a run. */
static void fill_all_inputs(const running *self, size_t instance, wfx_bus in, uint32_t frames)
{
    const wfx_plugin_info *info = self->adapted->info;
    float *const *main = self->ports, *const *sidechain = main + info->inputs;
    size_t channel = instance * wfx_plugin_all_inputs(info);
    for (size_t i = 0; i < info->audio_port_count; i++)
        if (info->audio_ports[i].is_input)
            fill_port(self->adapted->feed, info->audio_ports[i].is_main ? *main++ : *sidechain++,
                      in, channel++, frames);
}

static void fill_inputs(const running *self, size_t instance, wfx_bus in, uint32_t frames)
{
    const wfx_adapted *adapted = self->adapted;
    const wfx_plugin_info *info = adapted->info;
    wfx_bus sidechain = wfx_bus_skip(in, adapted->channels * in.stride);
    sidechain.channels = adapted->sidechain_channels;
    in.channels = adapted->channels;
    if (adapted->feeds_sidechains) {
        fill_all_inputs(self, instance, in, frames);
        return;
    }
    for (size_t i = 0; i < info->inputs; i++)
        fill_port(adapted->feed, self->ports[i], in, instance * info->inputs + i, frames);
    const size_t first =
        adapted->sidechain_feed == WFX_FEED_EACH ? 0 : instance * info->sidechain_inputs;
    for (size_t i = 0; i < info->sidechain_inputs; i++)
        fill_port(adapted->sidechain_feed, self->ports[info->inputs + i], sidechain, first + i,
                  frames);
}

typedef struct service {
    const wfx_format *format;
    void *instance;
    wfx_error *err;
    wfx_status status;
    uint32_t latency_frames;
} service;

static void serve_between_runs(void *argument)
{
    service *self = argument;
    wfx_formats_lock();
    self->status = self->format->serve(self->instance, true, &(bool){0}, self->err);
    if (self->status == WFX_OK)
        self->latency_frames = self->format->latency_frames(self->instance);
    wfx_formats_unlock();
}

static wfx_status run_instance(running *self, size_t index, float *const *outputs, wfx_error *err)
{
    const wfx_adapted *adapted = self->adapted;
    const wfx_plugin_info *info = adapted->info;
    instance_state *state = &self->states[index];
    const uint32_t frames = self->block.frames;

    /* An output that the plugin leaves unwritten must not repeat another's. */
    for (size_t i = 0; i < info->outputs; i++)
        memset(outputs[i], 0, frames * sizeof(float));
    if (!self->has_run)
        wfx_clear_stack();
    self->has_run = true;
    wfx_plugin_report report =
        info->format->run(self->instances[index], self->ports, outputs, &self->block);

    /* Offline, the plugin is served at once, so that every render is the same. */
    service turn = {info->format, self->instances[index], .err = err};
    if (!adapted->setup.live && (report.wants_service || report.wants_restart)) {
        if (wfx_formats_call_main_thread)
            wfx_formats_call_main_thread(serve_between_runs, &turn);
        else
            serve_between_runs(&turn);
        report = (wfx_plugin_report){.latency_frames = turn.latency_frames};
    }
    if (report.wants_service)
        state->wants_service = true;
    if (report.wants_restart || report.latency_frames > adapted->latency_frames)
        self->latency_moved = true;
    if (state->pad.rings)
        wfx_latency_pad_process(&state->pad, outputs, frames, report.latency_frames);
    return turn.status;
}

/* Blocks that events cut short do not move the later ones. */
static wfx_status process(void *state, wfx_bus in, wfx_bus out, uint32_t frames, wfx_error *err)
{
    running *self = state;
    const wfx_plugin_info *info = self->adapted->info;
    const uint32_t block_frames = self->adapted->setup.block_frames;
    float *const *outputs = self->ports + wfx_plugin_all_inputs(info);
    wfx_status status = WFX_OK;
    for (uint32_t done = 0; done < frames && status == WFX_OK; done += self->block.frames) {
        const size_t most = wfx_min(frames - done, block_frames - done % block_frames);
        wfx_timeline_advance(&self->timeline, (uint32_t)most, &self->block);
        for (size_t index = 0; index < self->instance_count && status == WFX_OK; index++) {
            fill_inputs(self, index, wfx_bus_skip(in, done), self->block.frames);
            status = run_instance(self, index, outputs, err);
            for (size_t i = 0; i < info->outputs; i++)
                copy_output(outputs[i], wfx_bus_skip(out, done), index * info->outputs + i,
                            self->block.frames);
        }
    }
    return status;
}

/* Only a restart can fail, and none is done here. */
static bool serve(void *state)
{
    const running *self = state;
    const wfx_plugin_info *info = self->adapted->info;
    for (size_t i = 0; i < self->instance_count; i++) {
        if (!atomic_exchange(&self->states[i].wants_service, false))
            continue;
        wfx_formats_lock();
        info->format->serve(self->instances[i], false, &(bool){0}, &(wfx_error){""});
        wfx_formats_unlock();
    }
    return self->latency_moved;
}

/* All the instances have the same settings. */
static wfx_status save_state(void *state, const char *path, wfx_error *err)
{
    const running *self = state;
    const wfx_plugin_info *info = self->adapted->info;
    wfx_formats_lock();
    const wfx_status status = info->format->save_state(self->instances[0], path, err);
    wfx_formats_unlock();
    return status;
}

const wfx_path wfx_adapter_path = {.plan = plan,
                                   .start = start,
                                   .process = process,
                                   .stop = stop,
                                   .glide = glide,
                                   .set_tempo = set_tempo,
                                   .midi = midi,
                                   .locate = locate,
                                   .serve = serve,
                                   .save_state = save_state};
