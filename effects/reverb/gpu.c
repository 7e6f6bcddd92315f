/* Drives kernels/gpu/network.cl: six launches for each slice of a call, whatever the channels,
 * and a seventh if the keys may glide. */
#include <stdlib.h>

#include <warpfx/counts.h>

#include "effects/reverb/paths.h"
#include "kernels/gpu/programs.h"

/* The rings must have room for a slice, so longer calls are cut. */
enum { SLICE_FRAMES = 8192 };

enum { RETUNE, STORE_INPUT, DIFFUSE, CIRCULATE, MIX_OUTPUT, KERNEL_COUNT };
static const char *const kernel_names[] = {"retune_lines", "store_input", "diffuse", "circulate",
                                           "mix_output"};

/* All but the tables hold the sound's past. */
enum { TABLES, STATES, PREDELAYS, INPUTS, DIFFUSED, LATE, DELAYED, BUFFER_COUNT };

typedef struct sizes {
    uint32_t predelay_frames, diffused_frames, delayed_frames; /* of one ring */
    size_t pair_bytes[BUFFER_COUNT];
} sizes;

typedef struct networks {
    wfx_network_tuning tuning; /* first, for glide() */
    const wfx_reverb *reverb;
    wfx_gpu *gpu;
    wfx_gpu_kernel *kernels[KERNEL_COUNT];
    wfx_gpu_buffer *buffers[BUFFER_COUNT];
    sizes sizes;
    uint32_t step_frames;
    uint32_t predelay_next; /* the place in its ring for the next frame */
    uint32_t frame;         /* wraps with the rings and the oscillators' phases */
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
    const uint32_t capacity = wfx_predelay_capacity(&reverb->keys);
    /* A device has no empty buffers. */
    const uint32_t predelay = capacity ? capacity + slice_frames : 1;
    const uint32_t diffused = power_of_two_from(size + slice_frames);
    const uint32_t delayed = power_of_two_from(size);
    return (sizes){predelay, diffused, delayed,
                   .pair_bytes = {
                       [TABLES] = sizeof(network_table),
                       [STATES] = sizeof(float) * reverb->lines * NETWORK_SHELVES * SHELF_STATES,
                       [PREDELAYS] = sizeof(float) * predelay * NETWORK_SIDES,
                       [INPUTS] = sizeof(float) * diffused * NETWORK_SIDES,
                       [DIFFUSED] = sizeof(float) * diffused * DIFFUSER_RINGS,
                       [LATE] = sizeof(float) * diffused * NETWORK_SIDES,
                       [DELAYED] = sizeof(float) * delayed * reverb->lines,
                   }};
}

static void plan(const void *effect, const wfx_request *request, wfx_stage *stage)
{
    (void)request;
    const wfx_reverb *reverb = effect;
    const sizes largest = sizes_of(reverb, SLICE_FRAMES);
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
        .frame = reverb->keys.slack_frames,
    };
    wfx_network_tuning_start(&self->tuning, reverb);

    wfx_status status = WFX_OK;
    for (size_t i = 0; i < KERNEL_COUNT && status == WFX_OK; i++)
        status = gpu->find_kernel(gpu, &wfx_gpu_network, kernel_names[i], &self->kernels[i], err);
    for (size_t i = 0; i < BUFFER_COUNT && status == WFX_OK; i++)
        status =
            gpu->allocate(gpu, reverb->pairs * self->sizes.pair_bytes[i], &self->buffers[i], err);
    return status == WFX_OK ? write_tables(self, err) : status;
}

static wfx_status launch(const networks *self, size_t kernel, const wfx_gpu_arg *args, size_t count,
                         wfx_error *err)
{
    const uint64_t groups = kernel == RETUNE || kernel == CIRCULATE
                                ? 1
                                : wfx_divide_up(self->tuning.span.frames, NETWORK_THREADS);
    const wfx_gpu_launch call = {
        .kernel = self->kernels[kernel],
        .groups = {(uint32_t)groups, self->reverb->pairs},
        .threads = NETWORK_THREADS,
        .args = args,
        .arg_count = count,
    };
    return self->gpu->launch(self->gpu, &call, err);
}

#define ARGS(...) \
    (wfx_gpu_arg[]){__VA_ARGS__}, sizeof((wfx_gpu_arg[]){__VA_ARGS__}) / sizeof(wfx_gpu_arg)

#define SHELF_ARGS(shelf) wfx_arg_f32((float)(shelf).corner), wfx_arg_f32((float)(shelf).gain)
#define ABSORPTION_ARGS(absorption)                                             \
    wfx_arg_f32((float)(absorption).gain), SHELF_ARGS((absorption).shelves[0]), \
        SHELF_ARGS((absorption).shelves[1])

