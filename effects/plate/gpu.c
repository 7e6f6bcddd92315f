/* The plate on a GPU: two launches of kernels/gpu/modal.cl for each pass, whatever the number of
 * modes and channels, and a third if the keys may glide. */
#include <stdlib.h>

#include <warpfx/counts.h>

#include "effects/plate/paths.h"
#include "kernels/gpu/programs.h"

enum {
    /* Bounds the groups' sums, and the time for which one launch holds the GPU. */
    PASS_FRAMES = 1024,
    /* Several modes to a thread are quicker only once their groups fill the largest GPUs. */
    MULTIPROCESSORS = 132,
    UPLOAD_TILES = 4096,
    FRAME_BYTES = 2 * sizeof(float),
};

/* How one pair's modes are dealt out. */
typedef struct grid {
    const char *kernel;
    size_t groups, tiles;
} grid;

typedef struct gpu_plate {
    wfx_plate_tuning tuning; /* first, for glide() */
    const wfx_plate *plate;
    wfx_gpu *gpu;
    grid grid;
    wfx_gpu_kernel *retune, *ring, *gather;
    wfx_gpu_buffer *tiles, *states, *lines, *sums, *channels;
    wfx_gpu_buffer *glides; /* NULL unless it may glide */
    uint64_t position;
} gpu_plate;

static grid grid_of(const wfx_plate *plate)
{
    const bool many =
        plate->forces_ring_many || plate->pairs * plate->mode_count >=
                                       (size_t)MULTIPROCESSORS * MODAL_RING_THREADS * MODAL_MANY;
    const size_t group_modes = MODAL_RING_THREADS * (many ? MODAL_MANY : 1);
    const size_t groups = wfx_divide_up(plate->mode_count, group_modes);
    return (grid){many ? "ring_many" : "ring_few", groups, groups * group_modes / MODAL_TILE_MODES};
}

/* A device has no empty buffers. */
static size_t line_frames(const wfx_plate *plate)
{
    return wfx_max(wfx_predelay_capacity(&plate->keys), 1);
}

static void plan(const void *effect, const wfx_request *request, wfx_stage *stage)
{
    (void)request;
    const wfx_plate *plate = effect;
    const grid dealt = grid_of(plate);
    stage->batch_frames = PASS_FRAMES;
    stage->flops_per_frame = wfx_plate_flops_per_frame(plate);
    stage->fixed_bytes =
        plate->pairs * (sizeof(channel_pair) + dealt.tiles * wfx_plate_tile_bytes(plate) +
                        (line_frames(plate) + dealt.groups * PASS_FRAMES) * FRAME_BYTES);
}

uint64_t wfx_plate_largest_buffer(const void *effect, const wfx_stage *stage, uint32_t max_frames)
{
    (void)stage;
    const wfx_plate *plate = effect;
    const grid dealt = grid_of(plate);
    const uint64_t frames =
        wfx_max(line_frames(plate), dealt.groups * wfx_min(max_frames, PASS_FRAMES));
    const size_t tile_bytes = plate->keys.may_glide ? sizeof(modal_glide) : sizeof(modal_tile);
    return plate->pairs * wfx_max(dealt.tiles * tile_bytes, frames * FRAME_BYTES);
}

static wfx_status allocate(gpu_plate *self, size_t pass_frames, wfx_error *err)
{
    wfx_gpu *gpu = self->gpu;
    const size_t pairs = self->plate->pairs;
    const size_t tiles = pairs * self->grid.tiles;
    const size_t sum_frames = pairs * self->grid.groups * pass_frames;
    const size_t delay_frames = pairs * line_frames(self->plate);

    wfx_status status = gpu->allocate(gpu, tiles * sizeof(modal_tile), &self->tiles, err);
    if (status == WFX_OK)
        status = gpu->allocate(gpu, tiles * sizeof(modal_state), &self->states, err);
    if (status == WFX_OK && self->plate->keys.may_glide)
        status = gpu->allocate(gpu, tiles * sizeof(modal_glide), &self->glides, err);
    if (status == WFX_OK)
        status = gpu->allocate(gpu, delay_frames * FRAME_BYTES, &self->lines, err);
    if (status == WFX_OK)
        status = gpu->allocate(gpu, sum_frames * FRAME_BYTES, &self->sums, err);
    if (status == WFX_OK)
        status = gpu->allocate(gpu, pairs * sizeof(channel_pair), &self->channels, err);
    return status;
}

