#include "effects/convolve/bands.h"

#include <math.h>
#include <stdatomic.h>
#include <stdlib.h>

#include <warpfx/counts.h>

#include "effects/convolve/spectrum.h"

enum { LOWEST_BAND_HZ = 20, BANDS_PER_OCTAVE = 3, BANDS = 31, HEARD_RANGE_DB = 30 };

static double band_hz(double band)
{
    return LOWEST_BAND_HZ * exp2(band / BANDS_PER_OCTAVE);
}

typedef struct band_job {
    const wfx_impulse *impulse;
    double from_seconds, dropped_seconds;
    double *powers; /* by channel, then by band */
    atomic_bool failed;
} band_job;

static void measure_channel(void *context, size_t channel, unsigned thread)
{
    (void)thread;
    band_job *job = context;
    const wfx_host *host = job->impulse->host;
    const double *taps;
    const wfx_clip *clip = &wfx_impulse_channel(job->impulse, channel, &taps)->clip;
    const size_t from = wfx_min(clip->frames, wfx_frames_in(job->from_seconds, clip->rate_hz));
    const size_t delay = from + wfx_frames_in(job->dropped_seconds, clip->rate_hz);
    const wfx_power_spectrum spectrum =
        wfx_power_spectrum_of(host, taps + from, clip->frames - from, delay, clip->rate_hz);
    if (!spectrum.powers) {
        job->failed = true;
        return;
    }

    const double gain = job->impulse->sources[channel].gain;
    for (size_t band = 0; band < BANDS; band++) {
        const size_t first = (size_t)ceil(band_hz((double)band - 0.5) / spectrum.step_hz);
        const size_t end = (size_t)ceil(band_hz((double)band + 0.5) / spectrum.step_hz);
        for (size_t k = first; k < end && k < spectrum.count; k++)
            job->powers[channel * BANDS + band] +=
                gain * gain * spectrum.powers[k] / (double)(end - first);
    }
    host->release(spectrum.powers);
}

double *wfx_bands_measure(const wfx_impulse *impulse, double from_seconds, double dropped_seconds)
{
    band_job job = {impulse, from_seconds, dropped_seconds,
                    calloc((size_t)impulse->channels * BANDS, sizeof(double)), false};
    if (job.powers)
        impulse->host->parallel(impulse->host, impulse->channels, measure_channel, &job);
    if (!job.failed)
        return job.powers;
    free(job.powers);
    return NULL;
}

wfx_band_change wfx_bands_compare(const double *before, const double *after, uint32_t channels)
{
    const size_t count = (size_t)channels * BANDS;
    double floor_power = 0;
    for (size_t i = 0; i < count; i++)
        floor_power = fmax(floor_power, before[i] * pow(10, -HEARD_RANGE_DB / 10.0));

    wfx_band_change largest = {0};
    for (size_t i = 0; i < count && floor_power > 0; i++) {
        const double db = 10 * log10((after[i] + floor_power) / (before[i] + floor_power));
        if (fabs(db) > fabs(largest.db))
            largest = (wfx_band_change){(uint32_t)(i / BANDS), band_hz((double)(i % BANDS)), db};
    }
    return largest;
}
