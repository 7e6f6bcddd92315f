/* One subband at a time, in float64, through direct-form filters. */
#include "effects/room/render.h"

#include <math.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

typedef struct biquad {
    double b0, b1, b2, a1, a2;
    double state[2];
} biquad;

typedef struct train_frame {
    double specular, scattered;
} train_frame;

static double filter(biquad *self, double in)
{
    const double out = self->b0 * in + self->state[0];
    self->state[0] = self->b1 * in - self->a1 * out + self->state[1];
    self->state[1] = self->b2 * in - self->a2 * out;
    return out;
}

/* The bilinear transform of 1, or of s squared, over s squared + damping s + 1. */
static biquad second_order(bool is_high_pass, double edge, double damping)
{
    const double square = edge * edge, a0 = 1 + damping * edge + square;
    const double b0 = (is_high_pass ? 1 : square) / a0;
    return (biquad){b0, is_high_pass ? -2 * b0 : 2 * b0, b0, .a1 = 2 * (square - 1) / a0,
                    .a2 = (1 - damping * edge + square) / a0};
}

static double gain_in(const room_subbands *subbands, size_t subband, const room_image *image)
{
    const double walls = exp(-(image->walls - 1.0) * subbands->wall_loss[subband]);
    const double air = exp(-(double)image->extra_metres * subbands->air_loss[subband]);
    return walls * air * subbands->first_gain[subband] * image->gain;
}

static void add_image(train_frame *trains, const room_plan *plan, size_t subband,
                      const room_image *image)
{
    const size_t band = subband % ROOM_BANDS;
    const double gain = gain_in(&plan->subbands, subband, image);
    const double above = band + 1 < ROOM_BANDS ? gain_in(&plan->subbands, subband + 1, image) : 0;
    const int last = (int)fmin(image->frame + ROOM_SINC_REACH, plan->early_frames - 1);
    for (int frame = (int)fmax(image->frame - ROOM_SINC_REACH, 0); frame <= last; frame++) {
        const double x = frame - (image->frame + (double)image->fraction);
        const double hann = (1 + cos(M_PI * x / (ROOM_SINC_REACH + 0.5))) / 2;
        const double tap = hann * (x == 0 ? 1 : sin(M_PI * x) / (M_PI * x));
        if (image->walls <= plan->specular_walls)
            trains[frame].specular += (gain - above) * tap;
        else
            trains[frame].scattered += (image->signs & 1u << band ? -gain : gain) * tap;
    }
}

static double tail(const room_plan *plan, size_t subband, uint32_t frame)
{
    const room_subbands *subbands = &plan->subbands;
    const double age = (double)frame - plan->fade_start;
    if (age < 0)
        return 0;
    uint32_t bits = frame + subbands->noise_key[subband];
    ROOM_SCRAMBLE(bits);
    const double gain = subbands->tail_gain[subband] * exp(-age * subbands->tail_loss[subband]);
    const double fade = age < plan->fade_frames ? sqrt(age / plan->fade_frames) : 1;
    return (int32_t)bits / 0x1p31 * fmax(gain, ROOM_QUIETEST) * fade;
}

static void add_subband(double *taps, const room_plan *plan, size_t subband,
                        const train_frame *trains)
{
    const room_subbands *subbands = &plan->subbands;
    const double smoothing = subbands->smoothing[subband];
    biquad one_pole = {smoothing, smoothing, .a1 = 2 * smoothing - 1};
    biquad sections[ROOM_SECTIONS];
    for (size_t i = 0; i < ROOM_SECTIONS / 2; i++) {
        const double damping = 2 * cos(M_PI * ((double)i + 0.5) / ROOM_SECTIONS);
        sections[2 * i] = second_order(true, subbands->lower_edge[subband], damping);
        sections[2 * i + 1] = second_order(false, subbands->upper_edge[subband], damping);
    }
    for (uint32_t frame = 0; frame < plan->frames; frame++) {
        double sample = tail(plan, subband, frame);
        if (frame < plan->early_frames) {
            sample += trains[frame].scattered;
            taps[frame] += filter(&one_pole, trains[frame].specular);
        }
        for (size_t i = 0; i < ROOM_SECTIONS; i++)
            sample = filter(&sections[i], sample);
        taps[frame] += sample;
    }
}

wfx_status wfx_room_render_reference(const room_plan *plan, const room_image *images, double *taps,
                                     wfx_error *err)
{
    memset(taps, 0, sizeof *taps * ROOM_RECEIVERS * plan->frames);
    for (size_t subband = 0; subband < ROOM_SUBBANDS; subband++) {
        const size_t receiver = subband / ROOM_BANDS;
        train_frame *trains = calloc(plan->early_frames, sizeof *trains);
        if (!trains)
            return wfx_out_of_memory(err);
        for (size_t i = plan->image_starts[receiver]; i < plan->image_starts[receiver + 1]; i++)
            add_image(trains, plan, subband, &images[i]);
        add_subband(taps + receiver * plan->frames, plan, subband, trains);
        free(trains);
    }
    return WFX_OK;
}
