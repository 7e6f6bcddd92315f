/* Making a processor, feeding it, and ending it. */
#include <math.h>
#include <stdlib.h>

#include <warpfx/counts.h>

#include "host/api/edit.h"
#include "host/api/replan.h"
#include "host/base/memory.h"
#include "host/graph/value.h"
#include "host/plan/choose_backend.h"
#include "host/run/mixer.h"

/* What a processor is made for. */
typedef struct stream {
    uint32_t rate_hz, channels;
    uint64_t frames; /* the longest callback or, offline, the expected length */
    bool live;
} stream;

static wfx_status check_stream(stream wanted, wfx_error *err)
{
    const wfx_status status = wfx_check_format(wanted.rate_hz, wanted.channels, err);
    if (status != WFX_OK)
        return status;
    return wanted.live
               ? wfx_check_range("block_frames", wanted.frames, 1, WFX_MAX_BLOCK_FRAMES, err)
               : wfx_check_range("expected_frames", wanted.frames, 0, INT64_MAX, err);
}

static void take_options(wfx_processor *self, const wfx_config *config, stream wanted)
{
    for (size_t i = 0; i < WFX_OPTION_COUNT; i++)
        self->options[i] = (wfx_value){config->values[i].word, .number = config->values[i].number};
    const uint32_t callback_frames = wanted.live ? (uint32_t)wanted.frames : 0;
    const wfx_backend backend = (wfx_backend)self->options[WFX_OPTION_BACKEND].word;
    const bool steady = wfx_option_number(self, WFX_OPTION_STEADY);
    self->expected_frames = wanted.live ? 0 : wanted.frames;

    wfx_runtime *runtime = &self->runner.runtime;
    runtime->services = wfx_services_of(wfx_context_retain(config->context),
                                        wfx_option_number(self, WFX_OPTION_THREADS),
                                        wfx_message_sink_listener(&self->sink));
    runtime->rate_hz = wanted.rate_hz;
    runtime->fade_frames =
        (uint32_t)fmax(1, round(self->options[WFX_OPTION_FADE].number * wanted.rate_hz));
    runtime->live = wanted.live;
    runtime->sync = wfx_option_number(self, WFX_OPTION_SYNC);
    runtime->priority = (int)wfx_option_number(self, WFX_OPTION_PRIORITY);

    self->inputs[0] = (wfx_named_bus){"in", {wanted.channels, config->formats[0].layout}};
    for (size_t i = 0; i < self->input_names.count; i++)
        self->inputs[i + 1] = (wfx_named_bus){self->input_names.texts[i], config->formats[i + 1]};
    self->graph_options = (wfx_graph_options){wanted.rate_hz,
                                              self->inputs,
                                              self->input_names.count + 1,
                                              self->output_names.texts,
                                              self->output_names.count,
                                              callback_frames,
                                              backend,
                                              wfx_option_number(self, WFX_OPTION_EDITS),
                                              self->options[WFX_OPTION_TEMPO].number};
    self->request = (wfx_plan_request){
        .backend = backend == WFX_BACKEND_AUTO ? WFX_BACKEND_CPU : backend,
        .threads = runtime->services.host.threads,
        .steady = steady,
        .site = {WFX_BACKEND_CPU, wanted.rate_hz, steady ? callback_frames : 1, callback_frames},
        .bypass = wanted.live && wfx_option_number(self, WFX_OPTION_BYPASS),
        .block_frames = wanted.live ? 0 : wfx_option_number(self, WFX_OPTION_BLOCK),
        .callback_frames = callback_frames};
    if (config->gpu_block_frames)
        self->request.site =
            (wfx_site){backend, wanted.rate_hz, config->gpu_block_frames, config->gpu_block_frames};
}

static wfx_status open_processor(wfx_processor *self, const wfx_config *config, stream wanted,
                                 wfx_error *err)
{
    wfx_status status = check_stream(wanted, err);
    if (status == WFX_OK)
        status = wfx_value_copy(&config->inputs, &self->input_names, err);
    if (status == WFX_OK)
        status = wfx_value_copy(&config->outputs, &self->output_names, err);
    if (status != WFX_OK)
        return status;
    take_options(self, config, wanted);
    if (!self->runner.runtime.services.context)
        return wfx_out_of_memory(err);

    wfx_graph_spec *spec = NULL;
    status = wfx_config_spec(config, &spec, err);
    /* So that an absent back end is refused before any file is read. */
    if (status == WFX_OK)
        status = wfx_runtime_open_gpu(&self->runner.runtime, self->request.backend,
                                      wfx_option_number(self, WFX_OPTION_GPU), NULL, err);
    if (status == WFX_OK)
        status = wfx_edit_chain(self, spec, NULL, err);
    else
        wfx_spec_destroy(spec);
    return status == WFX_OK && wfx_option_number(self, WFX_OPTION_START)
               ? wfx_start_program(self, err)
               : status;
}

