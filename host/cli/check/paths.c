#include "host/cli/check/paths.h"

#include <math.h>

#include <warpfx/counts.h>

#include "effects/noise/noise.h"
#include "host/analysis/decibels.h"
#include "host/base/memory.h"
#include "host/cli/check/run.h"
#include "host/cli/print.h"
#include "host/graph/graph.h"
#include "host/plugins/native.h"

enum { LEAST_FRAMES = 1 << 14, MOST_SAMPLES = 1 << 18 };

/* The longest call of each trial: as live, and as in a render. */
static const uint32_t trial_frames[] = {64, 4096};

typedef struct checker {
    const cli_line *line;
    cli_path_score_heard *heard;
    void *context;
    wfx_services services;
    /* Of the plugin that is being tested. */
    const wfx_instance *instance;
    wfx_bus in, want, got;
    size_t frames;
} checker;

static double residual_db(const checker *self)
{
    double error = 0, energy = 0;
    for (size_t channel = 0; channel < self->want.channels; channel++)
        for (size_t i = 0; i < self->frames; i++) {
            const double want = wfx_bus_f64(self->want, channel)[i];
            const double slip = wfx_bus_f64(self->got, channel)[i] - want;
            error += slip * slip;
            energy += want * want;
        }
    return wfx_energy_db(error, energy);
}

static cli_run run_of(const checker *self, wfx_domain domain, wfx_gpu *gpu, uint32_t max_frames)
{
    return (cli_run){self->instance, domain,
                     .setup = {.host = &self->services.host,
                               .gpu = gpu,
                               .rate_hz = self->instance->shape.rate_hz,
                               .max_frames = max_frames}};
}

/* Runs the path once, and keeps the worse of its residual and the score's. */
static wfx_status compare_run(const checker *self, cli_run run, cli_path_score *score,
                              wfx_error *err)
{
    uint64_t seed = run.setup.max_frames;
    wfx_status status = cli_run_start(&run, err);
    if (status == WFX_OK)
        status = cli_run_play(&run, self->in, self->got, self->frames, &seed, err);
    if (status == WFX_OK)
        score->residual_db = fmax(score->residual_db, residual_db(self));

    score->resets = run.path->reset != NULL;
    if (status == WFX_OK && score->resets) {
        status = run.path->reset(run.state, err);
        if (status == WFX_OK)
            status = cli_run_play(&run, self->in, self->got, self->frames, &seed, err);
        score->reset_residual_db = fmax(score->reset_residual_db, residual_db(self));
    }
    cli_run_stop(&run);
    return status;
}

static wfx_status check_backend(const checker *self, wfx_backend backend, wfx_error *err)
{
    wfx_domain domain = backend == WFX_BACKEND_REFERENCE ? WFX_DOMAIN_F64 : WFX_DOMAIN_F32;
    wfx_device *device = NULL;
    wfx_status status = WFX_OK;
    if (wfx_backend_is_gpu(backend)) {
        domain = WFX_DOMAIN_GPU;
        status = wfx_device_open(backend, cli_integer(self->line, OPTION_GPU), &device, err);
    }

    cli_path_score score = {wfx_entry_id(self->instance->entry), backend,
                            .residual_db = -WFX_LIMIT_DB, .reset_residual_db = -WFX_LIMIT_DB};
    const uint32_t given = cli_integer(self->line, OPTION_BLOCK),
                   *sizes = given ? &given : trial_frames;
    const size_t trials = given ? 1 : sizeof trial_frames / sizeof *trial_frames;
    for (size_t i = 0; i < trials && status == WFX_OK; i++)
        status = compare_run(self, run_of(self, domain, device ? &device->gpu : NULL, sizes[i]),
                             &score, err);
    wfx_device_close(device);
    if (status == WFX_OK)
        self->heard(self->context, &score);
    return status;
}

static bool is_wanted(const checker *self, wfx_backend backend, wfx_backend named)
{
    const wfx_descriptor *effect = self->instance->entry->effect;
    const bool has_gpu = effect->gpu && !self->instance->shape.cpu_only;
    if (wfx_backend_is_gpu(named) && !has_gpu)
        named = WFX_BACKEND_CPU;
    if (backend == named || backend == WFX_BACKEND_REFERENCE)
        return true;
    if (named != WFX_BACKEND_AUTO || backend == WFX_BACKEND_CPU)
        return named == WFX_BACKEND_AUTO;

    wfx_device_info info;
    wfx_error absence;
    if (!has_gpu ||
        wfx_device_describe(backend, cli_integer(self->line, OPTION_GPU), &info, &absence) !=
            WFX_OK ||
        info.problem[0])
        return false;
    if (wfx_device_check_program(&info, effect->program, &absence) == WFX_OK)
        return true;
    wfx_tell(cli_listener(self->line), WFX_WARNING, "%s cannot run on %s: %s",
             wfx_entry_id(self->instance->entry), wfx_backend_names[backend], absence.message);
    return false;
}

