#include "kernels/cpu/true_peak.h"

#include <math.h>
#include <string.h>

#include "kernels/cpu/bessel.h"

#include "kernels/cpu/simd.h"

enum {
    /* A BS.1770 meter's filter, at the oversampled rate. */
    METER_TAPS = 48,
    /* At 0.45 of the rate, a crest that falls between two points is 0.14 dB above them. */
    POINTS_PER_FRAME = 8,
};

/* Of Kaiser windows. Up to 0.45 of the rate, points are right to 0.04 dB, and the margin is 50 dB
 * below the sound. */
#define INTERPOLATOR_BETA 4.7
#define MARGIN_BETA 6.8

static double hann(double position, double reach)
{
    return fabs(position) < reach ? 0.5 + 0.5 * cos(M_PI * position / reach) : 0;
}

/* Not scaled to a height of 1. */
static double kaiser(double position, double reach, double beta)
{
    const double square = 1 - pow(position / reach, 2);
    return square > 0 ? wfx_bessel_i0(beta * sqrt(square)) : 0;
}

static double sinc(double position)
{
    return sin(M_PI * position) / (M_PI * position);
}

static void design_long_filters(wfx_peak_filters *self)
{
    const double reach = WFX_PEAK_LONG_TAPS / 2.0;
    double midpoint_sum = 0, margin_sum = 0;
    for (int tap = 0; tap < WFX_PEAK_LONG_TAPS; tap++) {
        const double distance = tap - reach + 0.5;
        self->midpoint[tap] = kaiser(distance, reach, INTERPOLATOR_BETA) * sinc(distance);
        self->margin[tap] = kaiser(distance, reach, MARGIN_BETA);
        midpoint_sum += self->midpoint[tap];
        margin_sum += self->margin[tap];
    }
    for (int tap = 0; tap < WFX_PEAK_LONG_TAPS; tap++) {
        self->midpoint[tap] /= midpoint_sum;
        self->margin[tap] /= tap % 2 ? -margin_sum : margin_sum;
    }
}

/* `offset` is the point's distance from the frame before it. */
static wfx_peak_point oversampled_point(double offset)
{
    /* Samples and midpoints take turns, half a frame apart. */
    enum { REACH = WFX_PEAK_MIDPOINT_TAPS, TAPS = 2 * REACH + 1 };
    double taps[TAPS], sum = 0;
    for (int tap = 0; tap < TAPS; tap++) {
        const double distance = tap - (REACH + 1) + 2 * offset;
        taps[tap] = kaiser(distance, REACH, INTERPOLATOR_BETA) * sinc(distance);
        sum += taps[tap];
    }
    wfx_peak_point point = {REACH + 1, REACH, .margin_share = sin(M_PI * offset)};
    for (int tap = 0; tap < TAPS; tap++)
        (tap % 2 ? point.midpoints : point.samples)[tap / 2] = taps[tap] / sum;
    return point;
}

static wfx_peak_point meter_point(double offset, uint32_t taps)
{
    wfx_peak_point point = {.sample_taps = taps};
    const double reach = taps / 2.0;
    for (uint32_t tap = 0; tap < taps; tap++)
        point.samples[tap] = hann(tap - reach + offset, reach) * sinc(tap - reach + offset);
    return point;
}

/* A usual meter reads some sound too high, and deliveries are checked with one. So its points count
 * too: four to a frame, or two from 96 kHz on. */
static void design_points(wfx_peak_filters *self, uint32_t rate_hz)
{
    for (uint32_t i = 1; i < POINTS_PER_FRAME; i++)
        if (2 * i != POINTS_PER_FRAME)
            self->points[self->point_count++] = oversampled_point((double)i / POINTS_PER_FRAME);
    const uint32_t points = rate_hz < 96000 ? 4 : 2;
    for (uint32_t i = 1; i < points; i++)
        self->points[self->point_count++] = meter_point((double)i / points, METER_TAPS / points);
}

