/* Runs one of an effect's paths. */
#include <math.h>
#include <stdlib.h>

#include <warpfx/counts.h>

#include "host/graph/value.h"
#include "host/run/costs.h"
#include "host/run/meters.h"
#include "host/run/mixer.h"
#include "host/run/nodes.h"

/* The length of a hosted plugin's offline block, so that events never cut one. */
enum { EVENT_WINDOW_FRAMES = 512 };

/* A path keeps the wfx_gpu that it started with, but starts on one queue and runs on another. */
typedef struct gpu_proxy {
    wfx_gpu gpu;
    wfx_gpu *target;
} gpu_proxy;

typedef struct effect_node {
    wfx_node node;
    wfx_open_effect *open;
    const wfx_path *path;
    void *effect;
    wfx_stage stage;
    bool is_plugin; /* in this process */
    void *state;
    gpu_proxy proxy;
    uint64_t timeout_ms;       /* what it has added to its GPU's */
    wfx_beat_clock beat_clock; /* with the latest tempo */
    wfx_value values[];        /* the latest word and number of each parameter */
} effect_node;

#define TARGET (((gpu_proxy *)gpu)->target)

static wfx_status proxy_allocate(wfx_gpu *gpu, size_t bytes, wfx_gpu_buffer **out, wfx_error *err)
{
    return TARGET->allocate(TARGET, bytes, out, err);
}

static void proxy_release(wfx_gpu *gpu, wfx_gpu_buffer *buffer)
{
    TARGET->release(TARGET, buffer);
}

static wfx_status proxy_write(wfx_gpu *gpu, wfx_gpu_buffer *to, size_t offset, const void *from,
                              size_t bytes, wfx_error *err)
{
    return TARGET->write(TARGET, to, offset, from, bytes, err);
}

static wfx_status proxy_read(wfx_gpu *gpu, void *to, wfx_gpu_buffer *from, size_t offset,
                             size_t bytes, wfx_error *err)
{
    return TARGET->read(TARGET, to, from, offset, bytes, err);
}

static wfx_status proxy_clear(wfx_gpu *gpu, wfx_gpu_buffer *buffer, wfx_error *err)
{
    return TARGET->clear(TARGET, buffer, err);
}

static wfx_status proxy_find_kernel(wfx_gpu *gpu, const wfx_gpu_program *program, const char *name,
                                    wfx_gpu_kernel **out, wfx_error *err)
{
    return TARGET->find_kernel(TARGET, program, name, out, err);
}

static wfx_status proxy_launch(wfx_gpu *gpu, const wfx_gpu_launch *launch, wfx_error *err)
{
    return TARGET->launch(TARGET, launch, err);
}

static void use_device(effect_node *self, wfx_device *device)
{
    self->proxy.target = device ? &device->gpu : NULL;
}

static void apply(const effect_node *self, size_t param, uint32_t frames)
{
    if (self->path->glide)
        self->path->glide(self->state, param, &self->values[param], frames);
    else if (self->path->set)
        self->path->set(self->state, param, self->values[param].number);
}

/* Several threads may start states of one open effect, and a plugin need not be thread-safe. */
static void lock_plugin(const effect_node *self, int (*change)(pthread_mutex_t *))
{
    if (self->is_plugin)
        change(&self->open->lock);
}

static void stop_path(effect_node *self)
{
    lock_plugin(self, pthread_mutex_lock);
    if (self->state)
        self->path->stop(self->state);
    lock_plugin(self, pthread_mutex_unlock);
    self->state = NULL;
}

/* The effect may have been opened with other values, and have glided since. */
static wfx_status start_path(effect_node *self, wfx_error *err)
{
    const wfx_node *node = &self->node;
    const wfx_descriptor *effect = self->open->opening.effect;
    const wfx_setup setup = {.host = &node->runtime->services.host,
                             .gpu = self->proxy.target ? &self->proxy.gpu : NULL,
                             .stage = self->stage,
                             .rate_hz = node->site.rate_hz,
                             .max_frames = node->site.max_frames};
    lock_plugin(self, pthread_mutex_lock);
    const wfx_status status = self->path->start(self->effect, &setup, &self->state, err);
    lock_plugin(self, pthread_mutex_unlock);
    if (status == WFX_OK && self->path->set_tempo &&
        self->beat_clock.tempo_bpm != self->open->opening.tempo_bpm)
        self->path->set_tempo(self->state, self->beat_clock.tempo_bpm, 0);
    for (size_t i = 0; i < effect->param_count && status == WFX_OK; i++)
        if (effect->params[i].glides && !wfx_values_equal(&self->values[i], &self->open->values[i]))
            apply(self, i, 0);
    return status;
}

