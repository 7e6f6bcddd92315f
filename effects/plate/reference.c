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
    wfx_plate_coupling coupling;
} resonator;

typedef struct stereo {
    double left, right;
} stereo;

typedef struct reference {
    wfx_plate_tuning tuning; /* first, for glide() */
    const wfx_plate *plate;
    const wfx_host *host;
    resonator *resonators;             /* by pair and mode */
    wfx_plate_coupling *old_couplings; /* the same, if it may glide */
    stereo *history;                   /* by pair, a ring of the latest input */
    stereo *sums;                      /* by pair, share and frame */
    uint64_t position;
} reference;

static size_t history_frames(const wfx_plate *plate)
{
    return wfx_predelay_capacity(&plate->keys) + PASS_FRAMES;
}

static stereo *history_at(const reference *self, size_t pair, size_t frame, size_t delay)
{
    const size_t frames = history_frames(self->plate);
    return &self->history[pair * frames + (self->position + frames + frame - delay) % frames];
}

static void set_pole(resonator *mode, double radians, double damping)
{
    mode->pole_re = exp(-damping) * cos(radians);
    mode->pole_im = exp(-damping) * sin(radians);
}

static void plan(const void *effect, const wfx_request *request, wfx_stage *stage)
{
    (void)request;
    const wfx_plate *plate = effect;
    const size_t mode_bytes =
        sizeof(resonator) + (plate->keys.may_glide ? sizeof(wfx_plate_coupling) : 0);
    stage->flops_per_frame = wfx_plate_flops_per_frame(plate);
    stage->fixed_bytes =
        plate->pairs * (plate->mode_count * mode_bytes +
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
        .old_couplings = calloc(plate->keys.may_glide ? plate->pairs * plate->mode_count : 1,
                                sizeof(wfx_plate_coupling)),
        .history = calloc(plate->pairs * history_frames(plate), sizeof(stereo)),
        .sums = calloc(plate->pairs * SHARES * PASS_FRAMES, sizeof(stereo)),
    };
    if (!self->resonators || !self->old_couplings || !self->history || !self->sums)
        return wfx_out_of_memory(err);

    wfx_plate_tuning_start(&self->tuning, plate);
    for (size_t i = 0; i < plate->pairs * plate->mode_count; i++) {
        const wfx_plate_mode mode =
            wfx_plate_mode_at(plate, i / plate->mode_count, i % plate->mode_count);
        set_pole(&self->resonators[i], mode.radians, mode.damping);
        self->resonators[i].coupling = wfx_plate_couple(mode, plate->points);
    }
    return WFX_OK;
}

static void retune(const reference *self, size_t index)
{
    const wfx_plate *plate = self->plate;
    const modal_change *change = &self->tuning.change;
    const wfx_plate_mode mode =
        wfx_plate_mode_at(plate, index / plate->mode_count, index % plate->mode_count);
    resonator *own = &self->resonators[index];
    set_pole(own, mode.radians, wfx_plate_damping(plate, self->tuning.glides.decay, mode.band));
    if (change->has_points) {
        double points[MODAL_COORDINATES];
        for (size_t i = 0; i < MODAL_COORDINATES; i++)
            points[i] = change->phases[i] * 0x1p-31;
        self->old_couplings[index] = own->coupling;
        own->coupling = wfx_plate_couple(mode, points);
    }
}

static double mix(double new, double old, double old_share)
{
    return new + old_share *(old - new);
}

static stereo force_at(const reference *self, size_t pair, size_t frame)
{
    const wfx_span span = self->tuning.span;
    const stereo new = *history_at(self, pair, frame, span.predelay.frames);
    const stereo old = *history_at(self, pair, frame, span.predelay.old_frames);
    const double share = wfx_share_at(span.predelay.share, frame);
    const double gain = wfx_fade_at(self->tuning.input_gain, span.share, frame);
    return (stereo){gain * mix(new.left, old.left, share), gain * mix(new.right, old.right, share)};
}

