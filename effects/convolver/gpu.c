/* The convolver on a GPU: three launches per call, whatever the channels and blocks.
 * See docs/internals/gpu-kernels.md. */
#include "effects/convolver/gpu.h"

#include <math.h>

#include <warpfx/counts.h>

#include "effects/convolver/gpu_filter.h"
#include "effects/convolver/gpu_plan.h"
#include "kernels/gpu/programs.h"

enum {
    TRANSFORM_INPUT,
    MULTIPLY_TILES,
    MULTIPLY_BLOCK,
    TRANSFORM_OUTPUT,
    TRANSFORM_LONG_OUTPUT,
    KERNEL_COUNT
};

static const char *const kernel_names[KERNEL_COUNT] = {
    [TRANSFORM_INPUT] = "transform_input",
    [MULTIPLY_TILES] = "multiply_tiles",
    [MULTIPLY_BLOCK] = "multiply_block",
    [TRANSFORM_OUTPUT] = "transform_output",
    [TRANSFORM_LONG_OUTPUT] = "transform_long_output",
};

typedef struct convolver {
    const wfx_host *host;
    wfx_gpu *gpu;
    wfx_gpu_kernel *kernels[KERNEL_COUNT];
    wfx_gpu_filter filter;
    uint32_t inputs, outputs;

    wfx_gpu_buffer *rings; /* each input's latest spectra */
    uint32_t ring_slots;
    uint32_t head; /* the slot for the next block */
    wfx_gpu_buffer *sums;

    /* Two, because one launch both reads the old block and keeps the new. */
    wfx_gpu_buffer *last_block, *next_last_block;
} convolver;

static wfx_status allocate_history(convolver *self, const wfx_setup *setup, wfx_error *err)
{
    wfx_gpu *gpu = self->gpu;
    const size_t block_samples = (size_t)self->inputs * setup->stage.block_frames;
    const size_t ring_bins = block_samples * self->ring_slots;
    const size_t sum_bins = (size_t)self->outputs * setup->max_frames;

    wfx_status status = gpu->allocate(gpu, ring_bins * WFX_GPU_BIN_BYTES, &self->rings, err);
    if (status == WFX_OK)
        status = gpu->allocate(gpu, sum_bins * WFX_GPU_BIN_BYTES, &self->sums, err);
    if (status == WFX_OK)
        status = gpu->allocate(gpu, block_samples * sizeof(float), &self->last_block, err);
    if (status == WFX_OK)
        status = gpu->allocate(gpu, block_samples * sizeof(float), &self->next_last_block, err);
    return status;
}

wfx_status wfx_convolver_gpu_start(const wfx_filter *filter, wfx_gpu_buffer *taps,
                                   const wfx_setup *setup, void **state, wfx_error *err)
{
    wfx_gpu *gpu = setup->gpu;
    *state = NULL;
    if (wfx_widest_bus(filter) * setup->max_frames > UINT32_MAX)
        return wfx_fail(err, WFX_ERR_MEMORY,
                        "%u frames of %u channels are more than a GPU can address at once; use a "
                        "smaller block",
                        setup->max_frames, (unsigned)wfx_widest_bus(filter));

    convolver *self = *state = setup->host->allocate(sizeof *self);
    if (!self)
        return wfx_out_of_memory(err);
    *self = (convolver){
        .host = setup->host,
        .gpu = gpu,
        .inputs = filter->inputs,
        .outputs = filter->outputs,
        .ring_slots = setup->stage.partitions - 1 + setup->max_frames / setup->stage.block_frames,
    };

    wfx_status status = allocate_history(self, setup, err);
    if (status == WFX_OK)
        status = wfx_gpu_filter_acquire(filter, taps, setup, &self->filter, err);
    for (int i = 0; status == WFX_OK && i < KERNEL_COUNT; i++)
        status = gpu->find_kernel(gpu, &wfx_gpu_convolver, kernel_names[i], &self->kernels[i], err);
    return status;
}

static wfx_status start(const void *effect, const wfx_setup *setup, void **state, wfx_error *err)
{
    return wfx_convolver_gpu_start(effect, NULL, setup, state, err);
}

/* The multiplier is 2^shift / value, rounded up. Its error is too small to reach the next whole
 * quotient (Granlund and Montgomery, 1994). */
static gpu_divisor divisor_of(uint32_t value)
{
    const uint32_t shift = 31 + (uint32_t)ilogb(2.0 * value - 1);
    return (gpu_divisor){value, (uint32_t)wfx_divide_up(UINT64_C(1) << shift, value), shift};
}

#define DIVISOR_ARGS(divisor) \
    wfx_arg_u32((divisor).value), wfx_arg_u32((divisor).multiplier), wfx_arg_u32((divisor).shift)

