/* A real-time processor: a wfx_live, with buses between it and the caller's scattered channels. */
#include <string.h>

#include <warpfx/counts.h>

#include "host/api/processor.h"
#include "host/base/memory.h"

typedef struct realtime {
    wfx_processor processor;
    wfx_live *live;
    wfx_bus in, out;
    uint32_t block_frames;
} realtime;

static wfx_status open_live(wfx_processor *processor, const wfx_order *order, wfx_graph_spec *spec,
                            wfx_error *err)
{
    realtime *self = (realtime *)processor;
    self->block_frames = (uint32_t)order->frames;
    wfx_live_options options = wfx_config_live(order->config, order->input, self->block_frames);
    options.listener = wfx_audience_listener(&processor->audience);
    const wfx_status status = wfx_live_create(spec, &options, &self->live, err);
    if (status != WFX_OK)
        return status;

    processor->outputs = wfx_live_outputs(self->live);
    self->in = wfx_memory_bus(WFX_DOMAIN_F32, processor->inputs, self->block_frames);
    self->out = wfx_memory_bus(WFX_DOMAIN_F32, processor->outputs, self->block_frames);
    return self->in.f32 && self->out.f32 ? WFX_OK : wfx_out_of_memory(err);
}

static wfx_status process(wfx_processor *processor, const float *const *in, float *const *out,
                          size_t frames, wfx_error *err)
{
    (void)err;
    const realtime *self = (realtime *)processor;
    for (size_t done = 0, count; done < frames; done += count) {
        count = wfx_min(frames - done, self->block_frames);
        for (size_t channel = 0; channel < processor->inputs; channel++)
            memcpy(wfx_bus_f32(self->in, channel), in[channel] + done, count * sizeof(float));
        wfx_live_process(self->live, self->in, self->out, (uint32_t)count);
        for (size_t channel = 0; channel < processor->outputs; channel++)
            memcpy(out[channel] + done, wfx_bus_f32(self->out, channel), count * sizeof(float));
    }
    return WFX_OK;
}

static wfx_status set(wfx_processor *processor, const char *assignment, wfx_error *err)
{
    return wfx_live_set(((realtime *)processor)->live, assignment, err);
}

static const wfx_plan *plan(const wfx_processor *processor)
{
    return wfx_live_plan(((const realtime *)processor)->live);
}

static wfx_figures poll_live(wfx_processor *processor)
{
    const wfx_live_status status = wfx_live_poll(((realtime *)processor)->live);
    return (wfx_figures){{
        [WFX_FIGURE_OUTPUTS] = processor->outputs,
        [WFX_FIGURE_LATENCY_FRAMES] = plan(processor)->latency_frames,
        [WFX_FIGURE_TAIL_FRAMES] = plan(processor)->tail_frames,
        [WFX_FIGURE_FRAMES] = status.frames,
        [WFX_FIGURE_LATE_BLOCKS] = status.late_blocks,
        [WFX_FIGURE_NOT_FINITE] = status.not_finite,
    }};
}

static void close_live(wfx_processor *processor)
{
    const realtime *self = (realtime *)processor;
    wfx_live_destroy(self->live);
    wfx_memory_release(self->in.f32);
    wfx_memory_release(self->out.f32);
}

const wfx_processor_class wfx_realtime_class = {
    sizeof(realtime), open_live, process, set, poll_live, plan, close_live,
};