static wfx_status create(const char *function, const wfx_config *config, stream wanted,
                         wfx_processor **out)
{
    if (out)
        *out = NULL;
    if (!config || !out)
        return wfx_api_call_refuse_null(function);
    wfx_api_call call;
    wfx_processor *processor = calloc(1, sizeof *processor);
    if (!processor)
        return wfx_api_call_result(wfx_out_of_memory(&call.err), &call.err);
    processor->sink = config->sink;
    wfx_processor_begin_call(processor, &call);
    const wfx_status status = open_processor(processor, config, wanted, &call.err);
    if (status == WFX_OK)
        *out = processor;
    else
        wfx_processor_destroy(processor);
    return wfx_api_call_end(&call, status);
}

wfx_status wfx_processor_create_offline(const wfx_config *config, uint32_t rate_hz,
                                        uint32_t channels, uint64_t expected_frames,
                                        wfx_processor **out)
{
    return create(__func__, config, (stream){rate_hz, channels, expected_frames, false}, out);
}

wfx_status wfx_processor_create_realtime(const wfx_config *config, uint32_t rate_hz,
                                         uint32_t channels, uint32_t block_frames,
                                         wfx_processor **out)
{
    return create(__func__, config, (stream){rate_hz, channels, block_frames, true}, out);
}

wfx_status wfx_processor_start(wfx_processor *processor)
{
    if (!processor)
        return wfx_api_call_refuse_null(__func__);
    wfx_api_call call;
    wfx_processor_begin_call(processor, &call);
    return wfx_api_call_end(&call, wfx_start_program(processor, &call.err));
}

static wfx_status check_ready(const wfx_processor *self)
{
    if (self->failure != WFX_OK)
        return wfx_api_call_result(self->failure, &self->cause);
    return self->has_started
               ? WFX_OK
               : wfx_api_call_refuse(WFX_ERR_ARGUMENT, "the processor has not started; call "
                                                       "wfx_processor_start() first");
}

static wfx_status run(wfx_processor *self, wfx_bus in, wfx_bus out, size_t frames)
{
    self->failure = wfx_runner_process(&self->runner, in, out, frames, &self->cause);
    return wfx_api_call_result(self->failure, &self->cause);
}

wfx_status wfx_processor_process_bus(wfx_processor *processor, wfx_bus in, wfx_bus out,
                                     size_t frames)
{
    if (!processor || !in.f32 || !out.f32)
        return wfx_api_call_refuse_null(__func__);
    const wfx_status status = check_ready(processor);
    if (status != WFX_OK || frames == 0)
        return status;
    if (in.domain != processor->in.domain || in.channels != processor->in.channels ||
        out.domain != processor->out.domain || out.channels != processor->out.channels ||
        frames % processor->quantum_frames != 0)
        return wfx_api_call_refuse(WFX_ERR_ARGUMENT, "the call does not fit the plan; give it its "
                                                     "domain, all_inputs, all_outputs and quantum");
    return run(processor, in, out, frames);
}

static wfx_bus one_channel(const float *samples, size_t offset)
{
    return (wfx_bus){WFX_DOMAIN_F32, 1, offset, .f32 = (float *)samples};
}

/* In real time the runner does this itself. */
static void replace_non_finite(wfx_processor *self, wfx_bus bus, size_t frames)
{
    if (!self->runner.runtime.live)
        wfx_runner_silence_non_finite(&self->runner, bus, frames);
}

wfx_status wfx_processor_process(wfx_processor *processor, const float *const *in,
                                 float *const *out, size_t frames)
{
    if (processor && frames == 0)
        return WFX_OK;
    if (!processor || !wfx_has_channels(in, processor->in.channels) ||
        !wfx_has_channels((const float *const *)out, processor->out.channels))
        return wfx_api_call_refuse_null(__func__);

    wfx_status status = check_ready(processor);
    for (size_t done = 0, count; done < frames && status == WFX_OK; done += count) {
        count = wfx_min(frames - done, processor->runner.piece_frames);
        for (size_t channel = 0; channel < processor->in.channels; channel++)
            wfx_channel_copy(wfx_bus_slice(processor->in, channel, 1),
                             one_channel(in[channel], done), count);
        replace_non_finite(processor, processor->in, count);
        status = wfx_processor_process_bus(processor, processor->in, processor->out, count);
        replace_non_finite(processor, processor->out, count);
        for (size_t channel = 0; channel < processor->out.channels; channel++)
            wfx_channel_copy(one_channel(out[channel], done),
                             wfx_bus_slice(processor->out, channel, 1), count);
    }
    return status;
}

static wfx_status refuse_event(void)
{
    return wfx_api_call_refuse(WFX_ERR_MEMORY, "too many events are waiting for one effect; send "
                                               "fewer, or process more often");
}