static wfx_status transform_input(const convolver *self, wfx_bus in, gpu_divisor blocks,
                                  wfx_error *err)
{
    const size_t count = (size_t)self->inputs * blocks.value;
    const wfx_gpu_arg args[] = {
        wfx_arg_buffer(self->rings),
        wfx_arg_u32(self->ring_slots),
        wfx_arg_u32(self->head),
        wfx_arg_buffer(in.gpu),
        wfx_arg_u32(in.offset),
        wfx_arg_u32(in.stride),
        wfx_arg_buffer(self->last_block),
        wfx_arg_buffer(self->next_last_block),
        wfx_arg_buffer(self->filter.twiddles),
        wfx_arg_u32(self->filter.bits),
        DIVISOR_ARGS(blocks),
        wfx_arg_u32(count),
    };
    const uint32_t groups = wfx_gpu_transform_groups(count << self->filter.bits);
    const wfx_gpu_launch launch = {
        self->kernels[TRANSFORM_INPUT], {groups, 1}, FFT_THREADS, args, sizeof args / sizeof *args};
    return self->gpu->launch(self->gpu, &launch, err);
}

static wfx_status multiply(const convolver *self, uint32_t blocks, wfx_error *err)
{
    const wfx_gpu_arg args[] = {
        wfx_arg_buffer(self->sums),
        wfx_arg_buffer(self->rings),
        wfx_arg_u32(self->ring_slots),
        wfx_arg_u32(self->head),
        wfx_arg_buffer(self->filter.responses),
        wfx_arg_buffer(self->filter.routes),
        wfx_arg_buffer(self->filter.route_starts),
        wfx_arg_u32(self->filter.bits),
        /* The last two are for multiply_tiles alone. */
        wfx_arg_u32(self->outputs),
        wfx_arg_u32(blocks),
    };
    const size_t arg_count = sizeof args / sizeof *args;
    const uint32_t bins = 1u << self->filter.bits;
    const uint64_t tiles = self->outputs * wfx_divide_up(blocks, TILE_BLOCKS);
    const uint32_t tile_groups = (uint32_t)wfx_divide_up(tiles * bins, TILE_THREADS);

    const wfx_gpu_launch tiled = {
        self->kernels[MULTIPLY_TILES], {tile_groups, 1}, TILE_THREADS, args, arg_count};
    const wfx_gpu_launch streamed = {self->kernels[MULTIPLY_BLOCK],
                                     {bins / STREAM_BINS, self->outputs},
                                     STREAM_THREADS,
                                     args,
                                     arg_count - 2};
    return self->gpu->launch(self->gpu, blocks > 1 ? &tiled : &streamed, err);
}

static wfx_status transform_output(const convolver *self, wfx_bus out, gpu_divisor blocks,
                                   wfx_error *err)
{
    const size_t count = (size_t)self->outputs * blocks.value;
    const wfx_gpu_arg args[] = {
        wfx_arg_buffer(out.gpu),
        wfx_arg_u32(out.offset),
        wfx_arg_u32(out.stride),
        wfx_arg_buffer(self->sums),
        wfx_arg_buffer(self->filter.twiddles),
        wfx_arg_u32(self->filter.bits),
        DIVISOR_ARGS(blocks),
        wfx_arg_u32(count), /* for transform_output alone */
    };
    const size_t arg_count = sizeof args / sizeof *args;
    const uint32_t groups = wfx_gpu_transform_groups(count << self->filter.bits);

    const wfx_gpu_launch whole = {
        self->kernels[TRANSFORM_OUTPUT], {groups, 1}, FFT_THREADS, args, arg_count};
    const wfx_gpu_launch segmented = {self->kernels[TRANSFORM_LONG_OUTPUT],
                                      {(uint32_t)count, 1},
                                      FFT_THREADS,
                                      args,
                                      arg_count - 1};
    return self->gpu->launch(self->gpu, self->filter.bits > FFT_BITS ? &segmented : &whole, err);
}

static wfx_status process(void *state, wfx_bus in, wfx_bus out, uint32_t frames, wfx_error *err)
{
    convolver *self = state;
    const uint32_t blocks = frames >> self->filter.bits;
    if ((in.offset | in.stride | out.offset | out.stride) > UINT32_MAX)
        return wfx_fail(err, WFX_ERR_MEMORY,
                        "the audio lies further into its buffer than a GPU can address; use a "
                        "smaller block");

    const gpu_divisor divisor = divisor_of(blocks);
    wfx_status status = transform_input(self, in, divisor, err);
    if (status == WFX_OK)
        status = multiply(self, blocks, err);
    if (status == WFX_OK)
        status = transform_output(self, out, divisor, err);

    wfx_gpu_buffer *kept = self->next_last_block;
    self->next_last_block = self->last_block;
    self->last_block = kept;
    self->head = (self->head + blocks) % self->ring_slots;
    return status;
}

static void stop(void *state)
{
    convolver *self = state;
    wfx_gpu *gpu = self->gpu;
    gpu->release(gpu, self->rings);
    gpu->release(gpu, self->sums);
    gpu->release(gpu, self->last_block);
    gpu->release(gpu, self->next_last_block);
    /* Last, since another user may then free it. The releases above wait for our launches. */
    wfx_gpu_filter_release(&self->filter, self->host, gpu);
    self->host->release(self);
}

static wfx_status reset(void *state, wfx_error *err)
{
    const convolver *self = state;
    const wfx_status status = self->gpu->clear(self->gpu, self->rings, err);
    return status == WFX_OK ? self->gpu->clear(self->gpu, self->last_block, err) : status;
}

const wfx_path wfx_convolver_gpu = {wfx_convolver_gpu_plan, start, process, stop, .reset = reset};
