/* The staggered convolver on a GPU: three launches per step, whatever the channels and tiers. */
#include <math.h>
#include <stdlib.h>

#include "effects/convolver/filter_cut.h"
#include "effects/convolver/gpu_filter.h"
#include "effects/convolver/partition.h"
#include "effects/convolver/stagger.h"
#include "kernels/gpu/programs.h"

enum { INPUT, MULTIPLY, OUTPUT, KERNEL_COUNT };
enum { MAX_STEPS = FFT_POINTS >> FFT_MIN_BITS }; /* in a tier's block */

static const char *const kernel_names[KERNEL_COUNT] = {"stagger_input", "stagger_multiply",
                                                       "stagger_output"};

typedef struct device_tier {
    wfx_gpu_filter filter;
    wfx_gpu_buffer *rings, *sums;
} device_tier;

typedef struct stagger {
    const wfx_host *host;
    wfx_gpu *gpu;
    wfx_gpu_kernel *kernels[KERNEL_COUNT];
    device_tier tiers[STAGGER_TIERS];
    uint32_t tier_count;
    uint32_t runs; /* of sums, that each tier makes in a step */
    wfx_gpu_buffer *history, *pending;

    gpu_share shares[MAX_STEPS][STAGGER_TIERS];
    wfx_gpu_buffer *device_shares;
    uint32_t step;
    uint32_t cycle_steps;
} stagger;

static size_t history_bytes(const wfx_filter *filter)
{
    return (size_t)filter->inputs * HISTORY_FRAMES * sizeof(float);
}

static size_t pending_bytes(const wfx_filter *filter)
{
    return (size_t)filter->outputs * PENDING_STRIDE * sizeof(float);
}

static size_t spectra_bytes(size_t count, wfx_stagger_tier tier)
{
    return count * tier.block_frames * WFX_GPU_BIN_BYTES;
}

static void plan(const void *effect, const wfx_request *request, wfx_stage *stage)
{
    const wfx_filter *filter = effect;
    wfx_stagger_tier tiers[STAGGER_TIERS];
    const size_t count = wfx_stagger_tiers(filter, request->block_frames, tiers);
    stage->block_frames = request->block_frames;
    /* The tiers share the taps out, so together they hold about what the first would alone. */
    stage->fixed_bytes = wfx_gpu_filter_bytes(filter, tiers[0].block_frames) +
                         history_bytes(filter) + pending_bytes(filter);
    for (size_t i = 0; i < count; i++) {
        const size_t partitions = wfx_stagger_partitions(tiers[i]);
        stage->fixed_bytes +=
            spectra_bytes(filter->inputs * partitions + filter->outputs, tiers[i]);
        stage->flops_per_frame += wfx_partition_flops(filter, tiers[i].block_frames, partitions);
    }
}

/* No tier holds more than the first would, if it had all the taps. */
uint64_t wfx_stagger_largest_buffer(const void *effect, const wfx_stage *stage, uint32_t max_frames)
{
    (void)max_frames;
    const wfx_filter *filter = effect;
    wfx_stagger_tier tiers[STAGGER_TIERS];
    wfx_stagger_tiers(filter, stage->block_frames, tiers);
    const uint64_t ring_bytes = spectra_bytes(
        filter->inputs * wfx_divide_up(filter->frames, tiers[0].block_frames), tiers[0]);
    return wfx_max(wfx_max(wfx_gpu_response_bytes(filter, tiers[0].block_frames), ring_bytes),
                   wfx_max(history_bytes(filter), pending_bytes(filter)));
}

/* The sums go in the order of the outputs. An input is transformed in the step that first needs it,
 * and an output in the step that completes it. */
