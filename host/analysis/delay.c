#include "host/analysis/delay.h"

#include <math.h>
#include <stdlib.h>

#include <warpfx/counts.h>

#include "host/analysis/channel_reader.h"
#include "host/base/memory.h"
#include "kernels/cpu/dft.h"

enum { EXCERPT_SECONDS = 10, MAX_EXCERPT_FRAMES = 1 << 20 };

/* Peaks this close count as equal: a steady tone correlates with itself at every period. */
static const double tie_share = 1 - 1e-4;

typedef struct search {
    const wfx_pair *pair;
    const wfx_stats *stats;
    size_t size;          /* of the transform: twice an excerpt, so that nothing wraps around */
    double complex *both; /* A's excerpt is the real part, and B's the imaginary */
    uint64_t onsets[2];
} search;

static wfx_status read_excerpt(search *self, size_t index, wfx_error *err)
{
    wfx_channel_reader reader = wfx_channel_reader_open(self->pair, self->stats, index, err);
    self->onsets[index] = wfx_channel_reader_find_onset(&reader);
    for (size_t i = 0; i < self->size / 2; i++)
        self->both[i] += (index ? I : 1) * wfx_channel_reader_next(&reader);
    return wfx_channel_reader_close(&reader);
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
    for (int64_t step = 0; step < 2 * reach - 1; step++) {
        const int64_t lag = step % 2 ? (step + 1) / 2 : -step / 2; /* 0, 1, -1, 2, ... */
        const double here = strength(self, lag);
        if (here >= tie_share * highest && here >= strength(self, lag - 1) &&
            here >= strength(self, lag + 1))
            return lag;
    }
    return 0;
}

wfx_status wfx_delay_propose(const wfx_pair *pair, const wfx_stats stats[2], int64_t *frames,
                             wfx_error *err)
{
    *frames = 0;
    if (!wfx_has_common_channel(pair, stats))
        return WFX_OK;
    search self = {pair, stats, .size = 2};
    const uint64_t excerpt_frames =
        wfx_min(wfx_max(stats[0].frames, stats[1].frames),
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
