#include "host/cli/check/probe.h"

#include <stdlib.h>
#include <string.h>

#include <warpfx/counts.h>

#include "host/base/memory.h"

wfx_status cli_probe(wfx_processor *processor, wfx_bus in, uint32_t first_input, wfx_bus out,
                     wfx_error *err)
{
    wfx_status status = wfx_checked(wfx_processor_reset(processor), err);
    const wfx_plan *plan = wfx_processor_plan(processor);
    const uint32_t channels = (uint32_t)wfx_max(plan->all_inputs, plan->all_outputs);
    const size_t block_frames = plan->block_frames;
    const wfx_bus block = wfx_memory_bus(WFX_DOMAIN_F32, channels, block_frames);
    float **buffers = calloc(channels, sizeof *buffers);
    if (status == WFX_OK && (!block.f32 || !buffers))
        status = wfx_out_of_memory(err);
    for (size_t i = 0; i < channels && status == WFX_OK; i++)
        buffers[i] = wfx_bus_f32(block, i);

    for (size_t done = 0; done < out.stride && status == WFX_OK; done += block_frames) {
        memset(block.f32, 0, wfx_bus_bytes(block));
        for (size_t i = 0; i < in.channels && done < in.stride; i++)
            memcpy(wfx_bus_f32(block, first_input + i), wfx_bus_f32(in, i) + done,
                   wfx_min(block_frames, in.stride - done) * sizeof(float));
        status = wfx_checked(
            wfx_processor_process(processor, (const float *const *)buffers, buffers, block_frames),
            err);
        for (size_t i = 0; i < out.channels; i++)
            memcpy(wfx_bus_f32(out, i) + done, wfx_bus_f32(block, i),
                   wfx_min(block_frames, out.stride - done) * sizeof(float));
    }
    free(buffers);
    wfx_memory_release(block.f32);
    return status;
}
