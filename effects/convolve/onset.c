#include "effects/convolve/onset.h"

#include <math.h>
#include <stdlib.h>

#include <warpfx/counts.h>
#include <warpfx/limits.h>

enum { FLOOR_BLOCKS = 15, MIN_WINDOW_FRAMES = 4, MIRRORED_RUN = 16 };

/* Measured responses carry noise some 55 dB down before the direct sound. */
static const double arrival_ratio = 0.01;

/* Taps stand out from noise at 6 dB, and mirror each other if they differ by less than -40 dB. */
static const double noise_power_ratio = 4, mirror_energy_ratio = 1e-4;

/* Taps whose sizes add up to -60 dB of the loudest tap change no frequency by more than that. */
static const double negligible_ratio = 1e-3;

/* In lanes, so that no comparison waits for the one before. */
static double peak_of(const double *taps, size_t count)
{
    enum { LANES = 8 };
    double peaks[LANES] = {0}, peak = 0;
    size_t i = 0;
    for (; i + LANES <= count; i += LANES)
        for (size_t lane = 0; lane < LANES; lane++)
            peaks[lane] = fabs(taps[i + lane]) > peaks[lane] ? fabs(taps[i + lane]) : peaks[lane];
    for (; i < count; i++)
        peak = fmax(peak, fabs(taps[i]));
    for (size_t lane = 0; lane < LANES; lane++)
        peak = fmax(peak, peaks[lane]);
    return peak;
}

typedef struct peak_job {
    const wfx_impulse *impulse;
    double peaks[WFX_MAX_THREADS];
} peak_job;

static void measure_peak(void *context, size_t channel, unsigned thread)
{
    peak_job *job = context;
    const double *taps;
    const wfx_clip *clip = &wfx_impulse_channel(job->impulse, channel, &taps)->clip;
    job->peaks[thread] = fmax(job->peaks[thread], peak_of(taps, clip->frames));
}

double wfx_arrival_seconds(const wfx_impulse *impulse)
{
    peak_job job = {.impulse = impulse};
    impulse->host->parallel(impulse->host, impulse->channels, measure_peak, &job);
    const double loudest = peak_of(job.peaks, impulse->host->threads);

    const double *taps;
    double arrival = INFINITY;
    for (size_t channel = 0; channel < impulse->channels; channel++) {
        const wfx_clip *clip = &wfx_impulse_channel(impulse, channel, &taps)->clip;
        size_t first = 0;
        while (first < clip->frames && fabs(taps[first]) < arrival_ratio * loudest)
            first++;
        if (first < clip->frames)
            arrival = fmin(arrival, (double)first / clip->rate_hz);
    }
    return arrival;
}

static double mean_power(const double *taps, size_t count)
{
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += taps[i] * taps[i];
    return sum / (double)count;
}

/* The start of the first run of taps that match their mirror images, taps[mirror - i]. Noise would
 * not match for long. */
static size_t first_mirrored(const double *taps, size_t frames, size_t lead, size_t mirror)
{
    size_t first = 0;
    for (size_t i = 0; i < lead && i <= mirror && i - first < MIRRORED_RUN; i++) {
        const double other = mirror - i < frames ? fabs(taps[mirror - i]) : 0;
        if (fabs(fabs(taps[i]) - other) > other / 8 || (i == first && taps[i] == 0))
            first = i + 1;
    }
    return first;
}

/* Where the lead-in begins if it mirrors the end, with either sign, about the centre of the energy,
 * as in a linear-phase filter. Otherwise `lead`. */
static size_t start_of_symmetry(const double *taps, size_t frames, size_t lead)
{
    double energy = 0, moment = 0;
    for (size_t i = 0; i < frames; i++) {
        energy += taps[i] * taps[i];
        moment += taps[i] * taps[i] * (double)i;
    }
    const size_t mirror = energy > 0 ? (size_t)round(2 * moment / energy) : 0;
    double lead_energy = 0, unlike = 0, unlike_negated = 0;
    for (size_t i = 0; i < lead && 2 * i < mirror; i++) {
        if (mirror - i >= frames)
            continue;
        lead_energy += taps[i] * taps[i];
        unlike += pow(taps[i] - taps[mirror - i], 2);
        unlike_negated += pow(taps[i] + taps[mirror - i], 2);
    }
    return fmin(unlike, unlike_negated) < mirror_energy_ratio * lead_energy
               ? first_mirrored(taps, frames, lead, mirror)
               : lead;
}

static int compare_powers(const void *left, const void *right)
{
    const double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

/* The median over blocks, which a click or a fade-in does not move. */
static double noise_power(const double *taps, size_t count)
{
    double powers[FLOOR_BLOCKS];
    const size_t blocks = wfx_min(FLOOR_BLOCKS, count);
    for (size_t i = 0; i < blocks; i++)
        powers[i] = mean_power(taps + i * count / blocks, count / blocks);
    qsort(powers, blocks, sizeof *powers, compare_powers);
    return powers[(blocks - 1) / 2];
}

/* Noise is steady, while a filter's pre-ringing grows towards the arrival. So this walks back from
 * the arrival until a window is no louder than the taps before it. The windows grow, to span the
 * cycles of slow ringing. */
static size_t end_of_noise(const double *taps, size_t lead)
{
    size_t end = lead;
    while (end > 0) {
        const size_t window = wfx_min(end, wfx_max(MIN_WINDOW_FRAMES, (lead - end) / 2));
        if (mean_power(taps + end - window, window) <= noise_power_ratio * noise_power(taps, end))
            break;
        end -= window;
    }
    return end;
}

/* How many of the first `lead` frames are no part of the response. */
static size_t skippable_frames(const double *taps, size_t frames, size_t lead, bool *linear_phase)
{
    size_t first = 0;
    while (first < lead && taps[first] == 0)
        first++;
    const size_t symmetric = first < lead ? start_of_symmetry(taps, frames, lead) : lead;
    *linear_phase = symmetric < lead;

    first += end_of_noise(taps + first, lead - first);
    double allowance = negligible_ratio * peak_of(taps, frames);
    for (; first < lead && fabs(taps[first]) <= allowance; first++)
        allowance -= fabs(taps[first]);
    return wfx_min(first, symmetric);
}

wfx_onset wfx_onset_of(const wfx_impulse *impulse, double arrival_seconds)
{
    wfx_onset onset = {arrival_seconds, false};
    for (size_t channel = 0; channel < impulse->channels; channel++) {
        const double *taps;
        const wfx_clip *clip = &wfx_impulse_channel(impulse, channel, &taps)->clip;
        const size_t lead = wfx_min(clip->frames, wfx_frames_in(arrival_seconds, clip->rate_hz));
        bool linear_phase;
        const size_t idle = skippable_frames(taps, clip->frames, lead, &linear_phase);
        if (idle < lead)
            onset.seconds = fmin(onset.seconds, (double)idle / clip->rate_hz);
        onset.linear_phase = onset.linear_phase || linear_phase;
    }
    return onset;
}
