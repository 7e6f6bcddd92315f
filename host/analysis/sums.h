/* The arithmetic that every pass over a pair shares. */
#ifndef WFX_ANALYSIS_SUMS_H
#define WFX_ANALYSIS_SUMS_H

#include <math.h>
#include <stddef.h>

enum { WFX_LIMIT_DB = 300 };

/* Several sums side by side, so that no addition waits for the last. */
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

/* Always within WFX_LIMIT_DB of 0: the bottom if `energy` is 0, or else the top if `unit` is. */
static inline double wfx_energy_db(double energy, double unit)
{
    if (energy == 0)
        return -WFX_LIMIT_DB;
    return unit == 0 ? WFX_LIMIT_DB
                     : fmin(fmax(10 * log10(energy / unit), -WFX_LIMIT_DB), WFX_LIMIT_DB);
}

static inline double wfx_magnitude_db(double magnitude)
{
    return wfx_energy_db(magnitude * magnitude, 1);
}

#endif
