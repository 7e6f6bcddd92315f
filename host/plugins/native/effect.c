/* Presents a plugin to the engine as an effect, with every path and function that it expects. */
#include "host/plugins/native/internal.h"

#include <stdlib.h>
#include <string.h>

#include "host/graph/loader.h"

typedef struct instance {
    const wfx_native *native;
    void *effect; /* the plugin's own */
    wfx_shape shape;
    uint32_t inputs, rate_hz;
    wfx_soft_gpu soft; /* for prepare(), if the gpu path is to run on the CPU */
    bool is_prepared_on_gpu;
} instance;

typedef struct run {
    const wfx_path *path;
    wfx_domain domain; /* as the path sees it */
    wfx_soft_gpu soft;
    void *state; /* the plugin's own */
} run;

static wfx_domain serving_domain(const wfx_native *native, wfx_domain domain)
{
    return domain == WFX_DOMAIN_F32 && !native->plugin.cpu ? WFX_DOMAIN_GPU : domain;
}

static void plan(const instance *self, wfx_domain domain, const wfx_request *request,
                 wfx_stage *stage)
{
    const wfx_path *path = &self->native->paths[serving_domain(self->native, domain)];
    if (path->plan)
        path->plan(self->effect, request, stage);
    if (stage->block_frames == 0)
        stage->block_frames = 1;
}

static wfx_status check_stage(const wfx_setup *setup, wfx_error *err)
{
    const uint32_t block = setup->stage.block_frames;
    if (block & (block - 1))
        return wfx_fail(err, WFX_ERR_CONTENT,
                        "its plan() asks for blocks of %u frames; make that a power of two", block);
    if (setup->max_frames % block)
        return wfx_fail(
            err, WFX_ERR_CONTENT,
            "it needs blocks of %u frames, and calls here are of %u; raise option 'block'", block,
            setup->max_frames);
    return WFX_OK;
}

static wfx_status start(const instance *self, wfx_domain domain, wfx_setup setup, void **state,
                        wfx_error *err)
{
    run *started = *state = calloc(1, sizeof *started);
    if (!started)
        return wfx_out_of_memory(err);
    started->domain = serving_domain(self->native, domain);
    started->path = &self->native->paths[started->domain];
    if (started->domain != domain) {
        started->soft = wfx_soft_gpu_on(setup.host, self->native->entry->c_builds);
        setup.gpu = &started->soft.gpu;
    }
    wfx_status status = check_stage(&setup, err);
    if (started->domain != domain && self->is_prepared_on_gpu)
        status = wfx_fail(
            err, WFX_ERR_DEVICE,
            "it was prepared on a GPU and has no cpu path; start again with option 'backend=cpu'");
    if (status == WFX_OK)
        status = started->path->start(self->effect, &setup, &started->state, err);
    if (status != WFX_OK)
        wfx_error_set(err, "%s: %s", self->native->plugin.name, err->message);
    return status;
}

/* A path's functions are not passed their domain, so each domain needs its own set. */
#define DEFINE_DOMAIN(name, domain)                                                           \
    static void plan_##name(const void *effect, const wfx_request *request, wfx_stage *stage) \
    {                                                                                         \
        plan(effect, domain, request, stage);                                                 \
    }                                                                                         \
    static wfx_status start_##name(const void *effect, const wfx_setup *setup, void **state,  \
                                   wfx_error *err)                                            \
    {                                                                                         \
        return start(effect, domain, *setup, state, err);                                     \
    }
DEFINE_DOMAIN(reference, WFX_DOMAIN_F64)
DEFINE_DOMAIN(cpu, WFX_DOMAIN_F32)
DEFINE_DOMAIN(gpu, WFX_DOMAIN_GPU)

static wfx_status process(void *state, wfx_bus in, wfx_bus out, uint32_t frames, wfx_error *err)
{
    const run *self = state;
    in.domain = out.domain = self->domain;
    return self->path->process(self->state, in, out, frames, err);
}

static void stop(void *state)
{
    run *self = state;
    if (self->state)
        self->path->stop(self->state);
    free(self);
}

static wfx_status reset(void *state, wfx_error *err)
{
    const run *self = state;
    return self->path->reset(self->state, err);
}

static bool set(void *state, size_t param, double number)
{
    const run *self = state;
    return self->path->set(self->state, param, number);
}

static void glide(void *state, size_t param, const wfx_value *value, uint32_t frames)
{
    const run *self = state;
    self->path->glide(self->state, param, value, frames);
}

static void set_tempo(void *state, double bpm, uint32_t frames)
{
    const run *self = state;
    self->path->set_tempo(self->state, bpm, frames);
}

static void midi(void *state, const uint8_t message[3])
{
    const run *self = state;
    self->path->midi(self->state, message);
}

/* With the values laid out by the plugin's own wfx_value; free() them. NULL if memory ran out. */
static wfx_opening convert_opening(const wfx_native *native, wfx_opening opening)
{
    const size_t count = native->plugin.param_count, value_bytes = native->entry->value_bytes;
    wfx_value *values = calloc(count + 1, sizeof *values);
    for (size_t i = 0; values && i < count; i++)
        memcpy((char *)values + i * value_bytes, &opening.values[i], value_bytes);
    opening.values = values;
    return opening;
}

