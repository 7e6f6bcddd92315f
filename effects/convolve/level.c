#include "effects/convolve/level.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include <warpfx/counts.h>

#include "effects/convolve/spectrum.h"
#include "kernels/cpu/dft.h"

/* Frequencies tried per bin. Between them a response can rise by 0.06 dB at most. */
enum { OVERSAMPLING = 8, REFINEMENTS = 24 };
enum { PINK_FROM_HZ = 20, PINK_TO_HZ = 20000 };

/* A power gain of some taps, or NaN if memory runs out. Any task may call it. */
typedef double power_meter(const wfx_host *host, const double *taps, size_t frames,
                           uint32_t rate_hz);

typedef struct power_job {
    const wfx_impulse *impulse;
    power_meter *meter;
    double *powers; /* by channel */
} power_job;

static void measure_channel(void *context, size_t channel, unsigned thread)
{
    (void)thread;
    const power_job *job = context;
    const double *taps;
    const wfx_impulse_file *file = wfx_impulse_channel(job->impulse, channel, &taps);
    const double gain = file->gain * job->impulse->sources[channel].gain;
    job->powers[channel] =
        gain * gain * job->meter(job->impulse->host, taps, file->clip.frames, file->clip.rate_hz);
}

/* Adds a channel, at its gain and delay, to a sum that has time zero at `zero_frame`, and cuts off
 * what does not fit. False if memory runs out. */
static bool add_channel(const wfx_impulse *impulse, size_t channel, size_t zero_frame,
                        const wfx_clip *sum)
{
    const wfx_host *host = impulse->host;
    const wfx_impulse_source *source = &impulse->sources[channel];
    const wfx_impulse_file *file = &impulse->files[source->file];
    wfx_clip own = file->clip, resampled = {0};
    own.bus.offset += source->channel * own.bus.stride;
    own.bus.channels = 1;
    size_t lead_frames = file->lead_frames;
    const double gain = file->gain * source->gain * own.rate_hz / sum->rate_hz;
    if (own.rate_hz != sum->rate_hz) {
        wfx_error unused;
        if (host->resample_clip(host, &own, sum->rate_hz, &resampled, &lead_frames, &unused) !=
            WFX_OK)
            return false;
        own = resampled;
    }
    const size_t at = zero_frame + wfx_frames_in(source->delay_seconds, sum->rate_hz);
    for (size_t i = 0; i < own.frames; i++)
        if (at + i >= lead_frames && at + i - lead_frames < sum->frames)
            sum->bus.f64[at + i - lead_frames] += gain * wfx_bus_f64(own.bus, 0)[i];
    host->release(resampled.memory);
    return true;
}

/* At the highest of their rates. */
static double measure_sum(const power_job *job, const wfx_route *first, const wfx_route *end)
{
    enum { MARGINS_PER_SECOND = 8 }; /* room at each end for a resampler's ringing */
    const wfx_impulse *impulse = job->impulse;
    wfx_clip sum = {0};
    double seconds = 0;
    for (const wfx_route *route = first; route < end; route++) {
        const wfx_impulse_source *source = &impulse->sources[route->response];
        const wfx_clip *clip = &impulse->files[source->file].clip;
        sum.rate_hz = (uint32_t)wfx_max(sum.rate_hz, clip->rate_hz);
        seconds = fmax(seconds, source->delay_seconds + (double)clip->frames / clip->rate_hz);
    }
    const size_t margin = sum.rate_hz / MARGINS_PER_SECOND;
    sum.frames = wfx_frames_in(seconds, sum.rate_hz) + 2 * margin;
    sum.bus.f64 = impulse->host->allocate(sum.frames * sizeof(double));
    bool added = sum.bus.f64;
    for (const wfx_route *route = first; route < end && added; route++)
        added = add_channel(impulse, route->response, margin, &sum);
    const double power =
        added ? job->meter(impulse->host, sum.bus.f64, sum.frames, sum.rate_hz) : NAN;
    impulse->host->release(sum.bus.f64);
    return power;
}

/* What a meter reads over a filter. Only channels that have a path count as in use. */
typedef struct filter_powers {
    double largest; /* from one input to one output */
    double *powers; /* by output, summed over the inputs */
    bool *inputs_used, *outputs_used;
} filter_powers;