static inline void turn(resonator *mode, wfx_plate_coupling coupling, stereo in, stereo *sum)
{
    const double force = coupling.left_drive * in.left + coupling.right_drive * in.right;
    const double re = mode->pole_re * mode->re - mode->pole_im * mode->im + force;
    mode->im = mode->pole_re * mode->im + mode->pole_im * mode->re;
    mode->re = re;
    sum->left += coupling.left * re;
    sum->right += coupling.right * re;
}

static wfx_plate_coupling faded_coupling(const reference *self, size_t index, double share)
{
    const wfx_plate_coupling new = self->resonators[index].coupling,
                             old = self->old_couplings[index];
    return (wfx_plate_coupling){mix(new.left_drive, old.left_drive, share),
                                mix(new.right_drive, old.right_drive, share),
                                mix(new.left, old.left, share), mix(new.right, old.right, share)};
}

static void play_share(void *context, size_t index, unsigned thread)
{
    (void)thread;
    const reference *self = context;
    const wfx_plate_tuning *tuning = &self->tuning;
    const size_t first = index * self->plate->mode_count / SHARES;
    const size_t end = (index + 1) * self->plate->mode_count / SHARES;
    for (size_t i = first; i < end && (tuning->change.has_decay || tuning->change.has_points); i++)
        retune(self, i);

    for (size_t frame = 0; frame < tuning->span.frames; frame++) {
        const stereo in = force_at(self, index / SHARES, frame);
        const double share = wfx_share_at(tuning->span.share, frame);
        stereo sum = {0};
        if (tuning->points_fade)
            for (size_t i = first; i < end; i++)
                turn(&self->resonators[i], faded_coupling(self, i, share), in, &sum);
        else
            for (size_t i = first; i < end; i++)
                turn(&self->resonators[i], self->resonators[i].coupling, in, &sum);
        self->sums[index * PASS_FRAMES + frame] = sum;
    }
}

static void add_shares(const reference *self, size_t pair, wfx_bus out)
{
    const channel_pair *channels = &self->plate->channels[pair];
    const wfx_span span = self->tuning.span;
    for (size_t side = 0; side < channels->output_count; side++) {
        const wfx_fade *gains = self->tuning.output_gains[side];
        for (size_t i = 0; i < span.frames; i++) {
            const double left = wfx_fade_at(gains[0], span.share, i),
                         right = wfx_fade_at(gains[1], span.share, i);
            double total = 0;
            for (size_t share = 0; share < SHARES; share++) {
                const stereo sum = self->sums[(pair * SHARES + share) * PASS_FRAMES + i];
                total += left * sum.left + right * sum.right;
            }
            wfx_bus_f64(out, channels->outputs[side])[i] = total;
        }
    }
    wfx_pairing_silence(channels, out, span.frames);
}

static void play_pass(reference *self, wfx_bus in, wfx_bus out)
{
    const wfx_plate *plate = self->plate;
    for (size_t pair = 0; pair < plate->pairs; pair++)
        for (size_t i = 0; i < self->tuning.span.frames; i++)
            *history_at(self, pair, i, 0) =
                (stereo){wfx_bus_f64(in, plate->channels[pair].inputs[0])[i],
                         wfx_bus_f64(in, plate->channels[pair].inputs[1])[i]};

    self->host->parallel(self->host, plate->pairs * SHARES, play_share, self);

    for (size_t pair = 0; pair < plate->pairs; pair++)
        add_shares(self, pair, out);
    self->position += self->tuning.span.frames;
}

static wfx_status process(void *state, wfx_bus in, wfx_bus out, uint32_t frames, wfx_error *err)
{
    (void)err;
    reference *self = state;
    for (uint32_t done = 0; done < frames; done += self->tuning.span.frames) {
        wfx_plate_tuning_next(&self->tuning, (uint32_t)wfx_min(frames - done, PASS_FRAMES));
        play_pass(self, wfx_bus_skip(in, done), wfx_bus_skip(out, done));
    }
    return WFX_OK;
}

static void stop(void *state)
{
    reference *self = state;
    free(self->resonators);
    free(self->old_couplings);
    free(self->history);
    free(self->sums);
    free(self);
}

const wfx_path wfx_plate_reference = {
    .plan = plan, .start = start, .process = process, .stop = stop, .glide = wfx_plate_glide};
