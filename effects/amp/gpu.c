/* Drives kernels/gpu/wavenet.cl. Short calls take two launches. Longer ones are shared out over
 * time, with a launch for each step. Neither count depends on the channels. */
#include <math.h>
#include <stdlib.h>

#include <warpfx/counts.h>

#include "effects/amp/amp.h"
#include "effects/amp/gpu_steps.h"
#include "kernels/gpu/programs.h"

enum {
    SHORT_FRAMES = WAVENET_SCAN_FRAMES,
    /* Over all channels: 3,072 warps, and a quarter of a power of two left for the rings' past. */
    SLICE_SAMPLES = 3 << 16,
    SLICE_BYTES = 3 << 26, /* a large model has shorter slices */
    /* Mesa's llvmpipe silently ends a thread's loops after 65,535 iterations in total. */
    MAX_TURNS = 60000,
};

enum { FIND_RESTS, RUN_STEPS, SUM_MEANS, REMOVE_MEANS, KERNEL_COUNT };
static const char *const kernel_names[] = {"find_rests", "run_steps", "sum_means", "remove_means"};

/* reset() clears the rings and the means. */
enum { STEPS, WEIGHTS, TOTALS, RINGS, MEANS, BUFFER_COUNT };

typedef struct sizes {
    wfx_wavenet_layout layout;
    uint32_t scan_groups; /* in a slice */
    uint64_t bytes[BUFFER_COUNT];
} sizes;

typedef struct wavenets {
    wfx_amp_gains gains; /* first, for glide() */
    const wfx_amp *amp;
    wfx_gpu *gpu;
    wfx_gpu_kernel *kernels[KERNEL_COUNT];
    wfx_gpu_buffer *buffers[BUFFER_COUNT];
    sizes sizes;
    wavenet_step *steps;
    double rest;       /* the model's output in silence */
    uint32_t position; /* wraps with the rings */
    uint32_t turn;     /* which of a channel's two means is the present one */
} wavenets;

bool wfx_amp_gpu_can_run(const wfx_amp_model *model)
{
    return model->wavenet.array_count > 0 &&
           wfx_wavenet_lay_out(&model->wavenet, 1, NULL).most_turns <= MAX_TURNS;
}

static uint32_t longest_slice(const wfx_amp *amp)
{
    const uint64_t quads = wfx_wavenet_lay_out(&amp->model->wavenet, 1, NULL).frame_quads;
    const uint64_t samples = wfx_min(SLICE_SAMPLES, SLICE_BYTES / WFX_QUAD_BYTES / quads);
    return (uint32_t)wfx_round_up(wfx_max(samples / amp->channels, 1), SHORT_FRAMES);
}

static sizes sizes_of(const wfx_amp *amp, uint32_t max_frames)
{
    const uint32_t slice = (uint32_t)wfx_min(max_frames, longest_slice(amp));
    const wfx_wavenet_layout layout = wfx_wavenet_lay_out(&amp->model->wavenet, slice, NULL);
    const uint32_t scan_groups = (uint32_t)wfx_divide_up(slice, WAVENET_SCAN_FRAMES);
    return (sizes){layout, scan_groups,
                   .bytes = {
                       [STEPS] = layout.step_count * sizeof(wavenet_step),
                       [WEIGHTS] = layout.weight_quads * WFX_QUAD_BYTES,
                       [TOTALS] = sizeof(float) * amp->channels * scan_groups,
                       [RINGS] = layout.ring_quads * WFX_QUAD_BYTES * amp->channels,
                       [MEANS] = sizeof(float[2][2]) * amp->channels,
                   }};
}

static void plan(const void *effect, const wfx_request *request, wfx_stage *stage)
{
    const wfx_amp *amp = effect;
    const sizes own = sizes_of(amp, request->exact ? request->block_frames : UINT32_MAX);
    const wfx_wavenet_layout *layout = &own.layout;
    stage->batch_frames = SHORT_FRAMES;
    while (stage->batch_frames < 2 * layout->slice_frames)
        stage->batch_frames *= 2;
    stage->flops_per_frame = 2.0 * (double)layout->multiply_adds * amp->channels;
    stage->streamed_bytes_per_frame =
        (double)layout->streamed_quads * WFX_QUAD_BYTES * amp->channels / layout->slice_frames;
    for (size_t i = 0; i < BUFFER_COUNT; i++)
        stage->fixed_bytes += own.bytes[i];
}

