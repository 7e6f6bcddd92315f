/* A plugin of two taps, with whichever fault the variable PROBE_FAULT names. */
#include <stdlib.h>
#include <string.h>
#include <warpfx/plugin.h>

#include "probe.cl.h"

enum { MAX_CHANNELS = 8 };

typedef struct probe {
    double gain, last[MAX_CHANNELS];
    wfx_gpu *gpu;
    wfx_gpu_kernel *kernel;
    wfx_gpu_buffer *carried;
} probe;

static bool has(const char *fault)
{
    const char *planted = getenv("PROBE_FAULT");
    return planted && !strcmp(planted, fault);
}

static wfx_status open_probe(const wfx_opening *opening, void **effect, wfx_shape *shape,
                             wfx_error *err)
{
    probe *self = *effect = calloc(1, sizeof *self);
    if (!self)
        return wfx_out_of_memory(err);
    const size_t step = has("older") ? offsetof(wfx_value, cells) : sizeof(wfx_value);
    self->gain = ((const wfx_value *)((const char *)opening->values + step))->number;
    shape->tail_frames = has("endless") ? UINT64_MAX : 1;
    if (has("no outputs"))
        shape->outputs = 0;
    static const wfx_layout three_one = {
        {WFX_SPEAKER_LEFT, WFX_SPEAKER_RIGHT, WFX_SPEAKER_CENTRE, WFX_SPEAKER_LFE}, false};
    if (has("makes 3.1"))
        shape->layout = &three_one;
    return WFX_OK;
}

static void plan(const void *effect, const wfx_request *request, wfx_stage *stage)
{
    (void)effect;
    (void)request;
    stage->block_frames = has("odd block") ? 48 : has("blocks") ? 128 : 1;
}

static wfx_status start(const void *effect, const wfx_setup *setup, void **state, wfx_error *err)
{
    probe *self = *state = malloc(sizeof *self);
    if (!self)
        return wfx_out_of_memory(err);
    *self = *(const probe *)effect;
    if (has("aborts"))
        abort();
    wfx_gpu *gpu = self->gpu = setup->gpu;
    if (!gpu)
        return WFX_OK;
    const wfx_status status =
        gpu->find_kernel(gpu, &probe_cl, has("misspelt") ? "ecko" : "echo", &self->kernel, err);
    return status == WFX_OK ? gpu->allocate(gpu, MAX_CHANNELS * sizeof(float), &self->carried, err)
                            : status;
}

static wfx_status process_on_host(void *state, wfx_bus in, wfx_bus out, uint32_t frames,
                                  wfx_error *err)
{
    (void)err;
    probe *self = state;
    const bool exact = in.domain == WFX_DOMAIN_F64;
    const bool drops = frames == 1 && has(exact ? "reference drops" : "cpu drops");
    const bool looks_back = !exact && has("cpu looks back") && in.offset > 0;
    for (size_t channel = 0; channel < in.channels; channel++) {
        double *last = &self->last[channel];
        *last = drops ? 0 : looks_back ? wfx_bus_f32(in, channel)[-1] : *last;
        for (size_t i = 0; i < frames; i++) {
            const double now = exact ? wfx_bus_f64(in, channel)[i] : wfx_bus_f32(in, channel)[i];
            if (exact)
                wfx_bus_f64(out, channel)[i] = now + self->gain * *last;
            else
                wfx_bus_f32(out, channel)[i] = (float)(now + self->gain * *last);
            *last = now;
        }
    }
    return WFX_OK;
}

static wfx_status reset(void *state, wfx_error *err)
{
    probe *self = state;
    if (!has("cpu remembers"))
        memset(self->last, 0, sizeof self->last);
    return self->gpu ? self->gpu->clear(self->gpu, self->carried, err) : WFX_OK;
}

static wfx_status process_on_gpu(void *state, wfx_bus in, wfx_bus out, uint32_t frames,
                                 wfx_error *err)
{
    probe *self = state;
    if (has("blocks") && frames % 128)
        return wfx_fail(err, WFX_ERR_DEVICE, "a call of %u frames", frames);
    if (has("gpu drops") && frames > 1024)
        reset(self, err);
    const wfx_gpu_arg gain = has("wrong type") ? wfx_arg_u32(1) : wfx_arg_f32((float)self->gain);
    const wfx_gpu_arg args[] = {
        wfx_arg_buffer(out.gpu),       wfx_arg_u32(out.offset), wfx_arg_u32(out.stride),
        wfx_arg_buffer(in.gpu),        wfx_arg_u32(in.offset),  wfx_arg_u32(in.stride),
        wfx_arg_buffer(self->carried), wfx_arg_u32(frames),     gain,
    };
    const wfx_gpu_launch launch = {
        self->kernel, {1, in.channels}, 32, args, sizeof args / sizeof *args - has("too few")};
    return self->gpu->launch(self->gpu, &launch, err);
}

