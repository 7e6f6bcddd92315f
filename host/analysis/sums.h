/* The arithmetic that every pass over a sound shares. */
#ifndef WFX_ANALYSIS_SUMS_H
#define WFX_ANALYSIS_SUMS_H

#include <math.h>
#include <stddef.h>

/* The dot product. It keeps several partial sums, so that the additions can run in parallel. */
static inline double wfx_dot(const double *a, const double *b, size_t count)
{
    enum { LANES = 8 };
    double lanes[LANES] = {0}, sum = 0;
    size_t i = 0;
    for (; i + LANES <= count; i += LANES)
        for (size_t lane = 0; lane < LANES; lane++)
            lanes[lane] += a[i + lane] * b[i + lane];
    for (; i < count; i++)
        sum += a[i] * b[i];
    for (size_t lane = 0; lane < LANES; lane++)
        sum += lanes[lane];
    return sum;
}

/* The mean square, or 0 if there are no samples. */
static inline double wfx_mean_power(const double *samples, size_t count)
{
    return count ? wfx_dot(samples, samples, count) / (double)count : 0;
}

/* The first sample of the largest magnitude. */
static inline size_t wfx_peak_frame(const double *samples, size_t count)
{
    size_t peak = 0;
    for (size_t i = 1; i < count; i++)
        peak = fabs(samples[i]) > fabs(samples[peak]) ? i : peak;
    return peak;
}

/* The first sample of at least this magnitude, or `count`. */
static inline size_t wfx_first_reaching(const double *samples, size_t count, double magnitude)
{
    size_t first = 0;
    while (first < count && fabs(samples[first]) < magnitude)
        first++;
    return first;
}

/* The length without an ending whose energy is at most this share of the whole. */
static inline size_t wfx_frames_before_rest(const double *samples, size_t count, double share)
{
    double allowed = share * wfx_dot(samples, samples, count);
    while (count && (allowed -= samples[count - 1] * samples[count - 1]) >= 0)
        count--;
    return count;
}

#endif
