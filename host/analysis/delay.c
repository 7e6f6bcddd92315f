#include "host/analysis/delay.h"

#include <math.h>
#include <stdlib.h>

#include <warpfx/counts.h>

#include "effects/common/dft.h"
#include "host/base/memory.h"

enum { EXCERPT_SECONDS = 10, MAX_EXCERPT_FRAMES = 1 << 20 };

/* A sound begins when it first passes this share of its RMS. */
static const double onset_share = 0.1;

/* A steady tone fits itself about equally well at every period. */
static const double tie_share = 1 - 1e-4;

typedef struct search {
    const wfx_pair *pair;
    const wfx_survey *surveys;
    uint32_t channel;
    size_t size;          /* of the transform: twice an excerpt, so that nothing wraps around */
    double complex *both; /* A's excerpt is the real part, and B's the imaginary */
    uint64_t onsets[2];
} search;

/* One channel, since a mix of several may cancel. */
static uint32_t loudest_in_both(const wfx_survey surveys[2], uint32_t channels)
{
    const double *a = surveys[0].channel_energies, *b = surveys[1].channel_energies;
    uint32_t best = 0;
    for (uint32_t channel = 1; channel < channels; channel++)
        if (a[channel] * b[channel] > a[best] * b[best])
            best = channel;
    return best;
}

/* Scaled to one level, lest the louder excerpt's rounding drown the other. */
static wfx_status read_excerpt(search *self, size_t index, wfx_error *err)
{
    const wfx_survey *survey = &self->surveys[index];
    const double rms = sqrt(survey->channel_energies[self->channel] / (double)survey->frames);
    const double complex scale = (index ? I : 1) / rms;
    wfx_reader *reader = NULL;
    wfx_bus span;
    wfx_status status = wfx_pair_open(self->pair, index, &reader, &span, err);

    size_t kept = 0, got = 1;
    while (status == WFX_OK && got && kept < self->size / 2) {
        status = wfx_reader_read(reader, span, wfx_pair_span_frames(self->pair), &got, err);
        const double *samples = wfx_bus_f64(span, self->channel);
        for (size_t i = 0; status == WFX_OK && i < got && kept < self->size / 2; i++) {
            if (kept || fabs(samples[i]) > onset_share * rms)
                self->both[kept++] += scale * samples[i];
            else
                self->onsets[index]++;
        }
        if (status == WFX_OK)
            status = wfx_pair_advance(self->pair, self->onsets[index], err);
    }
    wfx_pair_close(reader, span);
    return status;
}

/* Leaves the sum of a[n] b[n + lag] in the real part of both[lag], times a constant. */
static void correlate(double complex *both, size_t size, double complex *roots)
{
    wfx_dft_roots(roots, size);
    wfx_dft(both, size, roots);
    for (size_t k = 0; k <= size / 2; k++) {
        const size_t mirror = (size - k) % size;
        const double complex a = both[k] + conj(both[mirror]);
        const double complex b = -I * (both[k] - conj(both[mirror]));
        /* Conjugated, so that a second forward transform inverts it. */
        both[k] = a * conj(b);
        both[mirror] = conj(both[k]);
    }
    wfx_dft(both, size, roots);
}

static double strength(const search *self, int64_t lag)
{
    return fabs(creal(self->both[(uint64_t)lag & (self->size - 1)]));
}

/* Of the peaks that tie for the highest, the one that best lines up the two beginnings. */
static int64_t best_lag(const search *self)
{
    const int64_t reach = (int64_t)self->size / 2;
    double highest = 0;
    for (int64_t lag = -reach; lag < reach; lag++)
        highest = fmax(highest, strength(self, lag));
    for (int64_t lag = 0; lag<reach; lag = lag> 0 ? -lag : 1 - lag) {
        const double here = strength(self, lag);
        if (here >= tie_share * highest && here >= strength(self, lag - 1) &&
            here >= strength(self, lag + 1))
            return lag;
    }
    return 0;
}

wfx_status wfx_delay_propose(const wfx_pair *pair, const wfx_survey surveys[2], int64_t *frames,
                             wfx_error *err)
{
    *frames = 0;
    search self = {pair, surveys, loudest_in_both(surveys, pair->channels), .size = 2};
    if (surveys[0].channel_energies[self.channel] == 0 ||
        surveys[1].channel_energies[self.channel] == 0)
        return WFX_OK;
    const uint64_t excerpt_frames =
        wfx_min(wfx_max(surveys[0].frames, surveys[1].frames),
                wfx_min((uint64_t)EXCERPT_SECONDS * pair->rate_hz, MAX_EXCERPT_FRAMES));
    while (self.size < 2 * excerpt_frames)
        self.size *= 2;

    self.both = wfx_memory_allocate(self.size * sizeof *self.both);
    double complex *roots = wfx_memory_allocate(self.size / 2 * sizeof *roots);
    wfx_status status = self.both && roots ? WFX_OK : wfx_out_of_memory(err);
    for (size_t i = 0; i < 2 && status == WFX_OK; i++)
        status = read_excerpt(&self, i, err);
    if (status == WFX_OK) {
        correlate(self.both, self.size, roots);
        *frames = (int64_t)self.onsets[1] - (int64_t)self.onsets[0] + best_lag(&self);
    }
    wfx_memory_release(self.both);
    wfx_memory_release(roots);
    return status;
}
