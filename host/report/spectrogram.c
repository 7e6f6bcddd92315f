/* Hann windows that overlap by three quarters or more, so that every frame weighs the same.
 *
 * A is the real part and the difference the imaginary part of one transform, and B follows from
 * those. Where a column has more windows than it may have transforms, several are first summed with
 * random signs. Their powers then add on average, so a long input costs no more transforms than a
 * short one, and yet no click is missed. */
#include "host/report/spectrogram.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include <warpfx/counts.h>

#include "host/analysis/fourier.h"
#include "host/report/document.h"
#include "kernels/cpu/dft.h"

enum {
    MIN_WINDOW_FRAMES = 64,
    MAX_WINDOW_FRAMES = 1 << 16,
    MAX_BINS = MAX_WINDOW_FRAMES / 2 + 1,
    MAX_HISTORY_SAMPLES = 1 << 21,
    MAX_WINDOWS_PER_SECOND = 12,
    MAX_COLUMNS = 640,
    TRANSFORMS_PER_COLUMN = 48,
    ROWS = 200,
    POINTS = 480,
};

static const double row_octaves = 1.0 / 12, point_octaves = 1.0 / 6;
static const double min_band_bins = 3; /* what a sine spreads over */

struct wfx_spectrogram {
    uint32_t channels;
    uint64_t frames, column_frames, windows_per_transform;
    size_t window_frames, hop_frames, columns;
    double gain, bin_hz, low_hz, high_hz;

    uint64_t position, windows_summed;
    size_t column;
    unsigned short random[3];
    double complex *history; /* a ring of one window per channel */

    double window[MAX_WINDOW_FRAMES];
    double complex roots[MAX_WINDOW_FRAMES / 2], sum[MAX_WINDOW_FRAMES];
    double in_column[WFX_REPORT_SOUNDS][MAX_BINS], in_all[WFX_REPORT_SOUNDS][MAX_BINS];

    /* The first column and the one after the last take the windows that are centred outside the
     * input. They count in the spectrum, but are not shown. */
    float cells[1 + MAX_COLUMNS + 1][WFX_REPORT_SOUNDS][ROWS];
};

static size_t choose_window_frames(uint32_t channels, uint64_t frames, size_t wanted_frames)
{
    const uint64_t most = wfx_min(frames / 4, MAX_HISTORY_SAMPLES / channels);
    size_t size = MIN_WINDOW_FRAMES;
    while (size < wanted_frames && size * 2 <= wfx_min(most, MAX_WINDOW_FRAMES))
        size *= 2;
    return size;
}

static wfx_spectrogram *create(uint32_t rate_hz, uint32_t channels, uint64_t frames,
                               size_t window_frames)
{
    const size_t size = choose_window_frames(channels, frames, window_frames);
    size_t hop = size / 4;
    while (hop > size / 16 && frames / hop < MAX_COLUMNS / 2)
        hop /= 2;
    const uint64_t hops_per_column = wfx_divide_up(frames, hop * MAX_COLUMNS);

    wfx_spectrogram *spectrogram = calloc(1, sizeof *spectrogram);
    if (!spectrogram)
        return NULL;
    spectrogram->channels = channels;
    spectrogram->frames = frames;
    spectrogram->column_frames = hops_per_column * hop;
    spectrogram->windows_per_transform =
        wfx_divide_up(hops_per_column * channels, TRANSFORMS_PER_COLUMN);
    spectrogram->window_frames = size;
    spectrogram->hop_frames = hop;
    spectrogram->columns = wfx_divide_up(frames, spectrogram->column_frames);
    spectrogram->bin_hz = rate_hz / (double)size;
    spectrogram->low_hz = fmax(20, spectrogram->bin_hz);
    spectrogram->high_hz = rate_hz / 2.0;
    for (size_t i = 0; i < size; i++)
        spectrogram->window[i] = 0.5 - 0.5 * cos(2 * M_PI * (double)i / (double)size);
    wfx_dft_roots(spectrogram->roots, size);

    spectrogram->history = calloc(channels * size, sizeof *spectrogram->history);
    if (spectrogram->history)
        return spectrogram;
    free(spectrogram);
    return NULL;
}

