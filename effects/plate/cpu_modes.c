/* The plate on the CPU, mode by mode. The modes are cut into shares by their number alone, and the
 * shares' sums are added in order, so the result is the same on any number of threads. */
#include <stdlib.h>
#include <string.h>

#include <warpfx/counts.h>

#include "effects/plate/paths.h"
#include "kernels/cpu/modal.h"
#include "kernels/cpu/simd.h"

enum { SHARE_TILES = 16, MAX_SHARES = 256, PASS_FRAMES = 1024 };

typedef struct cpu_plate {
    wfx_plate_tuning tuning; /* first, for glide() */
    const wfx_plate *plate;
    const wfx_host *host;
    const wfx_modal_kernels *kernels;
    size_t tile_count, shares; /* of one pair */
    modal_tile *tiles;
    modal_state *states;
    modal_glide *glides;     /* NULL unless it may glide */
    wfx_modal_frame *lines;  /* by pair: a ring for the pre-delay */
    wfx_modal_frame *forces; /* by pair and frame: the delayed input of a pass */
    wfx_modal_frame *sums;   /* by pair, share and frame */
    uint64_t position;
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
    return wfx_predelay_capacity(&plate->keys) + 1;
}

static void plan(const void *effect, const wfx_request *request, wfx_stage *stage)
{
    (void)request;
    const wfx_plate *plate = effect;
    const size_t frames = line_frames(plate) + (1 + count_shares(plate)) * PASS_FRAMES;
    stage->flops_per_frame = wfx_plate_flops_per_frame(plate);
    stage->fixed_bytes = plate->pairs * (count_tiles(plate) * wfx_plate_tile_bytes(plate) +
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
        .glides = plate->keys.may_glide ? host->allocate(tiles * sizeof(modal_glide)) : NULL,
        .lines = host->allocate(line_frames(plate) * frame_bytes),
        .forces = host->allocate(PASS_FRAMES * frame_bytes),
        .sums = host->allocate(count_shares(plate) * PASS_FRAMES * frame_bytes),
    };
    if (!self->tiles || !self->states || !self->lines || !self->forces || !self->sums ||
        (plate->keys.may_glide && !self->glides))
        return wfx_out_of_memory(err);
    wfx_plate_fill_tiles(plate, host, self->tile_count, 0, tiles, self->tiles, self->glides);
    wfx_plate_tuning_start(&self->tuning, plate);
    return WFX_OK;
}

static void delay_input(const cpu_plate *self, size_t pair, wfx_bus in)
{
    const float *left = wfx_bus_f32(in, self->plate->channels[pair].inputs[0]);
    const float *right = wfx_bus_f32(in, self->plate->channels[pair].inputs[1]);
    const size_t length = line_frames(self->plate);
    wfx_modal_frame *line = self->lines + pair * length;
    const wfx_span span = self->tuning.span;
    wfx_modal_frame *forces = self->forces + pair * PASS_FRAMES;
    const wfx_fade input_gain = self->tuning.input_gain;
    const size_t delay = span.predelay.frames, old_delay = span.predelay.old_frames;
    size_t slot = self->position % length;
    float gain = (float)input_gain.end;
    for (size_t i = 0; i < span.frames; i++) {
        line[slot] = (wfx_modal_frame){left[i], right[i]};
        wfx_modal_frame force = line[slot + (slot < delay ? length : 0) - delay];
        if (span.share.step != 0) {
            const wfx_modal_frame old = line[slot + (slot < old_delay ? length : 0) - old_delay];
            const float share = wfx_share_at(span.predelay.share, i);
            force.left += share * (old.left - force.left);
            force.right += share * (old.right - force.right);
            gain = (float)wfx_fade_at(input_gain, span.share, i);
        }
        forces[i] = (wfx_modal_frame){gain * force.left, gain * force.right};
        slot = slot + 1 == length ? 0 : slot + 1;
    }
}

static void ring_share(void *context, size_t index, unsigned thread)
{
    (void)thread;
    const cpu_plate *self = context;
    const wfx_plate_tuning *tuning = &self->tuning;
    const size_t first = index * self->tile_count / self->shares;
    const size_t count = (index + 1) * self->tile_count / self->shares - first;
    const wfx_modal_bank bank = {self->tiles + first, self->states + first,
                                 self->glides ? self->glides + first : NULL, count};
    if (tuning->change.has_decay || tuning->change.has_points)
        self->kernels->retune(&bank, &tuning->change);
    self->kernels->ring(self->sums + index * PASS_FRAMES,
                        self->forces + index / self->shares * PASS_FRAMES, tuning->span.frames,
                        self->position % MODAL_RUN_FRAMES, &bank,
                        tuning->points_fade ? tuning->span.share : (fade_share){0});
}

static void add_shares(const cpu_plate *self, size_t pair, wfx_bus out)
{
    const wfx_span span = self->tuning.span;
    wfx_modal_frame *totals = self->sums + pair * self->shares * PASS_FRAMES;
    for (size_t share = 1; share < self->shares; share++) {
        for (size_t i = 0; i < span.frames; i++) {
            totals[i].left += totals[share * PASS_FRAMES + i].left;
            totals[i].right += totals[share * PASS_FRAMES + i].right;
        }
    }
    const channel_pair *channels = &self->plate->channels[pair];
    for (size_t side = 0; side < channels->output_count; side++) {
        const wfx_fade *gains = self->tuning.output_gains[side];
        float *to = wfx_bus_f32(out, channels->outputs[side]);
        float left = (float)gains[0].end, right = (float)gains[1].end;
        for (size_t i = 0; i < span.frames; i++) {
            if (span.share.step != 0) {
                left = (float)wfx_fade_at(gains[0], span.share, i);
                right = (float)wfx_fade_at(gains[1], span.share, i);
            }
            to[i] = left * totals[i].left + right * totals[i].right;
        }
    }
    wfx_pairing_silence(channels, out, span.frames);
}

static wfx_status process(void *state, wfx_bus in, wfx_bus out, uint32_t frames, wfx_error *err)
{
    (void)err;
    cpu_plate *self = state;
    const size_t pairs = self->plate->pairs;
    for (uint32_t done = 0; done < frames; done += self->tuning.span.frames) {
        wfx_plate_tuning_next(&self->tuning, (uint32_t)wfx_min(frames - done, PASS_FRAMES));
        for (size_t pair = 0; pair < pairs; pair++)
            delay_input(self, pair, wfx_bus_skip(in, done));
        self->host->parallel(self->host, pairs * self->shares, ring_share, self);
        for (size_t pair = 0; pair < pairs; pair++)
            add_shares(self, pair, wfx_bus_skip(out, done));
        self->position += self->tuning.span.frames;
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
    wfx_glides_reset(&self->tuning.glides);
    return WFX_OK;
}

static void stop(void *state)
{
    cpu_plate *self = state;
    self->host->release(self->tiles);
    self->host->release(self->states);
    self->host->release(self->glides);
    self->host->release(self->lines);
    self->host->release(self->forces);
    self->host->release(self->sums);
    free(self);
}

const wfx_path wfx_plate_cpu_modes = {.plan = plan,
                                      .start = start,
                                      .process = process,
                                      .stop = stop,
                                      .reset = reset,
                                      .glide = wfx_plate_glide};