uint64_t wfx_amp_largest_buffer(const void *effect, const wfx_stage *stage, uint32_t max_frames)
{
    (void)stage;
    const sizes own = sizes_of(effect, max_frames);
    return wfx_max(own.bytes[RINGS], own.bytes[WEIGHTS]);
}

static wfx_status launch(const wavenets *self, size_t kernel, uint64_t groups,
                         const wfx_gpu_arg *args, size_t count, wfx_error *err)
{
    const wfx_gpu_launch call = {
        .kernel = self->kernels[kernel],
        .groups = {(uint32_t)groups, kernel == FIND_RESTS ? 1 : self->amp->channels},
        .threads = kernel <= RUN_STEPS ? WAVENET_THREADS : WAVENET_SCAN_FRAMES,
        .args = args,
        .arg_count = count,
    };
    return self->gpu->launch(self->gpu, &call, err);
}

#define ARGS(...) \
    (wfx_gpu_arg[]){__VA_ARGS__}, sizeof((wfx_gpu_arg[]){__VA_ARGS__}) / sizeof(wfx_gpu_arg)

#define BUFFER_ARG(name) wfx_arg_buffer(self->buffers[name])
#define RING_ARGS \
    BUFFER_ARG(RINGS), wfx_arg_u32(self->sizes.layout.ring_quads), wfx_arg_u32(self->position)
#define MEAN_ARGS                                                                              \
    wfx_arg_u32(self->sizes.layout.result.start), wfx_arg_u32(self->sizes.layout.result.mask), \
        BUFFER_ARG(MEANS), wfx_arg_u32(self->turn), BUFFER_ARG(TOTALS),                        \
        wfx_arg_u32(self->sizes.scan_groups), wfx_arg_f32((float)self->amp->dc_rate),          \
        wfx_arg_f32((float)log1p(-self->amp->dc_rate))
#define BUS_ARGS(bus) \
    wfx_arg_buffer((bus).gpu), wfx_arg_u32((bus).offset), wfx_arg_u32((bus).stride)
#define GAIN_ARGS(ramp)                                                           \
    wfx_arg_f32((float)wfx_ramp_at(&(ramp), 0)), wfx_arg_f32((float)(ramp).step), \
        wfx_arg_u32((ramp).frames_left), wfx_arg_f32((float)(ramp).end)

static wfx_status write_model(wavenets *self, wfx_error *err)
{
    const wfx_wavenet *net = &self->amp->model->wavenet;
    const uint64_t *bytes = self->sizes.bytes;
    wfx_gpu *gpu = self->gpu;
    float *weights = calloc(1, bytes[WEIGHTS]);
    self->steps = malloc(bytes[STEPS]);
    if (self->steps)
        wfx_wavenet_lay_out(net, self->sizes.layout.slice_frames, self->steps);

    wfx_status status =
        weights && self->steps && wfx_wavenet_pack(net, self->steps, weights, &self->rest)
            ? gpu->write(gpu, self->buffers[WEIGHTS], 0, weights, bytes[WEIGHTS], err)
            : wfx_out_of_memory(err);
    free(weights);
    if (status == WFX_OK)
        status = gpu->write(gpu, self->buffers[STEPS], 0, self->steps, bytes[STEPS], err);
    if (status == WFX_OK)
        status = launch(self, FIND_RESTS, self->sizes.layout.step_count - 2,
                        ARGS(BUFFER_ARG(STEPS), BUFFER_ARG(WEIGHTS)), err);
    return status;
}

static wfx_status start(const void *effect, const wfx_setup *setup, void **state, wfx_error *err)
{
    const wfx_amp *amp = effect;
    wfx_gpu *gpu = setup->gpu;
    wavenets *self = *state = malloc(sizeof *self);
    if (!self)
        return wfx_out_of_memory(err);
    *self = (wavenets){amp->gains, amp, gpu, .sizes = sizes_of(amp, setup->max_frames)};

    wfx_status status = WFX_OK;
    for (size_t i = 0; i < KERNEL_COUNT && status == WFX_OK; i++)
        status = gpu->find_kernel(gpu, &wfx_gpu_wavenet, kernel_names[i], &self->kernels[i], err);
    for (size_t i = 0; i < BUFFER_COUNT && status == WFX_OK; i++)
        status = gpu->allocate(gpu, self->sizes.bytes[i], &self->buffers[i], err);
    return status == WFX_OK ? write_model(self, err) : status;
}