wfx_spectrogram *wfx_spectrogram_create(const wfx_pair *pair, uint64_t frames, double gain)
{
    wfx_spectrogram *spectrogram = create(pair->rate_hz, pair->channels, frames,
                                          wfx_divide_up(pair->rate_hz, MAX_WINDOWS_PER_SECOND));
    if (spectrogram)
        spectrogram->gain = gain;
    return spectrogram;
}

static void transform_sum(wfx_spectrogram *spectrogram)
{
    const size_t size = spectrogram->window_frames;
    double complex *x = spectrogram->sum;
    wfx_dft(x, size, spectrogram->roots);
    for (size_t bin = 0; bin <= size / 2; bin++) {
        const double complex mirror = conj(x[(size - bin) & (size - 1)]);
        const double complex a = (x[bin] + mirror) / 2, turned = (x[bin] - mirror) / 2;
        const double complex difference = cimag(turned) - I * creal(turned);
        const double sides = bin == 0 || bin == size / 2 ? 1 : 2;
        spectrogram->in_column[WFX_REPORT_A][bin] += sides * wfx_power_of(a);
        spectrogram->in_column[WFX_REPORT_B][bin] +=
            sides * wfx_power_of(spectrogram->gain * (a + difference));
        spectrogram->in_column[WFX_REPORT_DIFFERENCE][bin] += sides * wfx_power_of(difference);
    }
    memset(x, 0, size * sizeof *x);
    spectrogram->windows_summed = 0;
}

/* Turns what `frames` frames left in the bins into the power of `count` overlapping bands. */
static void gather_bands(const wfx_spectrogram *spectrogram, const double *bins, uint64_t frames,
                         double octaves, float *bands, size_t count)
{
    const double size = (double)spectrogram->window_frames, hann_power = 3.0 / 8, sine_power = 0.5;
    const double scale = (double)spectrogram->hop_frames / (hann_power * size * size) /
                         (sine_power * (double)frames * spectrogram->channels);
    const double step = pow(spectrogram->high_hz / spectrogram->low_hz, 1 / (double)(count - 1));
    const double reach = sinh(octaves * M_LN2 / 2);
    double centre = spectrogram->low_hz / spectrogram->bin_hz;
    for (size_t band = 0; band < count; band++) {
        /* Counted from the lower edge of bin 0. */
        const double half = fmax(centre * reach, min_band_bins / 2);
        const double from = fmax(centre + 0.5 - half, 0);
        const double to = fmin(centre + 0.5 + half, size / 2 + 1);
        double total = 0;
        for (size_t bin = (size_t)from; (double)bin < to; bin++)
            total += bins[bin] * (fmin((double)bin + 1, to) - fmax((double)bin, from));
        bands[band] = (float)(total * scale);
        centre *= step;
    }
}

static void close_column(wfx_spectrogram *spectrogram)
{
    if (spectrogram->windows_summed)
        transform_sum(spectrogram);
    for (size_t sound = 0; sound < WFX_REPORT_SOUNDS; sound++) {
        double *bins = spectrogram->in_column[sound];
        gather_bands(spectrogram, bins, spectrogram->column_frames, row_octaves,
                     spectrogram->cells[spectrogram->column][sound], ROWS);
        for (size_t bin = 0; bin <= spectrogram->window_frames / 2; bin++) {
            spectrogram->in_all[sound][bin] += bins[bin];
            bins[bin] = 0;
        }
    }
    spectrogram->column++;
}

/* Takes each channel's window that ends at the present position. */
static void take_windows(wfx_spectrogram *spectrogram)
{
    const size_t size = spectrogram->window_frames, oldest = spectrogram->position % size;
    const uint64_t next_column_frame = spectrogram->column * spectrogram->column_frames;
    if (spectrogram->position >= next_column_frame + size / 2 &&
        spectrogram->column <= spectrogram->columns)
        close_column(spectrogram);

    for (uint32_t channel = 0; channel < spectrogram->channels; channel++) {
        const double complex *ring = spectrogram->history + channel * size;
        const double sign = jrand48(spectrogram->random) < 0 ? -1 : 1;
        for (size_t i = 0; i < size; i++)
            spectrogram->sum[i] += sign * spectrogram->window[i] * ring[(oldest + i) & (size - 1)];
        if (++spectrogram->windows_summed == spectrogram->windows_per_transform)
            transform_sum(spectrogram);
    }
}