static wfx_status open_plugin(const wfx_opening *opening, void **effect, wfx_shape *shape,
                              wfx_error *err)
{
    const wfx_native *native = (const wfx_native *)opening->effect;
    instance *self = *effect = malloc(sizeof *self);
    if (!self)
        return wfx_out_of_memory(err);
    *self = (instance){native, .inputs = opening->input.channels + opening->sidechain_channels,
                       .rate_hz = opening->input.rate_hz};
    const wfx_opening theirs = convert_opening(native, *opening);
    const wfx_status status = theirs.values
                                  ? native->plugin.open(&theirs, &self->effect, shape, err)
                                  : wfx_out_of_memory(err);
    free((void *)theirs.values);
    self->shape = *shape;
    return status == WFX_OK ? wfx_native_validate_shape("open", shape, self->rate_hz, err) : status;
}

static wfx_status check_glide(const void *effect, const wfx_opening *opening,
                              wfx_glide_check *check, wfx_error *err)
{
    const instance *self = effect;
    const wfx_opening theirs = convert_opening(self->native, *opening);
    const wfx_status status =
        theirs.values ? self->native->plugin.check_glide(self->effect, &theirs, check, err)
                      : wfx_out_of_memory(err);
    free((void *)theirs.values);
    if (status != WFX_OK || !check->possible)
        return status;
    wfx_shape shape = self->shape;
    shape.tail_frames = check->tail_frames;
    shape.decay_frames = check->decay_frames;
    return wfx_native_validate_shape("check_glide", &shape, self->rate_hz, err);
}

static wfx_status prepare(void *effect, const wfx_host *host, wfx_domain domain, wfx_gpu *gpu,
                          wfx_error *err)
{
    instance *self = effect;
    const wfx_domain serving = serving_domain(self->native, domain);
    self->soft = wfx_soft_gpu_on(host, self->native->entry->c_builds);
    self->is_prepared_on_gpu = domain == WFX_DOMAIN_GPU;
    const wfx_status status = self->native->plugin.prepare(
        self->effect, host, serving, serving == domain ? gpu : &self->soft.gpu, err);
    return status;
}

/* The host frees each part's effect, so parts cannot be wrapped, and their paths are used in place.
 */
_Static_assert(sizeof(wfx_path) == 12 * sizeof(void (*)(void)),
               "widen the paths of a plugin's parts");

static wfx_status split(const void *effect, const wfx_split_request *request, wfx_part **parts,
                        size_t *count, wfx_error *err)
{
    const instance *self = effect;
    const wfx_descriptor *plugin = &self->native->plugin;
    const wfx_part whole = {.inputs = self->inputs, .outputs = self->shape.outputs};
    wfx_status status = plugin->split(self->effect, request, parts, count, err);
    *count = *parts ? *count : 0;
    if (status == WFX_OK)
        status = wfx_native_validate_parts(plugin, request, whole, *parts, *count, err);
    return status == WFX_OK ? WFX_OK : wfx_fail(err, status, "%s: %s", plugin->name, err->message);
}

static bool latency_moved(const void *effect)
{
    const instance *self = effect;
    return self->native->plugin.latency_moved(self->effect);
}

static uint64_t largest_buffer(const void *effect, const wfx_stage *stage, uint32_t max_frames)
{
    const instance *self = effect;
    return self->native->plugin.largest_buffer(self->effect, stage, max_frames);
}

static void close_plugin(void *effect)
{
    instance *self = effect;
    if (self->effect)
        self->native->plugin.close(self->effect);
    free(self);
}

void wfx_native_adapt(wfx_native *native)
{
    static const wfx_path adapters[WFX_DOMAIN_COUNT] = {
        {plan_reference, start_reference, process, .stop = stop},
        {plan_cpu, start_cpu, process, .stop = stop},
        {plan_gpu, start_gpu, process, .stop = stop},
    };
    const wfx_descriptor *plugin = &native->plugin;
    const wfx_c_build *build = native->entry->c_builds;
    wfx_descriptor *effect = &native->effect;
    *effect = *plugin;
    effect->open = open_plugin;
    effect->close = close_plugin;
    effect->check_glide = plugin->check_glide ? check_glide : NULL;
    effect->prepare = plugin->prepare ? prepare : NULL;
    effect->split = plugin->split ? split : NULL;
    effect->latency_moved = plugin->latency_moved ? latency_moved : NULL;
    effect->largest_buffer = plugin->largest_buffer ? largest_buffer : NULL;
    if (plugin->gpu && build && !plugin->program)
        effect->program = build->program;
    const wfx_path **paths[] = {&effect->reference, &effect->cpu, &effect->gpu};
    for (wfx_domain domain = 0; domain < WFX_DOMAIN_COUNT; domain++) {
        const wfx_path *theirs = &native->paths[serving_domain(native, domain)];
        wfx_path *ours = &native->adapters[domain];
        *ours = adapters[domain];
        ours->reset = theirs->reset ? reset : NULL;
        ours->set = theirs->set ? set : NULL;
        ours->glide = theirs->glide ? glide : NULL;
        ours->set_tempo = theirs->set_tempo ? set_tempo : NULL;
        ours->midi = theirs->midi ? midi : NULL;
        *paths[domain] = theirs->start ? ours : NULL;
    }
}

bool wfx_effect_is_native(const wfx_descriptor *effect)
{
    return effect && effect->open == open_plugin;
}
