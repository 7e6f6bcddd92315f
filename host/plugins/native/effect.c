/* Presents a plugin to the engine as an effect, with every path and function that it expects. */
#include "host/plugins/native/parts.h"

#include <stdlib.h>
#include <string.h>

#include "host/graph/loader.h"

/* Far beyond any real tail, and far short of overflowing a count of frames. */
enum { LONGEST_TAIL_SECONDS = 24 * 60 * 60 };

typedef struct instance {
    const wfx_native *native;
    void *effect; /* the plugin's own */
} instance;

typedef struct run {
    const char *name;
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
    started->name = self->native->plugin.name;
    started->domain = serving_domain(self->native, domain);
    started->path = &self->native->paths[started->domain];
    if (started->domain != domain) {
        started->soft = wfx_soft_gpu_on(setup.host, self->native->entry->c_builds);
        setup.gpu = &started->soft.gpu;
    }
    wfx_status status = check_stage(&setup, err);
    wfx_running_plugin = started->name;
    if (status == WFX_OK)
        status = started->path->start(self->effect, &setup, &started->state, err);
    wfx_running_plugin = NULL;
    if (status != WFX_OK)
        wfx_error_set(err, "%s: %s", self->native->plugin.name, err->message);
    return status;
}

/* The engine tells a path's domain only by which path it calls. */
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
    wfx_running_plugin = self->name;
    if (self->state)
        self->path->stop(self->state);
    wfx_running_plugin = NULL;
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
    return self->path->set && self->path->set(self->state, param, number);
}

static bool layout_fits(const wfx_shape *shape)
{
    for (uint32_t channel = 0; shape->layout && channel < WFX_MAX_LAYOUT_CHANNELS; channel++) {
        const bool has_speaker = channel < shape->outputs && !shape->layout->b_format;
        if (shape->layout->speakers[channel] > (has_speaker ? WFX_MASK_BITS : WFX_SPEAKER_NONE))
            return false;
    }
    return true;
}

static wfx_status open_plugin(const wfx_opening *opening, void **effect, wfx_shape *shape,
                              wfx_error *err)
{
    const wfx_native *native = (const wfx_native *)opening->effect;
    const size_t count = native->plugin.param_count, value_bytes = native->entry->value_bytes;
    instance *self = *effect = calloc(1, sizeof *self);
    wfx_value *values = calloc(count + 1, sizeof *values);
    wfx_status status = self && values ? WFX_OK : wfx_out_of_memory(err);
    if (status == WFX_OK) {
        for (size_t i = 0; i < count; i++)
            memcpy((char *)values + i * value_bytes, &opening->values[i], value_bytes);
        wfx_opening theirs = *opening;
        theirs.values = values;
        self->native = native;
        status = native->plugin.open(&theirs, &self->effect, shape, err);
    }
    free(values);
    if (status == WFX_OK && shape->outputs == 0)
        return wfx_fail(err, WFX_ERR_CONTENT,
                        "its open() leaves it no outputs; set the shape's members one by one");
    if (status == WFX_OK &&
        shape->tail_frames > (uint64_t)LONGEST_TAIL_SECONDS * opening->input.rate_hz)
        return wfx_fail(err, WFX_ERR_CONTENT,
                        "its open() states a tail of more than a day; for one with no known end, "
                        "state a shorter one and set tail_is_cap");
    if (status == WFX_OK && !layout_fits(shape))
        return wfx_fail(err, WFX_ERR_CONTENT,
                        "its open() states a layout that does not fit its outputs; give each a "
                        "wfx_speaker, or none for B-format, and leave the rest zero");
    return status;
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
        {plan_reference, start_reference, process, stop, reset, .set = set},
        {plan_cpu, start_cpu, process, stop, reset, .set = set},
        {plan_gpu, start_gpu, process, stop, reset, .set = set},
    };
    const wfx_descriptor *plugin = &native->plugin;
    const wfx_c_build *build = native->entry->c_builds;
    native->effect = (wfx_descriptor){.name = plugin->name,
                                      .summary = plugin->summary,
                                      .params = plugin->params,
                                      .param_count = plugin->param_count,
                                      .wet = plugin->wet,
                                      .dry = plugin->dry,
                                      .open = open_plugin,
                                      .close = close_plugin};
    native->effect.program = plugin->gpu && build ? build->program : NULL;
    const wfx_path **paths[] = {&native->effect.reference, &native->effect.cpu,
                                &native->effect.gpu};
    for (wfx_domain domain = 0; domain < WFX_DOMAIN_COUNT; domain++) {
        const wfx_path *theirs = &native->paths[serving_domain(native, domain)];
        native->adapters[domain] = adapters[domain];
        if (!theirs->reset)
            native->adapters[domain].reset = NULL;
        if (theirs->start)
            *paths[domain] = &native->adapters[domain];
    }
}

bool wfx_effect_is_native(const wfx_descriptor *effect)
{
    return effect && effect->open == open_plugin;
}
