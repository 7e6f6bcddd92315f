#include "host/measure/arrival.h"

#include <warpfx/counts.h>

#include "host/analysis/sums.h"

enum { BLOCKS_PER_SECOND = 200, NOISE_PART = 8, LEAD_IN_BLOCKS_PER_SECOND = 2000 };

/* Ratios of magnitude. Noise stays under ten times its RMS. */
static const double over_noise = 10, arrival_share = 0.01, silent_share = 1e-3;
/* A lead-in with less than this share of the energy is dropped. */
static const double missed_share = 1e-7;

static double quietest_power(const double *response, size_t frames, size_t block)
{
    double quietest = INFINITY;
    for (size_t at = 0; at + block <= frames; at += block)
        quietest = fmin(quietest, wfx_mean_power(response + at, block));
    return isfinite(quietest) ? quietest : 0;
}

/* The energy of a sample, less the top of the band, where the converters' filters ring. */
static double smoothed_energy(const double *x)
{
    return pow((x[-2] + 4 * x[-1] + 6 * x[0] + 4 * x[1] + x[2]) / 16, 2);
}

/* Goes back from the arrival for as long as the response stands out of what comes well before it,
 * and then forward over what is negligible. */
static size_t find_start(const double *response, size_t frames, size_t arrival, uint32_t rate_hz)
{
    const size_t block = wfx_divide_up(rate_hz, LEAD_IN_BLOCKS_PER_SECOND);
    const double least_power = over_noise * over_noise * wfx_mean_power(response, arrival / 2);
    if (arrival < 4 * block)
        return arrival;
    /* The next block is kept in any case. */
    const size_t end = arrival - block - 2;
    size_t start = end;
    while (start >= block + 2 && wfx_mean_power(response + start - block, block) > least_power)
        start -= block;
    double allowed = missed_share * wfx_dot(response, response, frames);
    while (start < end && (allowed -= smoothed_energy(response + start)) >= 0)
        start++;
    return start < end ? start : arrival;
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
    const size_t frame = first + wfx_first_reaching(response + first, frames - first, threshold);
    return (wfx_arrival){peak > over_noise * sqrt(noise_power), frame,
                         find_start(response, frames, frame, rate_hz), peak, noise_power};
}