/* Far longer than the slowest device needs for a block, of which two are queued offline. A plugin
 * may state no cost, so it is given the length of the sound as well. */
static uint64_t longest_wait_ms(const effect_node *self, const wfx_device *device)
{
    const wfx_node *node = &self->node;
    const double operations_per_second = device->info.is_gpu ? 1e9 : 1e7;
    const double frame_seconds =
        (node->cost.gpu_flops + node->cost.gpu_bytes) / operations_per_second +
        (self->is_plugin ? 1.0 / node->site.rate_hz : 0);
    return (uint64_t)(1000 * frame_seconds * node->site.max_frames) * (node->runtime->live ? 1 : 2);
}

static wfx_status start(wfx_node *node, wfx_error *err)
{
    effect_node *self = (effect_node *)node;
    wfx_device *device = wfx_node_device(node);
    use_device(self, device);
    if (device)
        *device->timeout_ms += self->timeout_ms = longest_wait_ms(self, device);
    return start_path(self, err);
}

static wfx_status run_path(effect_node *self, const wfx_call *call)
{
    const wfx_status status =
        self->path->process(self->state, call->in, call->out, call->frames, call->err);
    if (self->node.reduces && wfx_meters_are_on(&self->node))
        wfx_meter_hold(&self->node.reduction_db,
                       (float)self->open->opening.effect->reduction_db(self->state));
    return status;
}

static void locate(const effect_node *self, int64_t frame)
{
    if (self->path->locate)
        self->path->locate(self->state, frame,
                           wfx_beats_at(self->beat_clock, frame, self->node.site.rate_hz));
}

/* It does not run before the onset of its input, so that the phase of its modulation does not
 * depend on the latency of the blocks and stages before it. */
static wfx_status process(wfx_node *node, const wfx_call *call)
{
    effect_node *self = (effect_node *)node;
    use_device(self, call->device);
    locate(self, call->clock - call->latency);
    if (call->clock >= call->onset || call->warming || node->site.quantum_frames > 1)
        return run_path(self, call);

    const uint32_t early = (uint32_t)wfx_min(call->frames, (uint64_t)(call->onset - call->clock));
    const wfx_call rest = wfx_call_skip(*call, early);
    const wfx_status status = wfx_mix(node, call, NULL, call->out, WFX_NO_TERM, WFX_NO_TERM, early);
    return status == WFX_OK && rest.frames > 0 ? process(node, &rest) : status;
}

static void stop(wfx_node *node)
{
    effect_node *self = (effect_node *)node;
    wfx_device *device = node->runtime ? wfx_node_device(node) : NULL;
    use_device(self, device);
    stop_path(self);
    if (device)
        *device->timeout_ms -= self->timeout_ms;
    if (self->effect != self->open->effect)
        free(self->effect);
    wfx_open_effect_release(self->open);
}

/* Offline, a path with no reset() starts anew. Live that is left to the control thread. */
static wfx_status reset(wfx_node *node, const wfx_call *call)
{
    effect_node *self = (effect_node *)node;
    use_device(self, call->device);
    if (self->path->reset)
        return self->path->reset(self->state, call->err);
    if (node->runtime->live)
        return WFX_OK;
    stop_path(self);
    return start_path(self, call->err);
}

static void glide(wfx_node *node, const wfx_event *event)
{
    effect_node *self = (effect_node *)node;
    wfx_beat_clock *clock = &self->beat_clock;
    locate(self, event->frame);
    if (event->param == WFX_EVENT_BEATS) {
        *clock = (wfx_beat_clock){event->frame, event->number, clock->tempo_bpm};
    } else if (event->param == WFX_EVENT_TEMPO) {
        *clock = (wfx_beat_clock){
            event->frame, wfx_beats_at(*clock, event->frame, node->site.rate_hz), event->number};
        if (self->path->set_tempo)
            self->path->set_tempo(self->state, event->number, event->glide_frames);
    } else if (event->param == WFX_EVENT_MIDI) {
        if (self->path->midi)
            self->path->midi(self->state, event->midi);
    } else {
        self->values[event->param] = (wfx_value){event->word, .number = event->number};
        apply(self, event->param, event->glide_frames);
    }
}

