#include "host/measure/arrival.h"

#include <warpfx/counts.h>

#include "host/analysis/sums.h"

enum { BLOCKS_PER_SECOND = 200, NOISE_PART = 8 };

/* Ratios of magnitude. Noise stays under ten times its RMS. */
static const double over_noise = 10, arrival_share = 0.01, silent_share = 1e-3;

static double quietest_power(const double *response, size_t frames, size_t block)
{
    double quietest = INFINITY;
    for (size_t at = 0; at + block <= frames; at += block)
        quietest = fmin(quietest, wfx_mean_power(response + at, block));
    return isfinite(quietest) ? quietest : 0;
}

wfx_arrival wfx_arrival_find(const double *response, size_t frames, uint32_t rate_hz)
{
    const size_t peak_frame = wfx_peak_frame(response, frames), block = rate_hz / BLOCKS_PER_SECOND;
    const double peak = fabs(response[peak_frame]);
    /* A response that is still ringing at the end is quieter before it begins. */
    const double noise_power = quietest_power(response, frames, wfx_divide_up(frames, NOISE_PART));

    /* The search starts where the second harmonic has died away. */
    const double lull = quietest_power(response, peak_frame, block);
    const double enough = fmax(4 * lull, pow(silent_share * peak, 2));
    size_t first = 0;
    while (first + block < peak_frame && wfx_mean_power(response + first, block) > enough)
        first += block;
    const double before = fmax(lull, fmin(noise_power, wfx_mean_power(response, peak_frame / 2)));
    const double threshold = fmin(fmax(arrival_share * peak, over_noise * sqrt(before)), peak / 2);
    return (wfx_arrival){peak > over_noise * sqrt(noise_power),
                         first + wfx_first_reaching(response + first, frames - first, threshold),
                         peak, noise_power};
}
