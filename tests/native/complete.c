/* A plugin that uses all of version 3 of the ABI. Each output is its row times the inputs and the
 * side chain, and times `scale`, which starts at 0 until prepare() has run. It makes whichever
 * mistake `fault` numbers. */
#include <stdlib.h>
#include <string.h>
#include <warpfx/plugin.h>

#include "probe.cl.h"
#include "tests/native/complete.h"

enum { ROW, SCALE, FAULT, SIDECHAIN, PARAM_COUNT, MAX_NUMBERS = 16 };
static const wfx_param params[PARAM_COUNT] = {
    {"row", "of gains", WFX_PARAM_ROWS, .min = -9, .max = 9, .fallback = "1"},
    {"scale", "of all", .glides = true, .max = 9, .fallback = "1"},
    {"fault", "to make", WFX_PARAM_INTEGER, .max = FAULT_COUNT, .fallback = "0"},
    {"sidechain", "does nothing", WFX_PARAM_SWITCH, .fallback = "off"},
};

typedef struct complete {
    uint32_t inputs, outputs;
    double numbers[MAX_NUMBERS], wanted_scale, scale;
    complete_fault fault;
} complete;

static wfx_status open_complete(const wfx_opening *opening, void **effect, wfx_shape *shape,
                                wfx_error *err)
{
    const wfx_value *rows = &opening->values[ROW];
    complete *self = *effect = malloc(sizeof *self);
    if (!self)
        return wfx_out_of_memory(err);
    *self = (complete){opening->input.channels + opening->sidechain_channels, (uint32_t)rows->count,
                       .wanted_scale = opening->values[SCALE].number,
                       .fault = (complete_fault)opening->values[FAULT].number};
    memcpy(self->numbers, rows->numbers, rows->count * rows->width * sizeof(double));
    shape->outputs = self->outputs;
    shape->tail_frames = 100;
    shape->decay_frames = self->fault == LONG_DECAY ? 101 : 90;
    shape->rate_hz = self->fault == LOW_RATE ? 10 : 44100;
    return WFX_OK;
}

static wfx_status prepare(void *effect, const wfx_host *host, wfx_domain domain, wfx_gpu *gpu,
                          wfx_error *err)
{
    (void)host, (void)domain, (void)gpu, (void)err;
    complete *self = effect;
    self->scale = self->wanted_scale;
    return WFX_OK;
}

static wfx_status check_glide(const void *effect, const wfx_opening *opening,
                              wfx_glide_check *check, wfx_error *err)
{
    (void)err;
    const double scale = opening->values[SCALE].number;
    check->possible = scale < 8;
    check->tail_frames =
        ((const complete *)effect)->fault == ENDLESS_GLIDE ? UINT64_MAX : (uint64_t)(100 * scale);
    return WFX_OK;
}

static wfx_status start(const void *effect, const wfx_setup *setup, void **state, wfx_error *err)
{
    (void)setup;
    *state = malloc(sizeof(complete));
    if (!*state)
        return wfx_out_of_memory(err);
    memcpy(*state, effect, sizeof(complete));
    return WFX_OK;
}

static wfx_status process(void *state, wfx_bus in, wfx_bus out, uint32_t frames, wfx_error *err)
{
    (void)err;
    const complete *self = state;
    for (size_t output = 0; output < self->outputs; output++)
        for (size_t i = 0; i < frames; i++) {
            double sum = 0;
            for (size_t input = 0; input < self->inputs; input++)
                sum += self->numbers[output * self->inputs + input] * wfx_bus_f32(in, input)[i];
            wfx_bus_f32(out, output)[i] = (float)(self->scale * sum);
        }
    return WFX_OK;
}

static wfx_status reset(void *state, wfx_error *err)
{
    (void)state, (void)err;
    return WFX_OK;
}

static void glide(void *state, size_t param, const wfx_value *value, uint32_t frames)
{
    ((complete *)state)->scale = param == SCALE && frames == 0 ? value->number : 0;
}

static const wfx_path path = {NULL, start, process, free, reset, .glide = glide};

static wfx_status split(const void *effect, const wfx_split_request *request, wfx_part **parts,
                        size_t *count, wfx_error *err)
{
    static const wfx_path no_reset = {NULL, start, process, free, .glide = glide};
    static const wfx_path no_glide = {NULL, start, process, free, .reset = reset};
    (void)request;
    const complete *self = effect;
    wfx_part *part = *parts = calloc(2, sizeof **parts);
    if (!part)
        return wfx_out_of_memory(err);
    *count = 2;
    part[0] = (wfx_part){
        .cpu = &path, .inputs = self->inputs, .outputs = self->outputs, .block_frames = 1};
    part[1] = part[0];
    part[1].block_frames = self->fault == ODD_BLOCK ? 48 : self->fault == LATE_HEAD ? 1 : 64;
    part[1].slack_frames = self->fault == NO_SLACK ? 0 : 128;
    part[1].deferred = true;
    part[1].first_output = self->fault == STRAY_OUTPUT ? UINT32_MAX : 0;
    part[1].cpu = self->fault == NO_RESET ? &no_reset : self->fault == NO_GLIDE ? &no_glide : &path;
    return start(effect, NULL, &part[0].effect, err);
}

static bool latency_moved(const void *effect)
{
    return ((const complete *)effect)->scale == 2;
}

static uint64_t largest_buffer(const void *effect, const wfx_stage *stage, uint32_t max_frames)
{
    return (uint64_t)((const complete *)effect)->outputs * max_frames + stage->fixed_bytes;
}

static wfx_status run_self_test(const wfx_host *host, wfx_gpu *gpu, double *residual_db,
                                wfx_error *err)
{
    (void)host, (void)gpu, (void)err;
    *residual_db = -123;
    return WFX_OK;
}

static const wfx_descriptor plugin = {
    "complete",
    "All of version 3",
    params,
    PARAM_COUNT,
    .open = open_complete,
    .close = free,
    .reference = &path,
    .cpu = &path,
    .gpu = &path,
    .has_sidechain = true,
    .check_glide = check_glide,
    .prepare = prepare,
    .split = split,
    .latency_moved = latency_moved,
    .largest_buffer = largest_buffer,
    .self_tests = {&(const wfx_self_test){&probe_cl, -100, run_self_test}},
};
WFX_EXPORT_PLUGIN(plugin);
