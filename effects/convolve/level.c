#include "effects/convolve/level.h"

#include <math.h>
#include <stdlib.h>

#include "kernels/cpu/dft.h"

/* Frequencies tried per bin. Between them a response can rise by 0.06 dB at most. */
enum { OVERSAMPLING = 8, REFINEMENTS = 24 };

typedef struct energy_job {
    const wfx_impulse *impulse;
    double reference_hz;
    double *energies; /* by channel */
} energy_job;

static void measure_energy(void *context, size_t channel, unsigned thread)
{
    (void)thread;
    const energy_job *job = context;
    const double *taps;
    const wfx_impulse_file *file = wfx_impulse_channel(job->impulse, channel, &taps);
    double sum = 0;
    for (size_t i = 0; i < file->clip.frames; i++)
        sum += taps[i] * taps[i];
    const double gain = file->gain * job->impulse->sources[channel].gain;
    job->energies[channel] = sum * gain * gain * file->clip.rate_hz / job->reference_hz;
}

wfx_status wfx_level_energy(const wfx_impulse *impulse, const wfx_filter *filter,
                            double reference_hz, double *energy, wfx_error *err)
{
    energy_job job = {impulse, reference_hz, calloc(impulse->channels, sizeof(double))};
    if (!job.energies)
        return wfx_out_of_memory(err);
    impulse->host->parallel(impulse->host, impulse->channels, measure_energy, &job);

    double sum = 0;
    uint32_t outputs = 0, next_output = 0;
    for (const wfx_route *route = filter->routes; route < filter->routes + filter->route_count;
         route++) {
        sum += job.energies[route->response];
        if (route->output >= next_output && impulse->sources[route->response].gain != 0) {
            outputs++;
            next_output = route->output + 1;
        }
    }
    *energy = sum / outputs;
    free(job.energies);
    return WFX_OK;
}

typedef struct peak_search {
    const double *taps;
    size_t frames;
    size_t size; /* of the transform */
    double complex *spectrum, *roots;
} peak_search;

/* `turns` is the frequency in cycles per frame. */
static double magnitude_at(const peak_search *search, double turns)
{
    const double complex step = cexp(-2 * M_PI * I * turns);
    double complex sum = 0;
    for (size_t i = search->frames; i-- > 0;)
        sum = sum * step + search->taps[i];
    return cabs(sum);
}

/* Each transform is shifted by a fraction of a bin, and its upper half mirrors another shift. */
static double loudest_turns(const peak_search *search)
{
    const double size = (double)search->size;
    double best_power = 0;
    double best_turns = 0;
    for (int pass = 0; pass < OVERSAMPLING / 2; pass++) {
        const double shift = (pass + 0.5) / OVERSAMPLING;
        const double complex step = cexp(-2 * M_PI * I * shift / size);
        double complex phase = 1;
        for (size_t i = 0; i < search->size; i++, phase *= step)
            search->spectrum[i] = i < search->frames ? search->taps[i] * phase : 0;
        wfx_dft(search->spectrum, search->size, search->roots);

        for (size_t k = 0; k < search->size; k++) {
            const double power = creal(search->spectrum[k] * conj(search->spectrum[k]));
            if (power > best_power) {
                best_power = power;
                best_turns = ((double)k + shift) / size;
            }
        }
    }
    return best_turns;
}

/* Climbs to the top of the lobe in halving steps. */
static double refine(const peak_search *search, double turns)
{
    double best = magnitude_at(search, turns);
    double step = 0.5 / OVERSAMPLING / (double)search->size;
    for (int i = 0; i < REFINEMENTS; i++) {
        const double next = turns + (i % 2 ? -step : step);
        const double magnitude = magnitude_at(search, next);
        if (magnitude > best) {
            best = magnitude;
            turns = next;
        }
        step /= i % 2 ? 2 : 1;
    }
    return best;
}

typedef struct peak_job {
    const wfx_impulse *impulse;
    double *peaks; /* by channel; NaN where memory ran out */
} peak_job;

static void measure_peak(void *context, size_t channel, unsigned thread)
{
    (void)thread;
    const peak_job *job = context;
    const wfx_impulse *impulse = job->impulse;
    peak_search search = {.size = 2};
    search.frames = wfx_impulse_channel(impulse, channel, &search.taps)->clip.frames;
    /* Padding must not move the grid of frequencies. */
    while (search.frames > 0 && search.taps[search.frames - 1] == 0)
        search.frames--;
    while (search.size < search.frames)
        search.size *= 2;

    search.spectrum = impulse->host->allocate(search.size / 2 * 3 * sizeof(double complex));
    job->peaks[channel] = NAN;
    if (!search.spectrum)
        return;
    search.roots = search.spectrum + search.size;
    wfx_dft_roots(search.roots, search.size);
    job->peaks[channel] = impulse->sources[channel].gain * refine(&search, loudest_turns(&search));
    impulse->host->release(search.spectrum);
}

wfx_status wfx_level_peak(const wfx_impulse *impulse, double *peak, wfx_error *err)
{
    peak_job job = {impulse, calloc(impulse->channels, sizeof(double))};
    if (!job.peaks)
        return wfx_out_of_memory(err);
    impulse->host->parallel(impulse->host, impulse->channels, measure_peak, &job);

    bool measured = true;
    *peak = 0;
    for (size_t channel = 0; channel < impulse->channels; channel++) {
        measured = measured && !isnan(job.peaks[channel]);
        *peak = fmax(*peak, job.peaks[channel]);
    }
    free(job.peaks);
    return measured ? WFX_OK : wfx_out_of_memory(err);
}