static void share_out(stagger *self, const wfx_filter *filter, size_t index, wfx_stagger_tier tier,
                      uint32_t steps)
{
    const wfx_route *route = filter->routes;
    uint32_t inputs = 0;
    for (uint32_t step = 0; step < steps; step++) {
        const uint32_t first_input = inputs;
        const uint32_t first_output = step * filter->outputs / steps;
        const uint32_t progress = (step + 1) * filter->outputs;
        for (; route < filter->routes + filter->route_count && route->output * steps < progress;
             route++)
            inputs = (uint32_t)wfx_max(inputs, route->input + 1);

        for (uint32_t turn = step; turn < MAX_STEPS; turn += steps)
            self->shares[turn][index] = (gpu_share){.bits = (uint32_t)ilogb(tier.block_frames),
                                                    .step_bits = (uint32_t)ilogb(steps),
                                                    .ring_slots = wfx_stagger_partitions(tier),
                                                    .first_input = first_input,
                                                    .inputs = inputs - first_input,
                                                    .first_run = step * self->runs,
                                                    .first_output = first_output,
                                                    .outputs = progress / steps - first_output};
    }
}

static wfx_status start_tier(device_tier *own, const wfx_filter *filter, wfx_stagger_tier tier,
                             wfx_setup setup, wfx_error *err)
{
    wfx_gpu *gpu = setup.gpu;
    const size_t slots = (size_t)filter->inputs * wfx_stagger_partitions(tier);
    wfx_part cut = {.inputs = filter->inputs, .outputs = filter->outputs};
    setup.stage.block_frames = tier.block_frames;

    wfx_status status = wfx_filter_cut(filter, tier.first_frame, tier.end_frame, &cut)
                            ? wfx_gpu_filter_acquire(cut.effect, NULL, &setup, &own->filter, err)
                            : wfx_out_of_memory(err);
    free(cut.effect);
    if (status == WFX_OK)
        status = gpu->allocate(gpu, spectra_bytes(slots, tier), &own->rings, err);
    if (status == WFX_OK)
        status = gpu->allocate(gpu, spectra_bytes(filter->outputs, tier), &own->sums, err);
    return status;
}

static wfx_status start(const void *effect, const wfx_setup *setup, void **state, wfx_error *err)
{
    const wfx_filter *filter = effect;
    const uint32_t step_frames = setup->stage.block_frames;
    wfx_gpu *gpu = setup->gpu;
    stagger *self = *state = calloc(1, sizeof *self);
    if (!self)
        return wfx_out_of_memory(err);
    wfx_stagger_tier tiers[STAGGER_TIERS];
    self->host = setup->host;
    self->gpu = gpu;
    self->tier_count = (uint32_t)wfx_stagger_tiers(filter, step_frames, tiers);
    self->runs = filter->outputs * (step_frames / STREAM_BINS);
    self->cycle_steps = wfx_stagger_cycle_steps(tiers, self->tier_count);

    wfx_status status = WFX_OK;
    for (size_t i = 0; i < self->tier_count && status == WFX_OK; i++) {
        share_out(self, filter, i, tiers[i], tiers[i].block_frames / step_frames);
        status = start_tier(&self->tiers[i], filter, tiers[i], *setup, err);
    }
    if (status == WFX_OK)
        status = gpu->allocate(gpu, history_bytes(filter), &self->history, err);
    if (status == WFX_OK)
        status = gpu->allocate(gpu, pending_bytes(filter), &self->pending, err);
    if (status == WFX_OK)
        status = gpu->allocate(gpu, sizeof self->shares, &self->device_shares, err);
    if (status == WFX_OK)
        status = gpu->write(gpu, self->device_shares, 0, self->shares, sizeof self->shares, err);
    for (int i = 0; status == WFX_OK && i < KERNEL_COUNT; i++)
        status = gpu->find_kernel(gpu, &wfx_gpu_convolver, kernel_names[i], &self->kernels[i], err);
    return status;
}

/* What all three kernels take first. */
#define STEP_ARGS(self)                    \
    wfx_arg_buffer((self)->device_shares), \
        wfx_arg_u32((size_t)(self)->step % MAX_STEPS * STAGGER_TIERS), wfx_arg_u32((self)->step)

