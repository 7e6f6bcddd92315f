/* Drives kernels/gpu/network.cl: six launches for each slice of a call, whatever the channels. */
#include <stdlib.h>

#include <warpfx/counts.h>

#include "effects/reverb/network.h"
#include "kernels/gpu/programs.h"

/* The rings must have room for a slice, so longer calls are cut. */
enum { SLICE_FRAMES = 8192 };

enum { STORE_INPUT, DIFFUSE, CIRCULATE, MIX_OUTPUT, KERNEL_COUNT };
static const char *const kernel_names[] = {"store_input", "diffuse", "circulate", "mix_output"};

/* All but the tables hold the sound's past. */
enum { TABLES, STATES, INPUTS, DIFFUSED, LATE, DELAYED, BUFFER_COUNT };

typedef struct sizes {
    uint32_t input_frames, diffused_frames, delayed_frames; /* of one ring */
    size_t pair_bytes[BUFFER_COUNT];
} sizes;

typedef struct networks {
    const wfx_reverb *reverb;
    wfx_gpu *gpu;
    wfx_gpu_kernel *kernels[KERNEL_COUNT];
    wfx_gpu_buffer *buffers[BUFFER_COUNT];
    sizes sizes;
    uint32_t step_frames;
    uint32_t frame; /* wraps with the rings and the oscillators' phases */
} networks;

static uint32_t power_of_two_from(uint32_t frames)
{
    uint32_t power = 1;
    while (power < frames)
        power *= 2;
    return power;
}

static sizes sizes_of(const wfx_reverb *reverb, uint32_t slice_frames)
{
    const uint32_t size = reverb->size_frames;
    const uint32_t input = power_of_two_from(reverb->predelay_frames + size + slice_frames);
    const uint32_t diffused = power_of_two_from(size + slice_frames);
    const uint32_t delayed = power_of_two_from(size);
    return (sizes){input, diffused, delayed,
                   .pair_bytes = {
                       [TABLES] = sizeof(network_table),
                       [STATES] = sizeof(float) * reverb->lines * NETWORK_SHELVES * SHELF_STATES,
                       [INPUTS] = sizeof(float) * input * NETWORK_SIDES,
                       [DIFFUSED] = sizeof(float) * diffused * DIFFUSER_RINGS,
                       [LATE] = sizeof(float) * diffused * NETWORK_SIDES,
                       [DELAYED] = sizeof(float) * delayed * reverb->lines,
                   }};
}

static void plan(const void *effect, const wfx_request *request, wfx_stage *stage)
{
    const wfx_reverb *reverb = effect;
    const sizes largest = sizes_of(reverb, SLICE_FRAMES);
    if (request->exact)
        stage->block_frames = request->block_frames;
    stage->batch_frames = SLICE_FRAMES;
    stage->flops_per_frame = wfx_reverb_flops_per_frame(reverb);
    for (size_t i = 0; i < BUFFER_COUNT; i++)
        stage->fixed_bytes += reverb->pairs * largest.pair_bytes[i];
}

uint64_t wfx_reverb_largest_buffer(const void *effect, const wfx_stage *stage, uint32_t max_frames)
{
    (void)stage;
    const wfx_reverb *reverb = effect;
    const sizes own = sizes_of(reverb, (uint32_t)wfx_min(max_frames, SLICE_FRAMES));
    uint64_t bytes = 0;
    for (size_t i = 0; i < BUFFER_COUNT; i++)
        bytes = wfx_max(bytes, reverb->pairs * own.pair_bytes[i]);
    return bytes;
}

static wfx_status write_tables(networks *self, wfx_error *err)
{
    const wfx_reverb *reverb = self->reverb;
    network_table *tables = malloc(reverb->pairs * sizeof *tables);
    if (!tables)
        return wfx_out_of_memory(err);

    self->step_frames = NETWORK_TILE / reverb->lines;
    for (size_t i = 0; i < reverb->pairs; i++) {
        wfx_network_tabulate(reverb, i, &tables[i]);
        self->step_frames = (uint32_t)wfx_min(
            self->step_frames, wfx_network_shortest_line(&tables[i].timing, reverb->lines));
    }
    const wfx_status status = self->gpu->write(self->gpu, self->buffers[TABLES], 0, tables,
                                               reverb->pairs * sizeof *tables, err);
    free(tables);
    return status;
}