static wfx_status upload_tiles(const gpu_plate *self, const wfx_host *host, wfx_error *err)
{
    const size_t total = self->plate->pairs * self->grid.tiles;
    modal_tile *tiles = host->allocate(wfx_min(total, UPLOAD_TILES) * sizeof *tiles);
    modal_glide *glides =
        self->glides ? host->allocate(wfx_min(total, UPLOAD_TILES) * sizeof *glides) : NULL;
    wfx_status status = tiles && (glides || !self->glides) ? WFX_OK : wfx_out_of_memory(err);
    for (size_t first = 0; first < total && status == WFX_OK; first += UPLOAD_TILES) {
        const size_t count = wfx_min(total - first, UPLOAD_TILES);
        wfx_plate_fill_tiles(self->plate, host, self->grid.tiles, first, count, tiles, glides);
        status = self->gpu->write(self->gpu, self->tiles, first * sizeof *tiles, tiles,
                                  count * sizeof *tiles, err);
        if (status == WFX_OK && glides)
            status = self->gpu->write(self->gpu, self->glides, first * sizeof *glides, glides,
                                      count * sizeof *glides, err);
    }
    host->release(tiles);
    host->release(glides);
    return status;
}

static wfx_status start(const void *effect, const wfx_setup *setup, void **state, wfx_error *err)
{
    wfx_gpu *gpu = setup->gpu;
    gpu_plate *self = *state = malloc(sizeof *self);
    if (!self)
        return wfx_out_of_memory(err);
    *self = (gpu_plate){.plate = effect, .gpu = gpu, .grid = grid_of(effect)};
    wfx_plate_tuning_start(&self->tuning, effect);

    wfx_status status = allocate(self, wfx_min(setup->max_frames, PASS_FRAMES), err);
    if (status == WFX_OK)
        status = gpu->find_kernel(gpu, &wfx_gpu_modal, self->grid.kernel, &self->ring, err);
    if (status == WFX_OK)
        status = gpu->find_kernel(gpu, &wfx_gpu_modal, "gather", &self->gather, err);
    if (status == WFX_OK)
        status = gpu->find_kernel(gpu, &wfx_gpu_modal, "retune_modes", &self->retune, err);
    if (status == WFX_OK)
        status = gpu->write(gpu, self->channels, 0, self->plate->channels,
                            self->plate->pairs * sizeof(channel_pair), err);
    return status == WFX_OK ? upload_tiles(self, setup->host, err) : status;
}

/* With nothing to change it is still one group, so that a live CUDA graph keeps its shape. */
static wfx_status queue_retune(const gpu_plate *self, wfx_error *err)
{
    const modal_change *change = &self->tuning.change;
    enum { FIRST_PHASE = 8 };
    wfx_gpu_arg args[FIRST_PHASE + MODAL_COORDINATES] = {
        wfx_arg_buffer(self->tiles),         wfx_arg_buffer(self->states),
        wfx_arg_buffer(self->glides),        wfx_arg_u32(change->has_decay),
        wfx_arg_f32(change->decay.damping),  wfx_arg_f32(change->decay.low_log),
        wfx_arg_f32(change->decay.high_log), wfx_arg_u32(change->has_points)};
    for (size_t i = 0; i < MODAL_COORDINATES; i++)
        args[FIRST_PHASE + i] = wfx_arg_u32(change->phases[i]);
    const size_t modes = self->plate->pairs * self->grid.tiles * MODAL_TILE_MODES;
    const size_t groups = change->has_decay || change->has_points ? modes / MODAL_RING_THREADS : 1;
    const wfx_gpu_launch launch = {
        self->retune, {(uint32_t)groups, 1}, MODAL_RING_THREADS, args, sizeof args / sizeof *args};
    return self->gpu->launch(self->gpu, &launch, err);
}

/* What the other two kernels take first. They take floats last, as tests/gpu/trace.c needs. */
#define PASS_ARGS(self, in, frames)                                                               \
    wfx_arg_buffer((self)->sums), wfx_arg_u32((self)->grid.groups), wfx_arg_u32(frames),          \
        WFX_REVERB_BUS_ARGS(in), wfx_arg_buffer((self)->channels), wfx_arg_buffer((self)->lines), \
        wfx_arg_u32(line_frames((self)->plate)),                                                  \
        wfx_arg_u32((self)->position % line_frames((self)->plate))