static void stop(void *state)
{
    probe *self = state;
    if (self->gpu)
        self->gpu->release(self->gpu, self->carried);
    free(self);
}

static bool set(void *state, size_t param, double gain)
{
    (void)param;
    ((probe *)state)->gain = gain;
    return true;
}

static void glide(void *state, size_t param, const wfx_value *value, uint32_t frames)
{
    (void)frames;
    set(state, param, value->number);
}

static wfx_status split(const void *effect, const wfx_split_request *request, wfx_part **parts,
                        size_t *count, wfx_error *err)
{
    (void)effect, (void)request, (void)err;
    *parts = NULL;
    *count = 0;
    return WFX_OK;
}

static wfx_param params[] = {
    {"spare", "does nothing", WFX_PARAM_SWITCH, .fallback = "off"},
    {"gain", "of the second tap", .min = -1, .max = 1, .fallback = "0.5"},
};
static wfx_path reference = {.start = start, .process = process_on_host, .stop = stop};
static wfx_path cpu = {.start = start, .process = process_on_host, .stop = stop, .reset = reset};
static wfx_path gpu = {plan, start, process_on_gpu, stop, .reset = reset};
static wfx_descriptor plugin = {
    "probe",    "Two taps", params, 2, .open = open_probe, .close = free, .reference = &reference,
    .gpu = &gpu};

/* The entry by hand, since the real one is constant. */
__attribute__((visibility("default"))) wfx_plugin_export entry __asm__("wfx_plugin_entry") = {
    WFX_ABI_VERSION,   sizeof plugin, sizeof *params,     sizeof gpu,
    sizeof(wfx_value), &plugin,       wfx_plugin_c_builds};

/* As if from before the structures had their last members, with other bytes in their place. */
static void grow_older(void)
{
    entry.abi_version = 1;
    params[1].glides = true;
    entry.param_bytes = offsetof(wfx_param, fields);
    memmove((char *)params + entry.param_bytes, &params[1], entry.param_bytes);
    entry.value_bytes = offsetof(wfx_value, cells);
    entry.descriptor_bytes = offsetof(wfx_descriptor, gpu);
    entry.path_bytes = offsetof(wfx_path, glide);
    plugin.cpu = &cpu;
    plugin.split = split;
    plugin.has_sidechain = true;
    cpu.set = set;
    cpu.glide = glide;
    gpu.start = NULL;
}

#define PLANT(fault, change) (void)(has(fault) && ((change), true))

__attribute__((constructor)) static void plant_fault(void)
{
    PLANT("older", grow_older());
    PLANT("cpu drops", plugin.cpu = &cpu);
    PLANT("cpu looks back", plugin.cpu = &cpu);
    PLANT("cpu remembers", plugin.cpu = &cpu);
    PLANT("gpu drops", plugin.cpu = &cpu);
    PLANT("cpu only", (plugin.cpu = &cpu, cpu.reset = NULL, plugin.gpu = NULL));
    PLANT("newer", entry.abi_version++);
    PLANT("no descriptor", entry.descriptor = NULL);
    PLANT("bad name", plugin.name = "two words");
    PLANT("no summary", plugin.summary = NULL);
    PLANT("no close", plugin.close = NULL);
    PLANT("no reference", plugin.reference = NULL);
    PLANT("only reference", plugin.gpu = NULL);
    PLANT("no stop", reference.stop = NULL);
    PLANT("no gpu reset", gpu.reset = NULL);
    PLANT("no cpu reset", (plugin.cpu = &cpu, cpu.reset = NULL));
    PLANT("bad wet", plugin.wet = "-3");
    PLANT("no params", plugin.params = NULL);
    PLANT("no key", params[1].name = NULL);
    PLANT("host key", params[1].name = "Wet");
    PLANT("selector", params[1].name = "file");
    PLANT("twice", params[1].name = "spare");
    PLANT("no help", params[1].help = NULL);
    PLANT("table", params[1].type = WFX_PARAM_TABLE);
    PLANT("bad unit", params[1].unit = (wfx_unit)99);
    PLANT("no range", params[1].max = -1);
    PLANT("no words", params[1].type = WFX_PARAM_CHOICE);
    PLANT("no glide", params[1].glides = true);
    PLANT("one glide", gpu.glide = glide);
    PLANT("gliding name", (gpu.glide = reference.glide = glide, params[1].glides = true,
                           params[1].type = WFX_PARAM_NAME));
    PLANT("short paths", entry.path_bytes = offsetof(wfx_path, glide));
    PLANT("split gpu", plugin.split = split);
    static const wfx_gpu_program no_source = {.name = "empty.cl"};
    PLANT("bad program", plugin.program = &no_source);
    static const wfx_self_test no_run = {&probe_cl, .limit_db = -100};
    PLANT("bad self-test", plugin.self_tests[1] = &no_run);
    PLANT("bad default", params[1].fallback = "2");
}