/* free() the powers, which hold the rest too, even after a failure. */
static wfx_status measure_filter(const wfx_impulse *impulse, const wfx_filter *filter,
                                 power_meter *meter, filter_powers *self, wfx_error *err)
{
    const size_t numbers = (size_t)filter->outputs + impulse->channels;
    *self = (filter_powers){
        .powers = calloc(1, numbers * sizeof(double) + filter->inputs + filter->outputs)};
    if (!self->powers)
        return wfx_out_of_memory(err);
    self->inputs_used = (bool *)(self->powers + numbers);
    self->outputs_used = self->inputs_used + filter->inputs;
    power_job job = {impulse, meter, self->powers + filter->outputs};
    impulse->host->parallel(impulse->host, impulse->channels, measure_channel, &job);

    const wfx_route *route = filter->routes, *end = route + filter->route_count;
    while (route < end) {
        const wfx_route *first = route++;
        while (route < end && route->output == first->output && route->input == first->input)
            route++;
        if (impulse->sources[first->response].gain == 0)
            continue;
        const double power =
            route == first + 1 ? job.powers[first->response] : measure_sum(&job, first, route);
        if (isnan(power))
            return wfx_out_of_memory(err);
        self->largest = fmax(self->largest, power);
        self->powers[first->output] += power;
        self->inputs_used[first->input] = self->outputs_used[first->output] = true;
    }
    return WFX_OK;
}

/* In lanes, so that no addition waits for the one before. */
static double energy_times_rate(const wfx_host *host, const double *taps, size_t frames,
                                uint32_t rate_hz)
{
    (void)host;
    enum { LANES = 8 };
    double sums[LANES] = {0}, sum = 0;
    size_t i = 0;
    for (; i + LANES <= frames; i += LANES)
        for (size_t lane = 0; lane < LANES; lane++)
            sums[lane] += taps[i + lane] * taps[i + lane];
    for (; i < frames; i++)
        sum += taps[i] * taps[i];
    for (size_t lane = 0; lane < LANES; lane++)
        sum += sums[lane];
    return sum * rate_hz;
}

wfx_status wfx_level_energy(const wfx_impulse *impulse, const wfx_filter *filter,
                            double reference_hz, double *energy, wfx_error *err)
{
    filter_powers found;
    const wfx_status status = measure_filter(impulse, filter, energy_times_rate, &found, err);
    double sum = 0, outputs = 0;
    for (size_t output = 0; output < filter->outputs && status == WFX_OK; output++) {
        sum += found.powers[output];
        outputs += found.outputs_used[output];
    }
    *energy = sum / reference_hz / fmax(1, outputs);
    free(found.powers);
    return status;
}

/* The power gain of BS.1770's shelf and high-pass, as analogue filters. */
static double k_weighting(double hz)
{
    const double shelf_hz = 1681.974, shelf_q = 0.7071752, top = 1.584865, middle = 1.258721;
    const double high_pass_hz = 38.13547, high_pass_q = 0.500327;
    const double x = pow(hz / shelf_hz, 2), y = pow(hz / high_pass_hz, 2);
    const double damping = x / (shelf_q * shelf_q);
    return (pow(1 - top * x, 2) + middle * middle * damping) / (pow(1 - x, 2) + damping) * y * y /
           (pow(1 - y, 2) + y / (high_pass_q * high_pass_q));
}

static double pink_gain(const wfx_host *host, const double *taps, size_t frames, uint32_t rate_hz)
{
    const wfx_power_spectrum spectrum = wfx_power_spectrum_of(host, taps, frames, 0, rate_hz);
    if (!spectrum.powers)
        return NAN;
    double in = 0, out = 0;
    for (size_t k = (size_t)ceil(PINK_FROM_HZ / spectrum.step_hz);
         k < spectrum.count && (double)k * spectrum.step_hz <= PINK_TO_HZ; k++) {
        const double power = k_weighting((double)k * spectrum.step_hz) / (double)k;
        in += power;
        out += power * spectrum.powers[k];
    }
    host->release(spectrum.powers);
    return out / in;
}