static bool set(wfx_node *node, size_t param, double number)
{
    effect_node *self = (effect_node *)node;
    const bool taken = self->path->set && self->path->set(self->state, param, number);
    if (taken)
        self->values[param] = (wfx_value){WFX_NO_WORD, .number = number};
    return taken;
}

static wfx_cost cost_of(const effect_node *self, wfx_largest_buffer *largest_buffer)
{
    const wfx_site site = self->node.site;
    const wfx_stage *stage = &self->stage;
    const double pace = (double)site.rate_hz / self->open->opening.input.rate_hz;
    const uint64_t bytes = stage->fixed_bytes + stage->bytes_per_frame * site.max_frames;
    if (!wfx_backend_is_gpu(site.backend))
        return (wfx_cost){.host_bytes = bytes, .cpu_seconds = pace * wfx_cpu_seconds(stage)};

    /* A stage that does not say what it streams is taken to pass over all its memory each call. */
    const double streamed = stage->streamed_bytes_per_frame;
    const uint64_t largest =
        largest_buffer ? largest_buffer(self->effect, stage, site.max_frames) : bytes;
    return (wfx_cost){.device_bytes = bytes,
                      .largest_buffer_bytes = largest,
                      .gpu_flops = pace * stage->flops_per_frame,
                      .gpu_bytes =
                          pace * (streamed > 0 ? streamed : (double)bytes / site.max_frames),
                      .gpu_calls = pace / site.max_frames};
}

static const wfx_node_class class = {start, process, stop, reset, glide, .set = set};

wfx_running_path wfx_node_running_path(const wfx_node *node)
{
    while (node && node->class != &class)
        node = node->child;
    const effect_node *self = (const effect_node *)node;
    return self ? (wfx_running_path){self->path, self->state} : (wfx_running_path){0};
}

wfx_node *wfx_effect_node(wfx_site site, const wfx_instance *instance, const wfx_part *part,
                          wfx_stage stage)
{
    const wfx_entry *entry = instance->entry;
    const size_t count = entry->effect->param_count;
    site.quantum_frames = stage.block_frames;
    effect_node *self =
        wfx_node_create(sizeof *self + count * sizeof(wfx_value), &class, site, NULL);
    if (!self) {
        free(part->effect == instance->open->effect ? NULL : part->effect);
        return NULL;
    }
    self->open = wfx_open_effect_retain(instance->open);
    self->path = site.backend == WFX_BACKEND_REFERENCE ? entry->effect->reference
                 : wfx_backend_is_gpu(site.backend)    ? part->gpu
                                                       : part->cpu;
    if (wfx_instance_sandbox(instance))
        self->path = &wfx_instance_sandbox(instance)->path;
    self->effect = part->effect;
    self->stage = stage;
    self->beat_clock.tempo_bpm = instance->tempo_bpm;
    self->is_plugin = entry->plugin && !wfx_instance_sandbox(instance);
    self->proxy.gpu = (wfx_gpu){proxy_allocate, proxy_release,     proxy_write, proxy_read,
                                proxy_clear,    proxy_find_kernel, proxy_launch};
    for (size_t i = 0; i < count; i++)
        self->values[i] = (wfx_value){entry->values[i].word, .number = entry->values[i].number};

    wfx_node *node = &self->node;
    node->inputs = part->inputs;
    node->outputs = part->outputs;
    node->reduces =
        !entry->plugin && entry->effect->reduction_db && self->path == entry->effect->cpu;
    if (self->path->locate)
        node->event_window = (uint32_t)wfx_max(EVENT_WINDOW_FRAMES, stage.block_frames);
    node->cost = cost_of(self, part->largest_buffer);
    if (instance->open->opening.may_glide && wfx_effect_takes_events(entry->effect))
        node->queues = &node->events;
    return node;
}
