#include "effects/binaural/diffuse_field.h"

#include <float.h>
#include <math.h>

#include <warpfx/counts.h>

#include "effects/binaural/spectrum.h"

enum { SPHERE_POINTS = 1024, RESOLUTION_HZ = 50, MEAN_POINTS = 64 };

/* Powers are interpolated, so that smoothing leaves no steps in the bass. */
enum { BINS_PER_POWER = 8 };

#define SMOOTHING_OCTAVES (1.0 / 6)

/* Counts the points of an even spiral that are nearest to each measurement, which is the share of
 * the sphere that it stands for. Measurements are seldom evenly spaced. */
static void weigh(const wfx_head *head, uint32_t *weights)
{
    const double golden_degrees = 180 * (3 - sqrt(5));
    for (int i = 0; i < SPHERE_POINTS; i++) {
        const double elevation = asin((2.0 * i + 1) / SPHERE_POINTS - 1) * 180 / M_PI;
        const wfx_head_direction direction = {i * golden_degrees, elevation};
        weights[wfx_head_nearest(head, wfx_position_at(direction, 1))]++;
    }
}

/* One transform serves both ears, as the real and the imaginary part. */
static void add_powers(const wfx_head *head, size_t measurement, double weight,
                       const wfx_spectrum *work, double *powers)
{
    const float *left = wfx_head_taps(head, measurement, 0);
    const float *right = wfx_head_taps(head, measurement, 1);
    for (size_t i = 0; i < work->size; i++)
        work->bins[i] = i < head->frames ? left[i] + I * right[i] : 0;
    wfx_spectrum_transform(work);
    for (size_t k = 0; k <= work->size / 2; k++) {
        const size_t mirror = k ? work->size - k : 0;
        powers[k] += weight / 4 * (wfx_power(work->bins[k]) + wfx_power(work->bins[mirror]));
    }
}

wfx_diffuse_field wfx_diffuse_field_measure(const wfx_head *head)
{
    const wfx_spectrum work =
        wfx_spectrum_create(wfx_max(2 * head->frames, head->rate_hz / RESOLUTION_HZ));
    wfx_diffuse_field self = {.bin_hz = head->rate_hz / (double)work.size / BINS_PER_POWER,
                              .bins = work.size / 2 * BINS_PER_POWER};
    uint32_t *weights = calloc(head->measurements, sizeof *weights);
    double *powers = calloc(work.size / 2 + 1, sizeof *powers);
    if (work.bins && weights && powers)
        self.sums = calloc(self.bins + 1, sizeof *self.sums);
    if (self.sums) {
        weigh(head, weights);
        for (size_t i = 0; i < head->measurements; i++)
            if (weights[i])
                add_powers(head, i, (double)weights[i] / SPHERE_POINTS, &work, powers);
        for (size_t k = 0; k < self.bins; k++) {
            const double *below = powers + k / BINS_PER_POWER;
            const double share = ((double)(k % BINS_PER_POWER) + 0.5) / BINS_PER_POWER;
            self.sums[k + 1] = self.sums[k] + below[0] + share * (below[1] - below[0]);
        }
    }
    free(work.bins);
    free(weights);
    free(powers);
    return self;
}

static double sum_below(const wfx_diffuse_field *field, double bin)
{
    const size_t whole = wfx_min((size_t)bin, field->bins - 1);
    const double *sums = field->sums + whole;
    return sums[0] + (bin - (double)whole) * (sums[1] - sums[0]);
}

double wfx_diffuse_field_gain(const wfx_diffuse_field *field, double hz)
{
    const double end = fmin(hz / field->bin_hz * exp2(SMOOTHING_OCTAVES / 2), (double)field->bins);
    const double start = end * exp2(-SMOOTHING_OCTAVES);
    return sqrt(fmax(DBL_MIN, (sum_below(field, end) - sum_below(field, start)) / (end - start)));
}

double wfx_diffuse_field_mean_gain(const wfx_diffuse_field *field, double low_hz, double high_hz)
{
    double sum = 0;
    for (int i = 0; i < MEAN_POINTS; i++)
        sum +=
            wfx_diffuse_field_gain(field, low_hz * pow(high_hz / low_hz, (i + 0.5) / MEAN_POINTS));
    return sum / MEAN_POINTS;
}
