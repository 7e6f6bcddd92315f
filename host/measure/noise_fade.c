/* The bands have no phase shift and sum to 1, and only what fades is taken away. So the response is
 * untouched until the first of them does. */
#include "host/measure/noise_fade.h"

#include <stdlib.h>
#include <string.h>

#include <warpfx/counts.h>

#include "host/analysis/fourier.h"
#include "host/analysis/sums.h"

enum {
    LOWEST_BAND_HZ = 16,
    CYCLES_PER_BLOCK = 12, /* in which noise keeps within the next ratio of its mean power */
    OVER_NOISE = 4,
    NOISE_PART = 6,
};

static const double least_block_seconds = 0.01;
/* Shares of energy. An ending under the first is negligible, and one under the second is rounding.
 */
static const double missed_share = 1e-5, rounding_share = 1e-12;

typedef struct band {
    const double *samples;
    size_t frames, onset, block;
    double whole_energy; /* of all bands */
} band;

/* Falls from 1 to 0 as `share` goes from 0 to 1. */
static double half_cosine(double share)
{
    return share <= 0 ? 1 : share >= 1 ? 0 : 0.5 + 0.5 * cos(M_PI * share);
}

/* Each band rises over the octave below its centre, and falls over the one above. */
static double band_gain(double hz, double centre_hz, bool lowest, bool highest)
{
    if (hz < centre_hz)
        return lowest ? 1 : hz <= centre_hz / 2 ? 0 : half_cosine(log2(centre_hz / hz));
    return highest ? 1 : hz >= centre_hz * 2 ? 0 : half_cosine(log2(hz / centre_hz));
}

/* The noise power at the end of the response, unless the noise before it was clearly quieter. */
static double noise_power(const band *self)
{
    const size_t part = (self->frames - self->onset) / NOISE_PART, before = self->onset / 2;
    const double at_end = wfx_mean_power(self->samples + self->frames - part, part);
    return before < self->block ? at_end
                                : fmin(at_end, OVER_NOISE * wfx_mean_power(self->samples, before));
}

/* The frames from the onset to the end of the last block that stands out of the noise. */
static size_t sounding_frames(const band *self)
{
    const double least = fmax(OVER_NOISE * noise_power(self),
                              rounding_share * self->whole_energy / (double)self->block);
    size_t frames = (self->frames - self->onset) / self->block * self->block;
    while (frames > self->block &&
           wfx_mean_power(self->samples + self->onset + frames - self->block, self->block) < least)
        frames -= self->block;
    return frames;
}

typedef struct fade {
    size_t first, frames;
    bool cut_short; /* the band had no time to die away */
} fade;

static fade plan_fade(const band *self)
{
    const size_t room = self->frames - self->onset, sounding = sounding_frames(self);
    const size_t held = wfx_min(sounding, room - room / NOISE_PART), first = self->onset + held;
    const size_t recent = wfx_min(room / 3, held), rest = room - held;
    const double rest_power = wfx_mean_power(self->samples + first, rest);
    const bool still_falls =
        3 * held > 2 * room &&
        wfx_mean_power(self->samples + first - recent, recent) > OVER_NOISE * rest_power;
    /* The fade lasts a third as long again. By then, an even decay from 45 dB over the noise is 10
     * dB under it. */
    return (fade){first, wfx_min(wfx_max(held / 3, self->block), rest),
                  (sounding > held || still_falls) &&
                      rest_power * (double)rest > missed_share * self->whole_energy};
}

static void apply_fade(const band *self, fade when, double *response)
{
    for (size_t i = when.first; i < self->frames; i++)
        response[i] -=
            self->samples[i] * (1 - half_cosine((double)(i - when.first) / (double)when.frames));
}

wfx_status wfx_noise_fade(double *response, size_t frames, size_t onset, uint32_t rate_hz,
                          bool *cut_short, wfx_error *err)
{
    const wfx_fourier fourier = wfx_fourier_create(frames + rate_hz / 4);
    double *samples = malloc(frames * sizeof *samples);
    double complex *whole = NULL;
    if (fourier.bins && samples) {
        wfx_fourier_forward(&fourier, response, frames);
        whole = wfx_fourier_keep(&fourier);
    }
    const wfx_status status = whole ? WFX_OK : wfx_out_of_memory(err);
    band self = {samples, frames, onset,
                 .whole_energy = wfx_dot(response + onset, response + onset, frames - onset)};
    *cut_short = false;
    uint32_t highest_hz = LOWEST_BAND_HZ;
    while (4 * highest_hz < rate_hz)
        highest_hz *= 2;
    fade when = {0};
    for (uint32_t hz = highest_hz; whole && hz >= LOWEST_BAND_HZ; hz /= 2) {
        for (size_t k = 0; k < fourier.bin_count; k++)
            fourier.bins[k] = whole[k] * band_gain((double)k * rate_hz / (double)fourier.size, hz,
                                                   hz == LOWEST_BAND_HZ, hz == highest_hz);
        wfx_fourier_inverse(&fourier, samples, frames);
        self.block = (size_t)(fmax(least_block_seconds, (double)CYCLES_PER_BLOCK / hz) * rate_hz);
        self.block = wfx_max(1, wfx_min(self.block, (frames - onset) / NOISE_PART));
        /* Infrasound is mostly draughts and distortion, so it fades with the band above. */
        if (hz > LOWEST_BAND_HZ)
            when = plan_fade(&self);
        apply_fade(&self, when, response);
        *cut_short |= when.cut_short;
    }
    free(whole);
    free(samples);
    free(fourier.bins);
    return status;
}
