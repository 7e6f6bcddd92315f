#include "host/io/peak_limiter.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include <warpfx/counts.h>

/* The gain falls over one block. It is held for longer than half a cycle of 20 Hz, so that it does
 * not follow the waveform of a bass note. */
enum { BLOCKS_PER_SECOND = 400, HOLD_BLOCKS = 12, RELEASE_BLOCKS = 80 };

bool wfx_peak_limiter_init(wfx_peak_limiter *limiter, uint32_t channels, uint32_t rate_hz,
                           size_t max_frames, double threshold, double ceiling)
{
    const size_t block_frames = wfx_divide_up(rate_hz, BLOCKS_PER_SECOND);
    *limiter = (wfx_peak_limiter){threshold,
                                  ceiling,
                                  channels,
                                  block_frames * channels,
                                  calloc(max_frames + 2 * block_frames, channels * sizeof(double)),
                                  .lowest_gain = 1};
    return limiter->samples != NULL;
}

static wfx_samples block_at(const wfx_peak_limiter *self, size_t first)
{
    first = wfx_min(first, self->count);
    return (wfx_samples){
        WFX_DOMAIN_F64, wfx_min(self->block_samples, self->count - first), {self->samples + first}};
}

static double gain_needed(const wfx_peak_limiter *self, wfx_samples block)
{
    const double peak = block.count ? wfx_pcm()->measure(block).peak : 0;
    return peak > self->threshold ? self->ceiling / peak : 1;
}

static void ramp(wfx_peak_limiter *self, wfx_samples block, double needed)
{
    double end = fmin(needed, self->gain + 1.0 / RELEASE_BLOCKS);
    if (needed <= self->gain) {
        self->hold_blocks = HOLD_BLOCKS;
    } else if (self->hold_blocks) {
        self->hold_blocks--;
        end = self->gain;
    }
    const double step = (end - self->gain) * (double)self->channels / (double)block.count;
    for (size_t i = 0, frame = 0; i < block.count && (self->gain < 1 || end < 1); frame++)
        for (size_t channel = 0; channel < self->channels; channel++)
            block.f64[i++] *= self->gain + step * (double)frame;
    self->gain = end;
    self->lowest_gain = fmin(self->lowest_gain, end);
}

wfx_samples wfx_peak_limiter_run(wfx_peak_limiter *limiter, wfx_samples in, bool last)
{
    const size_t size = limiter->block_samples, kept = limiter->count - limiter->given;
    memmove(limiter->samples, limiter->samples + limiter->given, kept * sizeof(double));
    memcpy(limiter->samples + kept, in.f64, in.count * sizeof(double));
    limiter->count = kept + in.count;

    /* Each ramp ends low enough for the next block too, so both ends suit every block. */
    double own = gain_needed(limiter, block_at(limiter, 0));
    size_t done = 0;
    for (; last ? done < limiter->count : done + 2 * size <= limiter->count; done += size) {
        const double next = gain_needed(limiter, block_at(limiter, done + size));
        if (!limiter->started)
            limiter->gain = own;
        limiter->started = true;
        ramp(limiter, block_at(limiter, done), fmin(own, next));
        own = next;
    }
    limiter->given = wfx_min(done, limiter->count);
    return (wfx_samples){WFX_DOMAIN_F64, limiter->given, {limiter->samples}};
}
