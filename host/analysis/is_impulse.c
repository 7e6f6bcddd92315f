#include "host/analysis/is_impulse.h"

#include <stdlib.h>

#include <warpfx/counts.h>

#include "host/analysis/decibels.h"
#include "host/analysis/fourier.h"
#include "host/analysis/sums.h"

enum {
    STEPS = 24,
    LEAST_FALL_DB = 20,
    MOST_RISE_DB = 10, /* which a later syllable or beat exceeds */
    HEARD_RANGE_DB = 40,
    BAND_HZ = 100,
};

/* A dense response has -2.5 dB, as noise has. */
static const double least_flatness_db = -7;

static bool dies_away(const double *sound, size_t frames)
{
    const size_t step = frames / STEPS;
    double loudest_db = -INFINITY, lowest_db = 0, db = 0;
    for (size_t i = 0; i < STEPS; i++) {
        db = wfx_energy_db(wfx_mean_power(sound + i * step, step), 1);
        if (db > loudest_db && i < STEPS / 4)
            loudest_db = lowest_db = db;
        if (db > fmax(lowest_db + MOST_RISE_DB, loudest_db - HEARD_RANGE_DB))
            return false;
        lowest_db = fmin(lowest_db, db);
    }
    const size_t early = frames / 3;
    return db <= loudest_db - LEAST_FALL_DB &&
           wfx_dot(sound, sound, early) >=
               4 * wfx_dot(sound + early, sound + early, frames - early);
}

/* The geometric over the arithmetic mean of the power in narrow bands, weighted by that power. */
static double flatness_db(const wfx_fourier *spectrum, uint32_t rate_hz)
{
    const size_t bins = spectrum->size * BAND_HZ / rate_hz;
    double total = 0, weighted_db = 0;
    for (size_t first = 0; first + bins <= spectrum->bin_count; first += bins) {
        double power = 0, mean_db = 0;
        for (size_t k = first; k < first + bins; k++) {
            power += wfx_power_of(spectrum->bins[k]) / (double)bins;
            mean_db += wfx_energy_db(wfx_power_of(spectrum->bins[k]), 1) / (double)bins;
        }
        total += power;
        weighted_db += power * (mean_db - wfx_energy_db(power, 1));
    }
    return total > 0 ? weighted_db / total : 0;
}

static const double *strongest_channel(const wfx_clip *sound)
{
    const double *strongest = wfx_bus_f64(sound->bus, 0);
    double most = 0;
    for (uint32_t channel = 0; channel < sound->bus.channels; channel++) {
        const double *samples = wfx_bus_f64(sound->bus, channel);
        const double power = wfx_mean_power(samples, sound->frames);
        strongest = power > most ? samples : strongest;
        most = fmax(most, power);
    }
    return strongest;
}

wfx_status wfx_is_impulse_response(const wfx_clip *sound, bool *out, wfx_error *err)
{
    const double *samples = strongest_channel(sound);
    const size_t end = wfx_frames_before_rest(samples, sound->frames, 1e-6);
    *out = end > 0;
    if (!*out)
        return WFX_OK;
    const double peak = fabs(samples[wfx_peak_frame(samples, end)]);
    const size_t onset = wfx_first_reaching(samples, end, 0.1 * peak), frames = end - onset;
    if (frames < STEPS) /* a click, or a short filter */
        return WFX_OK;
    *out = dies_away(samples + onset, frames);
    if (!*out)
        return WFX_OK;

    const wfx_fourier spectrum = wfx_fourier_create(wfx_max(frames, sound->rate_hz / 2));
    if (!spectrum.bins)
        return wfx_out_of_memory(err);
    wfx_fourier_forward(&spectrum, samples + onset, frames);
    *out = flatness_db(&spectrum, sound->rate_hz) >= least_flatness_db;
    free(spectrum.bins);
    return WFX_OK;
}
