#include "host/page/analyser.h"

#include "host/base/memory.h"
#include "host/page/bands.h"
#include "host/page/json.h"
#include "kernels/cpu/dft.h"

/* The window is at least this long, which resolves bass notes and still follows the playing. */
#define WINDOW_SECONDS 0.125

/* A Hann window spreads a sine over three bins, whose powers add up to 1.5 times that of one. */
#define LOBE_BINS 3
#define NOISE_BINS 1.5

struct wfx_analyser {
    wfx_power_spectrum spectrum;
    double *window; /* scaled so that a sine's bin has its amplitude */
    wfx_bus latest; /* a ring of the spectrum's size */
    size_t oldest;
    float peaks[];
};

wfx_analyser *wfx_analyser_create(wfx_stream stream)
{
    wfx_analyser *self = calloc(1, sizeof *self + stream.channels * sizeof(float));
    if (!self)
        return NULL;
    self->spectrum =
        wfx_power_spectrum_create(stream.rate_hz, (size_t)(WINDOW_SECONDS * stream.rate_hz));
    const size_t size = self->spectrum.size;
    self->window = malloc(size * sizeof *self->window);
    self->latest = wfx_memory_bus(WFX_DOMAIN_F32, stream.channels, size);
    if (!self->spectrum.samples || !self->window || !self->latest.f32) {
        wfx_analyser_destroy(self);
        return NULL;
    }
    for (size_t i = 0; i < size; i++)
        self->window[i] = 2 * (1 - cos(2 * M_PI * (double)i / (double)size)) / (double)size;
    return self;
}

void wfx_analyser_add(wfx_analyser *analyser, wfx_bus sound, size_t frames)
{
    const size_t mask = analyser->spectrum.size - 1;
    for (size_t channel = 0; channel < analyser->latest.channels; channel++) {
        const float *from = wfx_bus_f32(sound, channel);
        float *ring = wfx_bus_f32(analyser->latest, channel), peak = analyser->peaks[channel];
        for (size_t i = 0; i < frames; i++) {
            const float sample = isfinite(from[i]) ? from[i] : 0;
            ring[(analyser->oldest + i) & mask] = sample;
            peak = fabsf(sample) > peak ? fabsf(sample) : peak;
        }
        analyser->peaks[channel] = peak;
    }
    analyser->oldest = (analyser->oldest + frames) & mask;
}

void wfx_analyser_clear(wfx_analyser *analyser)
{
    wfx_bus_clear(analyser->latest, analyser->spectrum.size);
    memset(analyser->peaks, 0, analyser->latest.channels * sizeof(float));
}

json_t *wfx_analyser_take_peaks(wfx_analyser *analyser)
{
    json_t *peaks = json_array();
    for (size_t channel = 0; channel < analyser->latest.channels; channel++) {
        json_array_append_new(peaks, wfx_json_db(pow(analyser->peaks[channel], 2)));
        analyser->peaks[channel] = 0;
    }
    return peaks;
}

/* Two channels go through one transform, as its real and imaginary parts. */
static void raise_to_pair(const wfx_analyser *self, size_t first)
{
    const wfx_power_spectrum *spectrum = &self->spectrum;
    const size_t size = spectrum->size, mask = size - 1;
    const float *a = wfx_bus_f32(self->latest, first);
    const float *b = first + 1 < self->latest.channels ? wfx_bus_f32(self->latest, first + 1) : a;
    for (size_t i = 0, at = self->oldest; i < size; i++, at = (at + 1) & mask)
        spectrum->samples[i] = self->window[i] * a[at] + I * (self->window[i] * b[at]);
    wfx_dft(spectrum->samples, size, spectrum->roots);
    for (size_t k = 0; k <= size / 2; k++) {
        const double complex bin = spectrum->samples[k];
        const double complex mirror = conj(spectrum->samples[(size - k) & mask]);
        const double louder = fmax(wfx_bin_power(bin + mirror), wfx_bin_power(bin - mirror)) / 4;
        spectrum->power[k] = fmax(spectrum->power[k], louder);
    }
}

json_t *wfx_analyser_spectrum(wfx_analyser *analyser)
{
    const wfx_power_spectrum *spectrum = &analyser->spectrum;
    memset(spectrum->power, 0, (spectrum->size / 2 + 1) * sizeof *spectrum->power);
    for (size_t first = 0; first < analyser->latest.channels; first += 2)
        raise_to_pair(analyser, first);
    json_t *levels = json_array();
    for (size_t band = 0; band < WFX_BAND_COUNT; band++)
        json_array_append_new(
            levels,
            wfx_json_db(wfx_band_power(spectrum, band, LOBE_BINS, &(double){0}) / NOISE_BINS));
    return levels;
}

void wfx_analyser_destroy(wfx_analyser *analyser)
{
    if (!analyser)
        return;
    free(analyser->spectrum.samples);
    free(analyser->window);
    wfx_memory_release(analyser->latest.f32);
    free(analyser);
}