/* The end of the steps that one work group can run on a short slice in one launch. */
static uint32_t end_of_launch(const wavenets *self, uint32_t first)
{
    const wfx_wavenet_layout *layout = &self->sizes.layout;
    const uint64_t most_turns = MAX_TURNS / (layout->slice_frames / WAVENET_TILE_FRAMES);
    uint32_t end = first + 1;
    for (uint64_t turns = wfx_wavenet_turns(&self->steps[first]); end < layout->step_count; end++) {
        turns += wfx_wavenet_turns(&self->steps[end]);
        if (turns > most_turns)
            break;
    }
    return end;
}

static wfx_status run_steps(const wavenets *self, wfx_bus in, uint32_t frames, wfx_error *err)
{
    const wfx_wavenet_layout *layout = &self->sizes.layout;
    wfx_status status = WFX_OK;
    for (uint32_t first = 0, end; first < layout->step_count && status == WFX_OK; first = end) {
        end = layout->slice_frames <= SHORT_FRAMES ? end_of_launch(self, first) : first + 1;
        const uint32_t group_frames = end > first + 1 ? layout->slice_frames : WAVENET_TILE_FRAMES;
        status = launch(self, RUN_STEPS, wfx_divide_up(frames, group_frames),
                        ARGS(BUFFER_ARG(STEPS), wfx_arg_u32(first), wfx_arg_u32(end),
                             BUFFER_ARG(WEIGHTS), wfx_arg_u32(group_frames), RING_ARGS,
                             wfx_arg_u32(frames), BUS_ARGS(in), GAIN_ARGS(self->gains.input)),
                        err);
    }
    return status;
}

/* The rings leave out the model's output in silence, which is added back only with raw=on. */
static wfx_status write_output(const wavenets *self, wfx_bus out, uint32_t frames, wfx_error *err)
{
    const uint64_t groups = wfx_divide_up(frames, WAVENET_SCAN_FRAMES);
    const float offset = self->amp->dc_rate > 0 ? 0 : (float)self->rest;
    wfx_status status = WFX_OK;
    if (groups > 1)
        status = launch(self, SUM_MEANS, groups - 1, ARGS(RING_ARGS, MEAN_ARGS), err);
    if (status == WFX_OK)
        status = launch(self, REMOVE_MEANS, groups,
                        ARGS(RING_ARGS, MEAN_ARGS, wfx_arg_f32(offset), wfx_arg_u32(frames),
                             BUS_ARGS(out), GAIN_ARGS(self->gains.output)),
                        err);
    return status;
}

/* A call is cut into equal slices, so that the last one fills the GPU too. */
static wfx_status process(void *state, wfx_bus in, wfx_bus out, uint32_t frames, wfx_error *err)
{
    wavenets *self = state;
    wfx_status status = WFX_OK;
    for (uint32_t done = 0; done < frames && status == WFX_OK;) {
        const uint32_t left = frames - done;
        const uint64_t share =
            wfx_divide_up(left, wfx_divide_up(left, self->sizes.layout.slice_frames));
        const uint32_t slice = (uint32_t)wfx_min(left, wfx_round_up(share, WAVENET_TILE_FRAMES));
        status = run_steps(self, wfx_bus_skip(in, done), slice, err);
        if (status == WFX_OK)
            status = write_output(self, wfx_bus_skip(out, done), slice, err);
        wfx_ramp_advance(&self->gains.input, slice);
        wfx_ramp_advance(&self->gains.output, slice);
        self->position += slice;
        self->turn ^= 1;
        done += slice;
    }
    return status;
}

static wfx_status reset(void *state, wfx_error *err)
{
    wavenets *self = state;
    wfx_status status = WFX_OK;
    for (size_t i = RINGS; i < BUFFER_COUNT && status == WFX_OK; i++)
        status = self->gpu->clear(self->gpu, self->buffers[i], err);
    return status;
}

static void stop(void *state)
{
    wavenets *self = state;
    for (size_t i = 0; i < BUFFER_COUNT; i++)
        self->gpu->release(self->gpu, self->buffers[i]);
    free(self->steps);
    free(self);
}

const wfx_path wfx_amp_gpu = {.plan = plan,
                              .start = start,
                              .process = process,
                              .stop = stop,
                              .reset = reset,
                              .glide = wfx_amp_glide};