#define TIER_ARGS(self, buffer)                                                       \
    wfx_arg_buffer((self)->tiers[0].buffer), wfx_arg_buffer((self)->tiers[1].buffer), \
        wfx_arg_buffer((self)->tiers[2].buffer)

/* Enough for the tier that has the most to transform in this step. */
static uint32_t transform_groups(const stagger *self, int kernel)
{
    const gpu_share *shares = self->shares[self->step % MAX_STEPS];
    uint64_t frames = 0;
    for (const gpu_share *share = shares; share < shares + self->tier_count; share++)
        frames = wfx_max(frames, (kernel == INPUT ? share->inputs : share->outputs) << share->bits);
    return wfx_gpu_transform_groups(frames);
}

static wfx_status process(void *state, wfx_bus in, wfx_bus out, uint32_t frames, wfx_error *err)
{
    (void)frames;
    stagger *self = state;
    const wfx_gpu_arg input[] = {STEP_ARGS(self),
                                 TIER_ARGS(self, rings),
                                 TIER_ARGS(self, filter.twiddles),
                                 wfx_arg_buffer(self->history),
                                 wfx_arg_buffer(in.gpu),
                                 wfx_arg_u32(in.offset),
                                 wfx_arg_u32(in.stride)};
    /* Every tier keeps all the routes, so one table of starts serves them all. */
    const wfx_gpu_arg multiply[] = {STEP_ARGS(self),
                                    TIER_ARGS(self, sums),
                                    TIER_ARGS(self, rings),
                                    TIER_ARGS(self, filter.responses),
                                    TIER_ARGS(self, filter.routes),
                                    wfx_arg_buffer(self->tiers[0].filter.route_starts)};
    const wfx_gpu_arg output[] = {STEP_ARGS(self),
                                  TIER_ARGS(self, sums),
                                  TIER_ARGS(self, filter.twiddles),
                                  wfx_arg_buffer(self->pending),
                                  wfx_arg_buffer(out.gpu),
                                  wfx_arg_u32(out.offset),
                                  wfx_arg_u32(out.stride)};
    const uint32_t tiers = self->tier_count;
    const wfx_gpu_launch launches[KERNEL_COUNT] = {
        {self->kernels[INPUT],
         {transform_groups(self, INPUT), tiers},
         FFT_THREADS,
         input,
         sizeof input / sizeof *input},
        {self->kernels[MULTIPLY],
         {self->runs, tiers},
         STREAM_THREADS,
         multiply,
         sizeof multiply / sizeof *multiply},
        {self->kernels[OUTPUT],
         {transform_groups(self, OUTPUT), tiers},
         FFT_THREADS,
         output,
         sizeof output / sizeof *output},
    };
    self->step = (self->step + 1) % self->cycle_steps;

    wfx_status status = WFX_OK;
    for (int i = 0; status == WFX_OK && i < KERNEL_COUNT; i++)
        status = self->gpu->launch(self->gpu, &launches[i], err);
    return status;
}

/* From step 0, no sum is read before it is written. */
static wfx_status reset(void *state, wfx_error *err)
{
    stagger *self = state;
    wfx_gpu *gpu = self->gpu;
    self->step = 0;
    wfx_status status = gpu->clear(gpu, self->history, err);
    for (size_t i = 0; i < self->tier_count && status == WFX_OK; i++)
        status = gpu->clear(gpu, self->tiers[i].rings, err);
    return status == WFX_OK ? gpu->clear(gpu, self->pending, err) : status;
}

static void stop(void *state)
{
    stagger *self = state;
    wfx_gpu *gpu = self->gpu;
    for (device_tier *tier = self->tiers; tier < self->tiers + self->tier_count; tier++) {
        gpu->release(gpu, tier->rings);
        gpu->release(gpu, tier->sums);
        wfx_gpu_filter_release(&tier->filter, self->host, gpu);
    }
    gpu->release(gpu, self->history);
    gpu->release(gpu, self->pending);
    gpu->release(gpu, self->device_shares);
    free(self);
}

const wfx_path wfx_stagger_gpu = {plan, start, process, stop, .reset = reset};
