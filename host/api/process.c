/* The calls on a processor that has started: samples, events and reset. */
#include <math.h>

#include <warpfx/counts.h>

#include "host/api/edit.h"
#include "host/api/replan.h"
#include "host/base/memory.h"
#include "host/run/mixer.h"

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
        return wfx_api_call_refuse(
            WFX_ERR_ARGUMENT, "the buses or the frame count do not match the plan; use the plan's "
                              "domain, all_inputs and all_outputs, and a multiple of its quantum");
    return run(processor, in, out, frames);
}

static wfx_bus one_channel(const float *samples, size_t offset)
{
    return (wfx_bus){WFX_DOMAIN_F32, 1, offset, .f32 = (float *)samples};
}

/* In real time the runner replaces NaN and infinity itself. */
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
        return wfx_api_call_refuse(WFX_ERR_ARGUMENT,
                                   "the event is invalid, or its key cannot glide; take the handle "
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
                                   "that is not a MIDI channel message; give a status from 0x80 to "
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

/* If nothing has changed since the start, the nodes only need their state cleared. Otherwise the
 * chain is built again. */
static wfx_status reset(wfx_processor *self, wfx_error *err)
{
    wfx_learn_sent_values(self);
    wfx_forget_programs(self);
    wfx_runner_rewind(&self->runner);
    self->runner.posted = self->program;
    self->not_finite = 0;
    wfx_node *root = &self->program->schedule->node;
    if (!self->has_changed && !self->runner.runtime.live &&
        !self->program->parameters.any_automated)
        return wfx_node_reset(root, &(wfx_call){.device = wfx_node_device(root), .err = err});

    wfx_graph_spec *spec;
    self->sink.hides_notes = true;
    self->is_resetting = true;
    wfx_status status = wfx_spec_copy(wfx_newest_graph(self)->spec, &spec, err);
    if (status == WFX_OK)
        status = wfx_edit_chain(self, spec, "", err);
    self->is_resetting = self->has_changed = false;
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