static wfx_status start(const void *effect, const wfx_setup *setup, void **state, wfx_error *err)
{
    const wfx_reverb *reverb = effect;
    wfx_gpu *gpu = setup->gpu;
    networks *self = *state = malloc(sizeof *self);
    if (!self)
        return wfx_out_of_memory(err);
    *self = (networks){
        .reverb = reverb,
        .gpu = gpu,
        .sizes = sizes_of(reverb, (uint32_t)wfx_min(setup->max_frames, SLICE_FRAMES)),
    };

    wfx_status status = WFX_OK;
    for (size_t i = 0; i < KERNEL_COUNT && status == WFX_OK; i++)
        status = gpu->find_kernel(gpu, &wfx_gpu_network, kernel_names[i], &self->kernels[i], err);
    for (size_t i = 0; i < BUFFER_COUNT && status == WFX_OK; i++)
        status =
            gpu->allocate(gpu, reverb->pairs * self->sizes.pair_bytes[i], &self->buffers[i], err);
    return status == WFX_OK ? write_tables(self, err) : status;
}

/* Every kernel's last arguments are the slice's first frame and its length. */
static wfx_status launch(const networks *self, size_t kernel, const wfx_gpu_arg *first_args,
                         size_t count, uint32_t frames, wfx_error *err)
{
    wfx_gpu_arg args[WFX_GPU_MAX_ARGS];
    for (size_t i = 0; i < count; i++)
        args[i] = first_args[i];
    args[count] = wfx_arg_u32(self->frame);
    args[count + 1] = wfx_arg_u32(frames);

    const uint64_t groups = kernel == CIRCULATE ? 1 : wfx_divide_up(frames, NETWORK_THREADS);
    const wfx_gpu_launch call = {
        .kernel = self->kernels[kernel],
        .groups = {(uint32_t)groups, self->reverb->pairs},
        .threads = NETWORK_THREADS,
        .args = args,
        .arg_count = count + 2,
    };
    return self->gpu->launch(self->gpu, &call, err);
}

#define ARGS(...) \
    (wfx_gpu_arg[]){__VA_ARGS__}, sizeof((wfx_gpu_arg[]){__VA_ARGS__}) / sizeof(wfx_gpu_arg)

static wfx_status process_slice(const networks *self, wfx_bus in, wfx_bus out, uint32_t frames,
                                wfx_error *err)
{
    const wfx_gpu_arg tables = wfx_arg_buffer(self->buffers[TABLES]);
    const wfx_gpu_arg inputs = wfx_arg_buffer(self->buffers[INPUTS]);
    const wfx_gpu_arg diffused = wfx_arg_buffer(self->buffers[DIFFUSED]);
    const wfx_gpu_arg late = wfx_arg_buffer(self->buffers[LATE]);
    const wfx_gpu_arg input_frames = wfx_arg_u32(self->sizes.input_frames);
    const wfx_gpu_arg diffused_frames = wfx_arg_u32(self->sizes.diffused_frames);

    wfx_status status =
        launch(self, STORE_INPUT, ARGS(tables, inputs, input_frames, WFX_REVERB_BUS_ARGS(in)),
               frames, err);
    for (size_t stage = 0; stage < DIFFUSER_STAGES - 1 && status == WFX_OK; stage++)
        status = launch(
            self, DIFFUSE,
            ARGS(tables, inputs, input_frames, diffused, diffused_frames, wfx_arg_u32(stage)),
            frames, err);
    if (status == WFX_OK)
        status = launch(self, CIRCULATE,
                        ARGS(tables, wfx_arg_buffer(self->buffers[STATES]), diffused, late,
                             diffused_frames, wfx_arg_buffer(self->buffers[DELAYED]),
                             wfx_arg_u32(self->sizes.delayed_frames),
                             wfx_arg_u32(self->reverb->lines), wfx_arg_u32(self->step_frames)),
                        frames, err);
    if (status == WFX_OK)
        status = launch(
            self, MIX_OUTPUT,
            ARGS(tables, inputs, input_frames, late, diffused_frames, WFX_REVERB_BUS_ARGS(out)),
            frames, err);
    return status;
}

static wfx_status process(void *state, wfx_bus in, wfx_bus out, uint32_t frames, wfx_error *err)
{
    networks *self = state;
    wfx_status status = WFX_OK;
    for (uint32_t done = 0; done < frames && status == WFX_OK; done += SLICE_FRAMES) {
        const uint32_t slice = (uint32_t)wfx_min(SLICE_FRAMES, frames - done);
        status = process_slice(self, wfx_bus_skip(in, done), wfx_bus_skip(out, done), slice, err);
        self->frame += slice;
    }
    return status;
}

static wfx_status reset(void *state, wfx_error *err)
{
    networks *self = state;
    wfx_status status = WFX_OK;
    self->frame = 0;
    for (size_t i = STATES; i < BUFFER_COUNT && status == WFX_OK; i++)
        status = self->gpu->clear(self->gpu, self->buffers[i], err);
    return status;
}

static void stop(void *state)
{
    networks *self = state;
    for (size_t i = 0; i < BUFFER_COUNT; i++)
        self->gpu->release(self->gpu, self->buffers[i]);
    free(self);
}

const wfx_path wfx_reverb_gpu = {
    .plan = plan, .start = start, .process = process, .stop = stop, .reset = reset};
