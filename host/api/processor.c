/* Creating, starting and destroying a processor. */
#include <math.h>
#include <stdlib.h>

#include <warpfx/counts.h>

#include "host/api/edit.h"
#include "host/api/replan.h"
#include "host/base/memory.h"
#include "host/graph/value.h"
#include "host/plan/choose_backend.h"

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
    /* Opened first, so that a missing back end is refused before any file is read. */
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