wfx_status wfx_processor_send(wfx_processor *processor, uint64_t handle, double number,
                              size_t offset, uint32_t glide_frames)
{
    if (!processor)
        return wfx_api_call_refuse_null(__func__);
    const wfx_status status = check_ready(processor);
    if (status != WFX_OK)
        return status;
    wfx_program *program = wfx_runner_swap(&processor->runner);
    wfx_parameter *parameter = wfx_parameters_find(&program->parameters, handle);
    if (!parameter || !parameter->node->queues || isnan(number) || offset > INT32_MAX ||
        (parameter->is_guarded && number != -INFINITY))
        return wfx_api_call_refuse(
            WFX_ERR_ARGUMENT, "the event is not for a key that can glide there; take the handle "
                              "from wfx_processor_parameter(), or use wfx_processor_set()");
    const int64_t clock = processor->runner.clock, frame = clock + (int64_t)offset;
    wfx_parameters_advance(&program->parameters, clock, frame);
    if (wfx_parameter_send(&program->parameters, parameter, number, frame, glide_frames))
        return WFX_OK;
    return refuse_event();
}

wfx_status wfx_processor_send_midi(wfx_processor *processor, const uint8_t message[3],
                                   size_t offset)
{
    if (!processor || !message)
        return wfx_api_call_refuse_null(__func__);
    if (message[0] < 0x80 || message[0] >= 0xf0 || (message[1] | message[2]) > 0x7f ||
        offset > INT32_MAX)
        return wfx_api_call_refuse(WFX_ERR_ARGUMENT,
                                   "that is no MIDI channel message; give a status from 0x80 to "
                                   "0xef, and two bytes below 0x80");
    const wfx_status status = check_ready(processor);
    if (status != WFX_OK)
        return status;
    wfx_parameters *parameters = &wfx_runner_swap(&processor->runner)->parameters;
    const int64_t clock = processor->runner.clock, frame = clock + (int64_t)offset;
    wfx_parameters_advance(parameters, clock, frame);
    return wfx_parameters_send_midi(parameters, message, frame) ? WFX_OK : refuse_event();
}

wfx_status wfx_processor_set_sync(wfx_processor *processor, bool sync)
{
    if (!processor)
        return wfx_api_call_refuse_null(__func__);
    if (processor->runner.runtime.sync != sync)
        processor->runner.runtime.sync = sync;
    return WFX_OK;
}

wfx_status wfx_processor_time_gpu(wfx_processor *processor, double *seconds)
{
    if (!processor)
        return wfx_api_call_refuse_null(__func__);
    processor->runner.runtime.gpu_seconds = seconds;
    return WFX_OK;
}

/* Nodes that are as they started need only forget their input. Any others are made anew. */
static wfx_status reset(wfx_processor *self, wfx_error *err)
{
    wfx_learn_sent_values(self);
    wfx_forget_programs(self);
    wfx_runner_rewind(&self->runner);
    self->runner.posted = self->program;
    self->not_finite = 0;
    wfx_node *root = &self->program->schedule->node;
    if (!self->has_moved && !self->runner.runtime.live && !self->program->parameters.any_automated)
        return wfx_node_reset(root, &(wfx_call){.device = wfx_node_device(root), .err = err});

    wfx_graph_spec *spec;
    self->sink.hides_notes = true;
    self->keeps_figures = true;
    wfx_status status = wfx_spec_copy(wfx_newest_graph(self)->spec, &spec, err);
    if (status == WFX_OK)
        status = wfx_edit_chain(self, spec, "", err);
    self->keeps_figures = self->has_moved = false;
    return status;
}

wfx_status wfx_processor_reset(wfx_processor *processor)
{
    if (!processor)
        return wfx_api_call_refuse_null(__func__);
    const wfx_status status = check_ready(processor);
    if (status != WFX_OK)
        return status;
    wfx_api_call call;
    wfx_processor_begin_call(processor, &call);
    processor->failure = reset(processor, &call.err);
    if (processor->failure != WFX_OK)
        processor->cause = call.err;
    return wfx_api_call_end(&call, processor->failure);
}

void wfx_processor_destroy(wfx_processor *processor)
{
    if (!processor)
        return;
    wfx_api_call call;
    wfx_processor_begin_call(processor, &call);
    wfx_runtime *runtime = &processor->runner.runtime;
    wfx_forget_programs(processor);
    wfx_program_destroy(processor->program);
    wfx_graph_destroy(processor->waiting);
    wfx_graph_destroy(processor->graph);
    for (size_t i = 0; i < WFX_BACKEND_COUNT; i++) {
        if (runtime->gpus[i].device && processor->failure == WFX_ERR_DEVICE)
            wfx_shared_gpu_forget(runtime->gpus[i].shared);
        wfx_device_close(runtime->gpus[i].device);
    }
    wfx_context_release(runtime->services.context);
    wfx_runner_stop(&processor->runner);
    wfx_memory_release(processor->in.f32);
    wfx_memory_release(processor->out.f32);
    wfx_value_clear(&processor->input_names);
    wfx_value_clear(&processor->output_names);
    free(processor->plan.placements);
    free(processor);
    wfx_api_call_end(&call, WFX_OK);
}