void wfx_peak_filters_design(wfx_peak_filters *filters, uint32_t rate_hz)
{
    filters->point_count = 0;
    design_long_filters(filters);
    design_points(filters, rate_hz);
}

static void narrow(float *to, const double *from, size_t count)
{
    for (size_t i = 0; i < count; i++)
        to[i] = (float)from[i];
}

void wfx_peak_detector_init(wfx_peak_detector *detector, const wfx_peak_filters *filters)
{
    detector->filters = filters;
    detector->fir = WFX_SIMD_PICK(wfx_fir);
    detector->mix = WFX_SIMD_PICK(wfx_mix);
    narrow(detector->midpoint, filters->midpoint, WFX_PEAK_LONG_TAPS);
    narrow(detector->margin, filters->margin, WFX_PEAK_LONG_TAPS);
    for (size_t i = 0; i < filters->point_count; i++) {
        narrow(detector->sample_taps[i], filters->points[i].samples, WFX_PEAK_MAX_POINT_TAPS);
        narrow(detector->midpoint_taps[i], filters->points[i].midpoints, WFX_PEAK_MIDPOINT_TAPS);
    }
}

static void filter(const wfx_peak_detector *self, float *out, const float *in, const float *taps,
                   size_t count, size_t frames)
{
    memset(out, 0, frames * sizeof *out);
    self->fir->add(out, in, taps, count, frames);
}

static void raise_peaks(float *restrict peaks, const float *restrict values,
                        const float *restrict margins, float share, size_t frames)
{
    for (size_t i = 0; i < frames; i++) {
        const float size = fabsf(values[i]) + share * fabsf(margins[i]);
        peaks[i] = size > peaks[i] ? size : peaks[i];
    }
}

void wfx_peak_detector_raise(const wfx_peak_detector *detector, const float *input, size_t frames,
                             bool with_margin, float *peaks)
{
    enum { PAST = WFX_PEAK_MIDPOINT_TAPS - 1, MIDDLE = WFX_PEAK_MIDPOINT_TAPS / 2 };
    float midpoints[PAST + WFX_PEAK_MAX_FRAMES];
    float margins[WFX_PEAK_MAX_FRAMES], values[WFX_PEAK_MAX_FRAMES];
    filter(detector, midpoints, input - PAST, detector->midpoint, WFX_PEAK_LONG_TAPS,
           PAST + frames);
    filter(detector, margins, input - MIDDLE, detector->margin,
           with_margin ? WFX_PEAK_LONG_TAPS : 0, frames);

    const float *samples = input - WFX_PEAK_DELAY;
    for (size_t i = 0; i < frames; i++)
        peaks[i] = fabsf(samples[i]) > peaks[i] ? fabsf(samples[i]) : peaks[i];
    raise_peaks(peaks, midpoints + PAST - MIDDLE, margins, 1, frames);
    for (size_t i = 0; i < detector->filters->point_count; i++) {
        const wfx_peak_point *point = &detector->filters->points[i];
        filter(detector, values, samples + point->sample_taps / 2, detector->sample_taps[i],
               point->sample_taps, frames);
        if (point->midpoint_taps)
            detector->fir->add(values, midpoints + PAST, detector->midpoint_taps[i],
                               point->midpoint_taps, frames);
        raise_peaks(peaks, values, margins, (float)point->margin_share, frames);
    }
}

/* Each filter is a straight line between two samples, plus a filter on the second differences. The
 * two factors are above the sums of the sizes of those taps, with the margin's added. */
float wfx_peak_detector_bound(const wfx_peak_detector *detector, const float *input, size_t frames)
{
    static const float second_difference[] = {1, -2, 1};
    float bends[WFX_PEAK_HISTORY + WFX_PEAK_MAX_FRAMES];
    const float *first = input - WFX_PEAK_HISTORY;
    const size_t count = WFX_PEAK_HISTORY + frames;
    filter(detector, bends, first + 2, second_difference, 3, count - 2);
    return 1.02f * detector->mix->peak(first, count) +
           0.85f * detector->mix->peak(bends, count - 2);
}