static size_t frames_left_in_hop(const wfx_spectrogram *spectrogram)
{
    return spectrogram->hop_frames - spectrogram->position % spectrogram->hop_frames;
}

static double complex *ring_head(const wfx_spectrogram *spectrogram, uint32_t channel)
{
    return spectrogram->history + channel * spectrogram->window_frames +
           spectrogram->position % spectrogram->window_frames;
}

static void advance(wfx_spectrogram *spectrogram, size_t frames)
{
    spectrogram->position += frames;
    if (spectrogram->position % spectrogram->hop_frames == 0)
        take_windows(spectrogram);
}

void wfx_spectrogram_add(wfx_spectrogram *spectrogram, const wfx_report_block *block)
{
    for (size_t done = 0; done < block->frames;) {
        const size_t frames = wfx_min(block->frames - done, frames_left_in_hop(spectrogram));
        for (uint32_t channel = 0; channel < spectrogram->channels; channel++) {
            const double *a = wfx_bus_f64(block->sounds[WFX_REPORT_A], channel) + done;
            const wfx_bus differences = block->sounds[WFX_REPORT_DIFFERENCE];
            const double *difference =
                differences.f64 ? wfx_bus_f64(differences, channel) + done : NULL;
            double complex *head = ring_head(spectrogram, channel);
            for (size_t i = 0; i < frames; i++)
                head[i] = a[i] + I * (difference ? difference[i] : 0);
        }
        advance(spectrogram, frames);
        done += frames;
    }
}

/* Finishes the spectrogram, and describes the first `sounds` of A, B and the difference. */
static json_t *finish(wfx_spectrogram *spectrogram, size_t sounds)
{
    while (spectrogram->position < spectrogram->frames + spectrogram->window_frames) {
        const size_t frames = frames_left_in_hop(spectrogram);
        for (uint32_t channel = 0; channel < spectrogram->channels; channel++)
            memset(ring_head(spectrogram, channel), 0, frames * sizeof *spectrogram->history);
        advance(spectrogram, frames);
    }
    close_column(spectrogram);

    float points[WFX_REPORT_SOUNDS][POINTS];
    for (size_t sound = 0; sound < sounds; sound++)
        gather_bands(spectrogram, spectrogram->in_all[sound], spectrogram->frames, point_octaves,
                     points[sound], POINTS);
    float *cells = (float *)spectrogram->cells;
    for (size_t column = 0; column < spectrogram->columns; column++)
        memcpy(cells + column * sounds * ROWS, spectrogram->cells[1 + column],
               sounds * ROWS * sizeof *cells);
    return json_pack("{sf sf sI si so so}", "low_hz", spectrogram->low_hz, "high_hz",
                     spectrogram->high_hz, "column_frames", (json_int_t)spectrogram->column_frames,
                     "rows", ROWS, "cells",
                     wfx_document_floats(cells, spectrogram->columns * sounds * ROWS), "points",
                     wfx_document_floats((const float *)points, sounds * POINTS));
}

json_t *wfx_spectrogram_finish(wfx_spectrogram *spectrogram)
{
    return finish(spectrogram, WFX_REPORT_SOUNDS);
}

json_t *wfx_spectrogram_of(const wfx_clip *sound, size_t window_frames)
{
    wfx_spectrogram *spectrogram =
        create(sound->rate_hz, sound->bus.channels, sound->frames, window_frames);
    if (!spectrogram)
        return NULL;
    wfx_spectrogram_add(spectrogram, &(wfx_report_block){0, sound->frames, {sound->bus}});
    json_t *described = finish(spectrogram, 1);
    wfx_spectrogram_destroy(spectrogram);
    return described;
}

void wfx_spectrogram_destroy(wfx_spectrogram *spectrogram)
{
    if (spectrogram)
        free(spectrogram->history);
    free(spectrogram);
}
