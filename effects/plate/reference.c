/* The plate in plain float64: every mode is turned once in every frame. */
#include <math.h>
#include <stdlib.h>

#include <warpfx/counts.h>

#include "effects/plate/paths.h"

/* Each plate's modes are dealt into SHARES tasks, which play PASS_FRAMES at a time. */
enum { SHARES = 16, PASS_FRAMES = 256 };

typedef struct resonator {
    double re, im;
    double pole_re, pole_im;
    double drive, left, right;
} resonator;

typedef struct stereo {
    double left, right;
} stereo;

typedef struct reference {
    const wfx_plate *plate;
    const wfx_host *host;
    resonator *resonators; /* by pair and mode */
    stereo *history;       /* by pair, a ring of the latest input */
    stereo *sums;          /* by pair, share and frame */
    uint64_t position;
    size_t pass_frames;
} reference;

static size_t history_frames(const wfx_plate *plate)
{
    return plate->predelay_frames + PASS_FRAMES;
}

static stereo *history_at(const reference *self, size_t pair, uint64_t position)
{
    return &self->history[pair * history_frames(self->plate) +
                          position % history_frames(self->plate)];
}

static void plan(const void *effect, const wfx_request *request, wfx_stage *stage)
{
    (void)request;
    const wfx_plate *plate = effect;
    stage->flops_per_frame = wfx_plate_flops_per_frame(plate);
    stage->fixed_bytes =
        plate->pairs * (plate->mode_count * sizeof(resonator) +
                        (history_frames(plate) + SHARES * PASS_FRAMES) * sizeof(stereo));
}

static wfx_status start(const void *effect, const wfx_setup *setup, void **state, wfx_error *err)
{
    const wfx_plate *plate = effect;
    reference *self = *state = malloc(sizeof *self);
    if (!self)
        return wfx_out_of_memory(err);
    *self = (reference){
        .plate = plate,
        .host = setup->host,
        .resonators = calloc(plate->pairs * plate->mode_count, sizeof(resonator)),
        .history = calloc(plate->pairs * history_frames(plate), sizeof(stereo)),
        .sums = calloc(plate->pairs * SHARES * PASS_FRAMES, sizeof(stereo)),
    };
    if (!self->resonators || !self->history || !self->sums)
        return wfx_out_of_memory(err);

    for (size_t i = 0; i < plate->pairs * plate->mode_count; i++) {
        const wfx_plate_mode mode =
            wfx_plate_mode_at(plate, i / plate->mode_count, i % plate->mode_count);
        self->resonators[i] = (resonator){.pole_re = exp(-mode.damping) * cos(mode.radians),
                                          .pole_im = exp(-mode.damping) * sin(mode.radians),
                                          .drive = mode.drive,
                                          .left = mode.left,
                                          .right = mode.right};
    }
    return WFX_OK;
}

static void play_share(void *context, size_t index, unsigned thread)
{
    (void)thread;
    const reference *self = context;
    const size_t pair = index / SHARES;
    resonator *first = self->resonators + index * self->plate->mode_count / SHARES;
    resonator *end = self->resonators + (index + 1) * self->plate->mode_count / SHARES;

    for (size_t frame = 0; frame < self->pass_frames; frame++) {
        const stereo in = *history_at(self, pair, self->position + frame);
        stereo sum = {0};
        for (resonator *mode = first; mode != end; mode++) {
            const double force = in.left + mode->drive * in.right;
            const double re = mode->pole_re * mode->re - mode->pole_im * mode->im + force;
            mode->im = mode->pole_re * mode->im + mode->pole_im * mode->re;
            mode->re = re;
            sum.left += mode->left * re;
            sum.right += mode->right * re;
        }
        self->sums[index * PASS_FRAMES + frame] = sum;
    }
}

static void add_shares(const reference *self, size_t pair, wfx_bus out)
{
    const channel_pair *channels = &self->plate->channels[pair];
    for (size_t side = 0; side < channels->output_count; side++) {
        for (size_t i = 0; i < self->pass_frames; i++) {
            double total = 0;
            for (size_t share = 0; share < SHARES; share++) {
                const stereo sum = self->sums[(pair * SHARES + share) * PASS_FRAMES + i];
                total += side ? sum.right : sum.left;
            }
            wfx_bus_f64(out, channels->outputs[side])[i] = total;
        }
    }
    wfx_pairing_silence(channels, out, self->pass_frames);
}

static void play_pass(reference *self, wfx_bus in, wfx_bus out)
{
    const wfx_plate *plate = self->plate;
    for (size_t pair = 0; pair < plate->pairs; pair++)
        for (size_t i = 0; i < self->pass_frames; i++)
            *history_at(self, pair, self->position + plate->predelay_frames + i) =
                (stereo){wfx_bus_f64(in, plate->channels[pair].inputs[0])[i],
                         wfx_bus_f64(in, plate->channels[pair].inputs[1])[i]};

    self->host->parallel(self->host, plate->pairs * SHARES, play_share, self);

    for (size_t pair = 0; pair < plate->pairs; pair++)
        add_shares(self, pair, out);
    self->position += self->pass_frames;
}

static wfx_status process(void *state, wfx_bus in, wfx_bus out, uint32_t frames, wfx_error *err)
{
    (void)err;
    reference *self = state;
    for (size_t done = 0; done < frames; done += PASS_FRAMES) {
        self->pass_frames = wfx_min(frames - done, PASS_FRAMES);
        play_pass(self, wfx_bus_skip(in, done), wfx_bus_skip(out, done));
    }
    return WFX_OK;
}

static void stop(void *state)
{
    reference *self = state;
    free(self->resonators);
    free(self->history);
    free(self->sums);
    free(self);
}

const wfx_path wfx_plate_reference = {
    .plan = plan, .start = start, .process = process, .stop = stop};