/* BS.1770's: speakers at the sides count more, and the LFE not at all. */
static double speaker_weight(const wfx_layout *layout, uint32_t channel)
{
    const bool has_sides = memchr(layout->speakers, WFX_SPEAKER_SIDE_LEFT, sizeof layout->speakers);
    const wfx_speaker speaker = wfx_layout_speaker(layout, channel);
    const bool back = speaker == WFX_SPEAKER_BACK_LEFT || speaker == WFX_SPEAKER_BACK_RIGHT;
    const bool side = speaker == WFX_SPEAKER_SIDE_LEFT || speaker == WFX_SPEAKER_SIDE_RIGHT;
    return speaker == WFX_SPEAKER_LFE ? 0 : side || (back && !has_sides) ? M_SQRT2 : 1;
}

/* `powers` is NULL for 1 in every channel. One channel alone is heard on two speakers. */
static double loudness_of(const double *powers, const bool *used, uint32_t channels,
                          const wfx_layout *layout)
{
    double weighted = 0, plain = 0;
    uint32_t count = 0;
    for (uint32_t channel = 0; channel < channels; channel++) {
        const double power = powers ? powers[channel] : used[channel];
        weighted += power * speaker_weight(layout, channel);
        plain += power;
        count += used[channel];
    }
    return count == 1 ? 2 * plain : weighted;
}

wfx_status wfx_level_loudness(const wfx_impulse *impulse, const wfx_filter *filter,
                              const wfx_layout *layout, double *power, wfx_error *err)
{
    filter_powers found;
    const wfx_status status = measure_filter(impulse, filter, pink_gain, &found, err);
    const wfx_layout output_layout = filter->outputs == filter->inputs ? *layout : (wfx_layout){0};
    if (status == WFX_OK)
        *power = loudness_of(found.powers, found.outputs_used, filter->outputs, &output_layout) /
                 loudness_of(NULL, found.inputs_used, filter->inputs, layout);
    free(found.powers);
    return status;
}

typedef struct peak_search {
    const double *taps;
    size_t frames;
    size_t size; /* of the transform */
    double complex *spectrum, *roots;
} peak_search;

/* `cycles` is the frequency, in cycles per frame. */
static double magnitude_at(const peak_search *search, double cycles)
{
    const double complex step = cexp(-2 * M_PI * I * cycles);
    double complex sum = 0;
    for (size_t i = search->frames; i-- > 0;)
        sum = sum * step + search->taps[i];
    return cabs(sum);
}

/* Each transform is shifted by a fraction of a bin, and its upper half mirrors another shift. */
static double loudest_frequency(const peak_search *search)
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
static double refine(const peak_search *search, double cycles)
{
    double best = magnitude_at(search, cycles);
    double step = 0.5 / OVERSAMPLING / (double)search->size;
    for (int i = 0; i < REFINEMENTS; i++) {
        const double next = cycles + (i % 2 ? -step : step);
        const double magnitude = magnitude_at(search, next);
        if (magnitude > best) {
            best = magnitude;
            cycles = next;
        }
        step /= i % 2 ? 2 : 1;
    }
    return best;
}

static double peak_power(const wfx_host *host, const double *taps, size_t frames, uint32_t rate_hz)
{
    (void)rate_hz;
    peak_search search = {taps, frames, .size = 2};
    /* Padding must not move the grid of frequencies. */
    while (search.frames > 0 && search.taps[search.frames - 1] == 0)
        search.frames--;
    while (search.size < search.frames)
        search.size *= 2;

    search.spectrum = host->allocate(search.size / 2 * 3 * sizeof(double complex));
    if (!search.spectrum)
        return NAN;
    search.roots = search.spectrum + search.size;
    wfx_dft_roots(search.roots, search.size);
    const double peak = refine(&search, loudest_frequency(&search));
    host->release(search.spectrum);
    return peak * peak;
}

wfx_status wfx_level_peak(const wfx_impulse *impulse, const wfx_filter *filter, double *power,
                          wfx_error *err)
{
    filter_powers found;
    const wfx_status status = measure_filter(impulse, filter, peak_power, &found, err);
    *power = found.largest;
    free(found.powers);
    return status;
}
