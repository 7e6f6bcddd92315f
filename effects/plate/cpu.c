/* The plate on the CPU. Its modes are cut into shares by their number alone, and the shares' sums
 * are added in order, so the result is the same on any number of threads. */
#include <stdlib.h>
#include <string.h>

#include <warpfx/counts.h>

#include "effects/plate/paths.h"
#include "kernels/cpu/modal.h"
#include "kernels/cpu/simd.h"

enum { SHARE_TILES = 16, MAX_SHARES = 256, PASS_FRAMES = 1024 };

typedef struct cpu_plate {
    const wfx_plate *plate;
    const wfx_host *host;
    const wfx_modal_kernels *kernels;
    size_t tile_count, shares; /* of one pair */
    modal_tile *tiles;
    modal_state *states;
    wfx_modal_frame *lines;  /* by pair: a ring for the pre-delay */
    wfx_modal_frame *forces; /* by pair and frame: the delayed input of a pass */
    wfx_modal_frame *sums;   /* by pair, share and frame */
    uint64_t position;
    size_t pass_frames;
} cpu_plate;

static size_t count_tiles(const wfx_plate *plate)
{
    return wfx_divide_up(plate->mode_count, MODAL_TILE_MODES);
}

static size_t count_shares(const wfx_plate *plate)
{
    return wfx_min(wfx_divide_up(count_tiles(plate), SHARE_TILES), MAX_SHARES);
}

static size_t line_frames(const wfx_plate *plate)
{
    return plate->predelay_frames + 1;
}

static void plan(const void *effect, const wfx_request *request, wfx_stage *stage)
{
    (void)request;
    const wfx_plate *plate = effect;
    const size_t frames = line_frames(plate) + (1 + count_shares(plate)) * PASS_FRAMES;
    stage->flops_per_frame = wfx_plate_flops_per_frame(plate);
    stage->fixed_bytes =
        plate->pairs * (count_tiles(plate) * (sizeof(modal_tile) + sizeof(modal_state)) +
                        frames * sizeof(wfx_modal_frame));
}

static wfx_status start(const void *effect, const wfx_setup *setup, void **state, wfx_error *err)
{
    const wfx_plate *plate = effect;
    const wfx_host *host = setup->host;
    const size_t tiles = plate->pairs * count_tiles(plate);
    const size_t frame_bytes = plate->pairs * sizeof(wfx_modal_frame);
    cpu_plate *self = *state = malloc(sizeof *self);
    if (!self)
        return wfx_out_of_memory(err);
    *self = (cpu_plate){
        .plate = plate,
        .host = host,
        .kernels = WFX_SIMD_PICK(wfx_modal),
        .tile_count = count_tiles(plate),
        .shares = count_shares(plate),
        .tiles = host->allocate(tiles * sizeof(modal_tile)),
        .states = host->allocate(tiles * sizeof(modal_state)),
        .lines = host->allocate(line_frames(plate) * frame_bytes),
        .forces = host->allocate(PASS_FRAMES * frame_bytes),
        .sums = host->allocate(count_shares(plate) * PASS_FRAMES * frame_bytes),
    };
    if (!self->tiles || !self->states || !self->lines || !self->forces || !self->sums)
        return wfx_out_of_memory(err);
    wfx_plate_fill_tiles(plate, host, self->tile_count, 0, tiles, self->tiles);
    return WFX_OK;
}

static void delay_input(const cpu_plate *self, size_t pair, wfx_bus in)
{
    const float *left = wfx_bus_f32(in, self->plate->channels[pair].inputs[0]);
    const float *right = wfx_bus_f32(in, self->plate->channels[pair].inputs[1]);
    const size_t length = line_frames(self->plate);
    wfx_modal_frame *line = self->lines + pair * length;
    size_t slot = self->position % length;
    for (size_t i = 0; i < self->pass_frames; i++) {
        line[slot] = (wfx_modal_frame){left[i], right[i]};
        slot = slot + 1 == length ? 0 : slot + 1;
        self->forces[pair * PASS_FRAMES + i] = line[slot];
    }
}

static void ring_share(void *context, size_t index, unsigned thread)
{
    (void)thread;
    const cpu_plate *self = context;
    const size_t first = index * self->tile_count / self->shares;
    const size_t end = (index + 1) * self->tile_count / self->shares;
    self->kernels->ring(self->sums + index * PASS_FRAMES,
                        self->forces + index / self->shares * PASS_FRAMES, self->pass_frames,
                        self->position % MODAL_RUN_FRAMES, self->tiles + first,
                        self->states + first, end - first);
}

static void add_shares(const cpu_plate *self, size_t pair, wfx_bus out)
{
    wfx_modal_frame *totals = self->sums + pair * self->shares * PASS_FRAMES;
    for (size_t share = 1; share < self->shares; share++) {
        for (size_t i = 0; i < self->pass_frames; i++) {
            totals[i].left += totals[share * PASS_FRAMES + i].left;
            totals[i].right += totals[share * PASS_FRAMES + i].right;
        }
    }
    const channel_pair *channels = &self->plate->channels[pair];
    for (size_t side = 0; side < channels->output_count; side++) {
        float *to = wfx_bus_f32(out, channels->outputs[side]);
        for (size_t i = 0; i < self->pass_frames; i++)
            to[i] = side ? totals[i].right : totals[i].left;
    }
    wfx_pairing_silence(channels, out, self->pass_frames);
}

static wfx_status process(void *state, wfx_bus in, wfx_bus out, uint32_t frames, wfx_error *err)
{
    (void)err;
    cpu_plate *self = state;
    const size_t pairs = self->plate->pairs;
    for (size_t done = 0; done < frames; done += PASS_FRAMES) {
        self->pass_frames = wfx_min(frames - done, PASS_FRAMES);
        for (size_t pair = 0; pair < pairs; pair++)
            delay_input(self, pair, wfx_bus_skip(in, done));
        self->host->parallel(self->host, pairs * self->shares, ring_share, self);
        for (size_t pair = 0; pair < pairs; pair++)
            add_shares(self, pair, wfx_bus_skip(out, done));
        self->position += self->pass_frames;
    }
    return WFX_OK;
}

static wfx_status reset(void *state, wfx_error *err)
{
    (void)err;
    cpu_plate *self = state;
    const size_t pairs = self->plate->pairs;
    memset(self->states, 0, pairs * self->tile_count * sizeof *self->states);
    memset(self->lines, 0, pairs * line_frames(self->plate) * sizeof *self->lines);
    self->position = 0;
    return WFX_OK;
}

static void stop(void *state)
{
    cpu_plate *self = state;
    self->host->release(self->tiles);
    self->host->release(self->states);
    self->host->release(self->lines);
    self->host->release(self->forces);
    self->host->release(self->sums);
    free(self);
}

const wfx_path wfx_plate_cpu = {
    .plan = plan, .start = start, .process = process, .stop = stop, .reset = reset};