static wfx_status queue_ring(const gpu_plate *self, wfx_bus in, size_t frames, wfx_error *err)
{
    const wfx_plate_tuning *tuning = &self->tuning;
    /* An argument must be some buffer, even if it is not read. */
    const wfx_gpu_arg args[] = {PASS_ARGS(self, in, frames),
                                wfx_arg_buffer(self->tiles),
                                wfx_arg_buffer(self->states),
                                wfx_arg_u32(self->position % MODAL_RUN_FRAMES),
                                wfx_arg_buffer(self->glides ? self->glides : self->tiles),
                                wfx_arg_u32(tuning->points_fade),
                                WFX_PREDELAY_ARGS(tuning->span.predelay),
                                WFX_SHARE_ARGS(tuning->span.share),
                                WFX_FADE_ARGS(tuning->input_gain)};
    const wfx_gpu_launch launch = {self->ring,
                                   {(uint32_t)self->grid.groups, self->plate->pairs},
                                   MODAL_RING_THREADS,
                                   args,
                                   sizeof args / sizeof *args};
    return self->gpu->launch(self->gpu, &launch, err);
}

static wfx_status queue_gather(const gpu_plate *self, wfx_bus in, wfx_bus out, size_t frames,
                               wfx_error *err)
{
    const wfx_fade(*gains)[2] = self->tuning.output_gains;
    const wfx_gpu_arg args[] = {PASS_ARGS(self, in, frames),
                                WFX_REVERB_BUS_ARGS(out),
                                WFX_SHARE_ARGS(self->tuning.span.share),
                                WFX_FADE_ARGS(gains[0][0]),
                                WFX_FADE_ARGS(gains[0][1]),
                                WFX_FADE_ARGS(gains[1][0]),
                                WFX_FADE_ARGS(gains[1][1])};
    const uint32_t groups = (uint32_t)wfx_divide_up(frames, MODAL_GATHER_FRAMES);
    const wfx_gpu_launch launch = {self->gather,
                                   {groups, self->plate->pairs},
                                   WFX_GPU_GROUP_THREADS,
                                   args,
                                   sizeof args / sizeof *args};
    return self->gpu->launch(self->gpu, &launch, err);
}

static wfx_status process(void *state, wfx_bus in, wfx_bus out, uint32_t frames, wfx_error *err)
{
    gpu_plate *self = state;
    wfx_status status = WFX_OK;
    for (uint32_t done = 0; done < frames && status == WFX_OK;) {
        wfx_plate_tuning_next(&self->tuning, (uint32_t)wfx_min(frames - done, PASS_FRAMES));
        const uint32_t count = self->tuning.span.frames;
        const wfx_bus from = wfx_bus_skip(in, done);
        if (self->glides)
            status = queue_retune(self, err);
        if (status == WFX_OK && count > 0)
            status = queue_ring(self, from, count, err);
        if (status == WFX_OK && count > 0)
            status = queue_gather(self, from, wfx_bus_skip(out, done), count, err);
        self->position += count;
        done += count;
    }
    return status;
}

static wfx_status reset(void *state, wfx_error *err)
{
    gpu_plate *self = state;
    self->position = 0;
    wfx_glides_reset(&self->tuning.glides);
    const wfx_status status = self->gpu->clear(self->gpu, self->states, err);
    return status == WFX_OK ? self->gpu->clear(self->gpu, self->lines, err) : status;
}

static void stop(void *state)
{
    gpu_plate *self = state;
    self->gpu->release(self->gpu, self->tiles);
    self->gpu->release(self->gpu, self->states);
    self->gpu->release(self->gpu, self->glides);
    self->gpu->release(self->gpu, self->lines);
    self->gpu->release(self->gpu, self->sums);
    self->gpu->release(self->gpu, self->channels);
    free(self);
}

const wfx_path wfx_plate_gpu = {.plan = plan,
                                .start = start,
                                .process = process,
                                .stop = stop,
                                .reset = reset,
                                .glide = wfx_plate_glide};