/* Noise that float32 holds exactly, and the reference's output for it, in calls of one size. */
static wfx_status render_reference(checker *self, wfx_error *err)
{
    const uint32_t inputs = cli_run_inputs(self->instance), outputs = self->instance->shape.outputs;
    const wfx_shape *shape = &self->instance->shape;
    self->frames = shape->latency_frames + LEAST_FRAMES +
                   wfx_min(shape->tail_frames, MOST_SAMPLES / wfx_max(inputs, outputs));
    self->in = wfx_memory_bus(WFX_DOMAIN_F64, inputs, self->frames);
    self->want = wfx_memory_bus(WFX_DOMAIN_F64, outputs, self->frames);
    self->got = wfx_memory_bus(WFX_DOMAIN_F64, outputs, self->frames);
    if (!self->in.f64 || !self->want.f64 || !self->got.f64)
        return wfx_out_of_memory(err);

    uint64_t seed = 1;
    for (size_t channel = 0; channel < inputs; channel++)
        for (size_t i = 0; i < self->frames; i++)
            wfx_bus_f64(self->in, channel)[i] = (float)(wfx_noise_next(&seed) / 2);
    cli_run run = run_of(self, WFX_DOMAIN_F64, NULL, LEAST_FRAMES);
    wfx_status status = cli_run_start(&run, err);
    if (status == WFX_OK)
        status = cli_run_play(&run, self->in, self->want, self->frames, NULL, err);
    cli_run_stop(&run);
    return status;
}

static wfx_status check_plugin(checker *self, const wfx_instance *instance, wfx_backend named,
                               wfx_error *err)
{
    self->instance = instance;
    wfx_status status = render_reference(self, err);
    for (wfx_backend backend = WFX_BACKEND_REFERENCE;
         backend > WFX_BACKEND_AUTO && status == WFX_OK; backend--)
        if (is_wanted(self, backend, named))
            status = check_backend(self, backend, err);
    wfx_memory_release(self->in.f64);
    wfx_memory_release(self->want.f64);
    wfx_memory_release(self->got.f64);
    return status;
}

static wfx_status check_series(checker *self, const wfx_instance *instance, wfx_backend inherited,
                               wfx_error *err)
{
    wfx_status status = WFX_OK;
    for (; instance && status == WFX_OK; instance = instance->next) {
        const wfx_backend named = wfx_instance_backend(instance, inherited);
        status = !instance->bypassed && wfx_effect_is_native(instance->entry->effect)
                     ? check_plugin(self, instance, named, err)
                     : check_series(self, instance->members, named, err);
    }
    return status;
}

static bool has_plugin(const wfx_entry *entry)
{
    while (entry && !wfx_effect_is_native(entry->effect) && !has_plugin(entry->members))
        entry = entry->next;
    return entry != NULL;
}

wfx_status cli_check_paths(const cli_line *line, const cli_processor_request *request,
                           cli_path_score_heard *heard, void *context, wfx_error *err)
{
    if (!has_plugin(request->spec->first))
        return WFX_OK;
    const wfx_bus_files *buses = request->bus_inputs;
    wfx_named_bus inputs[WFX_MAX_INPUTS] = {{"in", {request->input.channels, request->layout}}};
    for (size_t i = 0; i < buses->count; i++)
        inputs[i + 1] =
            (wfx_named_bus){buses->all[i].name, {buses->all[i].channels, buses->all[i].layout}};
    const wfx_graph_options options = {request->input.rate_hz, inputs,
                                       .input_count = 1 + buses->count,
                                       .tempo_bpm = line->values[OPTION_TEMPO].number};
    /* The effects' messages were already printed when the chain was planned. */
    checker self = {line, heard, context,
                    .services =
                        wfx_services_of(wfx_context_retain(NULL), cli_integer(line, OPTION_THREADS),
                                        (wfx_listener){0})};
    wfx_graph_spec *spec;
    wfx_graph *graph = NULL;
    wfx_status status =
        self.services.context ? wfx_spec_copy(request->spec, &spec, err) : wfx_out_of_memory(err);
    if (status == WFX_OK)
        status = wfx_graph_open(spec, &options, &self.services, NULL, NULL, &graph, err);
    if (status == WFX_OK)
        status = check_series(&self, graph->instances, request->backend, err);
    wfx_graph_destroy(graph);
    wfx_context_release(self.services.context);
    return status;
}
