#include "host/cli/check/run.h"

#include <math.h>
#include <string.h>

#include <warpfx/counts.h>

#include "effects/noise/noise.h"
#include "host/base/memory.h"

enum { IN, OUT, MAX_OFFSET = 7 };

wfx_status cli_run_start(cli_run *run, wfx_error *err)
{
    wfx_setup *setup = &run->setup;
    run->path = wfx_path_in(run->instance->entry->effect, run->domain);
    setup->stage = (wfx_stage){.block_frames = 1};
    run->path->plan(run->instance->open->effect, &(wfx_request){.block_frames = setup->max_frames},
                    &setup->stage);
    setup->max_frames = (uint32_t)wfx_round_up(setup->max_frames, setup->stage.block_frames);

    const uint32_t channels[] = {cli_run_inputs(run->instance), run->instance->shape.outputs};
    wfx_status status = WFX_OK;
    for (size_t side = IN; side <= OUT && status == WFX_OK; side++) {
        /* The input and output strides differ, so that a plugin that confuses them fails. */
        const wfx_bus bus = run->buses[side] =
            wfx_memory_bus(setup->gpu ? WFX_DOMAIN_F32 : run->domain, channels[side],
                           setup->max_frames + MAX_OFFSET + 64 * side);
        if (!bus.f32)
            status = wfx_out_of_memory(err);
        else if (setup->gpu)
            status = setup->gpu->allocate(setup->gpu, wfx_bus_bytes(bus), &run->buffers[side], err);
    }
    if (status == WFX_OK)
        status =
            wfx_open_effect_prepare(run->instance->open, setup->host, run->domain, setup->gpu, err);
    return status == WFX_OK ? run->path->start(run->instance->open->effect, setup, &run->state, err)
                            : status;
}

static double uniform(uint64_t *seed)
{
    return (wfx_noise_next(seed) + 1) / 2;
}

/* Short calls are as likely as long ones, and about one in five is the longest. */
static uint32_t draw_frames(const wfx_setup *setup, uint64_t *seed)
{
    const uint32_t block = setup->stage.block_frames, most = setup->max_frames / block;
    return block * (uint32_t)fmin(pow(most + 1, 1.25 * uniform(seed)), most);
}

static void copy(wfx_bus to, wfx_bus from, size_t frames)
{
    for (size_t channel = 0; channel < to.channels; channel++)
        for (size_t i = 0; i < frames; i++) {
            const double sample = wfx_bus_sample(from, channel, i);
            if (to.domain == WFX_DOMAIN_F64)
                wfx_bus_f64(to, channel)[i] = sample;
            else
                wfx_bus_f32(to, channel)[i] = (float)sample;
        }
}

static wfx_status process_on_gpu(const cli_run *run, const wfx_bus *buses, uint32_t frames,
                                 wfx_error *err)
{
    wfx_gpu *gpu = run->setup.gpu;
    wfx_bus there[] = {buses[IN], buses[OUT]};
    wfx_status status = WFX_OK;
    for (size_t side = IN; side <= OUT && status == WFX_OK; side++) {
        there[side].domain = WFX_DOMAIN_GPU;
        there[side].gpu = run->buffers[side];
        status =
            gpu->write(gpu, there[side].gpu, 0, buses[side].f32, wfx_bus_bytes(buses[side]), err);
    }
    if (status == WFX_OK)
        status = run->path->process(run->state, there[IN], there[OUT], frames, err);
    if (status == WFX_OK)
        status = gpu->read(gpu, buses[OUT].f32, there[OUT].gpu, 0, wfx_bus_bytes(buses[OUT]), err);
    return status;
}

wfx_status cli_run_play(cli_run *run, wfx_bus in, wfx_bus out, size_t frames, uint64_t *seed,
                        wfx_error *err)
{
    wfx_status status = WFX_OK;
    for (size_t done = 0; done < frames && status == WFX_OK;) {
        const uint32_t call = seed ? draw_frames(&run->setup, seed) : run->setup.max_frames;
        const size_t kept = wfx_min(call, frames - done);
        wfx_bus buses[] = {run->buses[IN], run->buses[OUT]};
        for (size_t side = IN; side <= OUT; side++) {
            /* NaNs, which reveal a read beyond the call or a sample left unwritten. */
            memset(buses[side].f32, 0xff, wfx_bus_bytes(buses[side]));
            buses[side].offset = seed ? (size_t)(uniform(seed) * (MAX_OFFSET + 1)) : 0;
        }
        /* The last call may be longer than what is left, which is then repeated. */
        for (size_t fed = 0; fed < call; fed += kept)
            copy(wfx_bus_skip(buses[IN], fed), wfx_bus_skip(in, done), wfx_min(kept, call - fed));
        status = run->setup.gpu ? process_on_gpu(run, buses, call, err)
                                : run->path->process(run->state, buses[IN], buses[OUT], call, err);
        copy(wfx_bus_skip(out, done), buses[OUT], kept);
        done += kept;
    }
    return status;
}

void cli_run_stop(cli_run *run)
{
    if (run->state)
        run->path->stop(run->state);
    for (size_t side = IN; side <= OUT; side++) {
        wfx_memory_release(run->buses[side].f32);
        if (run->buffers[side])
            run->setup.gpu->release(run->setup.gpu, run->buffers[side]);
    }
}
