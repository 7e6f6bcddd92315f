/* The staggered convolver on one core. Each tier is cut by outputs into slices, which are uniform
 * convolvers whose blocks end in different steps. */
#include <stdlib.h>
#include <string.h>

#include "effects/convolver/filter_cut.h"
#include "effects/convolver/stagger.h"

enum { MAX_SLICES = STAGGER_TIERS * (FFT_POINTS >> FFT_MIN_BITS) };

typedef struct slice {
    wfx_part part;
    void *convolver;
    wfx_bus gathered, result; /* a block of each */
    uint32_t position;        /* in both */
} slice;

typedef struct stagger {
    slice slices[MAX_SLICES];
    size_t count;
} stagger;

static uint32_t count_slices(const wfx_filter *filter, wfx_stagger_tier tier, uint32_t step_frames)
{
    return (uint32_t)wfx_min(tier.block_frames / step_frames, filter->outputs);
}

static wfx_stage stage_of(const wfx_filter *filter, uint32_t block_frames)
{
    wfx_stage stage = {.block_frames = 1};
    wfx_convolver_cpu.plan(filter, &(wfx_request){block_frames, .exact = true}, &stage);
    return stage;
}

static void plan(const void *effect, const wfx_request *request, wfx_stage *stage)
{
    const wfx_filter *filter = effect;
    wfx_stagger_tier tiers[STAGGER_TIERS];
    stage->block_frames = request->block_frames;
    for (size_t i = wfx_stagger_tiers(filter, request->block_frames, tiers); i-- > 0;) {
        /* Slices that share an input each transform it. */
        wfx_filter sliced = *filter;
        const uint64_t slices = count_slices(filter, tiers[i], request->block_frames);
        sliced.inputs = (uint32_t)wfx_min(slices * filter->inputs, filter->route_count);
        sliced.frames = tiers[i].end_frame - tiers[i].first_frame;
        const wfx_stage own = stage_of(&sliced, tiers[i].block_frames);
        stage->flops_per_frame += own.flops_per_frame;
        stage->streamed_bytes_per_frame += own.streamed_bytes_per_frame;
        stage->fixed_bytes += own.fixed_bytes + own.bytes_per_frame * tiers[i].block_frames;
    }
}

static wfx_bus block_bus(uint32_t channels, uint32_t frames)
{
    return (wfx_bus){WFX_DOMAIN_F32, channels, .stride = frames,
                     .f32 = calloc((size_t)channels * frames, sizeof(float))};
}

static wfx_status start_slice(slice *own, const wfx_filter *whole, wfx_stagger_tier tier,
                              wfx_setup setup, wfx_error *err)
{
    if (!wfx_filter_cut(whole, tier.first_frame, tier.end_frame, &own->part))
        return wfx_out_of_memory(err);
    own->gathered = block_bus(own->part.inputs, tier.block_frames);
    own->result = block_bus(own->part.outputs, tier.block_frames);
    if (!own->gathered.f32 || !own->result.f32)
        return wfx_out_of_memory(err);

    /* Gathering makes the sound a block less a step late; the responses supply the rest. */
    wfx_filter *filter = own->part.effect;
    const size_t early_frames = tier.first_frame + setup.stage.block_frames - tier.block_frames;
    filter->frames += early_frames;
    for (uint32_t i = 0; i < filter->response_count; i++)
        filter->responses[i].delay_frames += early_frames;

    setup.stage = stage_of(filter, tier.block_frames);
    setup.max_frames = tier.block_frames;
    return wfx_convolver_cpu.start(filter, &setup, &own->convolver, err);
}

static wfx_status start(const void *effect, const wfx_setup *setup, void **state, wfx_error *err)
{
    const wfx_filter *filter = effect;
    const uint32_t step_frames = setup->stage.block_frames;
    stagger *self = *state = calloc(1, sizeof *self);
    wfx_status status = self ? WFX_OK : wfx_out_of_memory(err);

    wfx_stagger_tier tiers[STAGGER_TIERS];
    for (size_t tier = wfx_stagger_tiers(filter, step_frames, tiers); self && tier-- > 0;) {
        const uint32_t block = tiers[tier].block_frames;
        const uint32_t slices = count_slices(filter, tiers[tier], step_frames);
        for (uint32_t i = 0; i < slices && status == WFX_OK; i++) {
            slice *own = &self->slices[self->count++];
            own->part.block_frames = block;
            own->part.first_output = i * filter->outputs / slices;
            own->part.outputs = (i + 1) * filter->outputs / slices - own->part.first_output;
            own->position = i * (block / step_frames) / slices * step_frames;
            status = start_slice(own, filter, tiers[tier], *setup, err);
        }
    }
    return status;
}

static void step_slice(slice *own, wfx_bus in, wfx_bus out, uint32_t frames)
{
    const wfx_part *part = &own->part;
    wfx_error never; /* only a GPU's path fails */
    for (size_t i = 0; i < part->inputs; i++)
        memcpy(wfx_bus_f32(own->gathered, i) + own->position,
               wfx_bus_f32(in, part->first_input + i), frames * sizeof(float));
    own->position = (own->position + frames) % part->block_frames;
    if (own->position == 0)
        wfx_convolver_cpu.process(own->convolver, own->gathered, own->result, part->block_frames,
                                  &never);

    for (size_t i = 0; i < part->outputs; i++) {
        const float *restrict from = wfx_bus_f32(own->result, i) + own->position;
        float *restrict to = wfx_bus_f32(out, part->first_output + i);
        for (size_t frame = 0; frame < frames; frame++)
            to[frame] += from[frame];
    }
}

static void silence(wfx_bus bus, size_t frames)
{
    for (size_t i = 0; i < bus.channels; i++)
        memset(wfx_bus_f32(bus, i), 0, frames * sizeof(float));
}

static wfx_status process(void *state, wfx_bus in, wfx_bus out, uint32_t frames, wfx_error *err)
{
    (void)err;
    stagger *self = state;
    silence(out, frames);
    for (slice *own = self->slices; own < self->slices + self->count; own++)
        step_slice(own, in, out, frames);
    return WFX_OK;
}

static wfx_status reset(void *state, wfx_error *err)
{
    stagger *self = state;
    wfx_status status = WFX_OK;
    for (slice *own = self->slices; own < self->slices + self->count && status == WFX_OK; own++) {
        silence(own->gathered, own->part.block_frames);
        silence(own->result, own->part.block_frames);
        status = wfx_convolver_cpu.reset(own->convolver, err);
    }
    return status;
}

static void stop(void *state)
{
    stagger *self = state;
    for (slice *own = self->slices; own < self->slices + self->count; own++) {
        if (own->convolver)
            wfx_convolver_cpu.stop(own->convolver);
        free(own->gathered.f32);
        free(own->result.f32);
        free(own->part.effect);
    }
    free(self);
}

const wfx_path wfx_stagger_cpu = {plan, start, process, stop, .reset = reset};