/* It is launched even with no lines to change, so that a live CUDA graph keeps its shape. */
static wfx_status retune(const networks *self, wfx_error *err)
{
    const wfx_network_tuning *tuning = &self->tuning;
    return launch(self, RETUNE,
                  ARGS(wfx_arg_buffer(self->buffers[TABLES]),
                       wfx_arg_u32(tuning->absorption_changes ? self->reverb->lines : 0),
                       ABSORPTION_ARGS(tuning->range.shortest),
                       ABSORPTION_ARGS(tuning->range.longest)),
                  err);
}

static wfx_status process_slice(const networks *self, wfx_bus in, wfx_bus out, wfx_error *err)
{
    const wfx_network_tuning *tuning = &self->tuning;
    const wfx_gpu_arg tables = wfx_arg_buffer(self->buffers[TABLES]);
    const wfx_gpu_arg inputs = wfx_arg_buffer(self->buffers[INPUTS]);
    const wfx_gpu_arg diffused = wfx_arg_buffer(self->buffers[DIFFUSED]);
    const wfx_gpu_arg late = wfx_arg_buffer(self->buffers[LATE]);
    const wfx_gpu_arg ring_frames = wfx_arg_u32(self->sizes.diffused_frames);
    const wfx_gpu_arg first = wfx_arg_u32(self->frame), frames = wfx_arg_u32(tuning->span.frames);

    wfx_status status = launch(
        self, STORE_INPUT,
        ARGS(tables, inputs, ring_frames, first, frames, WFX_REVERB_BUS_ARGS(in),
             wfx_arg_buffer(self->buffers[PREDELAYS]), wfx_arg_u32(self->sizes.predelay_frames),
             wfx_arg_u32(self->predelay_next), WFX_PREDELAY_ARGS(tuning->span.predelay)),
        err);
    for (size_t stage = 0; stage < DIFFUSER_STAGES - 1 && status == WFX_OK; stage++)
        status = launch(
            self, DIFFUSE,
            ARGS(tables, inputs, diffused, ring_frames, first, frames, wfx_arg_u32(stage)), err);
    if (status == WFX_OK)
        status = launch(
            self, CIRCULATE,
            ARGS(tables, diffused, late, ring_frames, first, frames,
                 wfx_arg_buffer(self->buffers[STATES]), wfx_arg_buffer(self->buffers[DELAYED]),
                 wfx_arg_u32(self->sizes.delayed_frames), wfx_arg_u32(self->reverb->lines),
                 wfx_arg_u32(self->step_frames), WFX_SHARE_ARGS(tuning->absorption_share),
                 WFX_SHARE_ARGS(tuning->span.share), WFX_FADE_ARGS(tuning->depth),
                 WFX_FADE_ARGS(tuning->input_gain)),
            err);
    if (status == WFX_OK)
        status = launch(self, MIX_OUTPUT,
                        ARGS(tables, inputs, late, ring_frames, first, frames,
                             WFX_REVERB_BUS_ARGS(out), WFX_SHARE_ARGS(tuning->span.share),
                             WFX_FADE_ARGS(tuning->early_gain), WFX_FADE_ARGS(tuning->late_gain),
                             WFX_FADE_ARGS(tuning->own_gain), WFX_FADE_ARGS(tuning->other_gain)),
                        err);
    return status;
}

static wfx_status process(void *state, wfx_bus in, wfx_bus out, uint32_t frames, wfx_error *err)
{
    networks *self = state;
    wfx_status status = WFX_OK;
    for (uint32_t done = 0; done < frames && status == WFX_OK;) {
        wfx_network_tuning_next(&self->tuning, (uint32_t)wfx_min(SLICE_FRAMES, frames - done));
        const uint32_t slice = self->tuning.span.frames;
        if (self->reverb->keys.may_glide)
            status = retune(self, err);
        if (status == WFX_OK && slice > 0)
            status = process_slice(self, wfx_bus_skip(in, done), wfx_bus_skip(out, done), err);
        self->frame += slice;
        self->predelay_next = (self->predelay_next + slice) % self->sizes.predelay_frames;
        done += slice;
    }
    return status;
}

static wfx_status reset(void *state, wfx_error *err)
{
    networks *self = state;
    wfx_status status = WFX_OK;
    self->frame = self->reverb->keys.slack_frames;
    wfx_glides_reset(&self->tuning.glides);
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

const wfx_path wfx_reverb_gpu = {.plan = plan,
                                 .start = start,
                                 .process = process,
                                 .stop = stop,
                                 .reset = reset,
                                 .glide = wfx_network_glide};
